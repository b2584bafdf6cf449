"""A picture's merge tree at the working size, and the pictures that show it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AUTOMATIC, Picture
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree, totals

_PICKABLE_REGIONS = 8000
_DRAWN_SIDE = 640  # Lines are drawn on a grid at least about this fine, so that they stay thin.


@dataclass(frozen=True, eq=False)
class Segmentation:
    rgb: Array
    """The picture at the working size."""
    tree: MergeTree
    coarse: MergeTree
    """The top of the tree. Objects are picked from it, which keeps a click quick."""
    colour_sums: Array
    """(3, leaves)."""
    strengths: Array
    """Every boundary as a byte, on the grid that lines are drawn on."""
    extent: tuple[float, float, float, float]

    @classmethod
    def of(cls, rgb: Array, tree: MergeTree, full_shape: tuple[int, int]) -> "Segmentation":
        colour_sums = totals(tree.leaves.ravel(), rgb.reshape(-1, 3).T, len(tree))
        strengths, extent = tree.boundaries(_finer(tree.leaves)), (0, full_shape[1], 0, full_shape[0])
        return cls(rgb, tree, tree.top(_PICKABLE_REGIONS), colour_sums, strengths, extent)

    @cached_property
    def _drawn_leaves(self) -> Array:
        return _finer(self.tree.leaves)

    def picture(self, values: Array) -> Picture:
        return Picture(values, self.extent)

    def lines(self, count: int) -> Picture:
        labels = self.tree.cut(count).take(self._drawn_leaves)
        lines = np.zeros(labels.shape, bool)
        lines[:-1] = labels[:-1] != labels[1:]
        lines[:, :-1] |= labels[:, :-1] != labels[:, 1:]
        return self.picture(tint((lines, AUTOMATIC), opacity=1))

    def mean_colours(self, count: int) -> Picture:
        regions = self.tree.cut(count)
        means = totals(regions, self.colour_sums, count) / np.bincount(regions, self.tree.areas)
        return self.picture(means.T.round().astype(np.uint8).take(regions.take(self.tree.leaves), axis=0))

    @cached_property
    def probability(self) -> Picture:
        return Picture(self.strengths / np.float32(255), self.extent, "grey", (0, 1), "Boundary probability")


def _finer(leaves: Array) -> Array:
    factor = max(1, _DRAWN_SIDE // max(leaves.shape))
    return np.asarray(
        cv2.resize(leaves, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST_EXACT), np.intp
    )
