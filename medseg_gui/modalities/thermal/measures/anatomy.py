"""What a body mask shows: its separate parts, what stands out from them, and whether one is a single limb."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# Chosen on generated hands and infants, and on the real soles of subjects with an odd number.
_MAIN_SHARE = 0.4  # Of the largest part's area. A smaller part is no limb of a pair.
_WORKING_SIDE = 320  # Pixels.
_BRANCH_RADIUS = 0.52  # Of the thickest place's radius. Fingers and an infant's limbs are thinner.
_BRANCH_LENGTH = 0.7  # In such radii. A shorter branch is a corner.
_FAN_DEGREES = 150  # Digits all point within this angle. A body's limbs do not.
_SOLE = 2.1, 0.78  # Its least length over width, and share of its convex hull. Its toes may fan out too.
_LIMB = 1.7, 0.7  # The same, for any limb without a fan.

Kind = Literal["hand", "sole", "other"]


@dataclass(frozen=True, eq=False)
class Branch:
    mask: Array
    direction: Array
    """From the thickest place to its own middle, as a unit (x, y)."""
    reach: float
    """Of its tip, in pixels from the thickest place."""


@dataclass(frozen=True, eq=False)
class Branching:
    centre: Array
    radius: float
    """Of the largest circle that fits in the mask, away from the picture's edge."""
    core: Array
    branches: list[Branch]


def main_parts(body: Array) -> list[Array]:
    """The large connected parts, from left to right."""
    count, parts = cv2.connectedComponents(body.view(np.uint8))
    # Sizes are judged on a grid, as OpenCV's own statistics take most of a slider's time on a large picture.
    step = max(1, max(body.shape) // _WORKING_SIDE)
    rows, columns = np.nonzero(body[::step, ::step])
    numbers = parts[rows * step, columns * step]
    areas, across = (np.bincount(numbers, weights, count) for weights in (None, columns))
    large = np.flatnonzero(areas >= _MAIN_SHARE * areas.max(initial=1))
    return [parts == number for number in sorted(large.tolist(), key=lambda n: across[n] / areas[n])]


def points_of(mask: Array) -> Array:
    """(pixels, 2): the x and y of each pixel's centre."""
    return np.asarray(np.argwhere(mask)[:, ::-1] + 0.5)


def long_axis(points: Array) -> Array:
    offsets = points - points.mean(axis=0)
    return np.asarray(np.linalg.eigh(offsets.T @ offsets)[1][:, 1])


def depth_of(mask: Array) -> Array:
    """Each pixel's distance from the outline or the picture's edge."""
    return np.asarray(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1])


def branching_of(part: Array) -> Branching:
    """Branches are what a disc that rolls all round the inside cannot reach."""
    depth = depth_of(part)
    radius = float(depth.max())
    centre = np.array(np.unravel_index(depth.argmax(), depth.shape))[::-1] + 0.5
    rolled = cv2.distanceTransform((depth < _BRANCH_RADIUS * radius).view(np.uint8), cv2.DIST_L2, 5)
    core = part & (rolled <= _BRANCH_RADIUS * radius + 1)
    count, pieces, statistics, _ = cv2.connectedComponentsWithStats(
        (part & ~core).view(np.uint8), connectivity=4
    )
    branches = []
    for number in range(1, count):
        if statistics[number, 2:4].max() < _BRANCH_LENGTH * radius / 2:
            continue
        branches += _split(pieces == number, rolled - _BRANCH_RADIUS * radius, centre, radius)
    return Branching(centre, radius, core, branches)


def is_fan(branches: list[Branch]) -> bool:
    directions = np.array([each.direction for each in branches]).reshape(-1, 2)
    return len(branches) >= 3 and bool((directions @ directions.T).min() > np.cos(np.radians(_FAN_DEGREES)))


def kind_of(part: Array) -> Kind:
    """Anything long and nearly convex passes for a sole: a forearm or a closed hand is one-sided too."""
    step = -(-max(cv2.boundingRect(part.view(np.uint8))[2:]) // _WORKING_SIDE)
    small = np.ascontiguousarray(part[::step, ::step])
    points = points_of(small)
    if len(points) < 16:
        return "other"
    along = long_axis(points)
    length, width = np.ptp(points @ along) + 1, np.ptp(points @ (along[1], -along[0])) + 1
    hull = cv2.contourArea(cv2.convexHull(points.astype(np.float32)))
    elongation, solidity = length / width, len(points) / max(hull, 1)
    is_plainly_a_sole = elongation > _SOLE[0] and solidity > _SOLE[1]
    if not is_plainly_a_sole and is_fan(branching_of(small).branches):
        return "hand"
    return "sole" if elongation > _LIMB[0] and solidity > _LIMB[1] else "other"


def _split(piece: Array, beyond_core: Array, centre: Array, radius: float) -> list[Branch]:
    """Fingers can be joined at their roots, so each tip takes the pixels that are nearest to it."""
    tips = piece & (beyond_core > _BRANCH_LENGTH * radius / 2)
    count, numbers = cv2.connectedComponents(tips.view(np.uint8), connectivity=4)
    long = [n for n in range(1, count) if beyond_core[numbers == n].max() > _BRANCH_LENGTH * radius]
    if not long:
        return []
    distances = [cv2.distanceTransform((numbers != n).view(np.uint8), cv2.DIST_L2, 3) for n in long]
    nearest, branches = np.argmin(distances, axis=0), []
    for mask in (piece & (nearest == place) for place in range(len(long))):
        offsets = points_of(mask) - centre
        middle = offsets.mean(axis=0)
        branches.append(Branch(mask, middle / np.hypot(*middle), float(np.hypot(*offsets.T).max())))
    return branches
