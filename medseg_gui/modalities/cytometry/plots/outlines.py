"""A gate as a plot shows it: its outline and handles, and what drawing and dragging make of them.

Places on a plot run from 0 to 1 on the plot's scales, which need not be the gate's own.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.gating.gates import (
    Box,
    Ellipsoid,
    Gate,
    Interval,
    Point,
    Polygon,
    Scale,
    Shape,
)
from medseg_gui.modalities.cytometry.gating.scales import forward, inverse

_OFF_PLOT = (-0.05, 1.05)
_RANGE_HEIGHT = 0.6


def carried(places: ArrayLike, source: Scale, target: Scale) -> Array:
    """Places on one scale, as places on another."""
    if replace(source, bounds=target.bounds) == target:
        return np.asarray(places, float)
    return forward(target, inverse(source, places))


def shown_intervals(gate: Gate, scales: Sequence[Scale]) -> list[Interval]:
    assert isinstance(gate.shape, Box)
    found = []
    for interval, dimension, scale in zip(gate.shape.intervals, gate.dimensions, scales, strict=False):
        low, high = (end if end is None else float(carried(end, dimension.scale, scale)) for end in interval)
        found.append((low, high))
    return found


def outline(gate: Gate, scales: Sequence[Scale], fineness: int = 12) -> Array:
    """(points, 2), closed. An edge that is straight on the gate's scales may curve on these."""
    match gate.shape:
        case Polygon(points):
            corners = np.array([*points, points[0]])
            along = np.linspace(0, len(points), len(points) * fineness + 1)
            traced = np.stack([np.interp(along, np.arange(len(corners)), axis) for axis in corners.T], 1)
            return _shown(traced, gate, scales)
        case Ellipsoid() if len(gate.dimensions) > 1:
            turn = np.linspace(0, 2 * np.pi, 6 * fineness + 1)
            circle = np.stack([np.cos(turn), np.sin(turn)], 1)
            return _shown(gate.shape.centre[:2] + circle @ _semi_axes(gate.shape), gate, scales)
        case Box():
            (left, right), (bottom, top) = (
                np.clip(
                    [_OFF_PLOT[side] if end is None else end for side, end in enumerate(interval)], *_OFF_PLOT
                )
                for interval in [*shown_intervals(gate, scales), (None, None)][:2]
            )
            return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])
    return np.zeros((0, 2))


def handles(gate: Gate, scales: Sequence[Scale]) -> Array:
    """(handles, 2). One that lies off the plot is shown on its edge, where it can be reached."""
    places = np.zeros((0, 2))
    match gate.shape:
        case Polygon(points):
            places = _shown(np.array(points), gate, scales)
        case Ellipsoid(centre) if len(centre) == 2:
            axes = _semi_axes(gate.shape)
            places = _shown(centre + np.r_[axes, -axes], gate, scales)
        case Box():
            x, y = [*shown_intervals(gate, scales), (None, None)][:2]
            places = np.array(
                [
                    [
                        _RANGE_HEIGHT if side is None else ends[side]
                        for side, ends in zip(corner, (x, y), strict=True)
                    ]
                    for corner in _corners(gate.shape)
                ]
            )
    return places.clip(0, 1)


def dragged(
    gates: Sequence[Gate], scales: Sequence[Scale], handle: int | None, start: Point, end: Point
) -> list[Gate]:
    """The first gate with a handle, or with None the whole of it, moved; its quadrant siblings follow."""
    gate, shift = gates[0], np.subtract(end, start)
    match gate.shape:
        case Polygon(points):
            corners = np.array(points)
            if handle is None:
                corners = _own(_shown(corners, gate, scales) + shift, gate, scales)
            else:
                corners[handle] = _own(np.array([end]), gate, scales)[0]
            return [replace(gate, shape=Polygon(_pairs(corners)))]
        case Ellipsoid(centre) if len(centre) == 2:
            if handle is None:
                moved = _own(_shown(np.array([centre]), gate, scales) + shift, gate, scales)
                return [replace(gate, shape=replace(gate.shape, centre=_pairs(moved)[0]))]
            pulled = _own(np.array([end]), gate, scales)[0] - centre
            other = np.hypot(*_semi_axes(gate.shape)[1 - handle % 2])
            if (length := np.hypot(*pulled)) > 1e-3 * other:
                axes = np.array([pulled, pulled[::-1] * (-1, 1) * other / length])
                return [replace(gate, shape=Ellipsoid(centre, _pairs(axes.T @ axes)))]
        case Box():
            return _dragged_boxes(gates, scales, handle, shift, end)
    return list(gates)


