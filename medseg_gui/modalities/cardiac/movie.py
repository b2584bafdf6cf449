"""One channel of a recording, as the analysis reads it."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.stored_frames import Which
from medseg_gui.modalities.cardiac.recording import Frames

_CHUNK_VALUES = 2**22


class Movie:
    """Cached steps hang on it, and it is not counted among them: it holds no frames of its own."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.shape = frames.shape[1], frames.shape[2]
        self.pixels = self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, which: Which, stride: int = 1) -> Array:
        """A float32 copy of some frames, with NaN and infinity as 0."""
        values: Array = self.frames[which][..., ::stride, ::stride].astype(np.float32, order="C")
        if self.frames.dtype.kind == "f" and not np.isfinite(values.sum()):
            np.nan_to_num(values, copy=False, posinf=0, neginf=0)
        return values

    def chunks(self) -> list[slice]:
        """The whole movie in pieces that are quick to convert."""
        size = max(1, _CHUNK_VALUES // self.pixels)
        return [slice(start, min(start + size, len(self))) for start in range(0, len(self), size)]
