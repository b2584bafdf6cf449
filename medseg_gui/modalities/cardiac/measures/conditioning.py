"""The traces inside the tissue, made ready for measuring: smoothed, upright and without drift."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.measures.frequency import dominant_frequency

_ROWS = 2048  # Traces handled at once, which bounds the temporary arrays.
_FRAMES = 128


@dataclass(frozen=True, eq=False)
class Signals:
    traces: Array
    """(places, frames), in counts above rest. Activation points up."""
    places: Array
    """Boolean (rows, columns): where the traces lie."""
    height: Array
    """Each trace's range."""
    raw_noise: Array
    """The standard deviation of one frame of each trace, before smoothing in time."""
    resting: Array
    """Each trace's mean level at rest, in counts."""
    temporal_smoothing: float
    sign: int
    drift: int

    def noise(self, more_smoothing: float = 0) -> Array:
        sigma = np.hypot(self.temporal_smoothing, more_smoothing)
        noise: Array = self.raw_noise / np.sqrt(max(1.0, 2 * np.sqrt(np.pi) * sigma))
        return noise

    @property
    def signal_to_noise(self) -> Array:
        ratio: Array = self.height / self.noise()
        return ratio

    def on_grid(self, values: Array) -> Array:
        """One value for each place, as a picture that is NaN elsewhere."""
        grid = np.full((*values.shape[:-1], *self.places.shape), np.nan, np.float32)
        grid[..., self.places] = values
        return grid


def in_parts(traces: Array) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, len(traces), _ROWS)]


def gather(frames: Array, places: Array, trusted: Array, sigma: float) -> Array:
    """(places, frames). Only trusted pixels enter the blur, so that nothing leaks in from scar or bath."""
    rows, columns = (slice(where.min(), where.max() + 1) for where in np.nonzero(places))
    places, reach = places[rows, columns], int(np.ceil(3 * sigma))
    # A place that has no trusted neighbour keeps its own trace.
    weights = np.where(trusted[rows, columns], np.float32(1), np.float32(1e-4)) * places
    indices = np.flatnonzero(places)

    def blurred(pictures: Array) -> Array:
        # Stacked with empty rows between them, the pictures are blurred in one call.
        stack = np.zeros((len(pictures), places.shape[0] + reach, places.shape[1]), np.float32)
        np.multiply(pictures, weights, out=stack[:, : places.shape[0]])
        flat = stack.reshape(-1, places.shape[1])
        if reach:
            flat = cv2.GaussianBlur(flat, (2 * reach + 1,) * 2, sigma, borderType=cv2.BORDER_CONSTANT)
        return np.asarray(flat.reshape(len(pictures), -1).take(indices, axis=1))

    totals = blurred(np.ones((1, *places.shape), np.float32))
    traces = np.empty((len(indices), len(frames)), np.float32)
    for start in range(0, len(frames), _FRAMES):
        part = slice(start, start + _FRAMES)
        traces[:, part] = cv2.transpose(blurred(frames[part, rows, columns]) / totals)
    return traces


def noise_of(traces: Array) -> Array:
    """From second differences at some 200 times, most of which no upstroke disturbs."""
    step = traces.shape[1] // 200 + 1
    bends = np.abs(traces[:, :-2:step] - 2 * traces[:, 1:-1:step] + traces[:, 2::step])
    typical = np.sort(bends, axis=1)[:, int(0.6827 * bends.shape[1])]
    noise: Array = np.maximum(typical / np.float32(np.sqrt(6)), 1e-6 * np.abs(traces[:, 0]) + 1e-20)
    return noise


def range_of(traces: Array) -> Array:
    sample = np.sort(traces[:, :: traces.shape[1] // 128 + 1], axis=1)
    height: Array = traces.max(axis=1) - sample[:, sample.shape[1] // 10]
    return height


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


def baseline(traces: Array, degree: int) -> Array:
    """A polynomial fitted to the resting samples only, so that beats do not bend it."""
    frames = traces.shape[1]
    step = frames // 256 + 1
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, frames), min(degree, frames // 8))
    basis = basis.astype(np.float32)
    sparse_basis, sparse, terms = basis[::step], traces[:, ::step].copy(), basis.shape[1]
    products = (sparse_basis[:, :, None] * sparse_basis[:, None, :]).reshape(len(sparse_basis), -1)
    sparse -= (mean := sparse.mean(axis=1, keepdims=True))
    residual = sparse - sparse @ np.linalg.pinv(sparse_basis[:, :2]).T @ sparse_basis[:, :2].T
    for _ in range(3):
        ordered = np.sort(residual, axis=1)
        low, high = ordered[:, ordered.shape[1] // 20], ordered[:, -1 - ordered.shape[1] // 50]
        # Rest reaches as far up as its own scatter suggests, so that a beat's long tail stays out of it.
        band = (4 * (ordered[:, ordered.shape[1] // 5] - low)).clip(0.03 * (high - low), 0.2 * (high - low))
        weights = (residual <= (low + band)[:, None]) + np.float32(1e-3)
        normal = (weights @ products).reshape(-1, terms, terms)
        coefficients = np.linalg.solve(normal, ((weights * sparse) @ sparse_basis)[..., None])[..., 0]
        residual = sparse - coefficients @ sparse_basis.T
    coefficients[:, :1] += mean
    level: Array = coefficients @ basis.T
    return level


def affordable_drift(traces: Array) -> int:
    """A curve may bend about once for each beat, since it is pinned only between beats."""
    sample = smooth(traces[:: len(traces) // 128 + 1], 1.0)
    cycles = (
        np.median(np.nan_to_num(dominant_frequency(sample - smooth(sample, sample.shape[1] / 8))))
        * sample.shape[1]
    )
    return int(np.clip(cycles - 1.5, 1, 5))
