"""Asks for the true length of a line that was drawn on a picture."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from medseg_gui.core.settings import NOT_GIVEN, Setting
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Question
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.parts import column, label

SCALE_ICON, SCALE_HINT = "tape-measure", "Drag along something of known length, then type that length."
LENGTH = Setting(
    "Scale line",
    "The true length of the line that you drew. 10 µm is 0.01 mm.",
    "mm",
    (0.0001, 10_000),
    0.0001,
    slider=False,
    unset=NOT_GIVEN,
    kind=float,
    optional=True,
)


class ScaleDialog(Question):
    def __init__(self, parent: QWidget, pixels: float, chosen: Callable[[float], object]) -> None:
        """`chosen` is given the millimetres. The box starts empty: no length is a safe guess."""
        super().__init__(parent, "Scale", "Set the scale")
        self._chosen = chosen
        self.length, self._problem = NumberControl(LENGTH), label(role="warning", wrap=True)
        self.length.reset.hide()
        self.length.show_value(None, None)
        self.length.refused.connect(self._problem.setText)
        self.length.edited.connect(self._problem.clear)
        about = label(f"The line is {pixels:.1f} pixels long. Type its true length in millimetres.")
        self.setLayout(column(about, self.length, self._problem, self.footer(), margin=MARGIN))
        self.length.box.setFocus()
        self.length.box.selectAll()

    def accept(self) -> None:
        box = self.length.box
        box.interpretText()
        if box.value() == box.minimum():
            self._problem.setText(self._problem.text() or "Type the line's length.")
        elif not self._problem.text():
            super().accept()
            self._chosen(box.value())
