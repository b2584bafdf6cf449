"""The one renderer of figures, for the screen, PNG, SVG and PDF. Any thread may use it."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from medseg_gui.core.colour_maps import lookup_table
from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import Axis, Figure, Line, Picture, Rule, Text
from medseg_gui.widgets.plots.axes import Frame, Span, spans_of, ticks_of
from medseg_gui.widgets.plots.layer_painter import image_of, limits_of, paint_layer, pen
from medseg_gui.widgets.theme_colours import LIGHT, Theme

SCALE_WIDTH = 78
_LINE = 15.0
_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


def font(pixels: int = 11, bold: bool = False) -> QFont:
    chosen = QFont()
    chosen.setPixelSize(pixels)
    chosen.setBold(bold)
    chosen.setFeature(QFont.Tag("liga"), 0)  # A ligature hides its word from a search of the PDF.
    return chosen


def paint_figure(
    painter: QPainter, figure: Figure, area: QRectF, theme: Theme, spans: tuple[Span, Span] | None = None
) -> Frame:
    """Draw into `area`, showing `spans` or else the whole figure, and return where the data went."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    x, y = spans or spans_of(figure)
    box = _paint_words(painter, figure, area.marginsRemoved(QMarginsF(4, 2, 4, 2)), theme)
    scaled = next((layer for layer in figure.layers if isinstance(layer, Picture) and layer.scale), None)
    metrics = QFontMetricsF(painter.font())
    below = _LINE * (bool(figure.x.title) + (figure.x.ticks != ())) + 3 * (figure.x.ticks != ())
    y_ticks = ticks_of(figure.y, y, (box.height() - below) / 22)
    tick_width = min(
        max((metrics.horizontalAdvance(text) + 8 for _, text in y_ticks), default=0), box.width() / 3
    )
    beside = SCALE_WIDTH if scaled else 10 * (figure.x.ticks != ())
    box = box.marginsRemoved(QMarginsF(tick_width + _LINE * bool(figure.y.title), 5, beside, below))
    box.setSize(box.size().expandedTo(QSize(8, 8)))
    if figure.equal_scales:
        unit = min(box.width() / abs(x[1] - x[0]), box.height() / abs(y[1] - y[0]))
        spare_x, spare_y = box.width() - unit * abs(x[1] - x[0]), box.height() - unit * abs(y[1] - y[0])
        box = box.marginsRemoved(QMarginsF(spare_x / 2, 0, spare_x / 2, spare_y))
    frame = Frame(box, x, y)
    _paint_axes(painter, figure, frame, y_ticks, tick_width, theme)
    if scaled:
        paint_scale(painter, scaled, QRectF(box.right(), box.top(), SCALE_WIDTH, box.height()), theme)
    painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
    for layer in figure.layers:
        paint_layer(painter, layer, frame, theme)
    painter.restore()
    return frame


def paint_scale(painter: QPainter, picture: Picture, area: QRectF, theme: Theme) -> None:
    """A picture's colour scale, with its ticks, name and unit."""
    bar = QRectF(area.left() + 8, area.top(), 10, area.height())
    painter.drawImage(bar, image_of(np.repeat(lookup_table(picture.colour_map)[::-1, None], 8, axis=1)))
    frame = Frame(bar, (0, 1), limits_of(picture))
    painter.setFont(font())
    painter.setPen(theme.colour("muted"))
    widest = 0.0
    for value, text in ticks_of(Axis(), frame.y, bar.height() / 32):
        level = float(frame.down(value))
        painter.drawLine(QLineF(bar.right(), level, bar.right() + 3, level))
        painter.drawText(QRectF(bar.right() + 5, level - _LINE / 2, 60, _LINE), _LEFT, text)
        widest = max(widest, painter.fontMetrics().horizontalAdvance(text))
    _upright(
        painter,
        QPointF(min(bar.right() + widest + 15, area.right() - 6), bar.center().y()),
        bar.height(),
        picture.scale,
    )


