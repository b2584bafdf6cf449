"""Activation, duration and dominant-frequency maps inside a mask."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.measures.beats import Events, find_events, group_beats
from medseg_gui.modalities.cardiac.measures.conditioning import Conditioning, in_parts, signals_of
from medseg_gui.modalities.cardiac.measures.frequency import dominant_frequency
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.settings import Settings


@dataclass(frozen=True, eq=False)
class Maps:
    """(height, width) in frames and cycles per frame, and NaN where nothing was measured."""

    activation: Array
    """Counted from the earliest place."""
    duration: Array | None
    frequency: Array
    onsets: Array
    """The frame at which each beat first activates tissue."""
    sign: int
    binning: int
    spatial_smoothing: float
    drift: int
    notices: tuple[Notice, ...]

    @property
    def direction(self) -> str:
        return "up" if self.sign > 0 else "down"


def maps_of(movie: Movie, region: Array, moving: bool, settings: Settings, progress: Progress) -> Maps:
    how = Conditioning(
        np.packbits(region).tobytes(),
        settings.spatial_smoothing,
        settings.temporal_smoothing,
        settings.drift,
        settings.sign,
        settings.beat is not None,
    )
    signals = signals_of(movie, how, progress.part(0, 0.6))
    activations, durations = _beats(movie, how, settings.level, progress.part(0.6, 0.85))
    onsets = np.array([_earliest(beat) for beat in activations])
    notices = []
    if settings.beat is not None:
        if settings.beat > len(onsets):
            notices.append(Notice(f"There is no beat {settings.beat}: {len(onsets)} were found.", "warning"))
        chosen = slice(settings.beat - 1, settings.beat)
        activations, durations = activations[chosen], durations[chosen]
    elif not len(onsets):
        notices.append(Notice("No complete beat was found, so there are no activation times or durations."))
    if moving:
        notices.append(Notice("Durations are withheld: motion distorts the recovery of the signal."))
    if signals.binning > 1:
        notices.append(
            Notice(f"The maps of this large movie are measured in bins {signals.binning} pixels wide.")
        )
    return Maps(
        signals.to_map(_mean_activation(activations), region),
        None if moving else signals.to_map(_mean(durations), region),
        signals.to_map(_frequencies(movie, how, progress.part(0.85, 1)), region),
        onsets,
        signals.sign,
        signals.binning,
        signals.spatial_smoothing,
        signals.drift,
        tuple(notices),
    )


@stage
def _beats(movie: Movie, how: Conditioning, level: int, progress: Progress) -> tuple[Array, Array]:
    traces = signals_of(movie, how, progress).traces
    parts = in_parts(traces)
    found = [find_events(traces[rows], level / 100) for rows in progress.each(parts, "Finding beats")]
    events = Events(
        np.concatenate([events.place + rows.start for events, rows in zip(found, parts, strict=True)]),
        np.concatenate([events.activation for events in found]),
        np.concatenate([events.duration for events in found]),
    )
    return group_beats(events, len(traces))


@stage
def _frequencies(movie: Movie, how: Conditioning, progress: Progress) -> Array:
    traces = signals_of(movie, how, progress).traces
    return np.concatenate([dominant_frequency(traces[rows]) for rows in progress.each(in_parts(traces))])


def _mean_activation(activations: Array) -> Array:
    """Beats are aligned on the places that they share before they are averaged."""
    if not len(activations):
        return _mean(activations)
    fullest = activations[np.isfinite(activations).sum(axis=1).argmax()]
    aligned = activations - np.nanmedian(activations - fullest, axis=1, keepdims=True)
    if len(activations) > 1:
        # A rotating wave has a seam, where a place falls at the end of one beat and the start of the next.
        cycle = np.median(np.diff(np.nanmedian(activations, axis=1)))
        middle = np.take_along_axis(np.sort(aligned, axis=0), np.isfinite(aligned).sum(axis=0)[None] // 2, 0)
        aligned[np.abs(aligned - middle) > cycle / 3] = np.nan
    mean = _mean(aligned)
    relative: Array = (mean - _earliest(mean)).clip(min=0)
    return relative


def _mean(beats: Array) -> Array:
    counts = np.isfinite(beats).sum(axis=0)
    return np.where(counts > 0, np.nansum(beats, axis=0) / counts.clip(min=1), np.nan)


def _earliest(times: Array) -> float:
    """The first time, unless it stands so far from the next ones that it must be noise."""
    first, early, later = np.nanpercentile(times, [0, 0.5, 5])
    return float(max(first, 2 * early - later))
