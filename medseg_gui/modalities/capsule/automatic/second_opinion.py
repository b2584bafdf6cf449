"""The network's own landmarks, from a survey of the study, and how they stand to those found by colour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.automatic import tuning
from medseg_gui.modalities.capsule.automatic.classifier import BowelClassifier
from medseg_gui.modalities.capsule.automatic.signs import first_entry
from medseg_gui.modalities.capsule.landmarks.cuts import Bounds, Cuts, best_cut, nearest_of, sharpest_change
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC

_REFINEMENT = 8  # Each round samples this many times more densely around each boundary.
_ROUND_REACH = 1.5  # Spacings of the round before, on either side.


@dataclass(frozen=True, eq=False)
class Survey:
    frames: Array
    """Ascending."""
    descriptions: Array
    evidence: Array
    """Of small bowel against stomach, for every frame of the study: that of the nearest described one."""
    weights: Array
    """How many frames each described one stands for."""

    def change(self, start: int, stop: int, low: int, high: int) -> int | None:
        """The sharpest change of look between two frames, if any described frame lies within the limits."""
        first, last, earliest, latest = np.searchsorted(self.frames, (start, stop, low, high + 1)).tolist()
        earliest, latest = max(earliest, first + 1), min(latest, last) - 1
        if earliest > latest:
            return None
        return int(
            self.frames[sharpest_change(self.descriptions, self.weights, first, last, earliest, latest)]
        )


def survey(
    usable: Array, colour: Cuts, classifier: BowelClassifier, describe: Callable[[Sequence[int], int], Array]
) -> Survey:
    """Evenly spaced frames, then ever denser ones around each boundary. `describe` is also told the round."""
    count, pool = len(usable), np.flatnonzero(usable)
    surveyed = int(np.clip(len(pool) * tuning.SURVEYED_SHARE, tuning.FEWEST_SURVEYED, tuning.MOST_SURVEYED))
    wanted = np.linspace(0, len(pool) - 1, surveyed).round()
    known: dict[int, Array] = {}
    spacing, rounds = len(pool) / surveyed, 0
    while True:
        if more := sorted(set(pool[wanted.astype(int).clip(0, len(pool) - 1)].tolist()) - known.keys()):
            known.update(zip(more, describe(more, rounds), strict=True))
        frames = np.array(sorted(known))
        descriptions, nearest = np.array([known[frame] for frame in frames]), nearest_of(frames, count)
        evidence = classifier.evidence(descriptions)[nearest] * usable
        found = Survey(frames, descriptions, evidence, np.bincount(nearest, minlength=len(frames)))
        if spacing <= 1:
            return found
        places = [each for each in _opinions(found, colour, ((0, count),) * 3) if each and each < count]
        steps = np.arange(-_ROUND_REACH * spacing, _ROUND_REACH * spacing, max(1, spacing / _REFINEMENT))
        wanted = np.add.outer(np.searchsorted(pool, places), steps).ravel()
        spacing, rounds = spacing / _REFINEMENT, rounds + 1


def network_duodenal(found: Survey, colour: Cuts, bounds: Bounds) -> int:
    """The classifier knows neither colon nor oesophagus, so it is asked only about what lies between."""
    (low, high), count = bounds[DUODENAL], len(found.evidence)
    gastric, _, caecal = colour.entries
    high = max(low, min(high, caecal))
    evidence = np.where(np.arange(count) < gastric, 0, found.evidence)
    entry = best_cut(evidence, low, high)
    if -evidence[:entry].sum() >= tuning.LEAST_EARLY_ORGAN:
        return first_entry(evidence, max(low, gastric + 1), entry) if entry < caecal else entry
    return low


def combined(found: Survey, colour: Cuts, bounds: Bounds, solve: Callable[[Bounds], Cuts]) -> Cuts:
    """The network places the duodenum, and colour the rest around it. `solve` gives colour's cuts."""
    count = len(found.evidence)
    duodenal = own = network_duodenal(found, colour, bounds)
    stomach_missed = not duodenal and count >= tuning.WHOLE_STUDY
    bowel_missed = duodenal >= colour.entries[CAECAL] and colour.entries[CAECAL] < count
    if stomach_missed or bowel_missed:
        duodenal = colour.entries[DUODENAL]
    gastric_limits = bounds[GASTRIC][0], min(bounds[GASTRIC][1], duodenal)
    caecal_limits = max(bounds[CAECAL][0], duodenal), bounds[CAECAL][1]
    cuts = solve((gastric_limits, (duodenal, duodenal), caecal_limits))
    gastric, _, caecal = _opinions(found, cuts, bounds)
    reach = max(tuning.AGREEMENT_FRAMES, count * tuning.AGREEMENT_SHARE)
    others = gastric, own if own != duodenal else colour.entries[DUODENAL], caecal
    agreed = [
        other is not None and abs(other - at) <= reach for other, at in zip(others, cuts.entries, strict=True)
    ]
    # With no boundary to see, colour only defaults to small bowel, which is no second opinion.
    agreed[DUODENAL] &= 0 < duodenal < count and colour.entries[DUODENAL] > 0
    agreed[CAECAL] &= cuts.entries[CAECAL] < count
    if not cuts.entries[GASTRIC]:
        agreed[GASTRIC] = duodenal > 0 and found.evidence[found.frames[0]] < 0
    change = found.change(cuts.entries[GASTRIC], cuts.entries[CAECAL], *bounds[DUODENAL])
    offers = (
        (cuts.entries[GASTRIC], gastric, *cuts.candidates[GASTRIC]),
        (duodenal, others[DUODENAL], change, *colour.candidates[DUODENAL]),
        (cuts.entries[CAECAL], caecal, *cuts.candidates[CAECAL]),
    )
    return Cuts(cuts.entries, tuple(_distinct(each, count) for each in offers), tuple(map(bool, agreed)))


def _opinions(found: Survey, cuts: Cuts, bounds: Bounds) -> tuple[int | None, int, int | None]:
    count, duodenal = len(found.evidence), network_duodenal(found, cuts, bounds)
    stomach_end = cuts.entries[DUODENAL]
    latest = min(bounds[GASTRIC][1], int(count * tuning.LATEST_GASTRIC))
    gastric = found.change(0, stomach_end, bounds[GASTRIC][0], latest)
    return gastric, duodenal, found.change(max(duodenal, stomach_end), count, *bounds[CAECAL])


def _distinct(frames: Sequence[int | None], count: int) -> tuple[int, ...]:
    kept: list[int] = []
    for frame in frames:
        if frame and frame < count and all(abs(frame - other) > tuning.AGREEMENT_FRAMES for other in kept):
            kept.append(frame)
    return tuple(kept[:3])
