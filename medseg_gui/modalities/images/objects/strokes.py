"""Scribbles and correcting clicks turned into leaves of the merge tree.

Objects in format 1 workspaces are strokes under this very rule: change it only in a copy.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree

# The click rule's constants were chosen on the blood cells, lesions and nuclei of the benchmark.
_GROWTH = 1.2  # Nested regions count as one structure while their areas lie within this factor.
_PINHOLE = 0.02  # Holes below this share of the object are hairs, glints or noise.
_REACH = 25  # A click d pixels from the outline seldom means to change more than this times d² pixels.
_EVEN = 0.06  # Parts that merge below this strength are one even area.
_STRENGTH_POWER = 0.7  # Below 1, so that weak boundaries around a faint structure count too.
_SIZE_POWER = 0.2  # How much a larger structure is preferred, by its area.
_RIM_PENALTY, _MILD_RIM_PENALTY = 3, 0.5  # For each side's length that runs along the picture's edge.


@dataclass(frozen=True, eq=False)
class LeafSelection:
    inside: Array
    """For each leaf, whether the object has it."""
    marks: Array
    """For each leaf, 1 where the user marked it as inside, −1 as outside, or else 0."""

    @classmethod
    def empty(cls, tree: MergeTree) -> "LeafSelection":
        return cls(np.zeros(len(tree), bool), np.zeros(len(tree), np.int8))


def pixels_under(points: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The rows and columns along a line through (x, y) points."""
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    x, y = (np.interp(np.arange(along[-1] + 1), along, each) for each in points.T)
    on = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    return y[on].astype(int), x[on].astype(int)


def apply_stroke(
    tree: MergeTree, before: LeafSelection, pixels: tuple[Array, Array], add: bool, count: int | None
) -> LeafSelection:
    """Add or remove what a stroke touches: regions of the cut into `count`, or else distinct structures."""
    touched, inside, marks = tree.leaves[pixels], before.inside.copy(), before.marks.copy()
    marks[touched] = 1 if add else -1
    if count is not None:
        regions = tree.cut(count)
        taken = np.isin(regions, regions[touched])
        inside[taken], marks[taken & (marks != (1 if add else -1))] = add, 0
        return LeafSelection(inside, marks)
    changeable = (inside != add).view(np.uint8).take(tree.leaves)
    depth = cv2.distanceTransform(changeable, cv2.DIST_L2, 3).clip(1, max(changeable.shape))
    if not add and len(touched) and _is_central(changeable, depth, pixels):
        # The user takes back what was added, and does not trim an edge.
        marks[(marks > 0) & (np.r_[tree.levels, 0][joins(tree, touched[depth[pixels].argmax()])] < _EVEN)] = 0
    for leaf in dict.fromkeys(touched.tolist()):
        if inside[leaf] != add:
            expected = _REACH * float(depth[pixels][touched == leaf].max()) ** 2
            inside[_most_distinct(tree, leaf, inside, marks == (-1 if add else 1), expected)] = add
    if add:
        inside |= _scraps(tree, ~inside, (marks < 0) | (tree.rims > 0), _PINHOLE * tree.areas[inside].sum())
    else:
        inside &= ~_scraps(tree, inside, marks > 0, tree.areas[before.inside & ~inside].sum() / 2)
    return LeafSelection(inside, marks)


def _scraps(tree: MergeTree, among: Array, spared: Array, limit: float) -> Array:
    """The connected pieces of `among` that are smaller than `limit` and hold no spared leaf."""
    borders = tree.pairs[:, among[tree.pairs].all(axis=0)]
    pieces = connected_components(coo_array((np.ones(borders.shape[1]), borders), (len(tree),) * 2), False)[1]
    return np.asarray(
        among & ((np.bincount(pieces, tree.areas) < limit) & (np.bincount(pieces, spared) == 0))[pieces]
    )


def joins(tree: MergeTree, leaf: int) -> Array:
    """For each leaf, the merge that unites it with this one; −1 for itself."""
    others = np.delete(np.arange(len(tree)), leaf)
    return np.insert(tree.joined_by(np.full(len(others), leaf), others), leaf, -1)


def _is_central(mask: Array, depth: Array, pixels: tuple[Array, Array]) -> bool:
    """Whether a stroke reaches the inner half of the piece of the mask that it lies deepest in."""
    pieces, depths = cv2.connectedComponents(mask)[1], depth[pixels]
    return bool(depths.max() > depth[pieces == pieces[pixels][depths.argmax()]].max() / 2)


def _most_distinct(tree: MergeTree, leaf: int, inside: Array, forbidden: Array, expected: float) -> Array:
    """Of the nested regions around a leaf, the one that lasts longest and leaves a compact object."""
    merges, level = np.unique(joins(tree, leaf), return_inverse=True)
    add, steps = not inside[leaf], len(merges)

    def nested(values: Array) -> Array:
        return np.cumsum(np.bincount(level, values))

    changing = inside != add
    changed, allowed = nested(tree.areas * changing), int(np.sum(nested(forbidden) == 0))
    strength = np.r_[0, tree.levels[merges[1:]]] ** _STRENGTH_POWER
    young = np.searchsorted(changed, changed / _GROWTH)
    outgrown = np.searchsorted(changed, changed * _GROWTH, "right").clip(0, min(allowed, steps - 1))
    lifetime = strength[outgrown] - strength[young] + np.diff(strength, append=strength[-1])

    sides = np.where(changing, level + 1, 0)[tree.pairs]
    opened, closed = (np.bincount(each, tree.lengths, steps + 1) for each in np.sort(sides, axis=0))
    rim = nested(tree.rims) * add
    area = tree.areas[inside].sum() + (changed if add else -changed)
    compactness = area / (np.cumsum(opened - closed)[1:] + rim + 1) ** 2 + 1e-6

    # What runs along the picture's edge is usually background, above all if the object so far does not.
    is_inland = tree.rims[inside].sum() < tree.areas[inside].sum() ** 0.5 / 2
    caution = _RIM_PENALTY if is_inland else _MILD_RIM_PENALTY
    score = (
        lifetime * compactness * changed**_SIZE_POWER * np.exp(-caution * rim / np.sqrt(nested(tree.areas)))
    )
    score /= 1 + (changed / expected) ** 2
    return np.asarray(level <= score[:allowed].argmax())
