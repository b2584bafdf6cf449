"""Outlines that users draw on pictures. Pixel (row, column) covers x from column to column + 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array

Point = tuple[float, float]
Role = Literal["reference", "label", "correction", "measure"]
Form = Literal["polygon", "zone", "box", "ellipse", "spot"]
"""A zone is a polygon that counts only where it lies on the object. A box, and the ellipse in it, have
four corners. A spot is one point, and covers the pixels around it."""

_SPOT_SIDE = 3  # Pixels: a camera's single pixel is too blurred and noisy to measure with.
_ELLIPSE_CORNERS = 48


@dataclass(frozen=True)
class Region:
    """A polygon that is compared with the automatic answer, trains it, corrects it or is measured."""

    points: tuple[Point, ...]
    role: Role = "reference"
    inside: bool = True
    """Whether it marks the object. If not, it marks background, removes, or cuts a hole."""
    name: str = ""
    frame: int = 0
    """The frame of a movie that it was drawn on."""
    form: Form = "polygon"

    @property
    def polygon(self) -> tuple[Point, ...]:
        """The corners of what it covers."""
        corners = np.array(self.points)
        if self.form == "spot":
            pixel = np.floor(corners[0]) + 0.5
            return box_corners(*as_points(pixel + np.array([[-1], [1]]) * _SPOT_SIDE / 2))
        if self.form != "ellipse":
            return self.points
        angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
        radii = (corners[[1, 3]] - corners[0]) / 2
        return as_points(corners.mean(axis=0) + np.c_[np.cos(angles), np.sin(angles)] @ radii)


@dataclass(frozen=True)
class Drawings:
    """The base of the annotations of every tab in which regions are drawn."""

    regions: tuple[Region, ...] = ()


def as_points(places: Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in places.tolist())


def box_corners(first: Point, opposite: Point) -> tuple[Point, ...]:
    return first, (opposite[0], first[1]), opposite, (first[0], opposite[1])


def with_corner_at(box: tuple[Point, ...], corner: int, place: Point) -> tuple[Point, ...]:
    """The opposite corner stays, and the sides keep their directions."""
    corners = np.roll(box, 2 - corner, axis=0)
    sides = corners[[1, 3]] - corners[0]
    stretch = np.linalg.lstsq(sides.T, place - corners[0])[0]
    stretched = corners[0] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * stretch @ sides
    return as_points(np.roll(stretched, corner - 2, axis=0))


def rasterise(points: Iterable[Point], shape: tuple[int, ...]) -> Array:
    """The pixels whose centres lie inside a polygon, by the even-odd rule."""
    height, width = shape[:2]
    corners = np.array(list(points), float) - 0.5
    crossings = np.zeros((height, width + 1), np.uint8)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        rows = np.arange(*np.ceil(np.clip(sorted((y0, y1)), 0, height)).astype(int))
        if rows.size:
            columns = np.ceil(x0 + (rows - y0) * (x1 - x0) / (y1 - y0)).clip(0, width).astype(int)
            crossings[rows, columns] ^= 1
    return np.bitwise_xor.accumulate(crossings[:, :width], axis=1).view(bool)


def painted(regions: Iterable[Region], role: Role, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The pixels marked inside and those marked outside in one role. Later regions cover earlier ones."""
    inside, outside = np.zeros(shape[:2], bool), np.zeros(shape[:2], bool)
    for region in regions:
        if region.role == role:
            covered = rasterise(region.polygon, shape)
            inside[covered], outside[covered] = region.inside, not region.inside
    return inside, outside


def outline(mask: Array) -> tuple[Array, Array]:
    """The x and y of a mask's pixel edges as straight runs, each followed by NaN, ready to draw."""
    padded = np.pad(mask.astype(bool, copy=False), 1)
    rows, starts, stops = _runs(padded[1:] != padded[:-1])
    columns, tops, bottoms = _runs((padded[:, 1:] != padded[:, :-1]).T)
    gaps = np.full(len(rows) + len(columns), np.nan)
    x = np.stack([np.r_[starts, columns], np.r_[stops, columns], gaps], 1)
    y = np.stack([np.r_[rows, tops], np.r_[rows, bottoms], gaps], 1)
    return x.ravel(), y.ravel()


def _runs(edges: Array) -> tuple[Array, Array, Array]:
    changes = edges[:, 1:] != edges[:, :-1]
    lines, places = np.divmod(np.flatnonzero(changes), changes.shape[1])
    return lines[::2], places[::2], places[1::2]
