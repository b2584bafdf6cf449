"""The reader's bookmarks, labels and confirmations, in the order of the study."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.figure import USER
from medseg_gui.modalities.capsule.landmarks.marking import bookmarking
from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES, ORGANS
from medseg_gui.modalities.capsule.settings import Annotations, Bookmark, Confirmation, Label
from medseg_gui.modalities.capsule.ui import CapsuleHost
from medseg_gui.widgets.commands import (
    Keys,
    Selection,
    TakesKeys,
)
from medseg_gui.widgets.parts import STRETCH, IconButton, column, icon, label, row, tooltip

Mark = Bookmark | Confirmation | Label


class MarkList(TakesKeys, QWidget):
    frame_chosen = Signal(int)
    note_finished = Signal()

    def __init__(self, host: CapsuleHost) -> None:
        super().__init__()
        self._host, self._annotations = host, Annotations()
        self._marks: list[Mark] = []
        self._frame, self._typing = 0, object()
        self.list = QListWidget()
        self.list.setAccessibleName("Your marks")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(self._visit)
        self.list.itemActivated.connect(self._visit)
        self.note = QLineEdit(placeholderText="Note on this frame")
        self.note.setAccessibleName("Note on this frame")
        self.note.textEdited.connect(self._write_note)
        self.note.returnPressed.connect(self.note_finished)
        self.remove = IconButton("delete-outline", "Remove the selected mark (Delete).")
        self.remove.clicked.connect(self._remove)
        self.setLayout(
            column(row(label("Your marks", "heading"), STRETCH, self.remove), self.list, self.note)
        )

    def show_annotations(self, annotations: Annotations) -> None:
        if annotations == self._annotations:
            return
        self._annotations = annotations
        marks: list[Mark] = [*annotations.confirmations, *annotations.labels, *annotations.bookmarks]
        self._marks = sorted(marks, key=lambda mark: (mark.frame is None, mark.frame or 0))
        self.list.clear()
        for mark in self._marks:
            symbol, text = _describe(mark)
            item = QListWidgetItem(icon(symbol, USER), text, self.list)
            item.setToolTip(tooltip(text))
        self._show_note()

    def show_frame(self, frame: int) -> None:
        if frame != self._frame:
            self._frame, self._typing = frame, object()
            self._show_note()

    def add_bookmark(self) -> None:
        self._write_note(self.note.text())
        self.note.setFocus()

    def keys(self) -> Keys:
        return {**Selection.REMOVE.does(self._remove), **Selection.CANCEL.does(self.note_finished.emit)}

    def _show_note(self) -> None:
        note = next((each.note for each in self._annotations.bookmarks if each.frame == self._frame), "")
        if note != self.note.text():
            self.note.setText(note)

    def _write_note(self, note: str) -> None:
        """On every key, so that nothing typed can be lost."""
        self.frame_chosen.emit(self._frame)
        bookmarks = bookmarking(self._annotations, self._frame, note)
        self._host.annotate("Bookmark", replace(self._host.annotations, bookmarks=bookmarks), self._typing)

    def _visit(self, item: QListWidgetItem) -> None:
        if (frame := self._marks[self.list.row(item)].frame) is not None:
            self.frame_chosen.emit(frame)

    def _remove(self) -> None:
        if self.list.selectedItems():
            gone = self._marks[self.list.currentRow()]
            kept = {k: tuple(mark for mark in v if mark != gone) for k, v in vars(self._annotations).items()}
            self._host.annotate("Remove a mark", Annotations(**kept))


def _describe(mark: Mark) -> tuple[str, str]:
    place = "Not reached:" if mark.frame is None else f"{mark.frame + 1:,} "
    match mark:
        case Bookmark():
            return "bookmark", f"{place} {mark.note or 'Bookmark'}"
        case Confirmation():
            return "flag", f"{place} First {mark.landmark}"
        case Label():
            return "label", f"{place} {ORGAN_TITLES[ORGANS.index(mark.organ)]}"