def with_vertex(gate: Gate, scales: Sequence[Scale], after: int, place: Point) -> Gate:
    assert isinstance(gate.shape, Polygon)
    points, added = gate.shape.points, _pairs(_own(np.array([place]), gate, scales))
    return replace(gate, shape=Polygon((*points[: after + 1], *added, *points[after + 1 :])))


def without_vertex(gate: Gate, index: int) -> Gate:
    assert isinstance(gate.shape, Polygon)
    return replace(gate, shape=Polygon(gate.shape.points[:index] + gate.shape.points[index + 1 :]))


def sketched(tool: str, points: Sequence[Point], axes: int) -> list[Shape]:
    """The shapes that a tool makes from clicked corners, or from the two ends of a drag."""
    (left, right), (bottom, top) = (sorted(ends) for ends in zip(points[0], points[-1], strict=True))
    # Events off the scale are drawn on its edge, so a side that is pulled past the edge is left open.
    x, y = (
        (None if low <= 0 else low, None if high >= 1 else high)
        for low, high in ((left, right), (bottom, top))
    )
    if tool == "quadrant":
        halves = [((None, cut), (cut, None)) for cut in points[-1][:axes]]
        return [Box(intervals) for intervals in product(*halves)]
    if axes == 1 or tool == "range":
        return [Box((x, (None, None))[:axes])]
    if tool == "ellipse":
        across, up = (max(size / 2, 1e-3) ** 2 for size in (right - left, top - bottom))
        return [Ellipsoid(((left + right) / 2, (bottom + top) / 2), ((across, 0.0), (0.0, up)))]
    return [Polygon(tuple(points)) if tool == "polygon" else Box((x, y))]


def _dragged_boxes(
    gates: Sequence[Gate], scales: Sequence[Scale], handle: int | None, shift: Array, end: Point
) -> list[Gate]:
    gate = gates[0]
    assert isinstance(gate.shape, Box)
    moves: dict[tuple[str, float | None], float] = {}
    for axis, ends in enumerate(shown_intervals(gate, scales)):
        for side, place in enumerate(ends):
            if place is not None and (handle is None or _corners(gate.shape)[handle][axis] == side):
                target, own = place + shift[axis] if handle is None else end[axis], gate.dimensions[axis]
                moves[own.channel, gate.shape.intervals[axis][side]] = float(
                    carried(target, scales[axis], own.scale)
                )

    def moved(box: Gate) -> Gate:
        assert isinstance(box.shape, Box)
        intervals = []
        for dimension, interval in zip(box.dimensions, box.shape.intervals, strict=True):
            low, high = (moves.get((dimension.channel, limit), limit) for limit in interval)
            intervals.append(
                (high, low) if low is not None and high is not None and high < low else (low, high)
            )
        return replace(box, shape=Box(tuple(intervals)))

    return [moved(box) for box in gates]


def _corners(box: Box) -> list[tuple[int | None, ...]]:
    """For each handle, the end of each of the two intervals that it moves, if any."""
    sides: list[list[int | None]] = [
        [side for side in (0, 1) if interval[side] is not None]
        for interval in [*box.intervals, (None, None)][:2]
    ]
    return list(product(*(each or [None] for each in sides)))


def _semi_axes(shape: Ellipsoid) -> Array:
    squares, directions = np.linalg.eigh(np.array(shape.covariance)[:2, :2])
    return np.asarray((directions * np.sqrt(np.abs(squares))).T)


def _shown(points: Array, gate: Gate, scales: Sequence[Scale]) -> Array:
    return np.stack([carried(points[:, i], gate.dimensions[i].scale, scales[i]) for i in (0, 1)], 1)


def _own(points: Array, gate: Gate, scales: Sequence[Scale]) -> Array:
    return np.stack([carried(points[:, i], scales[i], gate.dimensions[i].scale) for i in (0, 1)], 1)


def _pairs(points: Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.tolist())
