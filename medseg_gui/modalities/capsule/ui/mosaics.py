"""Mosaics of frames from all over the study: the gallery, and the one that narrows to a landmark."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import QWidget

from medseg_gui.modalities.capsule.landmarks.narrowing import narrowed, tiles_for, tiles_of
from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES
from medseg_gui.modalities.capsule.ui.editor import ReadingEditor
from medseg_gui.modalities.capsule.ui.frame_grid import FrameGrid
from medseg_gui.modalities.capsule.ui.pictures import read_thumbnails
from medseg_gui.widgets.parts import button, column, label, row, scrolling

_PIXELS = 256
_GALLERY_CELL = 130


class _ScatteredFrames(FrameGrid):
    """Its frames are read in the background, as each needs a seek."""

    def __init__(self, editor: ReadingEditor, name: str) -> None:
        super().__init__(name)
        self._editor, self._request = editor, object()

    def load(self, frames: Sequence[int]) -> None:
        self._request = request = object()

        def show(images: dict[int, QImage]) -> None:
            if request is self._request:
                self.show_frames(frames, images)

        show({})
        if frames and (footage := self._editor.footage):
            self._editor.host.run(
                self.accessibleName(), partial(read_thumbnails, footage, frames, _PIXELS), show, show
            )


class GalleryPage(QWidget):
    def __init__(self, editor: ReadingEditor) -> None:
        super().__init__()
        self._editor = editor
        self.grid = _ScatteredFrames(editor, "Gallery")
        about = (
            "Frames that are red or unlike their surroundings. They are no diagnosis, and replace no reading."
        )
        self.setLayout(column(label(about, "muted", wrap=True), scrolling(column(self.grid, None))))

    def refresh(self) -> None:
        frames = self._editor.result.gallery if self._editor.result else ()
        if frames != self.grid.frames:
            self.grid.load(frames)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        width = max(_GALLERY_CELL, self.width() - 20)  # Less the scroll bar.
        self.grid.columns = columns = width // _GALLERY_CELL
        self.grid.setFixedHeight(math.ceil(len(self.grid.frames) / columns) * (width // columns))


class LandmarkFinder(QWidget):
    found = Signal(int, int)
    """The landmark and its frame."""
    closed = Signal()

    def __init__(self, editor: ReadingEditor) -> None:
        super().__init__()
        self._landmark = 0
        self._stretches: list[range] = []
        self.grid, self.prompt = _ScatteredFrames(editor, "Mosaic"), label(wrap=True)
        self.grid.frame_chosen.connect(self._narrow)
        self.back = button("Back", self._widen)
        heading = row(self.back, button("Cancel", self.closed.emit))
        heading.insertWidget(0, self.prompt, 1)
        layout = column(heading)
        layout.addWidget(self.grid, 1)
        self.setLayout(layout)

    def start(self, landmark: int, count: int) -> None:
        self._landmark, self._stretches = landmark, [range(count)]
        self._show()

    @property
    def _tiles(self) -> int:
        return tiles_for(len(self._stretches[0]))

    def _narrow(self, frame: int) -> None:
        if len(stretch := narrowed(self._stretches[-1], self._tiles, frame)) == 1:
            self.found.emit(self._landmark, frame)
        else:
            self._stretches.append(stretch)
            self._show()

    def _widen(self) -> None:
        self._stretches.pop()
        self._show()

    def _show(self) -> None:
        stretch, organ = self._stretches[-1], ORGAN_TITLES[self._landmark + 1].lower()
        self.prompt.setText(
            f"Click the first picture that is in the {organ}, or past it. "
            f"Frames {stretch[0] + 1:,} to {stretch[-1] + 1:,}."
        )
        self.back.setEnabled(len(self._stretches) > 1)
        self.grid.load(tiles_of(stretch, self._tiles))
