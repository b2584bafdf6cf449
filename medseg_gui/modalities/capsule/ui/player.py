"""The frames being read: one with a filmstrip under it, or two, four or sixteen at once."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.figure import Picture
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.ui.frame_grid import FrameGrid
from medseg_gui.modalities.capsule.ui.pictures import as_image
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.parts import column

_STRIP_HEIGHT = 58
_NOTCH = 120  # Of a mouse wheel, in Qt's units.


class ReadingPanes(QWidget):
    frame_chosen = Signal(int)
    frame_singled_out = Signal(int)
    wheeled = Signal(int)
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.viewer, self.grid, self.strip = PictureViewer(), FrameGrid("Frames"), FrameGrid("Filmstrip")
        self.viewer.canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.strip.setFixedHeight(_STRIP_HEIGHT)
        self.strip.frame_chosen.connect(self.frame_chosen)
        self.grid.frame_chosen.connect(self.frame_singled_out)
        self.setLayout(column(self.viewer, self.grid, self.strip, spacing=2))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewer.canvas.viewport().installEventFilter(self)
        self._footage: Footage | None = None
        self._text, self._turned = True, 0
        self._images: dict[int, QImage] = {}
        self._pictures: dict[int, Array] = {}
        self.grid.hide()

    def show_footage(self, footage: Footage | None, text: bool) -> None:
        self._footage, self._text, self._images, self._pictures = footage, text, {}, {}
        self.viewer.for_export = np.asarray if footage is None else footage.field.cleaned

    def show_frame(self, frame: int, panes: int, stops: Sequence[int]) -> tuple[list[int], str]:
        """The frames that are now shown large, and what is wrong, if anything. `stops` ascend."""
        is_single, place = panes == 1, bisect_left(stops, frame)
        later = place + (place < len(stops) and stops[place] == frame)
        reach = max(1, (self.width() // _STRIP_HEIGHT - 1) // 2) if is_single else 0
        frames = [*stops[max(0, place - reach) : place], frame, *stops[later : later + max(reach, panes - 1)]]
        try:
            self._read(frames if self._footage else [])
            problem = (
                f"Frame {frame + 1:,} is damaged and cannot be shown." if frame not in self._pictures else ""
            )
        except SourceChanged:
            self._images, self._pictures = {}, {}
            problem = "The study has changed on disk since it was read."
        self.viewer.setVisible(is_single)
        self.strip.setVisible(is_single)
        self.grid.setVisible(not is_single)
        if is_single:
            picture = self._pictures.get(frame)
            self.viewer.show_picture(None if picture is None else Picture(picture, smooth=True))
            self.strip.columns = len(frames)
            self.strip.show_frames(frames if self._footage else [], self._images, frame)
        else:
            self.grid.show_frames(frames, self._images)
        large = [frame] if is_single else frames
        return [each for each in large if each in self._pictures], problem if self._footage else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._turned -= event.angleDelta().y()
        if steps := int(self._turned / _NOTCH):
            self._turned -= steps * _NOTCH
            self.wheeled.emit(steps)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel steps, and zooms only with Ctrl."""
        if isinstance(event, QWheelEvent) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.wheelEvent(event)
            return True
        return False

    def _read(self, frames: list[int]) -> None:
        pictures, images = {}, {}
        for frame in frames:
            if frame in self._pictures:
                pictures[frame], images[frame] = self._pictures[frame], self._images[frame]
            elif self._footage:
                try:
                    pictures[frame] = self._footage.picture(frame, self._text)
                except SourceChanged:
                    raise
                except UserError:
                    continue
                images[frame] = as_image(pictures[frame])
        self._pictures, self._images = pictures, images
