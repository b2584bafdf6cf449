"""A study's landmarks, times and aids to reading."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Notice
from medseg_gui.core.signing import Signed
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, Landmark
from medseg_gui.modalities.capsule.measures.validation import Validation
from medseg_gui.modalities.capsule.published.pipeline import Topics
from medseg_gui.modalities.capsule.reading.lewis import lewis_score
from medseg_gui.modalities.capsule.reading.notes import FrozenReading
from medseg_gui.modalities.capsule.settings import Annotations


@dataclass(frozen=True, eq=False)
class Result:
    features: Array
    entries: tuple[int, ...]
    landmarks: tuple[Landmark, ...]
    organs: Array
    annotations: Annotations
    red_marks: Array
    quick_view: Array
    method: str
    """How the landmarks were proposed, in words."""
    network: bool = False
    gallery: tuple[int, ...] = ()
    measured: bool = True
    """Whether the colour pass has reached the end."""
    notices: tuple[Notice, ...] = ()
    complete: bool = True
    times: Array | None = None
    """Each frame's capture time in seconds, NaN where it is unknown."""
    topics: Topics | None = None
    validation: Validation | None = None
    signed: Signed[FrozenReading] | None = None

    @property
    def lewis_score(self) -> int | None:
        return self.signed.outcome.lewis_score if self.signed else lewis_score(self.annotations.notes.lewis)

    @property
    def small_bowel(self) -> range:
        """It runs to the last frame if the caecum is not reached."""
        return range(self.entries[DUODENAL], self.entries[CAECAL])

    def seconds_between(self, first: int | None, last: int | None) -> float | None:
        start, stop = self.time_of(first), self.time_of(last)
        return None if start is None or stop is None else stop - start

    def time_of(self, frame: int | None) -> float | None:
        """On the clock of the capture times, or from the first frame."""
        if self.times is None or frame is None or frame >= len(self.times) or np.isnan(self.times[frame]):
            return None
        return float(self.times[frame])

    def transit(self, landmark: int) -> tuple[int | None, float | None]:
        """Frames and seconds from a landmark to the next."""
        first, last = self.landmarks[landmark].frame, self.landmarks[landmark + 1].frame
        return None if first is None or last is None else last - first, self.seconds_between(first, last)

    def is_sure(self, landmark: int) -> bool:
        """Whether both ends of the transit from this landmark are."""
        return all(each.sure for each in self.landmarks[landmark : landmark + 2])

    def percent_of_transit(self, frame: int) -> float | None:
        """Of the small bowel's time. It needs both ends, and times, as a capsule's rate can vary."""
        first, last = self.landmarks[DUODENAL], self.landmarks[CAECAL]
        whole, part = self.transit(DUODENAL)[1], self.seconds_between(first.frame, frame)
        known = self.is_sure(DUODENAL) and first.status == last.status == "found"
        return (
            100 * part / whole if known and whole and part is not None and frame in self.small_bowel else None
        )
