"""A proposal for how clean each tertile of the small bowel is."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.reading.notes import Grade

# Our choices, by eye on Kvasir-Capsule key frames. They have not been compared with readers' grades.
_CLEAR_PERCENTILE = 75  # Of the small bowel's frames, from the most hidden: this one shows clean mucosa.
_RESIDUE = 0.12, 0.3  # Falls in log(R/G): as far as clean mucosa drifts, and when residue fills the view.
_FROTH = 0.25, 0.8  # The same for the rise in the share of the view that is rough.
_LEAST_VISIBLE: dict[Grade, float] = {"excellent": 0.9, "good": 0.8, "fair": 0.65, "poor": 0}


def tertiles(small_bowel: range, times: Array | None) -> list[range]:
    """Thirds of its time, or of its frames where their times are not all known."""
    start, stop = small_bowel.start, small_bowel.stop
    clock = np.arange(start, stop + 1) if times is None else times[start : stop + 1]
    clock = clock if len(clock) and np.isfinite(clock).all() else np.arange(start, stop + 1)
    inner = start + np.searchsorted(clock, np.linspace(clock[0], clock[-1], 4)[1:3])
    edges = [start, *inner.tolist(), stop]
    return [range(edges[third], edges[third + 1]) for third in range(3)]


def visible_shares(features: Array, thirds: list[range]) -> list[float | None]:
    """The share of each third's view that neither froth nor residue hides."""
    bowel = features[thirds[0].start : thirds[-1].stop]
    if not (usable := bowel["usable"]).any():
        return [None] * len(thirds)
    mucosa = np.percentile(bowel["red"][usable], _CLEAR_PERCENTILE)
    smooth = np.percentile(bowel["froth"][usable], 100 - _CLEAR_PERCENTILE)
    residue = np.interp(mucosa - features["red"], _RESIDUE, (0, 1))
    hidden = np.maximum(residue, np.interp(features["froth"] - smooth, _FROTH, (0, 1)))
    parts = (hidden[each.start : each.stop][features["usable"][each.start : each.stop]] for each in thirds)
    return [1 - float(part.mean()) if len(part) else None for part in parts]


def proposed_grades(features: Array, small_bowel: range, times: Array | None) -> list[Grade]:
    return [
        "" if share is None else next(grade for grade, least in _LEAST_VISIBLE.items() if share >= least)
        for share in visible_shares(features, tertiles(small_bowel, times))
    ]
