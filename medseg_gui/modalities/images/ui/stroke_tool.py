"""The tool in hand over the picture, and a crosshair for those who pick by keyboard."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsSceneMouseEvent

from medseg_gui.core.regions import Point
from medseg_gui.widgets.commands import Direction, Images, Keys
from medseg_gui.widgets.editing.picture_overlay import PictureOverlay
from medseg_gui.widgets.editing.shape_editor import Preview, Tool
from medseg_gui.widgets.editing.shapes import Shape, paint_shape

_CROSSHAIR = 10  # Screen pixels.


class StrokeTool(PictureOverlay):
    stroked = Signal(object)
    """The points of a finished drag."""
    keyed = Signal(object, bool)
    """The crosshair's point, and whether to add there."""

    dragging = Signal(float, float)
    """How far a drag has come, in screen pixels."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__(view_box, 101)
        self._crosshair: Point | None = None
        self.editor.drawn.connect(self._finish)
        self._corners: int | None = None
        self.arm(None)

    def arm(self, tool: Tool | None, preview: Preview | None = None, corners: int | None = None) -> None:
        """With `corners`, a shape ends by itself at that many."""
        self._crosshair, self._corners = None, corners
        self.setAcceptedMouseButtons(Qt.MouseButton.LeftButton if tool else Qt.MouseButton.NoButton)
        self.setAcceptHoverEvents(tool is not None)
        if tool:
            self.editor.start_drawing(tool, preview)
        else:
            self.editor.stop_drawing()

    def radius(self, screen_pixels: float) -> Point:
        """Across and down, in the picture's pixels."""
        across, down = screen_pixels / np.ptp(self.to_screen(np.array([[0, 0], [1, 1]])), axis=0)
        return float(across), float(down)

    def mouseMoveEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        super().mouseMoveEvent(event)
        moved = event.scenePos() - event.buttonDownScenePos(Qt.MouseButton.LeftButton)
        self.dragging.emit(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._corners and len(points := self.editor.sketched) >= self._corners:
            self._finish(tuple(points))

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
