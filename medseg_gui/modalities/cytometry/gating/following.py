"""A gate that keeps its shape, and moves to where its population lies in each sample."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.gating.gates import Box, Ellipsoid, Polygon, Scale
from medseg_gui.modalities.cytometry.gating.shapes import contains, moved

# In shares of an axis, chosen by eye on simulated blood.
FARTHEST = 0.15
_NEAREST = 0.01
_BORDER = 0.015
_CROWDED_BORDER = 0.1  # Of the gate's events, gained or lost by a move of _BORDER.
_FEWEST_EVENTS = 30
_MOST_MOVES = 40


@dataclass(frozen=True)
class Move:
    shift: tuple[float, ...] = ()
    """Empty where the gate stays."""
    doubt: str = ""


def centre_of(shape: Box | Polygon | Ellipsoid, places: Array) -> tuple[float, ...] | None:
    """`places` is (dimensions, events), on the gate's scales. None where it holds too few to tell."""
    inside = places.compress(_holds(shape, places), axis=1)
    return tuple(np.median(inside, axis=1).tolist()) if inside.shape[1] >= _FEWEST_EVENTS else None


def follow(shape: Box | Polygon | Ellipsoid, centre: tuple[float, ...], places: Array) -> Move:
    """The gate slides until its events' median lies where it did in the sample that it was set on."""
    shift, doubt = np.zeros(len(centre)), ""
    for _ in range(_MOST_MOVES):
        if (found := centre_of(moved(shape, shift.tolist()), places)) is None:
            return Move(doubt="holds too few events to follow")
        before, shift = shift, np.subtract(found, centre)
        if np.abs(shift).max() > FARTHEST:
            shift, doubt = 0 * shift, "was not moved, as its population lies too far away"
        if doubt or np.abs(shift - before).max() < _NEAREST / 10:
            break
    shift = np.where(np.abs(shift) < _NEAREST, 0, shift.round(3))
    nudges = _BORDER * np.r_[np.eye(len(shift)), -np.eye(len(shift))]
    trials = np.concatenate([places - by[:, None] for by in (0 * shift, shift, *(shift + nudges))], axis=1)
    unmoved, inside, *nudged = _holds(shape, trials).reshape(len(nudges) + 2, -1)
    if np.array_equal(inside, unmoved):
        shift = 0 * shift
    crossing = max(np.count_nonzero(each != inside) for each in nudged)
    if crossing > max(_CROWDED_BORDER * np.count_nonzero(inside), _FEWEST_EVENTS):
        doubt = doubt or "has a border that runs through a population"
    return Move(tuple(shift.tolist()) if shift.any() else (), doubt)


def _holds(shape: Box | Polygon | Ellipsoid, places: Array) -> Array:
    return contains(shape, [Scale()] * len(places), list(places))
