"""What the user can do to an object, and the edits that need no picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point, rasterise
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.settings import Bounds, Stroke

_CIRCLE = np.transpose([turn(np.linspace(0, 2 * np.pi, 48, endpoint=False)) for turn in (np.cos, np.sin)])
_LEAST_CHANGE, _MOST_CHANGE = 3, 25
"""A click d pixels from the outline is meant to change between these many times d² pixels."""
_BASE = 2.5
"""A bulge rises from the outline within this many times d."""


@dataclass(frozen=True)
class Click:
    point: Point
    inside: bool = True
    steps: int = 0
    """How many steps larger than the likeliest structure."""
    view: Bounds | None = None
    """What is on screen, where that is not the whole picture."""


@dataclass(frozen=True)
class Boxed:
    first: Point
    opposite: Point


@dataclass(frozen=True)
class Drawn:
    """A polygon; or with a radius across and down, the path of a brush."""

    points: tuple[Point, ...]
    inside: bool = True
    radius: Point | None = None

    def covered(self, shape: tuple[int, int]) -> Array:
        if not self.radius:
            return rasterise(self.points, shape)
        mask, radii = np.zeros(shape, np.uint8), np.maximum(self.radius, 0.5)
        tip = _CIRCLE * radii
        for start, end in zip(self.points, (*self.points[1:], self.points[-1]), strict=True):
            hull = cv2.convexHull(np.vstack([tip + start, tip + end]).astype(np.float32))[:, 0]
            left, top = np.floor(hull.min(axis=0)).clip(0).astype(int)
            right, bottom = np.ceil(hull.max(axis=0)).clip(0).astype(int)
            if (part := mask[top:bottom, left:right]).size:
                part |= rasterise(hull - (left, top), part.shape)
        return mask.view(bool)


Edit = Click | Boxed | Drawn | Stroke


def deepest_point(mask: Array) -> Point:
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), mask.shape)
    return float(column) + 0.5, float(row) + 0.5


def rim_from(mask: Array, point: Point) -> tuple[Array, Array]:
    """The outermost pixels of a mask that is not empty, and their distances from a point."""
    patch = Patch.around(mask)
    contours = cv2.findContours(patch.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    rim = np.vstack(contours)[:, 0] + patch.corners[0] + 0.5
    return rim, np.hypot(*(rim - point).T)


def leaves_room(mask: Array, point: Point, other: Point) -> bool:
    """Whether a point in a mask is nearer to its outline than to another point."""
    return bool(rim_from(mask, point)[1].min() < math.dist(point, other))


def nudged(mask: Array, found: Array, click: Click) -> Array:
    """What a picker `found` for a correcting click; or, if out of all proportion, a bulge or a dent."""
    rim, distances = rim_from(mask, click.point)
    reach = max(1.0, float(distances.min()))
    if _LEAST_CHANGE * reach**2 <= np.count_nonzero(found ^ mask) <= _MOST_CHANGE * reach**2:
        return found
    tip = click.point + 0.8 * reach * _CIRCLE
    hull = cv2.convexHull(np.vstack([tip, rim[distances <= _BASE * reach]]).astype(np.float32))[:, 0]
    covered = rasterise(hull, mask.shape)
    return np.asarray(mask | covered if click.inside else mask & ~covered)


def piece_at(mask: Array, point: Point) -> Array:
    """The connected piece of a mask under a point; nothing if there is none."""
    pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
    return np.asarray(mask & (pieces == pieces[int(point[1]), int(point[0])]))
