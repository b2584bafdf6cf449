"""Shows the sample's label before anything is exported, and asks where to."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from medseg_gui.core.study import Source
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.parts import STRETCH, button, column, label, row


@dataclass(frozen=True)
class ExportChoice:
    label: str
    folder: Path
    identifiers: bool
    every_file: bool


class ExportDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        sample: str,
        source: Source | None,
        files: int,
        chosen: Callable[[ExportChoice], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(540)
        self._chosen = chosen
        self._parent_folder = Path(
            QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        )
        if source and not source.synthetic and os.access(source.path.parent, os.W_OK):
            self._parent_folder = source.path.parent
        self.sample, self.folder = QLineEdit(sample), QLineEdit()
        self.sample.setAccessibleName("Sample label")
        self.folder.setAccessibleName("Folder")
        self.identifiers = QCheckBox("Include names and record numbers found inside the file")
        self.every_file = QCheckBox(f"Export all {files} open files, each under its label in the file list")
        self._export = button("Export", self.accept, primary=True)
        self.setLayout(
            column(
                label("Sample label", "heading"),
                self.sample,
                label(
                    "It is printed on the report. File names often name patients: check it.",
                    "muted",
                    wrap=True,
                ),
                label("Folder", "heading"),
                row(self.folder, button("Choose…", self._browse)),
                self.identifiers,
                self.every_file,
                row(STRETCH, button("Cancel", self.reject), self._export),
                spacing=8,
                margin=16,
            )
        )
        self._export.setDefault(True)
        self.every_file.setVisible(files > 1)
        self.sample.textChanged.connect(self._suggest_folder)
        self.folder.textChanged.connect(lambda text: self._export.setEnabled(bool(text.strip())))
        self._suggest_folder()
        self.sample.selectAll()

    def accept(self) -> None:
        folder = (self._parent_folder / Path(self.folder.text().strip()).expanduser()).resolve()
        choice = ExportChoice(
            self.sample.text(), folder, self.identifiers.isChecked(), self.every_file.isChecked()
        )
        super().accept()
        self._chosen(choice)

    def _browse(self) -> None:
        if folder := dialogs.folder(self, "Export into"):
            self._parent_folder = folder
            self.folder.setModified(False)
            self._suggest_folder()

    def _suggest_folder(self) -> None:
        """One that does not exist yet, so that no earlier export is replaced unasked."""
        if not self.folder.isModified():
            name = re.sub(r"[^\w\- ]+", "_", self.sample.text()).strip()[:60] + " report"
            names = (name if number == 1 else f"{name} {number}" for number in count(1))
            self.folder.setText(
                str(next(f for name in names if not (f := self._parent_folder / name).exists()))
            )
