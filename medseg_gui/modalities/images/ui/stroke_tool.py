"""Scribbles, the scale line, and a crosshair for those who pick by keyboard."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsSceneMouseEvent

from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Point
from medseg_gui.widgets.editing.view_overlay import ARROWS, ViewOverlay
from medseg_gui.widgets.plots.layer_painter import polygon

_CROSSHAIR = 10  # Screen pixels.
_PICKS = {Qt.Key.Key_Plus: True, Qt.Key.Key_Equal: True, Qt.Key.Key_Minus: False}


class StrokeTool(ViewOverlay):
    stroked = Signal(object)
    """The points of a finished drag."""
    keyed = Signal(object, bool)
    """The crosshair's point, and whether to add there."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__(view_box, 101)
        self._straight = False
        self._points: list[Point] = []
        self._crosshair: Point | None = None
        self.arm(False)

    def arm(self, on: bool, straight: bool = False) -> None:
        self._straight, self._points, self._crosshair = straight, [], None
        self.setAcceptedMouseButtons(Qt.MouseButton.LeftButton if on else Qt.MouseButton.NoButton)
        if on:
            self.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.unsetCursor()
        self.update()

    def handle_key(self, event: QKeyEvent) -> bool:
        """Ctrl and the arrows move the crosshair; + and − pick there."""
        key, centre = Qt.Key(event.key()), self.boundingRect().center()
        x, y = self._crosshair or (centre.x(), centre.y())
        if key in ARROWS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            across, down = self.arrow_step(key)
            self._crosshair = x + across, y + down
        elif key in _PICKS:
            self._crosshair = x, y
            self.keyed.emit((x, y), _PICKS[key])
        else:
            return False
        self.update()
        return True

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_screen = painter.transform()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for pen in (QPen(QColor(0, 0, 0, 130), 4), QPen(QColor(USER), 2)):
            painter.setPen(pen)
            if self._points:
                painter.drawPolyline(to_screen.map(polygon(*np.array(self._points).T)))
            if self._crosshair:
                at = to_screen.map(QPointF(*self._crosshair))
                for arm in (QPointF(_CROSSHAIR, 0), QPointF(0, _CROSSHAIR)):
                    painter.drawLine(at - arm, at + arm)

    def mousePressEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self._points = [(event.pos().x(), event.pos().y())]

    def mouseMoveEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        if self._points:
            self._points = [
                *self._points[: 1 if self._straight else None],
                (event.pos().x(), event.pos().y()),
            ]
            self.update()

    def mouseReleaseEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        points, self._points = tuple((round(x, 2), round(y, 2)) for x, y in self._points), []
        self.update()
        if points:
            self.stroked.emit(points)
