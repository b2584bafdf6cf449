"""What a file holds: its channels, and what it says of their rate and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice
from medseg_gui.formats.stored_frames import StoredFrames

MIN_FRAMES = 8
MIN_SIDE = 4
MAX_SIDE = 4096
MAX_BYTES = 16 * 2**30
MAX_CHANNELS = 4

Frames = Array | StoredFrames
"""(frames, height, width) in the file's own type. Index it along time only, and never read it whole."""


@dataclass(eq=False)
class Acquisition:
    path: Path
    channels: list[Frames]
    fps: float | None = None
    """Of the camera: channels that take turns share it."""
    pixel_size: float | None = None
    """In µm."""
    notices: list[Notice] = field(default_factory=list)
    takes_turns: bool = False
    """Whether the channels were exposed in alternate frames, and not at once."""
    time_stamp: Array | None = None
    """The pixels into which the camera wrote its clock."""

    def __len__(self) -> int:
        return len(self.channels[0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.channels[0].shape[1], self.channels[0].shape[2]

    def channel(self, number: int) -> Frames:
        """Counted from 1."""
        if number > len(self.channels):
            held = "one channel" if len(self.channels) == 1 else f"{len(self.channels)} channels"
            raise UserError(f"this recording has {held}. Set “Channel” to 1.", self.path)
        return self.channels[number - 1]


def some_of(frames: Frames, which: slice) -> Frames:
    """Without reading or copying them."""
    return frames.only(which) if isinstance(frames, StoredFrames) else frames[which]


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
