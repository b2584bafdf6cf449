"""The shipped templates: named zones that fit themselves to a sole, a hand or an infant."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.measures.anatomy import (
    branching_of,
    depth_of,
    is_fan,
    kind_of,
    long_axis,
    points_of,
)

Zones = dict[str, Array]
"""Boolean masks by name. Empty where the template does not fit."""

TRUNK, LIMBS = "Trunk", ("Arm, ", "Leg, ")
"""How the infant's zones are named."""

# Shares of the sole's length from the toes, and of its width from the inner edge: round proportions.
_SOLE = {
    "Great toe": (0, 0.17, 0, 0.42),
    "Lesser toes": (0, 0.2, 0.42, 1),
    "Inner forefoot": (0.17, 0.42, 0, 0.35),
    "Middle forefoot": (0.2, 0.42, 0.35, 0.68),
    "Outer forefoot": (0.2, 0.42, 0.68, 1),
    "Arch": (0.42, 0.72, 0, 0.5),
    "Outer midfoot": (0.42, 0.72, 0.5, 1),
    "Heel": (0.72, 1, 0, 1),
}
_TOE_TIPS, _BALL = 0.08, (0.15, 0.4)  # Shares of the sole's length.
_DIGITS = ("Thumb", "Index finger", "Middle finger", "Ring finger", "Little finger")
_PALM_RADII = 1.25  # The palm's zone, in radii of the largest circle in it.
_TRUNK_DEPTH = 0.35  # Of the trunk's radius: nearer the outline, the skin is seen at a slant.
_TRUNK_REACH = 1.5  # In such radii from its thickest place, which leaves out the head.
_DISTAL = 0.5  # A limb's zone is its outer half: the forearm and hand, or the shin and foot.


def sole_axes(part: Array) -> tuple[Array, Array]:
    """Unit (x, y) from the toes to the heel, and from the inner edge to the outer.

    The toes are at the wider end, and the longest of them lie towards the inner edge.
    """
    points = points_of(part)
    along = long_axis(points)
    share = _shares(points @ along)
    if np.sum((share > _BALL[0]) & (share < _BALL[1])) < np.sum(
        (share < 1 - _BALL[0]) & (share > 1 - _BALL[1])
    ):
        along, share = -along, 1 - share
    across = np.array([along[1], -along[0]])
    tips, ball = (
        points[chosen] @ across for chosen in (share < _TOE_TIPS, (share > _BALL[0]) & (share < _BALL[1]))
    )
    return along, across if tips.mean() < ball.mean() else -across


def handedness(part: Array) -> int:
    """1 or −1, which a mirror swaps; 0 for what is not one-sided."""
    kind = kind_of(part)
    if kind == "sole":
        first, second = sole_axes(part)
    elif kind == "hand" and "Thumb" in (zones := hand_zones(part)):
        palm = points_of(zones["Palm"]).mean(axis=0)
        first, second = (points_of(zones[name]).mean(axis=0) - palm for name in (_DIGITS[2], _DIGITS[0]))
    else:
        return 0
    return int(np.sign(first[0] * second[1] - first[1] * second[0]))


def sole_zones(part: Array) -> Zones:
    points, (along, across) = points_of(part), sole_axes(part)
    length, sideways = _shares(points @ along), points @ across
    # Each strip across the sole has its own width, but the toes, which leave gaps, share the forefoot's.
    strips = (np.maximum(length, _BALL[0]) * 24).astype(int)
    low, high = np.full(25, np.inf), np.full(25, -np.inf)
    np.minimum.at(low, strips, sideways)
    np.maximum.at(high, strips, sideways)
    width = ((sideways - low[strips]) / np.maximum(high - low, 1)[strips]).clip(0, 0.999)
    zones = {}
    for name, (start, stop, inner, outer) in _SOLE.items():
        zones[name] = np.zeros_like(part)
        zones[name][part] = (length >= start) & (length < stop) & (width >= inner) & (width < outer)
    return zones


def hand_zones(part: Array) -> Zones:
    """The fingers must be spread. With four in sight, they are numbered, as the hidden one is not known."""
    found = branching_of(part)
    if not is_fan(found.branches) or len(found.branches) > len(_DIGITS):
        return {}
    forwards = np.sum([each.direction for each in found.branches], axis=0)
    angles = [
        np.arctan2(each.direction @ (-forwards[1], forwards[0]), each.direction @ forwards)
        for each in found.branches
    ]
    order, gaps = np.argsort(angles), np.diff(np.sort(angles))
    order = order if gaps[0] > gaps[-1] else order[::-1]  # The thumb stands apart.
    names = _DIGITS if len(order) == len(_DIGITS) else [f"Digit {number + 1}" for number in range(len(order))]
    zones = {name: found.branches[index].mask for name, index in zip(names, order, strict=True)}
    return zones | {"Palm": found.core & _within(found.centre, _PALM_RADII * found.radius, part.shape)}


def infant_zones(part: Array) -> Zones:
    """Left and right are the picture's, with the head at the top, as an outline has no front."""
    points, depth = points_of(part), depth_of(part)
    centre = points.mean(axis=0)
    found = branching_of(part)
    limbs = sorted(found.branches, key=lambda each: -np.count_nonzero(each.mask))[:4]
    if len(limbs) < 2 or is_fan(found.branches):
        return {}
    spine = points_of(depth > (1 - _TRUNK_DEPTH) * found.radius)
    down = long_axis(spine)
    # The head carries the thick part further from the middle of the whole than the hips do.
    down = down if (spine @ down).min() + (spine @ down).max() < 2 * centre @ down else -down
    hips = spine[(spine @ down).argmax()] - down * found.radius / 2
    trunk = (depth > _TRUNK_DEPTH * found.radius) & _within(
        hips - down * found.radius / 2, _TRUNK_REACH * found.radius, part.shape
    )
    zones, beyond = {TRUNK: trunk}, cv2.distanceTransform((~found.core).view(np.uint8), cv2.DIST_L2, 3)
    for limb in limbs:
        root = points_of(limb.mask)[beyond[limb.mask].argmin()]
        side = "left" if (points_of(limb.mask).mean(axis=0) - hips) @ (down[1], -down[0]) < 0 else "right"
        name = f"{'Leg' if (root - hips) @ down > -found.radius / 2 else 'Arm'}, picture's {side}"
        zones.setdefault(name, limb.mask & (beyond > _DISTAL * beyond[limb.mask].max()))
    return dict(sorted(zones.items(), key=lambda item: (item[0] != TRUNK, item[0])))


def _shares(values: Array) -> Array:
    return np.asarray((values - values.min()) / (np.ptp(values) + 1e-6))


def _within(centre: Array, radius: float, shape: tuple[int, ...]) -> Array:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.asarray((columns + 0.5 - centre[0]) ** 2 + (rows + 0.5 - centre[1]) ** 2 < radius**2)
