"""What the beats do from one to the next: come early, alternate, or fail to reach part of the tissue."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array

# Chosen by eye, on the COSMAS movies and on simulated hearts with seeds below 100.
_PREMATURE = 0.9  # Of the two intervals before.
_STEADY = 0.15  # How far an interval may lie from the usual one, as a share of it, in a steady rhythm.
_LEAST_BEATS = 4
_LEAST_T = 4.0  # Standard errors at which a place alternates.
_LEAST_DURATION, _LEAST_AMPLITUDE = 0.04, 0.1  # The alternation that counts, as a share of the mean.
_ALTERNATING_AREA = 0.2  # Of the places that follow every beat.
_BLOCKED_AREA = 0.05  # Of the places with a signal.


@dataclass(frozen=True, eq=False)
class Alternans:
    duration: Array
    """For each place, odd beats less even beats, in frames."""
    amplitude: Array
    """The same for height, as a share of the larger."""
    in_duration: bool
    in_amplitude: bool
    area: float
    """The share of the places that alternate."""
    is_discordant: bool

    @property
    def present(self) -> bool:
        return self.in_duration or self.in_amplitude


@dataclass(frozen=True, eq=False)
class ConductionBlock:
    capture: Array
    """For each place, the share of the beats that reach it."""
    beats: list[int]
    """Those that fail to reach part of the tissue, from 0."""
    area: float
    """The largest share of the places that one of them misses."""
    is_two_to_one: bool


def mean_over_beats(values: Array) -> Array:
    counts = np.isfinite(values).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / counts.clip(min=1), np.nan)


def median_of(values: Array) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if known.size else np.nan


def premature_beats(cycles: Array) -> list[int]:
    """`cycles` holds the interval before each beat."""
    return [
        beat
        for beat in range(2, len(cycles))
        if cycles[beat] < _PREMATURE * np.fmin.reduce(cycles[max(1, beat - 2) : beat])
        and cycles[beat] < _PREMATURE * median_of(cycles)
    ]


def find_alternans(durations: Array, heights: Array, cycles: Array) -> Alternans | None:
    """From (beats, places), over the longest run of evenly spaced beats. None if that is too short."""
    run = _steady_run(cycles)
    if run.stop - run.start < _LEAST_BEATS:
        return None
    signs = (-1.0) ** np.arange(len(cycles))[run, None]
    follows = np.isfinite(heights[run]).all(axis=0)
    longer, by_duration = _alternation(durations[run], signs, _LEAST_DURATION)
    taller, by_height = _alternation(heights[run], signs, _LEAST_AMPLITUDE)
    total = max(1, int(follows.sum()))
    in_duration, in_amplitude = (
        np.count_nonzero(each[follows]) > _ALTERNATING_AREA * total for each in (by_duration, by_height)
    )
    phase = (by_duration if in_duration else by_height)[follows]
    return Alternans(
        np.where(follows, longer, np.nan),
        np.where(follows, taller / (mean_over_beats(heights[run]) + np.abs(taller) / 2), np.nan),
        bool(in_duration),
        bool(in_amplitude),
        int(((by_duration != 0) | (by_height != 0))[follows].sum()) / total,
        bool(min((phase > 0).sum(), (phase < 0).sum()) > _ALTERNATING_AREA / 2 * total),
    )


def find_block(reached: Array, visible: Array) -> ConductionBlock:
    """Both are Boolean (beats, places). A beat is `visible` where it could not have gone unseen."""
    missed = visible & ~reached & reached.any(axis=0)
    shares = missed.sum(axis=1) / max(1, np.count_nonzero(reached.any(axis=0)))
    beats = np.flatnonzero(shares > _BLOCKED_AREA)
    capture = np.where(
        reached.any(axis=0), reached.sum(axis=0) / (reached | missed).sum(axis=0).clip(min=1), np.nan
    )
    is_two_to_one = len(beats) > 1 and bool((np.diff(beats) == 2).all())
    return ConductionBlock(capture, beats.tolist(), float(shares[beats].max(initial=0)), is_two_to_one)


def _steady_run(cycles: Array) -> slice:
    usual = median_of((cycles[1:] + cycles[:-1]) / 2)  # Alternans makes the intervals alternate too.
    breaks = np.r_[np.flatnonzero(~(np.abs(cycles - usual) <= _STEADY * usual)), len(cycles)]
    if len(breaks) < 2:
        return slice(0, len(cycles))
    longest = int(np.diff(breaks).argmax())
    return slice(int(breaks[longest]), int(breaks[longest + 1]))


def _alternation(values: Array, signs: Array, least: float) -> tuple[Array, Array]:
    """Its size, from each beat against its two neighbours so that a trend cancels, and its sign if real."""
    swings = signs[1:-1] * (values[1:-1] - (values[:-2] + values[2:]) / 2)
    size, count = mean_over_beats(swings), np.isfinite(swings).sum(axis=0)
    error = np.sqrt(mean_over_beats((swings - size) ** 2) / (count - 1).clip(min=1))
    is_real = (count >= 2) & (np.abs(size) > np.maximum(_LEAST_T * error, least * mean_over_beats(values)))
    return size, np.where(is_real, np.sign(size), 0)
