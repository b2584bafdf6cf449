"""A study measured, cut into organs, and timed."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import stage
from medseg_gui.modalities.capsule.automatic import signs
from medseg_gui.modalities.capsule.landmarks.cuts import Bounds, Cuts, bounds_from, organs_from
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARK_TITLES, LANDMARKS, ORGANS
from medseg_gui.modalities.capsule.measures import navigation
from medseg_gui.modalities.capsule.measures.validation import Validation, validate
from medseg_gui.modalities.capsule.published.pipeline import Topics, published_cuts
from medseg_gui.modalities.capsule.readers.footage import Footage, listed
from medseg_gui.modalities.capsule.readers.frame_tables import read_organs, read_times
from medseg_gui.modalities.capsule.settings import Annotations, Settings

_PARTIAL_SECONDS = 0.7
_COLOURLESS = 0.03  # In log(R/G): a study in which red and green never differ by 3 % is grey.

Status = Literal["found", "at_start", "not_seen", "not_reached", "recording_incomplete", "reading"]


@dataclass(frozen=True)
class Landmark:
    name: str
    frame: int | None
    status: Status
    confirmed: bool
    automatic: int | None
    """The frame that is proposed with no help from the reader."""
    candidates: tuple[int, ...]

    @property
    def title(self) -> str:
        return LANDMARK_TITLES[LANDMARKS.index(self.name)]


@dataclass(frozen=True, eq=False)
class Result:
    features: Array
    entries: tuple[int, ...]
    landmarks: tuple[Landmark, ...]
    organs: Array
    annotations: Annotations
    red_marks: Array
    quick_view: Array
    notices: tuple[Notice, ...] = ()
    complete: bool = True
    times: Array | None = None
    """Each frame's capture time in seconds, NaN where it is unknown."""
    topics: Topics | None = None
    validation: Validation | None = None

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


def analyse(footage: Footage, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    reading = 1 if settings.method == "auto" else 0.3
    _measure(footage, settings, annotations, progress.part(0, reading))
    features = footage.features()
    if not features["usable"].any():
        raise UserError("every frame is black. Check that the right study was exported.", footage.path)
    count, topics = len(features), None
    truth = _listed_organs(footage, settings.truth) if settings.truth else None
    free, bounds = bounds_from(Annotations(), count), bounds_from(annotations, count)
    if settings.method == "auto":
        unaided, cuts = (_automatic_cuts(footage, each, settings.colon_evidence) for each in (free, bounds))
    else:
        labels, rest = _labels(footage, settings, annotations), progress.part(reading, 1)
        cuts, topics = published_cuts(footage, settings, bounds, labels, rest)
        unaided = cuts if bounds == free else published_cuts(footage, settings, free, labels, rest)[0]
    result = _result(footage, features, _redness(footage), cuts, unaided, settings, annotations)
    # The paper classes each frame by itself. Once the reader confirms a landmark, the landmarks rule.
    by_frame = topics is not None and not annotations.confirmations
    organs = topics.along(count).argmax(1) if topics and by_frame else result.organs
    if settings.timestamps:
        result = replace(result, times=_capture_times(footage, settings.timestamps))
    found = [landmark.frame for landmark in result.landmarks]
    return replace(
        result,
        organs=organs,
        topics=topics,
        notices=tuple(_notices(footage, features, unaided, settings)),
        validation=None if truth is None else validate(truth, organs, found),
    )


def _measure(footage: Footage, settings: Settings, annotations: Annotations, progress: Progress) -> None:
    def so_far() -> Result:
        features = footage.features()
        cuts = signs.find_cuts(features, bounds_from(annotations, len(features)), settings.colon_evidence)
        scores = navigation.redness_scores(features)
        return _result(footage, features, scores, cuts, cuts, settings, annotations, reading=True)

    progress.check()
    shown = -np.inf
    while not footage.finished:
        done = footage.measure_more()
        progress.update(min(1, done / max(1, footage.expected)), "Reading the study")
        # SIFT takes a while longer, during which the whole study should be there to read.
        due = settings.method != "auto" if footage.finished else time.monotonic() - shown > _PARTIAL_SECONDS
        if done and due:
            progress.partial(so_far)
            shown = time.monotonic()


@stage
def _automatic_cuts(footage: Footage, bounds: Bounds, colon_evidence: float) -> Cuts:
    return signs.find_cuts(footage.features(), bounds, colon_evidence)


@stage
def _listed_organs(footage: Footage, table: Path) -> Array:
    return read_organs(footage, table)


@stage
def _capture_times(footage: Footage, table: Path) -> Array:
    return read_times(footage, table)


@stage
def _redness(footage: Footage) -> Array:
    return navigation.redness_scores(footage.features())


def _result(
    footage: Footage,
    features: Array,
    redness: Array,
    cuts: Cuts,
    unaided: Cuts,
    settings: Settings,
    annotations: Annotations,
    reading: bool = False,
) -> Result:
    count = len(features)
    confirmed = {each.landmark for each in annotations.confirmations if (each.frame or 0) < count}

    def first_image(entries: tuple[int, ...], landmark: int) -> int | None:
        return entries[landmark] if entries[landmark] < (*entries, count)[landmark + 1] else None

    def status(landmark: int) -> Status:
        if first_image(cuts.entries, landmark) is not None:
            return "found" if cuts.entries[landmark] else "at_start"
        if cuts.entries[landmark] < count:
            return "not_seen"
        return "reading" if reading else "recording_incomplete" if footage.cut_off else "not_reached"

    landmarks = tuple(
        Landmark(
            name,
            first_image(cuts.entries, k),
            status(k),
            name in confirmed,
            first_image(unaided.entries, k),
            (unaided if name in confirmed else cuts).candidates[k],
        )
        for k, name in enumerate(LANDMARKS)
    )
    marks = navigation.red_marks(redness, settings.redness)
    return Result(
        features,
        cuts.entries,
        landmarks,
        organs_from(cuts.entries, count),
        annotations,
        marks,
        navigation.quick_view(features, settings.skipping, marks),
        complete=not footage.cut_off,
        times=np.arange(count) / settings.fps if settings.fps and not settings.timestamps else None,
    )


def _labels(footage: Footage, settings: Settings, annotations: Annotations) -> dict[int, int]:
    labels: dict[int, int] = {}
    if settings.labels and settings.method != "published":
        organs = _listed_organs(footage, settings.labels)
        labels = {frame: organ for frame, organ in enumerate(organs.tolist()) if organ >= 0}
    labels |= {each.frame: ORGANS.index(each.organ) for each in annotations.labels}
    return {frame: organ for frame, organ in labels.items() if frame < len(footage)}


def _notices(footage: Footage, features: Array, unaided: Cuts, settings: Settings) -> list[Notice]:
    count, notices = len(features), footage.notices()
    if footage.cut_off:
        text = (
            f"Recording incomplete: it is cut off at frame {count:,}. Copy or export it again for the rest."
        )
        notices.insert(0, Notice(text, "warning"))
    if black := np.flatnonzero(~features["usable"]).tolist():
        notices.append(Notice(f"Frames with no picture, or a black one, were passed over: {listed(black)}."))
    if np.abs(features["red"]).max() < _COLOURLESS:
        notices.append(Notice("The frames have no colour, so the proposals are unreliable.", "warning"))
    elif settings.method == "auto" and set(unaided.entries) <= {0, count}:
        notices.append(Notice("No boundary was found, so the organ is judged by colour alone.", "warning"))
    if not (settings.fps or settings.timestamps):
        notices.append(Notice("For times, set “Capture rate” or “Capture times”."))
    return notices
