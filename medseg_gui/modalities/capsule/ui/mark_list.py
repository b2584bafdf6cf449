"""The reader's findings, labels and confirmations, in the order of the study."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.figure import USER
from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES, ORGANS
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.settings import Annotations, Confirmation, Label
from medseg_gui.modalities.capsule.ui.editor import ReadingEditor
from medseg_gui.widgets.commands import (
    Keys,
    Selection,
    TakesKeys,
)
from medseg_gui.widgets.parts import STRETCH, IconButton, column, icon, label, row, tooltip

Mark = CapsuleFinding | Confirmation | Label


class MarkList(TakesKeys, QWidget):
    frame_chosen = Signal(int)

    def __init__(self, editor: ReadingEditor) -> None:
        super().__init__()
        self._editor, self._annotations = editor, Annotations()
        self._marks: list[Mark] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Your marks")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(self._visit)
        self.list.itemActivated.connect(self._visit)
        self.remove = IconButton("delete-outline", "Remove the selected mark (Delete).", colour="muted")
        self._empty = label("Nothing marked yet. Press B on a finding.", "muted", True)
        self.remove.clicked.connect(self._remove)
        self.setLayout(
            column(row(label("Your marks", "heading"), STRETCH, self.remove), self._empty, self.list)
        )
        self.remove.hide()

    def show_annotations(self, annotations: Annotations) -> None:
        if annotations == self._annotations:
            return
        self._annotations = annotations
        marks: list[Mark] = [*annotations.confirmations, *annotations.labels, *annotations.bookmarks]
        self._marks = sorted(marks, key=lambda mark: (mark.frame is None, mark.frame or 0))
        self._empty.setVisible(not marks)
        self.remove.setVisible(bool(marks))
        self.list.clear()
        for mark in self._marks:
            symbol, text = _describe(mark)
            item = QListWidgetItem(icon(symbol, USER), text, self.list)
            item.setToolTip(tooltip(text))

    def keys(self) -> Keys:
        return Selection.REMOVE.does(self._remove)

    def _visit(self, item: QListWidgetItem) -> None:
        if (frame := self._marks[self.list.row(item)].frame) is not None:
            self.frame_chosen.emit(frame)

    def _remove(self) -> None:
        if self.list.selectedItems():
            gone = self._marks[self.list.currentRow()]
            lists = ("confirmations", "labels", "bookmarks")
            kept: dict[str, Any] = {
                name: tuple(mark for mark in getattr(self._annotations, name) if mark != gone)
                for name in lists
            }
            self._editor.annotate("Remove a mark", replace(self._annotations, **kept))


def _describe(mark: Mark) -> tuple[str, str]:
    if isinstance(mark, Confirmation) and mark.frame is None:
        return "flag", f"No {mark.landmark} image"
    place = f"{(mark.frame or 0) + 1:,} "
    match mark:
        case CapsuleFinding():
            return "bookmark", f"{place} {mark.title if mark.kind else mark.note or 'Finding'}"
        case Confirmation():
            return "flag", f"{place} First {mark.landmark}"
        case Label():
            return "label", f"{place} {ORGAN_TITLES[ORGANS.index(mark.organ)]}"
