"""The frames of a recording that are analysed."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cardiac.recording import MIN_FRAMES


@dataclass(frozen=True, eq=False)
class FrameSelection:
    """Frames are numbered as in the recording, from 0."""

    asked: range
    bad: Array
    """Those of them that are left out."""

    @cached_property
    def used(self) -> range:
        """Without the bad frames at either end. Those within are bridged."""
        good = np.setdiff1d(self.asked, self.bad, assume_unique=True)
        return range(int(good[0]), int(good[-1]) + 1)


def frame_range(text: str, count: int) -> range:
    found = re.fullmatch(r"\s*(?:(\d*)\s*:\s*(\d*))?\s*", text)
    if not found:
        raise UserError(f"“Frames” must be two numbers around a colon, such as 100:600, not {text!r}.")
    frames = range(count)[int(found[1] or 0) : int(found[2] or count)]
    if len(frames) < MIN_FRAMES:
        raise UserError(f"“Frames” must leave at least {MIN_FRAMES} of this recording's {count:,} frames.")
    return frames


def runs_of(numbers: Array) -> list[range]:
    """Ascending numbers, as unbroken runs."""
    parts = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [range(int(part[0]), int(part[-1]) + 1) for part in parts if part.size]
