"""The default: each landmark is found by its own sign, then placed by what this study looks like.

Signs are judged against the study's own mucosa, so that a camera's colour balance matters little. An organ
whose sign never shows is absent.
"""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.landmarks.cuts import (
    Bounds,
    Cuts,
    best_cut,
    candidates,
    running_total,
    visits,
)
from medseg_gui.modalities.capsule.landmarks.organs import CAECAL, DUODENAL, GASTRIC

_APPEARANCE = ("red", "yellow", "relief", "grain")
_SPREADS = np.array([0.05, 0.1, 0.3, 0.25])  # How far each usually varies within one organ.
_GREENER, _WIDER, _PALER = 0.13, 0.8, 0.25  # How far a sign must depart from the mucosa.
_SLIP_REACH = 0.05  # Of the study: how long before the lasting entry a visit may count as the first.
# For a study with no boundary at all, which has nothing to be judged against.
_ALL_COLON_RED, _ALL_STOMACH_CAVITY = 0.4, -2.0


def find_cuts(features: Array, bounds: Bounds, colon_evidence: float = 1) -> Cuts:
    count, usable = len(features), features["usable"].astype(float)
    looks = np.stack([features[name] for name in _APPEARANCE], 1) / _SPREADS
    red, yellow = features["red"], features["yellow"]
    cavity = features["relief"] - 1.2 * yellow
    # Bile froth is as green as stool, and says nothing about which bowel it is in.
    clear = usable * np.clip(1.5 - 2.5 * features["froth"], 0, 1)

    def place(landmark: int, sign: Array, weights: Array, start: int, stop: int) -> tuple[int, Array]:
        low, high = bounds[landmark][0], min(bounds[landmark][1], stop)
        return _place(np.clip(sign, -1, 1) * weights, looks, weights, start, stop, low, high, landmark)

    mucosa = _typical(red, clear, 0, max(bounds[CAECAL][0], count // 7, 1), 70)
    for _ in range(4):
        greenness = (mucosa - red - _GREENER * colon_evidence) / 0.06
        guess = best_cut(np.clip(greenness, -1, 1) * clear, *bounds[CAECAL])
        mucosa = _typical(red, clear, guess // 4, max(guess, 1))
    caecal, colonic = place(CAECAL, greenness, clear, bounds[DUODENAL][0], count)

    bowel = _typical(cavity, clear, max(bounds[DUODENAL][0], caecal * 3 // 4), caecal)
    duodenal, enteric = place(DUODENAL, (bowel + _WIDER - cavity) / 0.4, usable, 0, caecal)

    if duodenal == 0 and caecal == count:
        if _typical(red, clear, 0, count) < _ALL_COLON_RED and _typical(yellow, clear, 0, count) > 0.3:
            caecal = bounds[CAECAL][0] if bounds[CAECAL][0] == 0 else count
        elif _typical(cavity, usable, 0, count) > _ALL_STOMACH_CAVITY and bounds[DUODENAL][1] == count:
            duodenal = count

    stomach = _typical(red + yellow, usable, duodenal * 3 // 4, duodenal, 60)
    gastric, gastral = place(GASTRIC, (red + yellow - stomach + _PALER) / 0.1, usable, 0, duodenal)

    entries = gastric, duodenal, caecal
    spans = (0, duodenal - 1), (gastric + 1, caecal - 1), (duodenal + 1, count)
    offered = (
        candidates(evidence, entry, max(low, span[0]), min(high, span[1]))
        for evidence, entry, (low, high), span in zip(
            (gastral, enteric, colonic), entries, bounds, spans, strict=True
        )
    )
    return Cuts(entries, tuple(offered))


def _typical(values: Array, weights: Array, start: int, stop: int, percentile: float = 50) -> float:
    part = slice(max(0, start), stop)
    chosen = values[part][weights[part] > 0.5]
    chosen = chosen if len(chosen) else values[weights > 0]
    return float(np.percentile(chosen, percentile)) if len(chosen) else 0.0


def _place(
    sign: Array, looks: Array, weights: Array, start: int, stop: int, low: int, high: int, landmark: int
) -> tuple[int, Array]:
    """One entry between `start` and `stop`, with the evidence for it."""
    absent = stop if landmark == CAECAL else 0
    entry = best_cut(sign, 0, stop)
    support = sign[entry:].sum() if landmark == CAECAL else -sign[:entry].sum()
    if support < (max(3, len(sign) / 400) if landmark == CAECAL else 1.5) and low <= absent <= high:
        entry = absent
    if low == high or (low <= entry <= high and entry in (0, stop)):
        return int(np.clip(entry, low, high)), sign
    # The sign still counts if it tells apart the frames that the reader has put on either side.
    before, after = sign[min(start, low) : low], sign[high:stop]
    known = len(before) > 0 and len(after) > 0
    trusted = low <= entry <= high or (known and before.mean() < 0 < after.mean())
    entry = best_cut(sign, low, high) if trusted else _sharpest_change(looks, weights, start, stop, low, high)
    evidence = sign
    for _ in range(2):
        if start < entry < stop:
            learnt = _discriminant(looks, weights, start, entry, stop)
            evidence = (learnt + sign) / 2 if trusted else learnt
            entry = best_cut(evidence, max(low, min(start + 1, high)), max(low, min(high, stop - 1)))
    begins, gains = visits(evidence, max(low, start + 1, entry - int(_SLIP_REACH * len(sign))), entry)
    convincing = begins[gains >= max(15, len(sign) / 500)]
    return int(convincing[0]) if len(convincing) and landmark != GASTRIC else entry, evidence


def _discriminant(looks: Array, weights: Array, start: int, entry: int, stop: int) -> Array:
    """Fisher's discriminant between the stretches on either side, which are kept near as organs drift."""
    reach = max(20, len(looks) // 20)
    sides = slice(max(start, entry - reach), entry), slice(entry, min(stop, entry + reach))
    means, scatter = [], np.eye(looks.shape[1])
    for side in sides:
        share = (weights[side] + 1e-9) / (weights[side] + 1e-9).sum()
        means.append(share @ looks[side])
        scatter += ((looks[side] - means[-1]).T * share) @ (looks[side] - means[-1]) / 2
    direction = np.linalg.solve(scatter, means[1] - means[0])
    return np.asarray(np.clip((looks - (means[0] + means[1]) / 2) @ direction / 2, -1, 1) * weights)


def _sharpest_change(looks: Array, weights: Array, start: int, stop: int, low: int, high: int) -> int:
    """The cut that leaves the least variance on its two sides."""
    sums, mass = running_total(looks * weights[:, None]), running_total(weights)
    places = np.arange(low, high + 1)
    explained = sum(
        ((sums[places] - sums[end]) ** 2).sum(1) / (np.abs(mass[places] - mass[end]) + 1e-9)
        for end in (start, stop)
    )
    return int(places[np.argmax(explained)])
