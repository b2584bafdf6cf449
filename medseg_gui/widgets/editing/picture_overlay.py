"""The shape editor laid over a pyqtgraph view. It is one item, so 200 corners cost no more than three."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsSceneHoverEvent, QGraphicsSceneMouseEvent

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.widgets.editing.shape_editor import ShapeEditor


class PictureOverlay(pg.GraphicsObject):  # type: ignore[misc]
    """Covers all that is in view, so that it is offered every click. What it does not use pans the view."""

    def __init__(self, view_box: pg.ViewBox, level: int) -> None:
        super().__init__()
        self._view_box = view_box
        self.editor = ShapeEditor(self, self, on_picture=True)
        self.setZValue(level)
        self.setAcceptHoverEvents(True)
        view_box.addItem(self, ignoreBounds=True)

    def to_screen(self, points: Array) -> Array:
        origin, unit = (self._view_box.mapViewToScene(QPointF(at, at)).toTuple() for at in (0, 1))
        placed: Array = origin + points * np.subtract(unit, origin)
        return placed

    def to_data(self, position: QPointF) -> Point:
        at = self._view_box.mapSceneToView(position)
        return at.x(), at.y()

    def middle(self) -> QPointF:
        return QPointF(self._view_box.sceneBoundingRect().center())

    def redraw(self) -> None:
        if self.editor.drawing and not self.hasCursor():
            self.setCursor(Qt.CursorShape.CrossCursor)
        elif self.hasCursor() and not self.editor.drawing:
            self.unsetCursor()
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self._view_box.viewRect())

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setTransform(self.sceneTransform().inverted()[0], True)
        self.editor.paint(painter)

    def hoverMoveEvent(self, event: QGraphicsSceneHoverEvent) -> None:
        if self.editor.drawing:
            self.editor.move(event.scenePos(), pressed=False)

    def mousePressEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        at, is_right = event.scenePos(), event.button() == Qt.MouseButton.RightButton
        event.setAccepted(
            self.editor.remove_corner(at) if is_right else self.editor.press(at, event.button())
        )

    def mouseMoveEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self.editor.move(event.scenePos(), pressed=True)

    def mouseReleaseEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self.editor.release(event.scenePos())

    def mouseDoubleClickEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        event.setAccepted(self.editor.double_click(event.scenePos()))
