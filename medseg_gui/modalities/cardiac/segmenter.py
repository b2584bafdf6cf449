"""What each method gives the analysis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice

FieldContent = Literal["mixed", "all_tissue", "no_tissue"]


@dataclass(frozen=True, eq=False)
class Segmenter:
    distinct: int
    """How many different masks there are. Later frames reuse the last."""
    scores: Callable[[range, Progress], Iterable[Array]]
    """For a run of frames, each (height, width) score: positive in tissue, and ±1 where it is sure."""
    confident: Callable[[int], Array]
    """A frame's training pixels: 1 for tissue, −1 for background."""
    window: int
    discounts: tuple[float, float] | None = None
    field: FieldContent = "mixed"
    notices: Sequence[Notice] = ()
    feature: Callable[[int], Array] | None = None
    """What the default method classifies in a frame."""
