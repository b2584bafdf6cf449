"""Scribbles, the scale line, and a crosshair for those who pick by keyboard."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter

from medseg_gui.core.regions import Point
from medseg_gui.widgets.commands import Direction, Images, Keys
from medseg_gui.widgets.editing.picture_overlay import PictureOverlay
from medseg_gui.widgets.editing.shapes import Shape, paint_shape

_CROSSHAIR = 10  # Screen pixels.


class StrokeTool(PictureOverlay):
    stroked = Signal(object)
    """The points of a finished drag."""
    keyed = Signal(object, bool)
    """The crosshair's point, and whether to add there."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__(view_box, 101)
        self._crosshair: Point | None = None
        self.editor.drawn.connect(self._finish)
        self.arm(False)

    def arm(self, on: bool, straight: bool = False) -> None:
        self._crosshair = None
        self.setAcceptedMouseButtons(Qt.MouseButton.LeftButton if on else Qt.MouseButton.NoButton)
        self.setAcceptHoverEvents(on)
        if on:
            self.editor.start_drawing("span" if straight else "stroke")
        else:
            self.editor.stop_drawing()

    def keys(self) -> Keys:
        return {
            **Images.MOVE_CROSSHAIR.does(self._move),
            **Images.PICK.does(self._pick),
            **self.editor.keys(),
        }

    def paint(self, painter: QPainter, *_: Any) -> None:
        super().paint(painter)
        if self._crosshair:
            at = self.to_screen(np.array([self._crosshair]))
            for arm in _CROSSHAIR * np.eye(2):
                paint_shape(painter, np.r_[at - arm, at + arm], at[:0], Shape(()), shadow=True)

    def _move(self, direction: Direction) -> None:
        self._crosshair = self.editor.stepped(self._crosshair or self.to_data(self.middle()), direction)
        self.update()

    def _pick(self, inside: bool) -> None:
        self._move((0, 0))
        self.keyed.emit(self._crosshair, inside)

    def _finish(self, points: tuple[Point, ...]) -> None:
        self.stroked.emit(tuple((round(x, 2), round(y, 2)) for x, y in dict.fromkeys(points)))
