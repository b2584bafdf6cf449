"""Stretches of a run in which the rate or the signal strays, as gates that the user can edit."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.gating.gates import ROOT, STEADY, UNSTABLE_PREFIX, Box, Dimension, Gate
from medseg_gui.modalities.cytometry.sample import Sample, evenly

_MOST_EVENTS = 200_000
_RANK_DEVIATION = 0.28  # Of a rank that is known to the nearest quarter.


@dataclass(frozen=True)
class Unstable:
    stretches: tuple[tuple[float, float], ...] = ()
    """From and until, in the clock's values."""
    share: float = 0
    """Of the events."""
    channel: str = ""
    """The one that shows it best."""


def find_unstable(sample: Sample) -> Unstable:
    clock = sample.measuring(markers.TIME)
    signals = [channel.name for channel in sample.channels if channel.key != markers.TIME]
    count = min(len(sample) // tuned.SLICE_EVENTS, tuned.MOST_SLICES)
    if clock is None or not signals or count < tuned.FEWEST_SLICES:
        return Unstable()
    every = np.nan_to_num(sample.values[sample.rows[clock.name]])
    order = np.argsort(every, kind="stable")[evenly(len(every), _MOST_EVENTS)]
    starts = np.linspace(0, len(order), count + 1).astype(int)[:-1]
    edges = np.r_[every[order[starts]], every[order[-1]]].astype(float)
    if len(np.unique(edges)) < tuned.FEWEST_SLICES:
        return Unstable()
    strays = np.array([_straying(sample.values[sample.rows[name]].take(order), starts) for name in signals])
    scores = np.maximum(strays.max(axis=0), _straying_rate(edges, every[order]))
    runs = np.flatnonzero(np.diff(scores > tuned.FRINGE, prepend=False, append=False)).reshape(-1, 2)
    edges[-1] += 1e-4 * (edges[-1] - edges[0])  # An interval leaves out its end.
    stretches = tuple(
        (float(edges[first]), float(edges[last]))
        for first, last in runs
        if scores[first:last].max() > 1 and edges[last] > edges[first]
    )
    dropped = sum(np.count_nonzero((every >= start) & (every < end)) for start, end in stretches)
    return Unstable(stretches, float(dropped / len(every)), signals[int(strays.max(axis=1).argmax())])


def time_gates(sample: Sample, unstable: Unstable) -> list[Gate]:
    """The gate that keeps the steady flow, and one for each stretch. A sample with no clock keeps all."""
    clock = Dimension((sample.measuring(markers.TIME) or sample.channels[0]).name, matrix="none")
    axes = (clock, Dimension(unstable.channel))
    stretches = [
        Gate(f"{UNSTABLE_PREFIX}{number}", f"Unstable {number}", ROOT, Box((ends, (None, None))), axes)
        for number, ends in enumerate(unstable.stretches, 1)
    ]
    return [*stretches, Gate(STEADY, "Steady flow", ROOT, Box(((None, None),)), (clock,))]


def _straying(values: Array, starts: Array) -> Array:
    """Each slice's shift in mean rank, where 1 is the limit. Ranks make it the same at any gain or scale."""
    ranks = np.zeros(len(values), np.uint8)
    for quartile in np.percentile(np.nan_to_num(values[:: len(values) // 5000 + 1]), [25, 50, 75]):
        ranks += values > quartile
    sizes = np.diff(starts, append=len(values))
    means = np.add.reduceat(ranks, starts, dtype=float) / sizes / 4
    if (np.diff(means) >= 0).all() and len(np.unique(means)) <= 7:  # An event's number, and no signal.
        return np.zeros(len(starts))
    limit = np.maximum(tuned.STRAY_DEVIATIONS * _RANK_DEVIATION / np.sqrt(sizes), tuned.STRAY_RANK)
    return _against_usual(means, limit)


def _straying_rate(edges: Array, times: Array) -> Array:
    """Likewise for each slice's length. A coarse clock leaves each length a tick or two in doubt."""
    steps = np.diff(times)
    lengths = np.diff(edges) + 2 * steps[steps > 0].min()
    scores = _against_usual(np.log(lengths), np.log(tuned.STRAY_RATE))
    is_rhythm = np.count_nonzero(np.diff(scores > 1, prepend=False)) / 2 > tuned.MOST_HICCUPS
    return scores / max(float(np.median(scores[scores > 1])) * 2, 1) if is_rhythm else scores


def _against_usual(slices: Array, least: Array | float) -> Array:
    """A run that wavers throughout has wider limits."""
    offsets = np.abs(slices - np.median(slices))
    return np.asarray(offsets / np.maximum(least, tuned.RUN_DEVIATIONS * 1.4826 * np.median(offsets)))
