"""From evidence along a study to landmarks and their candidates.

An entry is the number of frames before an organ: 0 if the study starts in or past it, and the study's
length if it is never reached. Evidence is from −1 to 1 for each frame, positive past the landmark.
"""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGANS
from medseg_gui.modalities.capsule.settings import Annotations

Bounds = tuple[tuple[int, int], ...]
"""The earliest and the latest that each entry may be."""

# These order the candidates only. They were chosen by eye on generated studies.
_OFFERED = 3
_APART_FRAMES, _APART_SHARE = 2, 0.001  # Candidates closer than this are one.
_STRONG_VISIT, _STRONG_SHARE = 3, 1 / 8  # Evidence in frames, and as a share of the strongest visit's.
_WIDE_STEP = 4  # Steps are measured over that distance, and over this many times it.
_NEARNESS_BONUS, _NEARNESS_REACH = 3, 10  # For a step beside the proposal, fading over so many distances.


@dataclass(frozen=True)
class Cuts:
    entries: tuple[int, ...]
    candidates: tuple[tuple[int, ...], ...]
    """Up to three frames for each landmark, the best first."""
    agreed: tuple[bool, ...] = (False, False, False)
    """Whether a second method puts each landmark in the same place."""


def organs_from(entries: tuple[int, ...], count: int) -> Array:
    return np.repeat(np.arange(4, dtype=np.int8), np.diff([0, *entries, count]))


def bounds_from(annotations: Annotations, count: int) -> Bounds:
    """Confirmations bind first. A label past a first entry shows a slip back, and binds nothing."""
    low, high = [0] * 3, [count] * 3

    def no_later(landmark: int, frame: int) -> None:
        for each in range(landmark + 1):
            high[each] = max(low[each], min(high[each], frame))

    def no_earlier(landmark: int, frame: int) -> None:
        if frame <= high[landmark]:
            for each in range(landmark, 3):
                low[each] = max(low[each], frame)

    for confirmation in annotations.confirmations:
        landmark = LANDMARKS.index(confirmation.landmark)
        frame = count if confirmation.frame is None else min(confirmation.frame, count)
        no_later(landmark, frame)
        no_earlier(landmark, frame)
        if landmark < 2 and frame < count:
            no_earlier(landmark + 1, frame + 1)
    for label in sorted(annotations.labels, key=lambda label: label.frame):
        organ = ORGANS.index(label.organ)
        if label.frame < count and organ > 0 and low[organ - 1] <= label.frame:
            no_later(organ - 1, label.frame)
        if label.frame < count and organ < 3:
            no_earlier(organ, label.frame + 1)
    return tuple(zip(low, high, strict=True))


def running_total(values: Array) -> Array:
    """Element i is the sum of the first i values."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, 0, dtype=float)])


def best_cut(evidence: Array, low: int, high: int) -> int:
    """Where the evidence turns for good. Of equal places, as in a black stretch, the last."""
    return high - int(running_total(evidence)[low : high + 1][::-1].argmin())


def sharpest_change(looks: Array, weights: Array, start: int, stop: int, low: int, high: int) -> int:
    """The cut of the rows from `start` to `stop` that leaves the least variance on its two sides."""
    sums, mass = running_total(looks * weights[:, None]), running_total(weights)
    places = np.arange(low, high + 1)
    explained = sum(
        ((sums[places] - sums[end]) ** 2).sum(1) / (np.abs(mass[places] - mass[end]) + 1e-9)
        for end in (start, stop)
    )
    return int(places[np.argmax(explained)])


def nearest_of(described: Array, count: int) -> Array:
    """For every frame, its nearest among some ascending ones, as an index into them."""
    return np.searchsorted((described[1:] + described[:-1]) / 2, np.arange(count))


def ordered_entries(scores: Array, bounds: Bounds) -> tuple[int, ...]:
    """The entries that maximise the sum of (frames, 4) scores, with the organs in order."""
    totals, best, tables = running_total(scores), np.zeros(len(scores) + 1), []
    for landmark, (low, high) in enumerate(bounds):
        table = best + totals[:, landmark] - totals[:, landmark + 1]
        table[:low] = table[high + 1 :] = -np.inf
        tables.append(table)
        best = np.maximum.accumulate(table)
    entries = [len(scores)]
    for table in tables[::-1]:
        entries.insert(0, int(table[: entries[0] + 1].argmax()))
    return tuple(entries[:3])


def visits(evidence: Array, start: int, stop: int) -> tuple[Array, Array]:
    """Where each stretch that looks past the landmark begins, and how much evidence it gathers."""
    total = running_total(evidence[start:stop])
    gain = total - np.minimum.accumulate(total)
    begins = np.flatnonzero((gain[:-1] == 0) & (gain[1:] > 0))
    return start + begins, np.maximum.reduceat(gain, begins) if len(begins) else np.zeros(0)


def candidates(evidence: Array, entry: int, low: int, high: int) -> tuple[int, ...]:
    """The entry; an earlier visit, from which the capsule may have slipped back; then other steps."""
    count = len(evidence)
    low, high = max(low, 1), min(high, count - 1)
    chosen = [entry] if 0 < entry < count else []
    if low > high:
        return tuple(chosen)
    apart, places, total = (
        max(_APART_FRAMES, int(count * _APART_SHARE)),
        np.arange(low, high + 1),
        running_total(evidence),
    )
    begins, gains = visits(evidence, low, max(low, min(entry, high + 1)))
    strong = begins[gains >= max(_STRONG_VISIT, gains.max(initial=0) * _STRONG_SHARE)]
    chosen += [int(frame) for frame in strong[:1] if abs(frame - entry) > apart or not chosen]
    steps = np.zeros(len(places))
    for width in (apart, _WIDE_STEP * apart):
        ahead, behind = total[np.minimum(places + width, count)], total[np.maximum(places - width, 0)]
        steps += (ahead + behind - 2 * total[places]) / width
    if 0 < entry < count:  # A proposal is more often a little out than far out.
        steps += _NEARNESS_BONUS * np.exp(-np.abs(places - entry) / (_NEARNESS_REACH * apart))
    while len(chosen) < _OFFERED:
        for frame in chosen:
            steps[np.abs(places - frame) <= 2 * apart] = -np.inf
        if not np.isfinite(steps).any():
            break
        chosen.append(int(places[steps.argmax()]))
    return tuple(chosen)
