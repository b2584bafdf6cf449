"""The merge tree of one picture: every segmentation from the finest to a single region."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array


@dataclass(frozen=True, eq=False)
class MergeTree:
    """A region is named after one of its leaves. In a merge, the larger region keeps its name."""

    leaves: Array
    """(height, width): the finest regions, numbered from 0."""
    pairs: Array
    """(2, borders): the neighbouring leaves."""
    lengths: Array
    """Of those borders, in pixel sides."""
    into: Array
    """For each name, the region that it was merged into."""
    strength: Array
    """For each name, the boundary probability at which that happened. Infinite for the last region."""
    order: Array
    """The names, in the order in which they were merged."""

    def __len__(self) -> int:
        return len(self.into)

    @cached_property
    def rank(self) -> Array:
        """Each name's place in `order`."""
        return np.argsort(self.order)

    @cached_property
    def levels(self) -> Array:
        """The strength of each merge, in order."""
        return np.asarray(self.strength[self.order[:-1]])

    @cached_property
    def areas(self) -> Array:
        return np.bincount(self.leaves.ravel())

    @cached_property
    def rims(self) -> Array:
        """Each leaf's length along the picture's edge."""
        edge = np.r_[self.leaves[0], self.leaves[-1], self.leaves[:, 0], self.leaves[:, -1]]
        return np.bincount(edge, minlength=len(self))

    def count_at(self, threshold: float) -> int:
        """The regions that are left once every probability of belonging together is below `threshold`."""
        return len(self) - int(np.searchsorted(self.levels, 1 - threshold, "right"))

    def top(self, count: int) -> "MergeTree":
        """The same tree without its finest merges, so that it has at most `count` leaves."""
        count = min(count, len(self))
        regions, names = self.cut(count), self.order[::-1][:count]
        pairs, lengths = joined_borders(regions, self.pairs, self.lengths[None])
        into, order = regions[self.into[names]], np.arange(count)[::-1]
        return MergeTree(regions[self.leaves], pairs, lengths[0], into, self.strength[names], order)

    def cut(self, count: int) -> Array:
        """Each leaf's region, from 0, when `count` regions are left."""
        merges = len(self) - count
        owner = np.where(self.rank < merges, self.into, np.arange(len(self)))
        while not np.array_equal(above := owner[owner], owner):
            owner = above
        return np.asarray(len(self) - 1 - self.rank[owner], np.int32)

    def joined_by(self, first: Array, second: Array) -> Array:
        """For pairs of different leaves, the place in `order` of the merge that unites them."""
        joined, waiting = np.zeros(len(first), np.intp), np.arange(len(first))
        while len(waiting):
            earlier = self.rank[first] < self.rank[second]
            first, second = np.where(earlier, first, second), np.where(earlier, second, first)
            joined[waiting] = self.rank[first]
            first = self.into[first]
            apart = first != second
            first, second, waiting = first[apart], second[apart], waiting[apart]
        return joined

    def boundaries(self, leaves: Array) -> Array:
        """Bytes: each boundary's strength on the pixel above or left of it. `leaves` may be enlarged."""
        lines = np.zeros(leaves.size, np.uint8)
        levels = np.ceil(255 * self.levels).astype(np.uint8)
        rows = 2**20 // leaves.shape[1] + 1
        for top in range(0, len(leaves), rows):
            strip = leaves[top : top + rows + 1]
            sides = cracks(strip)
            joined = self.joined_by(*strip.ravel()[sides])
            np.maximum.at(lines, sides[0] + top * leaves.shape[1], levels[joined])
        return lines.reshape(leaves.shape)


def totals(groups: Array, values: Iterable[Array], count: int) -> Array:
    """(values, groups): each row summed by group."""
    groups = groups.astype(np.intp, copy=False)
    return np.array([np.bincount(groups, row, count) for row in values], np.float32)


def joined_borders(into: Array, pairs: Array, sums: Array) -> tuple[Array, Array]:
    """The borders that are left, and their sums, once each region has joined the one that `into` gives."""
    first, second = into[pairs].astype(np.int64)
    apart, count = first != second, len(into)
    keys = (np.minimum(first, second) * count + np.maximum(first, second))[apart]
    keys, merged = np.unique(keys, return_inverse=True)
    return np.stack(np.divmod(keys, count)), totals(merged, sums.compress(apart, axis=1), len(keys))


def cracks(labels: Array) -> Array:
    """(2, cracks): the flat indices of neighbouring pixels that differ, the left or upper one first."""
    width, flat = labels.shape[1], labels.ravel()
    beside = np.flatnonzero(flat[:-1] != flat[1:])
    beside = beside[beside % width != width - 1]
    above = np.flatnonzero(flat[:-width] != flat[width:])
    return np.stack([np.r_[beside, above], np.r_[beside + 1, above + width]])
