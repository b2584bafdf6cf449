"""Scribbles, the scale line, and a crosshair for those who pick by keyboard."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsSceneMouseEvent

from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Point
from medseg_gui.widgets.layer_painter import polygon

_STEP = 10  # Screen pixels.
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_PICKS = {Qt.Key.Key_Plus: True, Qt.Key.Key_Equal: True, Qt.Key.Key_Minus: False}


class StrokeTool(pg.GraphicsObject):  # type: ignore[misc]
    stroked = Signal(object)
    """The points of a finished drag."""
    keyed = Signal(object, bool)
    """The crosshair's point, and whether to add there."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__()
        self._view_box, self._straight = view_box, False
        self._points: list[Point] = []
        self._crosshair: Point | None = None
        self.setZValue(101)
        self.arm(False)
        view_box.addItem(self, ignoreBounds=True)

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
        if key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            (across, down), (width, height) = _ARROWS[key], self._view_box.viewPixelSize()
            self._crosshair = x + _STEP * across * width, y + _STEP * down * height
        elif key in _PICKS:
            self._crosshair = x, y
            self.keyed.emit((x, y), _PICKS[key])
        else:
            return False
        self.update()
        return True

    def boundingRect(self) -> QRectF:
        return QRectF(self._view_box.viewRect())

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()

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
                for arm in (QPointF(_STEP, 0), QPointF(0, _STEP)):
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
