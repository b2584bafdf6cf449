"""What is loaded from one source: a picture, or slices that are read when they are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.display import Look, shown
from medseg_gui.modalities.images.image import Image

MAX_BYTES = 4 * 2**30
_KEPT = 4


@dataclass(frozen=True)
class Series:
    """Slices that follow one another in space or time."""

    frames: range
    positions: tuple[float, ...] = ()
    """Millimetres along the slices' normal. None are known for a cine."""

    def away_from(self, frame: int) -> tuple[range, range]:
        """The slices before one and those after it, each from the nearest."""
        return range(frame - 1, self.frames.start - 1, -1), range(frame + 1, self.frames.stop)

    def thickness(self, frame: int) -> float | None:
        """What a slice stands for: half the way to each neighbour."""
        if len(self.positions) < 2:
            return None
        return abs(float(np.gradient(self.positions)[frame - self.frames.start]))


class Stack:
    def __init__(
        self,
        read: Callable[[int], Image],
        series: Sequence[Series] = (Series(range(1)),),
        notices: Sequence[Notice] = (),
        day: int | None = None,
    ) -> None:
        """`day` is the date taken as a count of days, of which only differences are ever shown."""
        self.series, self.notices, self.day = series, notices, day
        self.read = kept = lru_cache(_KEPT)(read)
        self.shown: Callable[[int, Look], Image] = lru_cache(_KEPT)(
            lambda frame, look: shown(kept(frame), look)
        )
        kept(0)  # A file that cannot be decoded is refused on opening.

    @classmethod
    def of(cls, image: Image, day: int | None = None) -> "Stack":
        return cls(lambda frame: image, day=day)

    def __len__(self) -> int:
        return self.series[-1].frames.stop

    def series_of(self, frame: int) -> Series:
        return next(each for each in self.series if frame in each.frames)


def equal_series(count: int, length: int, gap: float | None) -> list[Series]:
    positions = tuple(gap * index for index in range(length)) if gap else ()
    return [Series(range(start, start + length), positions) for start in range(0, count, length)]
