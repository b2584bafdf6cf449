"""The shape of each beat in each trace. Times are in frames."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.conditioning import Signals, smooth

_RAISED = 0.15  # Of a beat's height. One that starts so far above where it ends rode on the beat before.
_LONGEST_GAP = 5  # Left-out frames that an upstroke may fall in and still be timed.


@dataclass(frozen=True, eq=False)
class Waveforms:
    """One entry for each upstroke."""

    place: Array
    activation: Array
    """When half the height is reached."""
    height: Array
    rise: Array
    """From 10 to 90 % of the height."""
    is_last: Array
    """Whether the recording's end, and not another beat, follows it."""
    peak: Array
    end: Array
    """With `peak`, where its recovery lies in `recovered`."""
    recovered: Array
    """(places, frames): the share of its height that the current beat has lost."""

    def durations(self, level: float) -> Array:
        """From activation until this share is recovered, or NaN if the next beat or the end comes first."""
        flat = self.recovered.ravel()
        beyond = flat >= np.float32(level)
        crossings = np.r_[np.flatnonzero(beyond[1:] > beyond[:-1]), len(flat) - 2]
        first = crossings[np.searchsorted(crossings, self.peak).clip(max=len(crossings) - 1)]
        # Noise brings the first crossing early and the last late, by as much.
        soon = np.minimum(first + (first - self.peak) // 3, self.end - 2)
        last = np.maximum(first, crossings[np.searchsorted(crossings, soon, side="right") - 1])
        when = sum(at + _share(flat[at], flat[at + 1], level) for at in (first, last)) / 2
        durations = when - self.place * self.recovered.shape[1] - self.activation
        return np.where((first < self.end - 1) & beyond[first + 1], durations, np.nan)


def measure_waveforms(signals: Signals, place: Array, frame: Array, rise: int, left_out: Array) -> Waveforms:
    traces, frames = signals.traces, signals.traces.shape[1]
    lead = 3 * rise + 3
    offsets = np.arange(-lead, lead + rise)
    windows = traces.ravel()[(frame[:, None] + offsets).clip(0, frames - 1) + (place * frames)[:, None]]
    foot = _foot(windows.mean(axis=0), lead)
    # After a premature start the trace is still falling at the usual foot.
    lowest = windows[:, foot : lead + 1].min(axis=1) + 2 * signals.noise()[place]
    resting = np.minimum(windows[:, max(0, foot - rise) : foot + 1].mean(axis=1), lowest)
    is_last = np.r_[place[1:] != place[:-1], True]
    start = place * frames + frame
    end = np.where(is_last, (place + 1) * frames, np.maximum(np.roll(start, -1) - rise // 2, start + 1))
    top, peak = _summits(traces.ravel(), start, end)
    height = (top - resting).clip(min=1e-20)
    climbing = (np.arange(len(offsets)) >= foot) & (offsets < (peak - start)[:, None])
    early, half, late = (
        _time_at(windows, climbing, foot, resting + share * height) for share in (0.1, 0.5, 0.9)
    )
    activation = half + frame - lead
    is_known = (frame >= min(lead - foot, 2 * rise)) & ~_in_long_gap(left_out)[frame]
    slow = smooth(
        traces, _typical_duration(signals, place) / 30
    )  # Recovery bears more smoothing, and needs it.
    afterwards = np.where(is_last, slow[place, -1], np.roll(resting, -1))
    depth = np.where(resting - afterwards > _RAISED * height, top - afterwards, height)
    lengths = np.diff(np.r_[0, peak[1:], traces.size])
    recovered = np.repeat(top, lengths) - slow.ravel()
    recovered *= np.repeat((1 / depth).astype(np.float32), lengths)
    recovered[peak] = 0
    return Waveforms(
        place,
        np.where(is_known, activation, np.nan),
        height,
        np.where(is_known & (late < len(offsets) - 1), late - early, np.nan),
        is_last,
        peak,
        end,
        recovered.reshape(traces.shape),
    )


def _foot(wave: Array, middle: int) -> int:
    """The last sample of the mean wave before its upstroke begins."""
    slopes = np.diff(wave[: middle + 2])
    steepest = int(slopes.argmax())
    flat = np.flatnonzero(slopes[:steepest] < 0.03 * slopes[steepest])
    return int(flat[-1]) if flat.size else 0


def _summits(flat: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """The highest value of each stretch, and where it lies."""
    bounds = np.stack([start, end], axis=1).ravel()
    top = np.maximum.reduceat(flat, bounds[bounds < len(flat)])[::2]
    at_top = np.flatnonzero(flat == np.repeat(top, np.diff(np.r_[0, start[1:], len(flat)])))
    return top, at_top[np.searchsorted(at_top, start)]


def _time_at(windows: Array, climbing: Array, foot: int, level: Array) -> Array:
    """Counting the samples below a level is unbiased in noise; taking the first to cross it is not."""
    below = np.count_nonzero((windows < level[:, None]) & climbing, axis=1)
    before, rows = (foot + below - 1).clip(0, windows.shape[1] - 2), np.arange(len(windows))
    time: Array = before + _share(windows[rows, before], windows[rows, before + 1], level)
    return time


def _share(before: Array, after: Array, level: Array | float) -> Array:
    share: Array = np.divide(
        level - before, after - before, out=np.full(len(before), 0.5), where=after != before
    )
    return share.clip(0, 1)


def _typical_duration(signals: Signals, place: Array) -> float:
    counts = np.bincount(place)
    sample = np.flatnonzero(counts)[:: np.count_nonzero(counts) // 64 + 1]
    traces = signals.traces[sample]
    half = traces.max(axis=1) - signals.height[sample] / 2
    return float(np.median(np.count_nonzero(traces > half[:, None], axis=1) / counts[sample]))


def _in_long_gap(left_out: Array) -> Array:
    run = np.cumsum(~left_out)
    long: Array = left_out & (np.bincount(run, left_out)[run] > _LONGEST_GAP)
    return long
