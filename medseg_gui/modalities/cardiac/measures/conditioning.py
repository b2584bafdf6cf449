"""The traces inside the mask, made ready for measuring: binned, smoothed, upright and without drift."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import outlines
from medseg_gui.modalities.cardiac.automatic.activity import activity_of, camera_of, usual_window
from medseg_gui.modalities.cardiac.measures.frequency import dominant_frequency
from medseg_gui.modalities.cardiac.movie import Movie

_MAX_VALUES = 2**25
_ROWS = 2048  # Traces handled at once, which bounds the temporary arrays.


@dataclass(frozen=True)
class Conditioning:
    region: bytes
    """The mask as packed bits, so that it can key the cache."""
    spatial_smoothing: float | None
    temporal_smoothing: float
    drift: int | None
    sign: str
    single_beat: bool
    """Then no averaging over beats helps against noise."""


@dataclass(frozen=True, eq=False)
class Signals:
    traces: Array
    """(places, frames). Activation points up."""
    places: Array
    """Boolean, on the binned grid."""
    binning: int
    sign: int
    spatial_smoothing: float
    drift: int

    def to_map(self, values: Array, region: Array) -> Array:
        """One value for each place, as a full-size picture that is NaN outside the region."""
        grid = np.full(self.places.shape, np.nan, np.float32)
        grid[self.places] = values
        picture = grid.repeat(self.binning, 0).repeat(self.binning, 1)[: region.shape[0], : region.shape[1]]
        return np.where(region, picture, np.float32(np.nan))


def in_parts(traces: Array) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, len(traces), _ROWS)]


@stage
def signals_of(movie: Movie, how: Conditioning, progress: Progress) -> Signals:
    sigma = how.spatial_smoothing
    if sigma is None:
        sigma = _needed_smoothing(movie, how, progress)
    gathered, places, binning = _gather(movie, how.region, sigma, progress.part(0, 0.7))
    drift = _affordable_drift(gathered) if how.drift is None else how.drift
    sign = {"up": 1, "down": -1}.get(how.sign) or detect_sign(gathered)
    traces = np.empty_like(gathered)
    for rows in progress.part(0.7, 1).each(in_parts(traces), "Removing drift"):
        traces[rows] = remove_drift(smooth(gathered[rows] * sign, how.temporal_smoothing), drift)
    return Signals(traces, places, binning, sign, sigma, drift)


def smooth(traces: Array, sigma: float) -> Array:
    if sigma <= 0:
        return traces
    return np.asarray(cv2.GaussianBlur(traces, (2 * int(np.ceil(3 * sigma)) + 1, 1), sigma))


def detect_sign(traces: Array) -> int:
    """Cells activate faster than they recover, so the steepest changes point the way of activation."""
    sample = smooth(traces[:: len(traces) // 512 + 1], 1.0)
    changes = sample[:, 2:] - sample[:, :-2]
    changes -= changes.mean(axis=1, keepdims=True)
    changes /= changes.std(axis=1, keepdims=True) + 1e-20
    return 1 if np.median((changes * changes * changes).mean(axis=1)) >= 0 else -1


def remove_drift(traces: Array, degree: int) -> Array:
    """Subtract a polynomial fitted to the resting samples only, so that beats do not bend it."""
    if degree == 0:
        return traces
    frames = traces.shape[1]
    step = frames // 400 + 1
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, frames), min(degree, frames // 8))
    basis = basis.astype(np.float32)
    sparse_basis, sparse, terms = basis[::step], np.ascontiguousarray(traces[:, ::step]), basis.shape[1]
    products = (sparse_basis[:, :, None] * sparse_basis[:, None, :]).reshape(len(sparse_basis), -1)
    residual = sparse - sparse @ np.linalg.pinv(sparse_basis[:, :2]).T @ sparse_basis[:, :2].T
    for _ in range(3):
        ordered = np.sort(residual, axis=1)
        low, high = ordered[:, ordered.shape[1] // 20], ordered[:, -1 - ordered.shape[1] // 50]
        weights = (residual <= (low + 0.2 * (high - low))[:, None]) + np.float32(1e-3)
        normal = (weights @ products).reshape(-1, terms, terms)
        coefficients = np.linalg.solve(normal, ((weights * sparse) @ sparse_basis)[..., None])[..., 0]
        residual = sparse - coefficients @ sparse_basis.T
    level: Array = traces - coefficients @ basis.T
    return level


def _unpacked(movie: Movie, packed: bytes) -> Array:
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=movie.pixels).reshape(movie.shape).view(bool)


def _needed_smoothing(movie: Movie, how: Conditioning, progress: Progress) -> float:
    """The least blur that brings the noise down to about a fortieth of a beat's height."""
    region = _unpacked(movie, how.region)
    amplitude = np.median(activity_of(movie, usual_window(movie), progress).amplitude[region])
    noise = np.sqrt(np.median(camera_of(movie, progress).noise[region])) * (1.5 if how.single_beat else 1)
    return round(float(min(2.6 * noise / max(amplitude, 1e-20), max(2, min(movie.shape) / 40))), 1)


def _affordable_drift(traces: Array) -> int:
    """A curve may bend about once for each beat, since it is pinned only between beats."""
    sample = smooth(traces[:: len(traces) // 128 + 1], 1.0)
    cycles = (
        np.median(np.nan_to_num(dominant_frequency(sample - smooth(sample, sample.shape[1] / 8))))
        * sample.shape[1]
    )
    return int(np.clip(cycles - 1.5, 1, 5))


@stage
def _gather(movie: Movie, packed: bytes, sigma: float, progress: Progress) -> tuple[Array, Array, int]:
    """Only masked pixels enter the blur, so background does not leak into the rim."""
    region = _unpacked(movie, packed)
    binning = int(np.ceil(np.sqrt(int(region.sum()) * len(movie) / _MAX_VALUES)))
    padding = [(0, -side % binning) for side in movie.shape]
    camera = camera_of(movie, progress)
    weights = region.astype(np.float32)
    weights.flat[camera.stuck] = 0

    def binned(picture: Array) -> Array:
        if binning == 1:
            return picture
        padded = cv2.copyMakeBorder(picture, *padding[0], *padding[1], cv2.BORDER_CONSTANT, value=0)
        return np.asarray(
            cv2.resize(padded, None, fx=1 / binning, fy=1 / binning, interpolation=cv2.INTER_AREA)
        )

    places = binned(region.astype(np.float32)) > 0
    indices = np.flatnonzero(places)
    totals = outlines.blur(binned(weights), sigma / binning).ravel()[indices].clip(min=1e-6)
    traces = np.empty((len(indices), len(movie)), np.float32)
    for chunk in progress.each(movie.chunks(), "Smoothing"):
        frames = movie.read(chunk)
        frames -= camera.brightness
        frames *= weights
        values = np.array([outlines.blur(binned(frame), sigma / binning).take(indices) for frame in frames])
        traces[:, chunk] = (values / totals).T
    return traces, places, binning
