"""Several frames side by side, in whichever grid shows them largest."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from medseg_gui.core.figure import USER
from medseg_gui.widgets import theme

_GAP = 2


class FrameGrid(QWidget):
    frame_chosen = Signal(int)

    def __init__(self, name: str, columns: int | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.columns = columns
        self.frames: Sequence[int] = ()
        self.images: Mapping[int, QImage] = {}
        self._current: int | None = None

    def show_frames(
        self, frames: Sequence[int], images: Mapping[int, QImage], current: int | None = None
    ) -> None:
        self.frames, self.images, self._current = frames, images, current
        self.update()

    def cells(self) -> list[QRectF]:
        count = len(self.frames)

        def side_with(columns: int) -> float:
            return min(self.width() / columns, self.height() / math.ceil(count / columns))

        if not count:
            return []
        columns = self.columns or max(range(1, count + 1), key=side_with)
        side, rows = side_with(columns), math.ceil(count / columns)
        left, top = (self.width() - columns * side) / 2, (self.height() - rows * side) / 2
        corners = (QPointF(place % columns, place // columns) * side for place in range(count))
        return [QRectF(left + at.x(), top + at.y(), side - _GAP, side - _GAP) for at in corners]

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for frame, cell in zip(self.frames, self.cells(), strict=True):
                if not cell.intersects(event.rect()):
                    continue
                painter.fillRect(cell, Qt.GlobalColor.black)
                if (image := self.images.get(frame)) is not None:
                    fitted = QRectF(
                        QPointF(),
                        image.size().toSizeF().scaled(cell.size(), Qt.AspectRatioMode.KeepAspectRatio),
                    )
                    fitted.moveCenter(cell.center())
                    painter.drawImage(fitted, image)
                corner, number = (
                    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom,
                    f" {frame + 1:,} ",
                )
                painter.fillRect(painter.boundingRect(cell, corner, number), Qt.GlobalColor.black)
                painter.setPen(Qt.GlobalColor.white)
                painter.drawText(cell, corner, number)
                if frame == self._current:
                    painter.setPen(QPen(colours.colour(USER), 2))
                    painter.drawRect(cell.adjusted(1, 1, -1, -1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for frame, cell in zip(self.frames, self.cells(), strict=True):
            if event.button() == Qt.MouseButton.LeftButton and cell.contains(event.position()):
                self.frame_chosen.emit(frame)
                return
