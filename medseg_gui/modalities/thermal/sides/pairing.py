"""Whether a picture has two sides to compare, and the comparison where it has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.modalities.thermal.measures.anatomy import kind_of, long_axis, main_parts, points_of
from medseg_gui.modalities.thermal.sides.alignment import align, likeness
from medseg_gui.modalities.thermal.sides.comparison import (
    LEAST_DICE,
    Contrast,
    Overlay,
    Spot,
    contrast_in,
    most_distinct,
    overlaid,
    skin_of,
)
from medseg_gui.modalities.thermal.templates.zones import handedness

_MOST_LENGTH_RATIO = 1.5  # Leaves room for a foot that is tilted or partly amputated.
WHOLE = "Whole"


@dataclass(frozen=True, eq=False)
class Pair:
    part: Array
    """This side's mask. In a picture of both, it is the one on the left."""
    other_outline: Array
    """The other side's mask as it is laid over this one."""
    overlay: Overlay
    in_one_picture: bool


@dataclass(frozen=True, eq=False)
class Sides:
    pair: Pair
    contrasts: list[Contrast]
    """The whole limb, and then each region."""
    spot: Spot | None


def pair_within(celsius: Array, body: Array, nudge: Point) -> Pair | None:
    """Two separate limbs that are each other's mirror images. The map covers both."""
    parts = main_parts(body)
    if len(parts) != 2 or "other" in map(kind_of, parts):
        return None
    # The fit would stretch any long thing over another, but two limbs before one camera are of a size.
    lengths = [np.ptp((points := points_of(part)) @ long_axis(points)) for part in parts]
    if max(lengths) > _MOST_LENGTH_RATIO * min(lengths):
        return None
    forth = align(parts[0], parts[1], True, nudge)
    if forth.dice < LEAST_DICE:
        return None
    back = align(parts[1], parts[0], True, (nudge[0], -nudge[1]))
    left, right = (skin_of(celsius, part) for part in parts)
    mirrored = np.where(parts[1], back.fetch(left, math.nan), forth.fetch(right, math.nan))
    overlay = overlaid(np.fmax(left, right), mirrored, forth.dice, limbs=2)
    return Pair(parts[0], forth.fetch(parts[1].view(np.uint8), 0).view(bool), overlay, True)


def pair_between(
    celsius: Array, body: Array, other_celsius: Array, other_body: Array, nudge: Point
) -> Pair | str:
    """Or why the two pictures make none."""
    found = main_parts(body), main_parts(other_body)
    if any(len(parts) != 1 for parts in found):
        return "Left and right are not compared: each of the two pictures must show one limb."
    (part,), (other,) = found
    laid = align(part, other, True, nudge)
    if laid.dice < LEAST_DICE:
        return f"Left and right are not compared: the outlines do not match (Dice {laid.dice:.2f})."
    if handedness(part) == handedness(other) != 0 and likeness(part, other, False) > laid.dice:
        return "Left and right are not compared: the two pictures show the same side."
    overlay = overlaid(skin_of(celsius, part), laid.fetch(skin_of(other_celsius, other), math.nan), laid.dice)
    return Pair(part, laid.fetch(other.view(np.uint8), 0).view(bool), overlay, False)


def compared(pair: Pair, regions: Mapping[str, Array]) -> Sides:
    spot, named = most_distinct(pair.overlay, pair.part, regions), [(WHOLE, pair.part), *regions.items()]
    return Sides(pair, [contrast_in(name, pixels, pair.overlay, spot) for name, pixels in named], spot)
