"""The study's colour from end to end, with organ bands, marks and landmarks that can be dragged."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, USER
from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES
from medseg_gui.modalities.capsule.report.figures import ORGAN_COLOURS, RED_MARK, colour_strip, study_figure
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.ui.pictures import as_image
from medseg_gui.widgets import theme
from medseg_gui.widgets.parts import tooltip
from medseg_gui.widgets.plots.figure_view import figure_menu

_MARGIN, _GRIP = 8, 7
# Where each row starts. The handles lie above them.
_BANDS, _COLOURS, _SEEN, _MARKS, _BOTTOM = 12, 29, 48, 53, 62
_MOSTLY = 0.9  # Of a stretch's frames, for it to count as seen.


class StudyBar(QWidget):
    frame_chosen = Signal(int)
    landmark_moved = Signal(int, int)
    """The landmark and its new frame, once it is let go."""
    hovered = Signal(int)
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_BOTTOM)
        self.setMouseTracking(True)
        self.setAccessibleName("Colour bar")
        self.setToolTip(
            tooltip(
                "Click to go there. Drag a landmark's handle to move and confirm it. "
                "The line under the colours shows what you have seen. "
                "Red marks are unusually red frames, and orange ones are your findings."
            )
        )
        self.seen: Array = np.zeros(0, bool)
        """For each frame."""
        self._result: Result | None = None
        self._length, self._frame = 1, 0
        self._held: int | None = None
        self._pressed_at = 0.0
        self._dragged = False

    def show_result(self, result: Result | None, length: int) -> None:
        """`length` is more than the result's frames while the study is being read."""
        if result and (self._result is None or result.features is not self._result.features):
            self._strip = as_image(colour_strip(result.features))
        self._result, self._length = result, max(1, length)
        self.update()

    def show_frame(self, frame: int) -> None:
        self._frame = frame
        self.update()

    def across(self, frame: float) -> float:
        return _MARGIN + frame / self._length * (self.width() - 2 * _MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.fillRect(self._box(0, self._length, _BANDS, _MARKS), colours.colour("line"))
            if self._result:
                self._paint_study(painter, self._result)
            x = self.across(self._frame + 0.5)
            painter.setPen(QPen(colours.colour("ink"), 1.5))
            painter.drawLine(QLineF(x, _COLOURS, x, _BOTTOM))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held, self._pressed_at, self._dragged = self._handle_at(event), event.position().x(), False
            held = None if self._held is None else self._handles()[self._held]
            self.frame_chosen.emit(self._frame_at(event) if held is None else held)

    def leaveEvent(self, event: object) -> None:
        self.left.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._dragged |= abs(event.position().x() - self._pressed_at) > 2
            if self._dragged:
                self.frame_chosen.emit(self._frame_at(event))
            return
        over = self._handle_at(event) is not None
        self.setCursor(Qt.CursorShape.SizeHorCursor if over else Qt.CursorShape.ArrowCursor)
        self.hovered.emit(self._frame_at(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held = self._held
        if self.let_go() and held is not None and self._dragged:
            self.landmark_moved.emit(held, self._frame)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._result:
            figure_menu(self, study_figure(self._result), QSize(900, 220)).popup(event.globalPos())

    def let_go(self) -> bool:
        """End a drag, and say whether there was one."""
        held, self._held = self._held, None
        self.update()
        return held is not None

    def _paint_study(self, painter: QPainter, result: Result) -> None:
        colours, count = theme.current(), len(result.features)
        painter.drawImage(self._box(0, count, _COLOURS, _SEEN), self._strip)
        self._paint_seen(painter)
        edges = (0, *result.entries, count)
        painter.setPen(colours.colour("#ffffff"))
        for title, colour, start, stop in zip(ORGAN_TITLES, ORGAN_COLOURS, edges, edges[1:], strict=False):
            band = self._box(start, stop, _BANDS, _COLOURS)
            painter.fillRect(band, colours.colour(colour).darker(125))
            if band.width() > painter.fontMetrics().horizontalAdvance(title) + 8:
                painter.drawText(band, Qt.AlignmentFlag.AlignCenter, title)
        bookmarks = [bookmark.frame for bookmark in result.annotations.bookmarks]
        for frames, colour, height in ((result.red_marks.tolist(), RED_MARK, 8), (bookmarks, USER, 4)):
            for pixel in {round(self.across(frame + 0.5)) for frame in frames}:
                painter.fillRect(QRectF(pixel - 2, _BOTTOM - height, 4, height), colours.colour(colour))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for landmark, frame in self._handles().items():
            moving = landmark == self._held and self._dragged
            x, yours = self.across(self._frame if moving else frame), result.landmarks[landmark].confirmed
            ink = colours.colour(USER if yours or moving else AUTOMATIC)
            painter.setPen(QPen(ink, 2))
            painter.setBrush(ink if yours or moving else colours.colour("panel"))
            painter.drawLine(QLineF(x, _BANDS, x, _MARKS))
            painter.drawPolygon(QPolygonF([QPointF(x - 6, 1), QPointF(x + 6, 1), QPointF(x, _BANDS)]))

    def _paint_seen(self, painter: QPainter) -> None:
        if len(self.seen):
            edges = np.unique(np.linspace(0, len(self.seen), max(2, self.width())).astype(int))
            mostly = np.add.reduceat(self.seen, edges[:-1], dtype=int) >= _MOSTLY * np.diff(edges)
            turns = edges[np.flatnonzero(np.diff(mostly, prepend=False, append=False))]
            for start, stop in turns.reshape(-1, 2).tolist():
                painter.fillRect(self._box(start, stop, _SEEN + 1, _MARKS), theme.current().colour("ink"))

    def _box(self, start: int, stop: int, top: int, bottom: int) -> QRectF:
        return QRectF(QPointF(self.across(start), top), QPointF(self.across(stop), bottom))

    def _handles(self) -> dict[int, int]:
        landmarks = self._result.landmarks if self._result else ()
        return {index: each.frame for index, each in enumerate(landmarks) if each.frame is not None}

    def _handle_at(self, event: QMouseEvent) -> int | None:
        at = event.position()
        distances = {index: abs(self.across(frame) - at.x()) for index, frame in self._handles().items()}
        nearest = min(distances, key=lambda index: distances[index], default=None)
        return nearest if nearest is not None and distances[nearest] <= _GRIP and at.y() < _COLOURS else None

    def _frame_at(self, event: QMouseEvent) -> int:
        share = (event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN)
        return max(0, min(int(share * self._length), self._length - 1))
