"""Shows the sample's label before anything is exported, and asks where to."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from medseg_gui.core.errors import readable
from medseg_gui.core.labels import folder_names
from medseg_gui.core.study import Source
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Question
from medseg_gui.widgets.parts import button, column, label, row


@dataclass(frozen=True)
class Naming:
    given: str
    code: str
    file_name: str
    file_names: bool = False
    """The preference for file names."""


@dataclass(frozen=True)
class ExportChoice:
    label: str
    """Empty unless the user has given one."""
    folder: Path
    identifiers: bool
    file_names: bool
    every_file: bool


class ExportDialog(Question):
    def __init__(
        self,
        parent: QWidget,
        naming: Naming,
        source: Source | None,
        files: int,
        chosen: Callable[[ExportChoice], None],
    ) -> None:
        super().__init__(parent, "Export report", "Export")
        self.setMinimumWidth(540)
        self._naming, self._chosen, self._default = naming, chosen, ""
        self._parent_folder = dialogs.documents_folder()
        if source and not source.synthetic and _can_hold_exports(source.path.parent):
            self._parent_folder = source.path.parent
        self.sample, self.folder = QLineEdit(naming.given), QLineEdit()
        self.sample.setAccessibleName("Sample label")
        self.sample.setPlaceholderText("A neutral code")
        self.folder.setAccessibleName("Folder")
        self.file_names = QCheckBox("Label samples by their files' names, which often name patients")
        self.file_names.setChecked(naming.file_names)
        self.identifiers = QCheckBox("Include names and record numbers found inside the file")
        self.every_file = QCheckBox(f"Export all {files} open files, each into a folder of its own")
        self.setLayout(
            column(
                label("Sample label", "heading"),
                self.sample,
                label("The report and its files call the sample by this label alone.", "muted", wrap=True),
                label("Folder", "heading"),
                row(self.folder, button("Choose…", self._browse)),
                self.file_names,
                self.identifiers,
                self.every_file,
                self.footer(),
                spacing=8,
                margin=MARGIN,
            )
        )
        self.every_file.setVisible(files > 1)
        self.file_names.setVisible(naming.code != naming.file_name)
        for box in (self.file_names, self.identifiers):
            box.toggled.connect(self._show_default_label)
        self.sample.textChanged.connect(self._suggest_folder)
        self.every_file.toggled.connect(self._suggest_folder)
        self.folder.textChanged.connect(lambda text: self.confirm.setEnabled(bool(text.strip())))
        self._show_default_label()
        self._suggest_folder()
        self.sample.selectAll()

    def accept(self) -> None:
        folder = (self._parent_folder / Path(self.folder.text().strip()).expanduser()).resolve()
        ticked = (box.isChecked() for box in (self.identifiers, self.file_names, self.every_file))
        choice = ExportChoice(self._given_label(), folder, *ticked)
        super().accept()
        self._chosen(choice)

    def _given_label(self) -> str:
        text = self.sample.text().strip()
        return "" if text == self._default != self._naming.given else text

    def _show_default_label(self) -> None:
        given = self._given_label()
        by_name = self.file_names.isChecked() or self.identifiers.isChecked()
        self._default = self._naming.file_name if by_name else self._naming.code
        self.sample.setText(given or self._default)

    def _browse(self) -> None:
        if folder := dialogs.folder(self, "Export into"):
            self._parent_folder = folder
            self.folder.setModified(False)
            self._suggest_folder()

    def _suggest_folder(self) -> None:
        """One that does not exist yet, so that no earlier export is replaced unasked."""
        if not self.folder.isModified():
            one = f"{self._given_label() or self._naming.file_name} report"
            (name,) = folder_names(["MedSeg reports" if self.every_file.isChecked() else one])
            names = (name if number == 1 else f"{name} {number}" for number in count(1))
            self.folder.setText(
                str(next(f for name in names if not (f := self._parent_folder / name).exists()))
            )


def _can_hold_exports(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and readable(str(folder)) == str(folder)
