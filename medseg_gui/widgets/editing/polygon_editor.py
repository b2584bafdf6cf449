"""Draws and edits polygons in a pyqtgraph view. It is one item, so 200 vertices cost no more than three."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsSceneHoverEvent, QGraphicsSceneMouseEvent

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Point
from medseg_gui.widgets.editing.view_overlay import ARROWS, ViewOverlay
from medseg_gui.widgets.plots.layer_painter import polygon

HINT = "Click the corners or drag freehand. Double-click or Enter closes; Escape cancels."
_REACH = 8  # Screen pixels within which the pointer is on a vertex or an edge.


@dataclass(frozen=True)
class Shape:
    points: tuple[Point, ...]
    colour: str = USER
    dashed: bool = False
    text: str = ""


class PolygonEditor(ViewOverlay):
    """Drag a vertex or the selected shape; a double click adds a vertex, a right click removes one.

    The editor only reports what the user did. Its owner decides, and calls `show_shapes`.
    """

    drawn = Signal(object)
    edited = Signal(int, object, object)
    """The shape's index, its new points, and the drag that the change belongs to."""
    picked = Signal(int)
    """A shape's index, or −1 for none."""
    removed = Signal(int)
    drawing_ended = Signal()

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__(view_box, 100)
        self.shapes: list[Shape] = []
        self.selected = -1
        self.edges_only = False
        """Turn it on where a click inside a shape means something else."""
        self._sketch: list[Point] | None = None
        self._tip: Point = (0, 0)
        self._drag: tuple[int | None, Point, tuple[Point, ...]] | None = None
        self.setAcceptHoverEvents(True)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsFocusable)

    @property
    def drawing(self) -> bool:
        return self._sketch is not None

    def show_shapes(self, shapes: Sequence[Shape]) -> None:
        self.shapes = list(shapes)
        self.select(self.selected if self.selected < len(shapes) else -1)

    def select(self, index: int) -> None:
        self.selected = index
        self._drag = self._drag if index >= 0 else None
        self.update()

    def start_drawing(self) -> None:
        self._sketch, self._tip = [], _point(self.boundingRect().center())
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocus()
        self.select(-1)

    def stop_drawing(self) -> None:
        if self.drawing:
            self._sketch = None
            self.unsetCursor()
            self.update()
            self.drawing_ended.emit()

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_screen = painter.transform()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, shape in enumerate(self.shapes):
            points = to_screen.map(_polygon((*shape.points, shape.points[0])))
            _stroke(painter, points, shape, handles=index == self.selected)
        if self._sketch is not None:
            _stroke(painter, to_screen.map(_polygon((*self._sketch, self._tip))), Shape(()), handles=True)

    def hoverMoveEvent(self, event: QGraphicsSceneHoverEvent) -> None:
        if self.drawing:
            self._tip = _point(event.pos())
            self.update()

    def mousePressEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        at, left = _point(event.pos()), event.button() == Qt.MouseButton.LeftButton
        if self._sketch is not None and left:
            self._add(at)
            return
        vertex = self._vertex_near(at)
        if left and vertex is None:
            index, was_selected = self._shape_at(at), self.selected
            self.select(index)
            self.picked.emit(index)
            if index < 0 or (index != was_selected and self._edge_near(self.shapes[index], at) is None):
                event.ignore()  # The view pans, even from inside a large shape.
                return
            vertex = self._vertex_near(at)
        if left:
            self._drag = vertex, at, self.shapes[self.selected].points
        elif vertex is not None and len(points := self.shapes[self.selected].points) > 3:
            self._edit(points[:vertex] + points[vertex + 1 :], None)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        at = _point(event.pos())
        if self._sketch:
            self._tip = at
            if self._distances(self._sketch[-1:], at)[0] > 1.5 * _REACH:
                self._sketch.append(at)
            self.update()
        elif self._drag:
            vertex, start, points = self._drag
            moved = _shifted(points, at[0] - start[0], at[1] - start[1])
            self._edit(
                moved if vertex is None else (*points[:vertex], moved[vertex], *points[vertex + 1 :]),
                self._drag,
            )

    def mouseReleaseEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self._drag = None
        pressed = _point(event.buttonDownPos(Qt.MouseButton.LeftButton))
        if self._sketch and len(self._sketch) > 7 and self._distances([pressed], self._sketch[0])[0] < 1:
            self._close()  # Drawn in one stroke.

    def mouseDoubleClickEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        at = _point(event.pos())
        if self.drawing:
            self._close()
        elif (
            self.selected >= 0
            and (edge := self._edge_near(shape := self.shapes[self.selected], at)) is not None
        ):
            if self._vertex_near(at) is None:
                self._edit((*shape.points[: edge + 1], at, *shape.points[edge + 1 :]), None)
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.handle_key(event))

    def handle_key(self, event: QKeyEvent) -> bool:
        """While drawing, arrows move the next corner and Space places it. Alt and arrows move a shape."""
        key = event.key()
        erase = key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        if self._sketch is not None:
            if key in ARROWS:
                self._tip = _shifted([self._tip], *self.arrow_step(key))[0]
            elif key == Qt.Key.Key_Space:
                self._add(self._tip)
            elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._close()
            elif key == Qt.Key.Key_Escape:
                self.stop_drawing()
            elif erase:
                del self._sketch[-1:]
            else:
                return False
        elif self.selected >= 0 and erase:
            index = self.selected
            self.select(-1)
            self.removed.emit(index)
        elif self.selected >= 0 and key in ARROWS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._edit(_shifted(self.shapes[self.selected].points, *self.arrow_step(key)), None)
        else:
            return False
        self.update()
        return True

    def _add(self, at: Point) -> None:
        assert self._sketch is not None
        if len(self._sketch) > 2 and self._distances(self._sketch[:1], at)[0] < _REACH:
            self._close()
        else:
            self._sketch.append(at)
            self._tip = at
            self.update()

    def _close(self) -> None:
        if self._sketch and len(points := tuple(self._sketch)) > 2:
            self.drawn.emit(points)
            self.stop_drawing()

    def _edit(self, points: tuple[Point, ...], gesture: object) -> None:
        self.shapes[self.selected] = replace(self.shapes[self.selected], points=points)
        self.update()
        self.edited.emit(self.selected, points, gesture)

    def _on_screen(self, points: Sequence[Point], origin: Point) -> Array:
        offsets: Array = np.subtract(points, origin) / self._view_box.viewPixelSize()
        return offsets

    def _distances(self, points: Sequence[Point], at: Point) -> Array:
        return np.asarray(np.hypot(*self._on_screen(points, at).T))

    def _vertex_near(self, at: Point) -> int | None:
        return (
            _nearest(self._distances(self.shapes[self.selected].points, at)) if self.selected >= 0 else None
        )

    def _edge_near(self, shape: Shape, at: Point) -> int | None:
        starts = self._on_screen(shape.points, at)
        edges = np.roll(starts, -1, axis=0) - starts
        along = (-(starts * edges).sum(axis=1) / ((edges**2).sum(axis=1) + 1e-12)).clip(0, 1)
        return _nearest(np.hypot(*(starts + along[:, None] * edges).T))

    def _shape_at(self, at: Point) -> int:
        """An edge wins over an inside, and the selected or else the newest shape over the others."""
        order = sorted(
            range(len(self.shapes)), key=lambda index: (index == self.selected, index), reverse=True
        )
        on_edge = (index for index in order if self._edge_near(self.shapes[index], at) is not None)
        rule = Qt.FillRule.OddEvenFill
        inside = (
            index for index in order if _polygon(self.shapes[index].points).containsPoint(QPointF(*at), rule)
        )
        return next(on_edge, -1 if self.edges_only else next(inside, -1))


