"""All that is measured of the waves, place by place and beat by beat. Times are in frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.beats import group_beats, touches_an_end
from medseg_gui.modalities.cardiac.measures.conditioning import Signals
from medseg_gui.modalities.cardiac.measures.phase import PhaseClock, Rotor
from medseg_gui.modalities.cardiac.measures.rhythm import (
    Alternans,
    ConductionBlock,
    find_block,
    mean_over_beats,
    median_of,
)
from medseg_gui.modalities.cardiac.measures.upstrokes import find_upstrokes
from medseg_gui.modalities.cardiac.measures.velocity import Anisotropy
from medseg_gui.modalities.cardiac.measures.waveforms import Waveforms, measure_waveforms

_SAME_PATH = 0.7  # The correlation of two beats' activation times above which they may be averaged.
_LEAST_USABLE = 0.02  # Of the tissue. A few places that pass by chance make no beat.
_MOST_UNRECOVERED = 0.35  # Of a place's beats. Without more, the mean of the rest would be too short.


@dataclass(frozen=True, eq=False)
class BeatSeries:
    waveforms: Waveforms
    upstroke: Array
    """(beats, places): which of the waveforms each place has in each beat, or −1."""
    block: ConductionBlock
    is_reentrant: bool

    def __len__(self) -> int:
        return len(self.upstroke)

    def by_beat(self, values: Array) -> Array:
        """A value for each waveform, as (beats, places)."""
        return np.where(self.upstroke >= 0, values[self.upstroke], np.nan)

    def durations(self, level: int) -> Array:
        """(beats, places), at so many per cent of recovery."""
        return self.by_beat(self.waveforms.durations(level / 100))

    @cached_property
    def activations(self) -> Array:
        return self.by_beat(self.waveforms.activation)

    @cached_property
    def onsets(self) -> Array:
        return np.array([earliest(beat) for beat in self.activations])

    @cached_property
    def cycles(self) -> Array:
        """The median interval before each beat, over the places that it shares with the last."""
        return np.array([np.nan, *map(median_of, np.diff(self.activations, axis=0))])

    @cached_property
    def usual_intervals(self) -> Array:
        """For each place, the median time between its own activations. NaN with fewer than two."""
        intervals = np.sort(np.diff(np.sort(self.activations, axis=0), axis=0, append=np.nan), axis=0)
        count, places = np.isfinite(intervals).sum(axis=0), np.arange(intervals.shape[1])
        return np.asarray((intervals[(count - 1) // 2, places] + intervals[count // 2, places]) / 2)

    @cached_property
    def usual_path(self) -> Array:
        """Which beats cross the tissue as the most typical one does."""
        sample = self.activations[:, :: self.activations.shape[1] // 500 + 1]
        known = np.isfinite(sample).astype(float)
        times = np.nan_to_num(sample - self.onsets[:, None])
        shared = (known @ known.T).clip(min=1)
        means = times @ known.T / shared
        variances = times**2 @ known.T / shared - means**2
        covariances = times @ times.T / shared - means * means.T
        # Two beats that differ by less than a frame are alike, even if all their spread is noise.
        alike = variances + variances.T - 2 * covariances < 1
        alike |= self.is_reentrant | (
            covariances > _SAME_PATH * np.sqrt((variances * variances.T).clip(min=0))
        )
        path: Array = alike[(alike @ known.sum(axis=1)).argmax()]
        return path

    def mean_activation(self, beats: Array) -> Array:
        """Counted from the earliest place. Beats are aligned on the places that they share."""
        activations = self.activations[beats]
        fullest = activations[np.isfinite(activations).sum(axis=1).argmax()]
        aligned = activations - np.array([median_of(beat - fullest) for beat in activations])[:, None]
        if self.is_reentrant:
            # A rotating wave has a seam, where a place falls at the end of one turn or the start of the next.
            aligned[np.abs(aligned - fullest) > median_of(self.cycles) / 3] = np.nan
        mean = mean_over_beats(aligned)
        relative: Array = (mean - earliest(mean)).clip(min=0)
        return relative

    def unrecovered(self, durations: Array) -> Array:
        """(beats, places): where the next beat came before a duration had ended."""
        cut_short: Array = np.isnan(durations) & np.isfinite(self.activations)
        return cut_short & ~self.waveforms.is_last[self.upstroke]

    def mean_duration(self, durations: Array) -> Array:
        missing = self.unrecovered(durations).sum(axis=0)
        is_fair = missing <= _MOST_UNRECOVERED * (missing + np.isfinite(durations).sum(axis=0))
        return np.where(is_fair, mean_over_beats(durations), np.nan)

    def clock(self, places: Array) -> PhaseClock | None:
        known, cycle = np.isfinite(self.waveforms.activation), median_of(self.cycles)
        if not cycle > 0:
            return None
        return PhaseClock(places, self.waveforms.place[known], self.waveforms.activation[known], cycle)


@dataclass(frozen=True, eq=False)
class BeatMaps:
    """What needs beats. Vectors have a value for each place."""

    series: BeatSeries
    chosen: Array
    """Boolean: the beats that the maps show."""
    activation: Array
    durations: Array
    """(beats, places), at the chosen level."""
    duration: Array
    velocity: Array
    """(2, rows, columns), in places a frame."""
    anisotropy: Anisotropy | None
    alternans: Alternans | None
    rotors: list[Rotor]


@dataclass(frozen=True, eq=False)
class Waves:
    signals: Signals
    binning: int
    spatial_smoothing: float
    usable: Array
    """The places whose signal supports a number."""
    lost: Array
    """The places where motion could not be taken out."""
    frequency: Array
    beats: BeatMaps | None


def find_beats(signals: Signals, usable: Array, left_out: Array) -> BeatSeries | None:
    if usable.mean() < _LEAST_USABLE:
        return None
    upstrokes = find_upstrokes(signals, usable)
    if not upstrokes.is_clear.any():
        return None
    beats = group_beats(upstrokes, signals.places, len(left_out))
    if not len(beats.upstroke):
        return None
    place, frame = upstrokes.place[beats.kept], upstrokes.frame[beats.kept]
    waveforms = measure_waveforms(signals, place, frame, upstrokes.rise, left_out)
    reached = beats.upstroke >= 0
    numbers = np.where(reached, np.searchsorted(beats.kept, beats.upstroke), -1)
    is_timed = (np.isfinite(waveforms.activation[numbers]) & reached).sum(axis=1) > reached.sum(axis=1) / 2
    if not is_timed.any():
        return None
    rows = beats.upstroke[is_timed]
    usual = np.array([np.median(upstrokes.steepness[row[row >= 0]]) for row in rows])
    visible = usual[:, None] > 2.5 * upstrokes.faintest
    for row, seen in zip(rows, visible, strict=True):
        if beats.is_reentrant or touches_an_end(
            upstrokes.frame[row[row >= 0]], len(left_out), upstrokes.rise
        ):
            seen[:] = False  # The places that it lacks may lie in another turn, or beyond the recording.
    return BeatSeries(waveforms, numbers[is_timed], find_block(rows >= 0, visible), beats.is_reentrant)


def earliest(times: Array) -> float:
    """The first time, unless it stands so far from the next ones that it must be noise."""
    known = times[np.isfinite(times)]
    early, later = np.percentile(known, [0.5, 5])
    return float(known[known >= 2 * early - later - 1].min())


def delay_between(first: BeatSeries, second: BeatSeries) -> Array:
    """For each place, the mean time from an activation in one channel to the nearest in the other."""
    nearest = np.abs(first.onsets[:, None] - second.onsets).argmin(axis=1)
    delays = second.activations[nearest] - first.activations
    if np.isfinite(cycle := median_of(first.cycles)):
        delays = (delays + cycle / 2) % cycle - cycle / 2 if first.is_reentrant else delays
        delays[np.abs(delays) > cycle / 3] = np.nan
    return mean_over_beats(delays)
