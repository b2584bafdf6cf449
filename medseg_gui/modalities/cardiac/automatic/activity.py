"""How much signal each pixel carries, beyond noise and drift."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import kmeans

_NEIGHBOURS = np.outer([1, 3, 4, 3, 1], [1, 3, 4, 3, 1]).astype(np.float32)
_NEIGHBOURS[2, 2] = 0
_NEIGHBOURS /= _NEIGHBOURS.sum()
_MAX_VALUES = 2**25


@dataclass(frozen=True, eq=False)
class SensorNoise:
    """What frame-to-frame differences say about each pixel. All arrays are (height, width)."""

    brightness: Array
    noise: Array
    """Variance of one frame's noise."""
    shared_noise: Array
    """The part of it that neighbours share, as from a flickering lamp or video compression."""
    stuck: Array
    """Flat indices of dead and saturated pixels."""
    stand_ins: Array
    """For each of them, the nearest pixel that works."""

    def repaired(self, picture: Array) -> Array:
        """Fills the stuck pixels, in place."""
        picture.flat[self.stuck] = picture.flat[self.stand_ins]
        return picture


@dataclass(frozen=True, eq=False)
class Activity:
    amplitude: Array
    """Root mean square of the signal. Unbiased, so in background it scatters about zero."""
    significance: Array
    """The amplitude over its standard error: the square root of a temporal signal-to-noise ratio."""
    broad_amplitude: Array
    """The amplitude after a blur in space, which waves survive and moving texture does not."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """`Activity`, smoothed by `sigma` pixels."""

    significance: Array
    amplitude: Array
    sigma: float


def usual_window(movie: Movie) -> int:
    return int(np.clip(len(movie) // 16, 1, tuning.USUAL_WINDOW))


def sample_times(count: int, wanted: int) -> Array:
    """Spread over the movie, but jittered, so that they cannot lock onto the pacing."""
    if count <= wanted:
        return np.arange(count)
    edges = np.linspace(0, count, wanted + 1).astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def measure_noise(movie: Movie, progress: Progress) -> SensorNoise:
    times = sample_times(len(movie) - 1, int(np.clip(_MAX_VALUES // movie.pixels, 48, 256)))
    first = movie.read(0)
    brightness, noise, shared = np.zeros((3, *movie.shape), np.float32)
    varies = np.zeros(movie.shape, bool)
    for time in progress.each(times.tolist(), "Measuring noise"):
        frame, following = movie.read(slice(time, time + 2))
        difference = following - frame
        brightness += frame
        noise += difference * difference
        shared += difference * cv2.filter2D(difference, -1, _NEIGHBOURS)
        varies |= frame != first
    brightness /= len(times)
    rounding = 1 / 12 if movie.frames.dtype.kind != "f" else (1e-4 * float(np.ptp(brightness))) ** 2 + 1e-30
    noise = np.maximum(noise / (2 * len(times)), rounding)
    return SensorNoise(brightness, noise, shared / (2 * len(times)), *_stuck_pixels(~varies, brightness))


def measure_activity(movie: Movie, sensor: SensorNoise, window: int, progress: Progress) -> Activity:
    """Project each pixel's detrended `window`-frame means onto its neighbours'.

    A wave is shared with the neighbours and noise is not, so this finds far weaker signals than the
    pixel's own variance would, and keeps edges sharp.
    """
    starts = window * sample_times(len(movie) // window, int(np.clip(_MAX_VALUES // movie.pixels, 48, 256)))
    means = np.empty((len(starts), *movie.shape), np.float32)
    for index, start in enumerate(progress.part(0, 0.6).each(starts.tolist(), "Measuring activity")):
        means[index] = movie.read(slice(start, start + window)).mean(axis=0) - sensor.brightness
    degree = min(4, len(starts) // 8 + 1, len(starts) - 2)
    basis = np.linalg.qr(np.vander(starts / len(movie), degree + 1))[0].astype(np.float32)
    trends = basis.T @ means.reshape(len(means), -1)
    shared, around, broad = np.zeros((3, *movie.shape), np.float32)
    for mean, place in zip(progress.part(0.6, 1).each(list(means)), basis, strict=True):
        signal = mean - (place @ trends).reshape(movie.shape)
        neighbours = cv2.filter2D(signal, -1, _NEIGHBOURS)
        shared += signal * neighbours
        around += neighbours * neighbours
        broad += cv2.blur(signal, (max(9, min(movie.shape) // 12),) * 2) ** 2
    freedom = len(starts) - degree - 1
    error = np.sqrt(sensor.noise / (window * freedom))
    amplitude = (shared / freedom - sensor.shared_noise / window) / np.sqrt(around / freedom + error**2 / 100)
    return Activity(sensor.repaired(amplitude), sensor.repaired(amplitude / error), np.sqrt(broad / freedom))


def smoothed_as_needed(activity: Activity) -> Evidence:
    rough = outlines.blur(activity.significance, 2)
    typical = float(np.median(rough[rough >= kmeans.best_cut(rough)]))
    sigma = (
        0.0
        if typical >= tuning.CLEAR
        else min(tuning.MOST_SIGMA, 0.15 + 0.3 * tuning.CLEAR / max(typical, 0.1))
    )
    significance = max(1.0, 2.2 * sigma) * outlines.blur(activity.significance, sigma)
    # Only noise gives negative values, so they show whether it is worse than assumed, as after compression.
    negative = significance[significance < 0]
    if sigma and negative.size > 0.05 * significance.size:
        significance /= max(1.0, float(np.percentile(-negative, 90)) / 1.645)
    return Evidence(significance, outlines.blur(activity.amplitude, sigma), sigma)


def _stuck_pixels(constant: Array, brightness: Array) -> tuple[Array, Array]:
    """Constant pixels, except broad dark areas: those are blanked or noise-free background."""
    dark = constant & (brightness < brightness.max())
    blanked = cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).view(bool)
    stuck = constant & ~(dark if dark.mean() > tuning.BLANKED_SHARE else blanked)
    if stuck.mean() > 0.5 or not stuck.any():
        return np.zeros(0, int), np.zeros(0, int)
    _, nearest = cv2.distanceTransformWithLabels(
        stuck.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.flatnonzero(stuck), np.flatnonzero(~stuck)[nearest[stuck] - 1]
