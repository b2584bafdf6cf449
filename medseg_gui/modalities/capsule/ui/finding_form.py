"""One finding's type, size, grade, extent, note and pointer."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding, Kind, Pointer, Saurin, Size
from medseg_gui.modalities.capsule.report.clip import write_clip
from medseg_gui.modalities.capsule.report.wording import extent_text, position_text
from medseg_gui.modalities.capsule.ui.choice_box import ChoiceBox
from medseg_gui.modalities.capsule.ui.editor import ReadingEditor
from medseg_gui.widgets.commands import Keys, Selection, TakesKeys
from medseg_gui.widgets.parts import STRETCH, IconButton, button, column, label, row, scrolling

_WIDTH = 230


class FindingForm(TakesKeys, QWidget):
    frame_chosen = Signal(int)
    finished = Signal()
    closed = Signal()

    def __init__(self, editor: ReadingEditor) -> None:
        super().__init__()
        self._editor, self._typing = editor, object()
        self._frame: int | None = None
        self._shown = 0
        self._first_click: tuple[float, float] | None = None
        self.place, self.hint = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.boxes = {
            "kind": ChoiceBox("Type", get_args(Kind), "Unclassified"),
            "size": ChoiceBox("Size", get_args(Size)),
            "saurin": ChoiceBox("Saurin", get_args(Saurin)),
        }
        fields = QFormLayout()
        for name, box in self.boxes.items():
            fields.addRow(box.accessibleName(), box)
            box.activated.connect(lambda _, name=name: self._change(**{name: self.boxes[name].currentData()}))
        self.note = QLineEdit(placeholderText="Note")
        self.note.textEdited.connect(lambda text: self._change(self._typing, note=text))
        self.note.returnPressed.connect(self.finished)
        self.arrow = IconButton("arrow-top-left", "Draw an arrow with two clicks.", "Arrow", True)
        self.circle = IconButton("circle-outline", "Draw a circle with two clicks.", "Circle", True)
        erase, close = (
            IconButton("eraser", "Remove the arrow or circle."),
            IconButton("close", "Close this form."),
        )
        for tool, other in ((self.arrow, self.circle), (self.circle, self.arrow)):
            tool.clicked.connect(
                lambda _=False, tool=tool, other=other: self._take_tool(other, tool.isChecked())
            )
        erase.clicked.connect(lambda: self._change(pointer=None))
        close.clicked.connect(self.closed)
        self.starts, self.ends = button("Starts here", self._start_here), button("Ends here", self._end_here)
        self.clip = button("Save a clip…", self._save_clip)
        tools = row(self.arrow, self.circle, erase, STRETCH, spacing=0)
        body = column(
            self.place, fields, self.note, tools, self.hint, row(self.starts, self.ends), self.clip, STRETCH
        )
        self.setLayout(column(row(label("Finding", "heading"), STRETCH, close), scrolling(body), spacing=0))
        self.setFixedWidth(_WIDTH)
        self.hide()

    @property
    def finding(self) -> CapsuleFinding | None:
        return None if self._frame is None else self._editor.finding_at(self._frame)

    def select(self, frame: int | None) -> None:
        if frame != self._frame:
            self._frame, self._typing = frame, object()
            self.drop_tool()

    def refresh(self, shown: int) -> None:
        """`shown` is the frame in the player."""
        self._shown, finding, result = shown, self.finding, self._editor.result
        if finding is None:
            return
        position = f". {position_text(result, finding.frame)}" if result else ""
        self.place.setText(f"{extent_text(result, finding)}{position}")
        editable = not self._editor.is_frozen
        for name, box in self.boxes.items():
            box.show_word(getattr(finding, name))
        if self.note.text() != finding.note:
            self.note.setText(finding.note)
        for widget in (*self.boxes.values(), self.note, self.arrow, self.circle):
            widget.setEnabled(editable)
        self.starts.setEnabled(editable and shown <= finding.frame)
        self.ends.setEnabled(editable and shown >= finding.frame)

    def click_at(self, x: float, y: float) -> None:
        if self._shown != self._frame or not (self.arrow.isChecked() or self.circle.isChecked()):
            return
        if self._first_click is None:
            self._first_click = x, y
            self._say("Now click its tail." if self.arrow.isChecked() else "Now click its edge.")
        else:
            self._change(
                pointer=Pointer("arrow" if self.arrow.isChecked() else "circle", self._first_click, (x, y))
            )
            self.drop_tool()

    def drop_tool(self) -> None:
        self._first_click = None
        self.arrow.setChecked(False)
        self.circle.setChecked(False)
        self._say("")

    def keys(self) -> Keys:
        return Selection.CANCEL.does(self.finished.emit)

    def _take_tool(self, other: IconButton, checked: bool) -> None:
        other.setChecked(False)
        self._first_click = None
        self._say("Click the finding in the picture." if checked else "")
        self.frame_chosen.emit(self._frame)

    def _say(self, text: str) -> None:
        self.hint.setText(text)
        self.hint.setVisible(bool(text))

    def _change(self, gesture: object = None, **values: Any) -> None:
        if finding := self.finding:
            self._editor.keep(replace(finding, **values), gesture)

    def _start_here(self) -> None:
        self._change(before=(self._frame or 0) - self._shown)

    def _end_here(self) -> None:
        self._change(after=self._shown - (self._frame or 0))

    def _save_clip(self) -> None:
        if (finding := self.finding) and (footage := self._editor.footage):
            name = f"finding-{finding.frame + 1}.mp4"
            self._editor.host.save_file("Save a clip", name, partial(write_clip, footage, finding))
