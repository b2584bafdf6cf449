"""Each trace's activations and durations, and their grouping into beats. Times are in frames."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.conditioning import smooth

# A beat starts on passing the upper share of a trace's range, and must fall below the lower before the next.
_LOWER, _UPPER = 0.35, 0.55


@dataclass(frozen=True, eq=False)
class Events:
    """One entry for each activation of each trace, ordered by trace and then by time."""

    place: Array
    activation: Array
    duration: Array
    """NaN where the trace does not recover before its next beat or its end."""


def find_events(traces: Array, level: float) -> Events:
    """Activation is the upstroke's half height; a duration ends when `level` (0 to 1) is recovered."""
    frames = traces.shape[1]
    place, rise = _upstrokes(traces)
    last = np.r_[place[1:] != place[:-1], True][: len(place)]
    following = np.where(last, frames, np.roll(rise, -1))
    if not len(place):
        return Events(place, rise, rise)
    reach = int(min(np.percentile(following - rise, 90) + 4, 2**23 / len(place) + 32))
    lead = max(6, reach // 4)
    offsets = np.arange(-lead, reach)
    padded = np.pad(traces, ((0, 0), (lead, reach)), mode="edge")
    waves = np.lib.stride_tricks.sliding_window_view(padded, len(offsets), axis=1)[place, rise]
    typical = waves.mean(axis=0)
    foot = _foot(typical, lead)
    resting = waves[:, max(0, foot - max(2, reach // 12)) : foot + 1].mean(axis=1)
    within = offsets < np.where(last, frames - rise, following - rise - (lead - foot) // 2)[:, None]
    peak = np.where(within & (offsets >= 0) | (offsets == 0), waves, -np.inf).argmax(axis=1)
    height = waves[np.arange(len(waves)), peak] - resting
    index = np.arange(len(offsets))
    # Counting the samples beyond a level is unbiased in noise; taking the first to cross it is not.
    half, end = resting + height / 2, resting + height * np.float32(1 - level)
    below = (waves < half[:, None]) & (index >= foot) & (index < peak[:, None])
    activation = _crossing(waves, foot + below.sum(axis=1) - 1, half)
    falling = within & (index >= peak[:, None])
    # Recovery is slow, so it bears more smoothing than the upstroke, and needs it.
    slow = smooth(waves, np.count_nonzero(typical > (typical[foot] + typical.max()) / 2) / 30)
    recovered = falling & (slow <= end[:, None])
    first = recovered.argmax(axis=1)
    falling &= index < (first + (first - peak) // 2 + 2)[:, None]
    recovery = _crossing(slow, peak + (falling & ~recovered).sum(axis=1) - 1, end)
    duration = np.where(recovered.any(axis=1), recovery - activation, np.nan)
    whole = (rise >= lead - foot) & (rise + lead - foot < frames) & (height > 0)
    return Events(place[whole], (activation + rise - lead)[whole], duration[whole])


def group_beats(events: Events, places: int) -> tuple[Array, Array]:
    """Activation times and durations as (beats, places), for the beats that cross most of the tissue.

    A typical trace sets the rhythm, and beats are cut at the point of its cycle when least activates.
    """
    counts = np.bincount(events.place, minlength=places)
    if not counts.any():
        return np.zeros((0, places)), np.zeros((0, places))
    usual = np.bincount(counts[counts > 0]).argmax()
    regular = events.activation[counts[events.place] == usual].reshape(-1, usual)
    intervals = np.diff(regular, axis=1)
    rhythm = regular[np.abs(intervals - np.median(intervals, axis=0)).sum(axis=1).argmin()]
    beat = np.zeros(len(events.place), int)
    if usual > 1:
        times = np.r_[2 * rhythm[0] - rhythm[1], rhythm, 2 * rhythm[-1] - rhythm[-2]]
        phase = np.interp(events.activation, times, np.arange(len(times)))
        busy = np.bincount((phase % 1 * 50).astype(int), minlength=50)[:50]
        # Of equally quiet points the middle one is taken, by letting far neighbours count a little.
        steps = np.abs((np.arange(50)[:, None] - np.arange(50) + 25) % 50 - 25)
        beat = np.floor(phase - ((0.4**steps @ busy).argmin() + 0.5) / 50).astype(int) + 1
    activation, duration = np.full((2, beat.max() + 1, places), np.nan, np.float32)
    for number in np.unique(beat):
        members = np.flatnonzero(beat == number)
        early, middle, late = np.percentile(events.activation[members], [10, 50, 90])
        # Noise adds stray events. Those far from the beat go, and of two in one trace the nearer stays.
        distance = np.abs(events.activation[members] - middle)
        order = np.argsort(-distance)
        members = members[order][distance[order] <= 2 * (late - early) + 3]
        activation[number, events.place[members]] = events.activation[members]
        duration[number, events.place[members]] = events.duration[members]
    coverage = np.isfinite(activation).sum(axis=1)
    complete = coverage >= 0.7 * coverage.max()
    return activation[complete], duration[complete]


def _upstrokes(traces: Array) -> tuple[Array, Array]:
    """The trace and frame of every passage from below `_LOWER` to above `_UPPER`."""
    ordered = np.sort(traces[:, :: traces.shape[1] // 512 + 1], axis=1)
    low, high = ordered[:, ordered.shape[1] // 20, None], ordered[:, -1 - ordered.shape[1] // 100, None]
    zone = (traces > low + _UPPER * (high - low)).view(np.int8) - (traces < low + _LOWER * (high - low))
    entered = zone != 0
    entered[:, 1:] &= zone[:, 1:] != zone[:, :-1]
    place, frame = np.divmod(np.flatnonzero(entered), traces.shape[1])
    zones = zone[place, frame]
    rising = np.flatnonzero((zones[1:] > 0) & (zones[:-1] < 0) & (place[1:] == place[:-1])) + 1
    return place[rising], frame[rising]


def _foot(wave: Array, rise: int) -> int:
    """The last sample of the mean wave before its upstroke begins."""
    slopes = np.diff(wave[: rise + 1])
    steepest = int(slopes.argmax())
    flat = np.flatnonzero(slopes[:steepest] < 0.03 * slopes[steepest])
    return int(flat[-1]) if flat.size else 0


def _crossing(waves: Array, before: Array, level: Array) -> Array:
    before = before.clip(0, waves.shape[1] - 2)
    rows = np.arange(len(waves))
    start, change = waves[rows, before], waves[rows, before + 1] - waves[rows, before]
    share = np.divide(level - start, change, out=np.full_like(start, 0.5), where=change != 0)
    crossing: Array = before + share.clip(0, 1)
    return crossing
