"""The nested regions around a click, and how much each looks like a thing."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree
from medseg_gui.modalities.images.objects.strokes import joins

MUCH_SMALLER = 8  # Times, in area, than what holds it.
_SPECK = 80  # Working pixels. A smaller region is no thing in itself.
_GROWTH = 1.2  # Nested regions count as one structure while their areas lie within this factor.
_COLOUR_NOISE = 4  # Squared CIELAB units.


def leaf_sums(lab: Array, tree: MergeTree) -> Array:
    """(9, leaves): the sums of L, a, b, their squares together, x, y, x², y² and xy."""
    lab = lab.reshape(-1, 3).T
    y, x = np.indices(tree.leaves.shape, float).reshape(2, -1)
    leaves = tree.leaves.ravel().astype(np.intp)
    return np.array(
        [np.bincount(leaves, row) for row in (*lab, (lab**2).sum(axis=0), x, y, x * x, y * y, x * y)]
    )


def described(tree: MergeTree, sums: Array, point: Point) -> tuple[Array, dict[str, Array]]:
    """For each leaf, the first of the nested regions that holds it; and the regions' features."""
    merges, level = np.unique(joins(tree, tree.leaves[int(point[1]), int(point[0])]), return_inverse=True)
    last = len(merges) - 1

    def nested(values: Array) -> Array:
        return np.cumsum(np.bincount(level, values))

    area, rim, totals = nested(tree.areas), nested(tree.rims), np.array([nested(row) for row in sums])
    strength = np.r_[0, tree.levels[merges[1:]]] ** 0.7
    young, outgrown = np.searchsorted(area, area / _GROWTH), np.searchsorted(area, area * _GROWTH, "right")
    lifetime = (
        strength[outgrown.clip(0, last)] - strength[young] + np.diff(strength, append=strength[-1]) + 0.02
    )
    opened, closed = (
        np.bincount(e, tree.lengths, last + 2) for e in np.sort((level + 1)[tree.pairs], axis=0)
    )
    compactness = area / (np.cumsum(opened - closed)[1:] + rim + 1) ** 2

    means = totals / area
    colour, (squares, x, y, xx, yy, xy) = means[:3], means[3:]
    xx, yy, xy, across, down = xx - x * x + 0.1, yy - y * y + 0.1, xy - x * y, point[0] - x, point[1] - y
    spread = xx * yy - xy**2
    off_centre = np.sqrt((across**2 * yy + down**2 * xx - 2 * across * down * xy) / spread)
    double = np.searchsorted(area, 2 * area).clip(0, last)
    surround = (totals[:3, double] - totals[:3]) / np.maximum(area[double] - area, 1)
    variance = squares - (colour**2).sum(axis=0) + _COLOUR_NOISE
    contrast = ((surround - colour) ** 2).sum(axis=0) * (area[double] > area) + _COLOUR_NOISE
    # Each factor is near 1 for a round, even, lasting region.
    standing = (20 * compactness * np.tanh(contrast / variance / 10) * np.tanh(5 * lifetime)) ** 2
    standing *= area > _SPECK
    return level, {
        "lifetime": lifetime,
        "log lifetime": np.log(lifetime),
        "compactness": np.log(compactness),
        "area": np.log(area),
        "rim": rim / np.sqrt(area),
        "off centre": off_centre,
        "ellipticity": np.log(area / np.sqrt(spread)),
        "variance": np.log(variance),
        "contrast": np.log(contrast),
        # A sore is a thing in itself, though the limb around it has the stronger edge.
        "holds a region": np.r_[0, np.maximum.accumulate(standing)][
            np.searchsorted(area, area / MUCH_SMALLER)
        ],
    }


def best_overlap(tree: MergeTree, wanted: Array, point: Point) -> Array:
    """The leaves of the region around a point that has the best Dice with a mask."""
    level = np.unique(joins(tree, tree.leaves[int(point[1]), int(point[0])]), return_inverse=True)[1]
    shared = np.cumsum(np.bincount(level[tree.leaves[wanted]], minlength=level.max() + 1))
    return np.asarray(level <= (shared / (np.cumsum(np.bincount(level, tree.areas)) + wanted.sum())).argmax())
