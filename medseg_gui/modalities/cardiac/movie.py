"""One channel of a recording, as the analysis reads it."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.stored_frames import Which
from medseg_gui.modalities.cardiac.recording import Frames

_CHUNK_VALUES = 2**21


class Movie:
    """Frames that are left out read as a blend of their good neighbours, and blanked pixels as 0."""

    nbytes = 0
    """What it adds to the cache: nothing while its frames are the recording's."""

    def __init__(self, frames: Frames, left_out: Array | None = None, blanked: Array | None = None) -> None:
        self.frames, self.blanked = frames, blanked
        self.left_out = np.zeros(len(frames), bool) if left_out is None else left_out
        self.shape = frames.shape[1], frames.shape[2]
        self.pixels = self.shape[0] * self.shape[1]
        self._numbers = np.arange(len(frames))
        self._good = self._numbers[~self.left_out]

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, which: Which, stride: int = 1) -> Array:
        """A float32 copy of some frames, with NaN and infinity as 0."""
        values = self._converted(which, stride)
        if len(self._good) < len(self):
            numbers = np.atleast_1d(self._numbers[which])
            for index in np.flatnonzero(self.left_out[numbers]):
                values.reshape(-1, *values.shape[-2:])[index] = self._blend(numbers[index], stride)
        return values

    def chunks(self) -> list[slice]:
        """The whole movie in pieces that are quick to convert."""
        size = max(1, _CHUNK_VALUES // self.pixels)
        return [slice(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    def _converted(self, which: Which, stride: int) -> Array:
        values: Array = self.frames[which][..., ::stride, ::stride].astype(np.float32, order="C")
        if self.frames.dtype.kind == "f" and not np.isfinite(values.sum()):
            np.nan_to_num(values, copy=False, posinf=0, neginf=0)
        if self.blanked is not None:
            values[..., self.blanked[::stride, ::stride]] = 0
        return values

    def _blend(self, frame: int, stride: int) -> Array:
        ends = self._good[
            (np.searchsorted(self._good, frame) - np.array([1, 0])).clip(0, len(self._good) - 1)
        ]
        before, after = self._converted(ends, stride)
        blend: Array = before + (after - before) * (frame - ends[0]) / max(1, ends[1] - ends[0])
        return blend


def binned(picture: Array, binning: int) -> Array:
    """Means over squares of a float32 picture. Its last row and column fill up the squares at the edge."""
    if binning == 1:
        return picture
    below, beside = (-side % binning for side in picture.shape)
    if below or beside:
        picture = cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    size = picture.shape[1] // binning, picture.shape[0] // binning
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def unbinned(picture: Array, binning: int, shape: tuple[int, int]) -> Array:
    return picture.repeat(binning, -2).repeat(binning, -1)[..., : shape[0], : shape[1]]
