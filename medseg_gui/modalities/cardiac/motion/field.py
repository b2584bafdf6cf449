"""A smooth displacement field that changes over time."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from medseg_gui.core.arrays import Array


@dataclass(frozen=True, eq=False)
class MotionField:
    """Where each point of the tissue at rest lies in each frame: cubic splines on a coarse grid."""

    knots: Array
    """(frames, 2, rows, columns): displacement along x and y, in the movie's pixels."""
    extent: tuple[int, int]
    """The height and width that the splines span, which binning may have made larger than the movie."""

    def at(self, frame: int | slice, shape: tuple[int, ...], binning: int = 1) -> Array:
        """(2, *shape), for pictures that are binned so, and in their pixels."""
        down, across = (
            splines(side, count, span / binning)
            for side, count, span in zip(shape, self.knots.shape[2:], self.extent, strict=True)
        )
        field: Array = down @ (self.knots[frame] / binning) @ across.T
        return field

    def at_rest(self) -> Array:
        """A few of the frames in which the tissue is least displaced."""
        return np.argsort(np.abs(self.knots).mean(axis=(1, 2, 3)))[: min(16, len(self.knots) // 16 + 1)]


@lru_cache(maxsize=32)
def splines(pixels: int, knots: int, span: float) -> Array:
    """(pixels, knots): each cubic B-spline's value at each pixel's centre."""
    distance = np.abs((np.arange(pixels)[:, None] + 0.5) / span * (knots - 3) + 1 - np.arange(knots))
    values: Array = ((2 - distance).clip(min=0) ** 3 - 4 * (1 - distance).clip(min=0) ** 3) / 6
    return values.astype(np.float32)


@lru_cache(maxsize=8)
def _grid(shape: tuple[int, ...]) -> Array:
    return np.indices(shape, np.float32)[::-1].copy()


def pulled_back(picture: Array, field: Array) -> Array:
    """A frame as it would look at rest."""
    x, y = _grid(picture.shape) + field
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def pushed_on(picture: Array, field: Array) -> Array:
    """A picture of the tissue at rest, carried to where the tissue lies in a frame."""
    return pulled_back(picture, -np.stack([pulled_back(part, -field) for part in field]))


def between(values: Array, times: Array, count: int) -> Array:
    """Values at evenly spaced times, brought to each of `count` frames by Catmull and Rom's cubic."""
    position = (np.arange(count) - times[0]) / (times[1] - times[0])
    index = np.floor(position).astype(int).clip(0, len(times) - 2)
    share = (position - index)[:, None]
    flat = values.reshape(len(values), -1)
    padded = np.concatenate([2 * flat[:1] - flat[1:2], flat, 2 * flat[-1:] - flat[-2:-1]])
    a, b, c, d = (padded[index + offset] for offset in range(4))
    inside = share.clip(0, 1)
    curve = b + inside * (c - a + inside * (2 * a - 5 * b + 4 * c - d + inside * (3 * (b - c) + d - a))) / 2
    frames: Array = curve + (share - inside) * (c - b)
    return frames.reshape(count, *values.shape[1:]).astype(np.float32)