def figure_image(figure: Figure, size: QSize, spans: tuple[Span, Span] | None = None) -> QImage:
    """On white, at twice `size`."""
    image = QImage(size * 2, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        paint_figure(painter, figure, QRectF(0, 0, size.width(), size.height()), LIGHT, spans)
    return image


def save_figure(figure: Figure, size: QSize, spans: tuple[Span, Span] | None, path: Path) -> None:
    """As SVG or PNG, by the path's suffix."""
    if path.suffix.lower() != ".svg":
        if not figure_image(figure, size, spans).save(str(path)):
            raise UserError("The picture could not be written. Check the folder and its free space.")
        return
    page, area = QSvgGenerator(), QRectF(0, 0, size.width(), size.height())
    page.setFileName(str(path))
    page.setResolution(96)
    page.setSize(size)
    page.setViewBox(area)
    with QPainter(page) as painter:
        painter.fillRect(area, Qt.GlobalColor.white)
        paint_figure(painter, figure, area, LIGHT, spans)


def _paint_words(painter: QPainter, figure: Figure, area: QRectF, theme: Theme) -> QRectF:
    """The title, the legend and the caption. Returns the room that is left."""
    area = QRectF(area)
    if figure.title:
        painter.setFont(font(12 if area.width() > 200 else 9, bold=True))
        painter.setPen(theme.colour("ink"))
        line = QRectF(area.topLeft(), area.topRight() + QPointF(0, 18))
        painter.drawText(line, _LEFT, _elided(painter, figure.title, area.width()))
        area.setTop(line.bottom())
    painter.setFont(font())
    painter.setPen(theme.colour("muted"))
    if figure.caption:
        area.setBottom(area.bottom() - painter.boundingRect(area, WRAPPED, figure.caption).height() - 2)
        painter.drawText(QRectF(area.left(), area.bottom() + 2, area.width(), 200), WRAPPED, figure.caption)
    left = area.right()
    labelled = {
        layer.label: layer for layer in figure.layers if not isinstance(layer, Picture | Text) and layer.label
    }
    for name, layer in labelled.items():
        text = _elided(painter, name, area.width() - 24)
        width = painter.fontMetrics().horizontalAdvance(text) + 28
        if left + width > area.right():
            left = area.left()
            area.setTop(area.top() + _LINE)
        middle, is_line = area.top() - _LINE / 2, isinstance(layer, Line | Rule)
        painter.setPen(pen(theme, layer.colour, 2 if is_line else 7, getattr(layer, "dashed", False)))
        painter.drawLine(
            QLineF(left + (1 if is_line else 7), middle, left + (13 if is_line else 7.1), middle)
        )
        painter.setPen(theme.colour("muted"))
        painter.drawText(QRectF(left + 17, middle - _LINE / 2, width, _LINE), _LEFT, text)
        left += width
    return area


def _paint_axes(
    painter: QPainter,
    figure: Figure,
    frame: Frame,
    y_ticks: list[tuple[float, str]],
    tick_width: float,
    theme: Theme,
) -> None:
    box = frame.box
    painter.setPen(pen(theme, "line"))
    painter.drawRect(box)
    painter.setPen(theme.colour("muted"))
    taken = QRectF()
    for value, text in y_ticks:
        level = float(frame.down(value))
        painter.drawLine(QLineF(box.left() - (4 if text else 2), level, box.left(), level))
        place = QRectF(box.left() - tick_width, level - 6, tick_width - 6, 12)
        if text and not place.intersects(taken):
            painter.drawText(
                taken := place, _RIGHT | Qt.TextFlag.TextDontClip, _elided(painter, text, tick_width - 6)
            )
    x_ticks = ticks_of(figure.x, frame.x, box.width() / 64)
    room = max(36, box.width() / max(1, sum(bool(text) for _, text in x_ticks)) - 4)
    for value, text in x_ticks:
        across, text = float(frame.across(value)), _elided(painter, text, room)
        painter.drawLine(QLineF(across, box.bottom(), across, box.bottom() + (4 if text else 2)))
        width = painter.fontMetrics().horizontalAdvance(text) + 3
        place = QRectF(min(across - width / 2, box.right() + 14 - width), box.bottom() + 3, width, _LINE)
        if text and not place.intersects(taken):
            painter.drawText(taken := place, _CENTRE, text)
    top = box.bottom() + (_LINE + 2 if x_ticks else 2)
    painter.drawText(
        QRectF(box.left(), top, box.width(), _LINE), _CENTRE, _elided(painter, figure.x.title, box.width())
    )
    _upright(
        painter, QPointF(box.left() - tick_width - _LINE / 2, box.center().y()), box.height(), figure.y.title
    )


def _upright(painter: QPainter, centre: QPointF, length: float, text: str) -> None:
    painter.save()
    painter.translate(centre)
    painter.rotate(-90)
    painter.drawText(
        QRectF(-length / 2 - 20, -_LINE / 2, length + 40, _LINE), _CENTRE, _elided(painter, text, length + 40)
    )
    painter.restore()


def _elided(painter: QPainter, text: str, width: float) -> str:
    return painter.fontMetrics().elidedText(
        " ".join(text.split()), Qt.TextElideMode.ElideRight, int(width) + 1
    )