def _stroke(painter: QPainter, points: QPolygonF, shape: Shape, handles: bool) -> None:
    shadow, colour = QColor(0, 0, 0, 130), QColor(shape.colour)
    for pen in (
        QPen(shadow, 3.5),
        QPen(colour, 2, Qt.PenStyle.DashLine if shape.dashed else Qt.PenStyle.SolidLine),
    ):
        painter.setPen(pen)
        painter.drawPolyline(points)
    for pen in (QPen(shadow, 9), QPen(colour, 7)) if handles else ():
        painter.setPen(pen)
        painter.drawPoints(points)
    if shape.text:
        box = QRectF(painter.fontMetrics().boundingRect(shape.text)).adjusted(-4, -1, 4, 1)
        box.moveBottomLeft(points.boundingRect().topLeft() - QPointF(0, 3))
        painter.fillRect(box, QColor(0, 0, 0, 160))
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shape.text)


def _nearest(distances: Array) -> int | None:
    return int(distances.argmin()) if distances.min() < _REACH else None


def _shifted(points: Sequence[Point], across: float, down: float) -> tuple[Point, ...]:
    return tuple((x + across, y + down) for x, y in points)


def _point(position: QPointF) -> Point:
    return position.x(), position.y()


def _polygon(points: Sequence[Point]) -> QPolygonF:
    return polygon(*np.array(points).T)
