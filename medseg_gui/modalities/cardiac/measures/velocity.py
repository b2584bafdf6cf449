"""Conduction velocity from a map of activation times, in its own units of length and time."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# A line of block, a collision or a source fits no plane. A step explains 2/π of the variance at most.
_LEAST_EXPLAINED = 0.75
_SECTORS = 12  # Over half a turn.
_LEAST_SECTORS = 7
_LEAST_IN_SECTOR = 0.01  # Of the places.


@dataclass(frozen=True)
class Anisotropy:
    along: float
    across: float
    direction: float
    """Of the fastest spread, in degrees anticlockwise from the picture's x axis: 0 to 180."""


def velocity_field(activation: Array, sigma: float) -> Array:
    """(2, rows, columns) along x and y, from a Gaussian-weighted plane through the known times nearby."""
    known = np.isfinite(activation)
    time = np.where(known, activation, 0).astype(float)
    offsets = np.arange(-np.ceil(3 * sigma), np.ceil(3 * sigma) + 1)
    kernels = [np.exp(-(offsets**2) / (2 * sigma**2)) * offsets**power for power in range(3)]

    def total(values: Array, x: int = 0, y: int = 0) -> Array:
        return np.asarray(cv2.sepFilter2D(values, -1, kernels[x], kernels[y], borderType=cv2.BORDER_CONSTANT))

    ones = known.astype(float)
    weight = total(ones).clip(min=1e-12)
    x, y, t = total(ones, 1) / weight, total(ones, 0, 1) / weight, total(time) / weight
    xx, xy, yy = (
        total(ones, 2) / weight - x * x,
        total(ones, 1, 1) / weight - x * y,
        total(ones, 0, 2) / weight - y * y,
    )
    xt, yt, tt = (
        total(time, 1) / weight - x * t,
        total(time, 0, 1) / weight - y * t,
        total(time**2) / weight - t * t,
    )
    spread = xx * yy - xy * xy
    slopes = np.stack([yy * xt - xy * yt, xx * yt - xy * xt]) / spread.clip(min=1e-12)
    fits = (
        known
        & (spread > (sigma / 2.5) ** 4)
        & (slopes[0] * xt + slopes[1] * yt > _LEAST_EXPLAINED * tt + 1e-9)
    )
    return np.where(fits, slopes / (slopes**2).sum(axis=0).clip(min=1e-12), np.nan).astype(np.float32)


def anisotropy_of(field: Array) -> Anisotropy | None:
    """An ellipse through the fronts' speeds by direction. None unless they run in most directions."""
    x, y = field[:, np.isfinite(field[0])]
    angle, speed = np.arctan2(-y, x) % np.pi, np.hypot(x, y)
    sector = np.rint(angle / np.pi * _SECTORS) % _SECTORS
    members = [sector == number for number in range(_SECTORS)]
    members = [each for each in members if each.sum() >= max(5, _LEAST_IN_SECTOR * len(x))]
    if len(members) < _LEAST_SECTORS:
        return None
    # A front of an elliptical wave moves at v² = mean + swing × cos 2(angle − direction).
    terms = np.array(
        [[1, np.cos(2 * angle[each]).mean(), np.sin(2 * angle[each]).mean()] for each in members]
    )
    squares = np.array([np.median(speed[each]) ** 2 for each in members])
    mean, cosine, sine = np.linalg.lstsq(terms / squares[:, None], np.ones(len(squares)))[0]
    if (swing := np.hypot(cosine, sine)) >= mean:
        return None
    direction = np.degrees(np.arctan2(sine, cosine)) / 2 % 180
    return Anisotropy(float(np.sqrt(mean + swing)), float(np.sqrt(mean - swing)), float(direction))
