"""One outline laid over another: first as a whole, and then bent a little so that digits meet."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.agreement import dice
from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.measures.anatomy import long_axis, points_of

# Chosen on the real soles of subjects with an odd number. Lengths are in pixels of the working square.
_SIDE, _MARGIN = 112, 0.8  # The working square, and the share of it that an outline spans.
_SOFTNESS = 2.0  # The blur of the outlines that are matched.
_BENDS, _STIFFNESS = 12, 5.0  # Steps of bending, and the blur that keeps each smooth.
_LEAST_BETTER = 0.01  # Of Dice: what turning an outline round must gain over leaving it as it lies.
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4)


@dataclass(frozen=True, eq=False)
class Alignment:
    places: Array
    """(height, width, 2): each pixel's x and y in the other picture, counted from pixel centres."""
    dice: float
    """Of the two outlines before any bending, so that it says how alike they are."""

    def fetch(self, other: Array, outside: float) -> Array:
        """The other picture's values at this one's pixels."""
        return np.asarray(cv2.remap(other, self.places, None, cv2.INTER_NEAREST, borderValue=outside))

    def carry(self, points: Array) -> Array:
        """(points, 2) of this picture as places in the other."""
        where = (points[None] - 0.5).astype(np.float32)
        return np.asarray(
            cv2.remap(self.places, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0] + 0.5
        )


def align(this: Array, other: Array, mirrored: bool, nudge: tuple[float, float] = (0, 0)) -> Alignment:
    """Boolean masks, of any size and at any angle. `nudge` moves the other by this picture's pixels."""
    to_this, target = _squared(this)
    to_other, overlap = _affine(target, other, mirrored)
    bend = _bending(target, _warped(other, to_other))
    to_square = np.linalg.inv(to_this)
    bend = cv2.warpAffine(bend, to_this[:2], this.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    columns, rows = np.meshgrid(
        *(
            np.arange(side, dtype=np.float32) - shift
            for side, shift in zip(this.shape[::-1], nudge, strict=True)
        )
    )
    in_square = cv2.transform(cv2.merge([columns, rows]), to_square[:2]) + bend
    return Alignment(cv2.transform(in_square, to_other[:2]), overlap)


def likeness(this: Array, other: Array, mirrored: bool) -> float:
    """The Dice of two outlines once they are laid over each other."""
    return _affine(_squared(this)[1], other, mirrored)[1]


def _pose(mask: Array) -> tuple[Array, Array, float]:
    """Its centre, counted from pixel centres; its long axis; and the root of its area."""
    step = max(1, max(cv2.boundingRect(mask.view(np.uint8))[2:]) // _SIDE)
    points = (points_of(mask[::step, ::step]) - 0.5) * step
    points = points if len(points) else points_of(mask) - 0.5
    return points.mean(axis=0), long_axis(points), float(np.count_nonzero(mask)) ** 0.5


def _placing(centre: Array, linear: Array) -> Array:
    """From the working square to a picture, as a 3 × 3 matrix."""
    return np.vstack([np.c_[linear, centre - linear @ np.full(2, _SIDE / 2)], [0, 0, 1]])


def _squared(mask: Array) -> tuple[Array, Array]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    matrix = _placing(
        np.array([left + width / 2, top + height / 2]), np.eye(2) * max(width, height) / _MARGIN / _SIDE
    )
    return matrix, _warped(mask, matrix)


def _warped(mask: Array, matrix: Array) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(mask.view(np.uint8) * np.uint8(255), matrix[:2], (_SIDE, _SIDE), flags=flags)
        / np.float32(255)
    )


def _affine(target: Array, other: Array, mirrored: bool) -> tuple[Array, float]:
    """Tried as the other lies, and with its long axis laid along the target's in both directions."""
    (middle, axis, size), (centre, other_axis, other_size) = _pose(target > 0.5), _pose(other)
    flip = np.diag([-1.0 if mirrored else 1.0, 1.0])
    between = np.arctan2(*other_axis[::-1]) - np.arctan2(*(flip @ axis)[::-1])
    tried = []
    for angle, handicap in ((0, 0.0), (between, _LEAST_BETTER), (between + np.pi, _LEAST_BETTER)):
        linear = (
            np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            @ flip
            * other_size
            / size
        )
        matrix = _refined(target, other, _placing(centre + linear @ (_SIDE / 2 - middle), linear))
        overlap = dice(target > 0.5, _warped(other, matrix) > 0.5)
        tried.append((overlap - handicap, overlap, matrix))
    _, overlap, matrix = max(tried, key=lambda each: each[0])
    return matrix, overlap


def _refined(target: Array, other: Array, matrix: Array) -> Array:
    soft = [cv2.GaussianBlur(each, (0, 0), _SOFTNESS) for each in (target, _warped(other, matrix))]
    with suppress(cv2.error):  # Outlines with nothing in common.
        step = cv2.findTransformECC(
            *soft, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, _CRITERIA, None, 1
        )[1]
        return np.asarray(matrix @ np.vstack([step, [0, 0, 1]]))
    return matrix


def _bending(target: Array, moving: Array) -> Array:
    """Thirion's demons: (side, side, 2) shifts, each step pushing the outlines together and then smoothed."""
    target, moving = (cv2.GaussianBlur(each, (0, 0), _SOFTNESS) for each in (target, moving))
    grid = np.dstack(list(np.indices(target.shape, np.float32)[::-1]))
    slopes, shifts = np.dstack(list(np.gradient(target)[::-1])), np.zeros_like(grid)
    steepness = (slopes**2).sum(axis=-1)
    for _ in range(_BENDS):
        missing = target - cv2.remap(moving, grid + shifts, None, cv2.INTER_LINEAR)
        push = slopes * (missing / (steepness + missing**2 / 4 + 1e-4))[..., None]
        shifts += cv2.GaussianBlur(push, (0, 0), _STIFFNESS)
    return np.asarray(shifts)
