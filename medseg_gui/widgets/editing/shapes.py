"""An editable outline: how it looks, and which of its parts lies under the pointer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Point
from medseg_gui.widgets.plots.layer_painter import polygon

REACH = 8
"""Screen pixels within which the pointer is on a handle or an edge."""
_SHADOW = QColor(0, 0, 0, 130)


@dataclass(frozen=True, eq=False)
class Shape:
    points: tuple[Point, ...]
    """Its handles, which for a polygon are its corners."""
    colour: str = USER
    dashed: bool = False
    text: str = ""
    outline: Array | None = None
    """(points, 2), closed, where it is not straight lines between the handles. Each edge has as many."""
    is_polygon: bool = True
    """Whether corners can be added and removed."""
    is_zone: bool = False
    """One of several that adjoin. A name above it would lie on another, so it is named only when selected."""

    @property
    def traced(self) -> Array:
        return np.array([*self.points, self.points[0]]) if self.outline is None else self.outline


def paint_shape(painter: QPainter, outline: Array, handles: Array, shape: Shape, shadow: bool) -> None:
    """The points are on the screen."""
    line, colour = polygon(*outline.T), QColor(shape.colour)
    style = Qt.PenStyle.DashLine if shape.dashed else Qt.PenStyle.SolidLine
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(_SHADOW, 3.5), QPen(colour, 2, style))[not shadow :]:
        painter.setPen(pen)
        painter.drawPolyline(line)
    for pen in (QPen(_SHADOW, 9), QPen(colour, 7)) if len(handles) else ():
        painter.setPen(pen)
        painter.drawPoints(polygon(*handles.T))
    if shape.text and (len(handles) or not shape.is_zone):
        box = QRectF(painter.fontMetrics().boundingRect(shape.text)).adjusted(-4, -1, 4, 1)
        box.moveBottomLeft(line.boundingRect().topLeft() - QPointF(0, 3))
        if shape.is_zone:
            box.moveCenter(line.boundingRect().center())
        painter.fillRect(box, QColor(0, 0, 0, 160))
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shape.text)


def handle_near(handles: Array, position: QPointF) -> int | None:
    return _nearest(handles - (position.x(), position.y()))


def edge_near(outline: Array, position: QPointF) -> int | None:
    """The straight piece of an outline that is within reach."""
    starts, edges = outline[:-1] - (position.x(), position.y()), np.diff(outline, axis=0)
    along = (-(starts * edges).sum(axis=1) / ((edges**2).sum(axis=1) + 1e-12)).clip(0, 1)
    return _nearest(starts + along[:, None] * edges)


def shape_at(outlines: Sequence[Array], position: QPointF, selected: int, edges_only: bool) -> int:
    """An edge wins over an inside, the selected edge over others, and then the smallest shape. Or −1."""
    sizes = {index: np.ptp(points, axis=0).prod() for index, points in enumerate(outlines) if len(points)}
    found = [index for index in sizes if edge_near(outlines[index], position) is not None]
    if selected in found:
        return selected
    if not (found or edges_only):
        rule = Qt.FillRule.OddEvenFill
        found = [index for index in sizes if polygon(*outlines[index].T).containsPoint(position, rule)]
    return min(reversed(found), key=lambda index: sizes[index], default=-1)


def _nearest(offsets: Array) -> int | None:
    distances = np.nan_to_num(np.hypot(*offsets.T), nan=np.inf)
    return int(distances.argmin()) if (distances < REACH).any() else None
