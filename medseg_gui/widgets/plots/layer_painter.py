"""Draws the layers of a figure inside its frame."""

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter, QPen, QPolygonF

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import colourise, display_limits
from medseg_gui.core.figure import Band, Boxes, Layer, Line, Picture, Points, Rule, Text
from medseg_gui.widgets.plots.axes import Frame
from medseg_gui.widgets.theme_colours import Theme

_SHORT_RUN = 24  # Qt strokes a long, wide, jagged line far more slowly than the same line in pieces.


def paint_layer(painter: QPainter, layer: Layer, frame: Frame, theme: Theme) -> None:
    match layer:
        case Picture():
            _paint_picture(painter, layer, frame)
        case Line():
            painter.setPen(pen(theme, layer.colour, layer.width, layer.dashed))
            _paint_line(painter, frame.across(layer.x), frame.down(layer.y), layer.dashed)
        case Points():
            painter.setPen(
                QPen(theme.colour(layer.colour, layer.opacity), layer.size, c=Qt.PenCapStyle.RoundCap)
            )
            # Points that would cover one another are drawn once.
            places = (
                np.unique(np.round(2 * frame.across(layer.x)) + 1j * np.round(2 * frame.down(layer.y))) / 2
            )
            places = places[np.isfinite(places)]
            painter.drawPoints(polygon(places.real, places.imag))
        case Band():
            x, y = np.r_[layer.x, np.flip(layer.x)], np.r_[layer.low, np.flip(layer.high)]
            known = np.isfinite(x + y)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(layer.colour, layer.opacity))
            painter.drawPolygon(polygon(frame.across(x[known]), frame.down(y[known])))
        case Boxes():
            sides = (
                frame.across(layer.left),
                frame.down(layer.top),
                frame.across(layer.right),
                frame.down(layer.bottom),
            )
            for left, top, right, bottom in zip(*sides, strict=True):
                painter.fillRect(
                    QRectF(left, top, right - left, bottom - top), theme.colour(layer.colour, layer.opacity)
                )
        case Rule():
            box, at = frame.box, frame.place(layer.x or 0, layer.y or 0)
            painter.setPen(pen(theme, layer.colour, 1, layer.dashed))
            if layer.x is not None:
                painter.drawLine(QLineF(at.x(), box.top(), at.x(), box.bottom()))
            if layer.y is not None:
                painter.drawLine(QLineF(box.left(), at.y(), box.right(), at.y()))
        case Text():
            at = frame.place(layer.x, layer.y)
            if layer.backed:
                veil = QRectF(painter.fontMetrics().boundingRect(layer.text)).adjusted(-2, 1, 2, -1)
                veil.moveCenter(at)
                painter.fillRect(veil, theme.colour("panel", 0.8))
            painter.setPen(theme.colour(layer.colour))
            painter.drawText(
                QRectF(at.x() - 300, at.y() - 100, 600, 200), Qt.AlignmentFlag.AlignCenter, layer.text
            )


def pen(theme: Theme, colour: str, width: float = 1, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(theme.colour(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def polygon(x: Array, y: Array) -> QPolygonF:
    points = QPolygonF()
    if len(x):
        points.resize(len(x))
        memory = shiboken6.VoidPtr(points.data(), 16 * len(x), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory, float).reshape(-1, 2)[:] = np.stack([x, y], 1)  # type: ignore[call-overload]
    return points


def image_of(pixels: Array) -> QImage:
    """A copy of RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    layout = QImage.Format.Format_RGB888 if pixels.shape[2] == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout).copy()


def limits_of(picture: Picture) -> tuple[float, float]:
    return picture.limits or display_limits(picture.values)


def _paint_line(painter: QPainter, x: Array, y: Array, dashed: bool) -> None:
    if len(x) > 4000 and (np.diff(x) >= 0).all() and np.isfinite(y).all():
        # More points than the page can show: each column of pixels keeps its extremes.
        starts = np.flatnonzero(np.diff(np.floor(x), prepend=-np.inf))
        x, y = (
            x[starts].repeat(2),
            np.stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)], 1).ravel(),
        )
    points = polygon(x, y)
    in_pieces = not dashed and painter.paintEngine().type() == QPaintEngine.Type.Raster
    edges = np.flatnonzero(np.diff(np.isfinite(x + y), prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        length = _SHORT_RUN if in_pieces else stop - start
        for first in range(start, stop - 1, length):
            painter.drawPolyline(points.mid(first, min(length + 1, stop - first)))


def _paint_picture(painter: QPainter, picture: Picture, frame: Frame) -> None:
    values = picture.values
    image = image_of(
        values if values.ndim == 3 else colourise(values, picture.colour_map, limits_of(picture))
    )
    left, right, first, last = picture.bounds
    start, end = frame.place(left, first), frame.place(right, last)
    target = QRectF(start, end).normalized()
    if end.y() < start.y():
        image = image.flipped(Qt.Orientation.Vertical)
    if painter.paintEngine().type() != QPaintEngine.Type.Raster:
        # Readers of PDF and SVG blur a small picture as they enlarge it, and a huge one bloats the file.
        longest = max(image.width(), image.height())
        if longest > 1600:
            image = image.scaled(
                1600, 1600, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
        elif not picture.smooth:
            image = image.scaled(image.size() * max(1, 600 // longest))
    painter.setRenderHint(
        QPainter.RenderHint.SmoothPixmapTransform, picture.smooth or image.width() > target.width()
    )
    painter.drawImage(target, image)
