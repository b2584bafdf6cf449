"""A loaded movie."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice

MIN_FRAMES = 8
MIN_SIDE = 4
MAX_SIDE = 4096
MAX_BYTES = 16 * 2**30
_CHUNK_VALUES = 2**22


@dataclass(eq=False)
class Movie:
    path: Path
    frames: Array
    """(frames, height, width) in the file's own type. It may be mapped from disk: never copy it whole."""
    fps: float | None = None
    notices: Sequence[Notice] = ()
    other_cameras: Sequence["Movie"] = field(default=())

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def shape(self) -> tuple[int, int]:
        return self.frames.shape[1], self.frames.shape[2]

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1]

    def camera(self, number: int) -> "Movie":
        if number > 1 + len(self.other_cameras):
            raise UserError("this recording has one camera. Set SensorNoise (--camera) to 1.", self.path)
        return (self, *self.other_cameras)[number - 1]

    def read(self, frames: int | slice | Array, stride: int = 1) -> Array:
        """A float32 copy of some frames, with NaN and infinity as 0."""
        values: Array = self.frames[frames, ::stride, ::stride].astype(np.float32, order="C")
        if self.frames.dtype.kind == "f" and not np.isfinite(values.sum()):
            np.nan_to_num(values, copy=False, posinf=0, neginf=0)
        return values

    def chunks(self) -> list[slice]:
        """The whole movie in pieces that are quick to convert."""
        size = max(1, _CHUNK_VALUES // self.pixels)
        return [slice(start, min(start + size, len(self))) for start in range(0, len(self), size)]


def check_size(path: Path, shape: Sequence[int], bytes_per_value: int) -> None:
    """Refuse a (frames, height, width) that is no movie, or past the limits, before it is allocated."""
    frames, height, width = shape
    if frames < MIN_FRAMES:
        found = "a single frame" if frames == 1 else f"{frames} frames"
        raise UserError(
            f"it has {found}, and a movie needs at least {MIN_FRAMES}. Open the whole recording.", path
        )
    if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
        raise UserError(
            f"frames are {width} × {height} pixels; a side must be {MIN_SIDE} to {MAX_SIDE}.", path
        )
    if frames * height * width * bytes_per_value > MAX_BYTES:
        raise UserError(f"the movie is over the limit of {MAX_BYTES // 2**30} GB. Crop or shorten it.", path)
