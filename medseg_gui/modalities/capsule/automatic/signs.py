"""The first answer: each landmark is found by its own sign, then placed by what this study looks like.

Signs are judged against the study's own mucosa, and never against a fixed colour.
"""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.automatic import tuning
from medseg_gui.modalities.capsule.landmarks.cuts import (
    Bounds,
    Cuts,
    best_cut,
    candidates,
    sharpest_change,
    visits,
)
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC

_MUCOSA_ROUNDS = 4


def find_cuts(features: Array, bounds: Bounds, colon_evidence: float = 1) -> Cuts:
    count = len(features)
    looks = np.stack([features[name] / spread for name, spread in tuning.SPREADS.items()], 1)
    caecal, colonic = _caecal(features, looks, bounds, colon_evidence)
    duodenal, enteric = _duodenal(features, looks, bounds, caecal)
    # The stomach's colour comes from where the study puts it, however late the reader confirms its end.
    free = ((0, count),) * 3
    seen = duodenal if bounds[DUODENAL] == (0, count) else _duodenal(features, looks, free, caecal)[0]
    gastric, gastral = _gastric(features, looks, bounds, min(seen or duodenal, duodenal), duodenal)
    entries = gastric, duodenal, caecal
    spans = (0, duodenal - 1), (gastric + 1, caecal - 1), (duodenal + 1, count)
    offered = (
        candidates(evidence, entry, max(low, span[0]), min(high, span[1]))
        for evidence, entry, (low, high), span in zip(
            (gastral, enteric, colonic), entries, bounds, spans, strict=True
        )
    )
    return Cuts(entries, tuple(offered))


