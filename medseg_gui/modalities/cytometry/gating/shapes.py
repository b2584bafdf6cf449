"""Which events lie inside a shape. Each test is exact; tables and rasters only settle the clear cases."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.gating.gates import Box, Ellipsoid, Interval, Polygon, Scale
from medseg_gui.modalities.cytometry.gating.scales import BLOCK, bounded, forward, inverse, quick_forward

_EDGE = 2  # Beside 0 for outside and 1 for inside.
_FEW = 500
_TABLE_ERROR = 2e-5


def contains(shape: Box | Polygon | Ellipsoid, scales: Sequence[Scale], columns: Sequence[Array]) -> Array:
    """`columns` are values before the scales. NaN lies outside, and the edge of a polygon inside."""
    if isinstance(shape, Box):
        inside = np.ones(len(columns[0]), bool)
        for interval, scale, values in zip(shape.intervals, scales, columns, strict=True):
            inside &= _within(interval, scale, values)
        return inside
    if len(columns[0]) <= _FEW:
        return _exactly(shape, scales, columns)
    judge = _Raster(shape, len(columns[0])) if isinstance(shape, Polygon) else _Shell(shape)
    verdicts = np.empty(len(columns[0]), np.uint8)
    for start in range(0, len(verdicts), BLOCK):
        places = [
            bounded(scale, quick_forward(scale, values[start : start + BLOCK]))
            for scale, values in zip(scales, columns, strict=True)
        ]
        verdicts[start : start + BLOCK] = judge(places)
    doubtful = np.flatnonzero(verdicts == _EDGE)
    verdicts[doubtful] = _exactly(shape, scales, [values[doubtful] for values in columns])
    return verdicts.view(bool)


def moved(shape: Box | Polygon | Ellipsoid, shift: Sequence[float]) -> Box | Polygon | Ellipsoid:
    """Along its first dimensions, on its own scales."""

    def slid(place: Sequence[float]) -> list[float]:
        return [at + by for at, by in zip_longest(place, shift, fillvalue=0.0)]

    match shape:
        case Polygon(points):
            return Polygon(tuple((x, y) for x, y in map(slid, points)))
        case Ellipsoid(centre, covariance):
            return Ellipsoid(tuple(slid(centre)), covariance)
    steps = zip(shape.intervals, slid([0.0] * len(shape.intervals)), strict=True)
    return Box(
        tuple(
            (low if low is None else low + by, high if high is None else high + by)
            for (low, high), by in steps
        )
    )


def _within(interval: Interval, scale: Scale, values: Array) -> Array:
    """The limits are taken back to values, so that no event has to be transformed."""
    floor, ceiling = scale.bounds

    def reaches(limit: float) -> Array:
        if floor is not None and limit <= floor:
            return np.asarray(values == values)
        if ceiling is not None and limit > ceiling:
            return np.zeros(len(values), bool)
        exact = float(inverse(scale, limit))
        with np.errstate(over="ignore"):
            rounded = values.dtype.type(exact)
        return np.asarray(values > rounded if float(rounded) < exact else values >= rounded)

    low, high = interval
    inside = np.asarray(values == values) if low is None else reaches(low)
    return inside if high is None else inside & ~reaches(high)


def _exactly(shape: Polygon | Ellipsoid, scales: Sequence[Scale], columns: Sequence[Array]) -> Array:
    places = [bounded(scale, forward(scale, values)) for scale, values in zip(scales, columns, strict=True)]
    if isinstance(shape, Ellipsoid):
        return np.asarray(_squared_distances(shape, places) <= 1 + 1e-12)
    x, y = places
    inside, on_edge = np.zeros((2, len(x)), bool)
    for (x0, y0), (x1, y1) in zip(shape.points, (*shape.points[1:], shape.points[0]), strict=True):
        side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        inside ^= ((y0 > y) != (y1 > y)) & ((side > 0) == (y1 > y0))
        if (in_line := side == 0).any():
            on_edge |= in_line & ((x - x0) * (x - x1) <= 0) & ((y - y0) * (y - y1) <= 0)
    return np.asarray((inside | on_edge) & ~np.isnan(x + y))


def _squared_distances(shape: Ellipsoid, places: Sequence[Array]) -> Array:
    offsets = np.array(places) - np.array(shape.centre)[:, None]
    with np.errstate(invalid="ignore"):
        return np.asarray((np.linalg.inv(shape.covariance) @ offsets * offsets).sum(axis=0))


class _Shell:
    """Doubts only the events in a thin shell around an ellipsoid's surface."""

    def __init__(self, shape: Ellipsoid) -> None:
        self._shape = shape
        errors = _TABLE_ERROR * np.maximum(1, np.abs(shape.centre))
        self._margin = 1e-3 + float(errors @ np.sqrt(np.abs(np.diag(np.linalg.inv(shape.covariance)))))
        if np.linalg.eigvalsh(shape.covariance).min() <= 0:  # Gating-ML's own test suite has such a one.
            self._margin = np.inf

    def __call__(self, places: Sequence[Array]) -> Array:
        distances = np.sqrt(np.maximum(_squared_distances(self._shape, places), 0))
        return np.where(np.abs(distances - 1) < self._margin, _EDGE, distances < 1)


class _Raster:
    """A grid over a polygon, which doubts only the events in cells near an edge."""

    def __init__(self, shape: Polygon, events: int) -> None:
        self._side = side = 128 if events < 100_000 else 512
        points = np.array(shape.points)
        least = 4 * _TABLE_ERROR * np.maximum(1, np.abs(points).max(axis=0))
        cell = np.maximum(np.ptp(points, axis=0) / (side - 8), least)
        self._origin, self._density = points.min(axis=0) - 4 * cell, 1 / cell
        starts = (points - self._origin) * self._density
        crossings, near = np.zeros((side, side), np.uint8), np.zeros((side, side), bool)
        for start, end in zip(starts, np.roll(starts, -1, axis=0), strict=True):
            rows = np.arange(*np.ceil(np.sort([start[1], end[1]]) - 0.5).astype(int))
            across = start[0] + (rows + 0.5 - start[1]) * (end[0] - start[0]) / ((end[1] - start[1]) or 1)
            crossings[rows, across.astype(int)] ^= 1
            steps = int(2 * np.abs(end - start).max()) + 2
            trail = (start + np.arange(steps)[:, None] * ((end - start) / (steps - 1))).astype(int)
            near[trail[:, 1], trail[:, 0]] = True
        near[1:-1] |= near[2:] | near[:-2]
        near[:, 1:-1] |= near[:, 2:] | near[:, :-2]
        self._cells = np.bitwise_xor.accumulate(crossings, axis=1)
        self._cells[near] = _EDGE

    def __call__(self, places: Sequence[Array]) -> Array:
        for along, origin, density in zip(places, self._origin.tolist(), self._density.tolist(), strict=True):
            along -= origin
            along *= density
            np.minimum(np.fmax(along, 0, out=along), self._side - 1, out=along)
        cells = places[1].astype(np.int32) * self._side + places[0].astype(np.int32)
        return np.asarray(self._cells.take(cells))
