"""The cached steps from a steady movie and its tissue to the waves."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.automatic.activity import usual_window
from medseg_gui.modalities.cardiac.automatic.pipeline import activity_of, evidence_of, sensor_of
from medseg_gui.modalities.cardiac.measures import conditioning
from medseg_gui.modalities.cardiac.measures.conditioning import Signals, in_parts
from medseg_gui.modalities.cardiac.measures.frequency import dominant_frequency, where_a_rate
from medseg_gui.modalities.cardiac.measures.phase import Rotor, track_rotors
from medseg_gui.modalities.cardiac.measures.rhythm import find_alternans
from medseg_gui.modalities.cardiac.measures.velocity import anisotropy_of, velocity_field
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, BeatSeries, Waves, find_beats
from medseg_gui.modalities.cardiac.motion.pipeline import contraction_of, steady_of
from medseg_gui.modalities.cardiac.movie import Movie, binned
from medseg_gui.modalities.cardiac.settings import Settings, Sign

# Chosen on simulated hearts with seeds below 100, with the real movies in view.
_SMOOTHING_FOR_NOISE = 2.6  # σ in pixels for noise as large as the signal's root mean square.
_SCATTERED_NEARBY = 0.25  # Of the amplitude nearby. Less is light scattered from there.
_SCATTERED_AT_ALL = 0.04  # The same, of the tissue's strong amplitudes.
_MOST_MISMATCH = 0.2  # Of the signal's root mean square, that motion may leave in the texture.


@dataclass(frozen=True)
class Conditioning:
    """All that the traces depend on."""

    region: bytes
    """The tissue as packed bits, so that it can key the cache."""
    compensated: bool
    binning: int
    spatial_smoothing: float | None
    temporal_smoothing: float
    drift: int | None
    sign: Sign
    single_beat: bool
    """Then no averaging over beats helps against noise."""


def waves_of(movie: Movie, how: Conditioning, settings: Settings, progress: Progress) -> Waves:
    """If the beats have to be found anew, `progress.partial` is told so first, with nothing to show."""
    series = _series(movie, how, settings.min_snr, progress.part(0, 0.85))
    signals = _signals(movie, how, progress)
    usable, lost = _usable(movie, how, settings.min_snr, progress)
    frequency = np.where(usable, _frequencies(movie, how, progress.part(0.85, 1)), np.nan)
    # In re-entry a place can lack many of its turns, so that its intervals say little.
    intervals = series.usual_intervals if series and not series.is_reentrant else None
    frequency = where_a_rate(frequency, intervals, len(movie))
    beats = _beat_maps(movie, how, series, settings, progress) if series else None
    sigma = _smoothing(movie, how, progress)
    return Waves(signals, how.binning, sigma, usable, lost, frequency, beats)


def _beat_maps(
    movie: Movie, how: Conditioning, series: BeatSeries, settings: Settings, progress: Progress
) -> BeatMaps:
    signals = _signals(movie, how, progress)
    durations = _durations(movie, how, settings.min_snr, settings.level, progress)
    activation = duration = np.full(len(signals.traces), np.nan)
    chosen = np.arange(len(series)) + 1 == settings.beat if settings.beat else np.ones(len(series), bool)
    if chosen.any():
        activation = series.mean_activation(chosen if settings.beat else series.usual_path)
        duration = durations[chosen][0] if settings.beat else series.mean_duration(durations)
    velocity = velocity_field(
        signals.on_grid(activation), max(1.0, settings.velocity_smoothing / how.binning)
    )
    alternans = find_alternans(durations, series.by_beat(series.waveforms.height), series.cycles)
    rotors = _rotors(movie, how, settings.min_snr, progress)
    return BeatMaps(
        series, chosen, activation, durations, duration, velocity, anisotropy_of(velocity), alternans, rotors
    )


@stage
def _series(movie: Movie, how: Conditioning, min_snr: float, progress: Progress) -> BeatSeries | None:
    progress.partial(lambda: None)
    signals = _signals(movie, how, progress.part(0, 0.7))
    progress.update(0.7, "Finding beats")
    return find_beats(signals, _usable(movie, how, min_snr, progress)[0], movie.left_out)


@stage
def _durations(movie: Movie, how: Conditioning, min_snr: float, level: int, progress: Progress) -> Array:
    series = _series(movie, how, min_snr, progress)
    assert series
    return series.durations(level)


@stage
def _rotors(movie: Movie, how: Conditioning, min_snr: float, progress: Progress) -> list[Rotor]:
    series = _series(movie, how, min_snr, progress)
    clock = series.clock(_signals(movie, how, progress).places) if series and series.is_reentrant else None
    return track_rotors(clock, len(movie)) if clock else []


@stage
def _frequencies(movie: Movie, how: Conditioning, progress: Progress) -> Array:
    traces = _signals(movie, how, progress).traces
    return np.concatenate([dominant_frequency(traces[rows]) for rows in progress.each(in_parts(traces))])


@stage
def _signals(movie: Movie, how: Conditioning, progress: Progress) -> Signals:
    places = _places(movie, how)
    spatial = replace(how, temporal_smoothing=0, drift=None, sign="auto")
    gathered, noise, detected_sign, affordable_drift = _gathered(movie, spatial, progress.part(0, 0.6))
    drift = affordable_drift if how.drift is None else how.drift
    sign = {"up": 1, "down": -1}.get(how.sign, detected_sign)
    traces, resting = np.empty_like(gathered), np.empty(len(gathered), np.float32)
    for rows in progress.part(0.6, 1).each(in_parts(traces), "Removing drift"):
        upright = conditioning.smooth(gathered[rows] * sign, how.temporal_smoothing)
        baseline = conditioning.baseline(upright, drift)
        np.subtract(upright, baseline, out=traces[rows])
        resting[rows] = sign * baseline.mean(axis=1)
    return Signals(
        traces, places, conditioning.range_of(traces), noise, resting, how.temporal_smoothing, sign, drift
    )


@stage
def _gathered(movie: Movie, how: Conditioning, progress: Progress) -> tuple[Array, Array, int, int]:
    """The traces, their noise, their sign, and the degree of drift that they can bear."""
    steady, places = steady_of(movie, how.compensated, how.binning, progress), _places(movie, how)
    silent, lost = _unfit(movie, how.region, how.compensated, how.binning, progress)
    sigma = _smoothing(movie, how, progress) / how.binning
    progress.update(0.8, "Smoothing")
    traces = conditioning.gather(steady.frames[:], places, ~(silent | lost), sigma)
    trusted = np.flatnonzero(~(silent | lost)[places])
    sample = traces[trusted[:: len(trusted) // 128 + 1]] if trusted.size else traces[:1]
    return (
        traces,
        conditioning.noise_of(traces),
        conditioning.detect_sign(sample),
        conditioning.affordable_drift(sample),
    )


def _usable(movie: Movie, how: Conditioning, min_snr: float, progress: Progress) -> tuple[Array, Array]:
    """The places whose signal supports a number, and those that motion has spoilt."""
    signals = _signals(movie, how, progress)
    silent, lost = (
        each[signals.places] for each in _unfit(movie, how.region, how.compensated, how.binning, progress)
    )
    return ~(silent | lost) & (signals.signal_to_noise >= min_snr), lost


@stage
def _unfit(
    movie: Movie, region: bytes, compensated: bool, binning: int, progress: Progress
) -> tuple[Array, Array]:
    """Pictures of where there is no signal of the tissue's own, and of where motion is left in it."""
    steady, places = _judged(movie, compensated, binning, progress), _unpacked(movie, region, binning)
    evidence = evidence_of(steady, usual_window(steady), progress)
    amplitude = outlines.blur(evidence.amplitude, 1)
    nearby = cv2.dilate(amplitude * places, np.ones((2 * (max(places.shape) // 12) + 1,) * 2, np.uint8))
    scattered = np.maximum(
        _SCATTERED_NEARBY * nearby, _SCATTERED_AT_ALL * np.percentile(amplitude[places], 90)
    )
    silent = (evidence.significance < tuning.ACTIVE) | (evidence.amplitude < scattered)
    if not compensated:
        return silent, np.zeros_like(silent)
    mismatch = binned(contraction_of(movie, progress).mismatch, binning) * np.abs(
        sensor_of(steady, progress).brightness
    )
    return silent, (mismatch > _MOST_MISMATCH * amplitude) & ~silent


def _smoothing(movie: Movie, how: Conditioning, progress: Progress) -> float:
    """As set, or the least blur in the movie's pixels that brings noise to about a fortieth of a beat."""
    if how.spatial_smoothing is not None:
        return how.spatial_smoothing
    steady, places = _judged(movie, how.compensated, how.binning, progress), _places(movie, how)
    amplitude = np.median(activity_of(steady, usual_window(steady), progress).amplitude[places])
    noise = np.sqrt(np.median(sensor_of(steady, progress).noise[places])) * how.binning
    least = 1.0 if how.compensated else 0.0  # Resampling leaves a fine ripple.
    needed = _SMOOTHING_FOR_NOISE * (1.5 if how.single_beat else 1) * noise / max(amplitude, 1e-20)
    return round(float(np.clip(needed, least, max(2, min(movie.shape) / 40))), 1)


def _judged(movie: Movie, compensated: bool, binning: int, progress: Progress) -> Movie:
    """The steady movie, or the movie itself if that is the same, for its activity is known already."""
    return steady_of(movie, compensated, binning, progress) if compensated or binning > 1 else movie


def _places(movie: Movie, how: Conditioning) -> Array:
    return _unpacked(movie, how.region, how.binning)


def _unpacked(movie: Movie, region: bytes, binning: int) -> Array:
    mask = np.unpackbits(np.frombuffer(region, np.uint8), count=movie.pixels).reshape(movie.shape)
    places: Array = binned(mask.astype(np.float32), binning) > 0
    return places