def _caecal(features: Array, looks: Array, bounds: Bounds, colon_evidence: float) -> tuple[int, Array]:
    count, red = len(features), features["red"]
    # Bile froth is as green as stool, and says nothing about which bowel it is in.
    clear = features["usable"] * np.interp(
        features["froth"], (tuning.LITTLE_FROTH, tuning.MOSTLY_FROTH), (1, 0)
    )
    first = max(bounds[CAECAL][0], int(count * tuning.FIRST_MUCOSA), 1)
    mucosa = _typical(red, clear, 0, first, tuning.MUCOSA_PERCENTILE)
    for _ in range(_MUCOSA_ROUNDS):
        sign = np.clip((mucosa - red - tuning.GREENER * colon_evidence) / tuning.GREENER_SCALE, -1, 1) * clear
        guess = best_cut(sign, *bounds[CAECAL])
        mucosa = _typical(red, clear, guess // 4, max(guess, 1))
    # How far the colour falls depends on the camera's gamma, so a fall that lasts is cut at its own middle.
    start = max(bounds[DUODENAL][0], 1)
    if (low := max(bounds[CAECAL][0], start)) <= (high := min(bounds[CAECAL][1], count - 1)):
        change = sharpest_change(red[:, None], clear, start - 1, count, low, high)
        before, after = _typical(red, clear, change // 4, change), _typical(red, clear, change, count)
        if before - after > tuning.GREENER * colon_evidence and clear[change:].mean() > 0.5:
            sign = _halfway(red, before, after) * clear
    return _place(sign, looks, clear, bounds[DUODENAL][0], count, bounds[CAECAL], CAECAL)


def _duodenal(features: Array, looks: Array, bounds: Bounds, caecal: int) -> tuple[int, Array]:
    usable, relief = features["usable"].astype(float), features["relief"]
    cavity, (low, high) = relief - tuning.YELLOW_WEIGHT * features["yellow"], bounds[DUODENAL]
    clear = usable * (features["froth"] < (tuning.LITTLE_FROTH + tuning.MOSTLY_FROTH) / 2)
    bowel = _typical(cavity, clear, max(low, caecal * 3 // 4), caecal)
    sign = np.clip((bowel + tuning.WIDER - cavity) / tuning.WIDER_SCALE, -1, 1) * usable
    if 0 < (guess := best_cut(sign, 0, caecal)) < caecal:
        stop = min(caecal, tuning.GUESS_REACH * guess)
        change = sharpest_change(cavity[:, None], usable, 0, stop, 1, guess)
        before, after = _typical(cavity, usable, 0, change), _typical(cavity, usable, change, stop)
        if before - after > tuning.WIDER:
            sign = _halfway(cavity, before, after) * usable
    entry, evidence = _place(sign, looks, usable, 0, caecal, (low, high), DUODENAL)
    latest = min(high, int(caecal * tuning.LATEST_DUODENAL))
    if entry or latest < 2:
        return entry, evidence
    # Bile hides the sign, but not the stomach's folds.
    entry = sharpest_change(relief[:, None], usable, 0, caecal, 2, latest)
    fall = _typical(relief, usable, 0, entry) - _typical(relief, usable, entry, caecal)
    if fall < tuning.FAINT_STOMACH:
        if len(features) < tuning.WHOLE_STUDY:
            return 0, evidence
        entry = sharpest_change(looks, usable, 0, caecal, 2, latest)
    return entry, _discriminant(looks, usable, 0, entry, caecal)


def _gastric(features: Array, looks: Array, bounds: Bounds, seen: int, duodenal: int) -> tuple[int, Array]:
    """`seen` is where the frames that show the stomach's colour end."""
    usable, (low, high) = features["usable"].astype(float), bounds[GASTRIC]

    def above_stomach(values: Array) -> Array:
        return values - _typical(values, usable, seen * 3 // 4, seen, tuning.STOMACH_PERCENTILE)

    red = features["red"]
    ruddy = np.maximum(
        above_stomach(red + features["yellow"]) + tuning.PALER, above_stomach(red) + tuning.LESS_RED
    )
    latest = max(low, min(high, int(len(features) * tuning.LATEST_GASTRIC)))
    sign = np.clip(ruddy / tuning.PALER_SCALE, -1, 1) * usable
    entry, evidence = _place(sign, looks, usable, 0, max(seen, min(low + 1, duodenal)), (low, high), GASTRIC)
    return min(entry if entry <= latest else low, duodenal), evidence


def _halfway(values: Array, before: float, after: float) -> Array:
    """Evidence that is 0 halfway between two levels, and full a quarter of the way from either."""
    return np.asarray(np.clip(4 * (values - (before + after) / 2) / (after - before), -1, 1))


def _typical(values: Array, weights: Array, start: int, stop: int, percentile: float = 50) -> float:
    part = slice(max(0, start), stop)
    chosen = values[part][weights[part] > 0.5]
    chosen = chosen if len(chosen) else values[weights > 0]
    return float(np.percentile(chosen, percentile)) if len(chosen) else 0.0


def _place(
    sign: Array, looks: Array, weights: Array, start: int, stop: int, limits: tuple[int, int], landmark: int
) -> tuple[int, Array]:
    """One entry between `start` and `stop`, with the evidence for it."""
    count, low, high = len(sign), limits[0], max(limits[0], min(limits[1], stop))
    entry = best_cut(sign, 0, stop)
    if landmark == CAECAL:
        absent, weak = stop, sign[entry:].sum() < max(tuning.LEAST_COLON, count * tuning.LEAST_COLON_SHARE)
    else:
        absent, weak = 0, -sign[:entry].sum() < tuning.LEAST_EARLY_ORGAN
    if weak and low <= absent <= high:
        entry = absent
    if low == high or (low <= entry <= high and entry in (0, stop)):
        return int(np.clip(entry, low, high)), sign
    # The sign still counts if it tells apart the frames that the reader has put on either side.
    before, after = sign[min(start, low) : low], sign[high:stop]
    known = len(before) > 0 and len(after) > 0
    trusted = low <= entry <= high or (known and before.mean() < 0 < after.mean())
    entry = best_cut(sign, low, high) if trusted else sharpest_change(looks, weights, start, stop, low, high)
    evidence = sign
    for _ in range(2):
        if start < entry < stop:
            learnt = _discriminant(looks, weights, start, entry, stop)
            evidence = (learnt + sign) / 2 if trusted else learnt
            entry = best_cut(evidence, max(low, min(start + 1, high)), max(low, min(high, stop - 1)))
    return entry if landmark == GASTRIC else first_entry(evidence, max(low, start + 1), entry), evidence


def first_entry(evidence: Array, earliest: int, lasting: int) -> int:
    """A convincing visit shortly before the lasting entry, or else that entry."""
    count = len(evidence)
    begins, gains = visits(evidence, max(earliest, lasting - int(tuning.SLIP_REACH * count)), lasting)
    convincing = begins[gains >= max(tuning.LEAST_VISIT, count * tuning.LEAST_VISIT_SHARE)]
    return int(convincing[0]) if len(convincing) else lasting


def _discriminant(looks: Array, weights: Array, start: int, entry: int, stop: int) -> Array:
    """Fisher's discriminant between the stretches on either side, which are kept near as organs drift."""
    reach = max(tuning.NEAR_FRAMES, int(len(looks) * tuning.NEAR_SHARE))
    sides = slice(max(start, entry - reach), entry), slice(entry, min(stop, entry + reach))
    means, scatter = [], np.eye(looks.shape[1])
    for side in sides:
        share = (weights[side] + 1e-9) / (weights[side] + 1e-9).sum()
        means.append(share @ looks[side])
        scatter += ((looks[side] - means[-1]).T * share) @ (looks[side] - means[-1]) / 2
    direction = np.linalg.solve(scatter, means[1] - means[0])
    return np.asarray(np.clip((looks - (means[0] + means[1]) / 2) @ direction / 2, -1, 1) * weights)
