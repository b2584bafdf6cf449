"""Merging the most probable pairs of neighbouring regions, until one region is left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree, cracks, joined_borders, totals

_REGIONS_PER_MERGE = 6  # In one round. Fewer is quicker, and more is nearer to merging one pair at a time.


@dataclass(frozen=True, eq=False)
class Graph:
    """Regions and their borders. All that is known of them is sums, so a merge is an addition."""

    sums: Array
    """(values, regions). The first row counts pixels."""
    pairs: Array
    """(2, borders)."""
    border_sums: Array
    """(values, borders). The first row counts the pixel sides that the two regions share."""

    @classmethod
    def of(cls, leaves: Array, values: Sequence[Array], border_values: Sequence[Array]) -> "Graph":
        """Every value is (height, width). A border takes the mean of its two sides."""
        sides, ones = cracks(leaves), np.ones(leaves.shape, np.float32)
        on_sides = np.stack([plane.take(sides).mean(axis=0) for plane in (ones, *border_values)])
        sums = totals(leaves.ravel(), (plane.ravel() for plane in (ones, *values)), int(leaves.max()) + 1)
        return cls(sums, *joined_borders(leaves.ravel(), sides, on_sides))

    def contracted(self, into: Array) -> "Graph":
        """With each region joined into the one that `into` gives; these are numbered from 0 without gaps."""
        sums = totals(into, self.sums, int(into.max()) + 1)
        return Graph(sums, *joined_borders(into, self.pairs, self.border_sums))

    def perimeters(self) -> Array:
        """Without the picture's edge."""
        return np.bincount(self.pairs.ravel(), np.tile(self.border_sums[0], 2), self.sums.shape[1])

    def by_size(self) -> Array:
        """The pairs, each with its smaller region first."""
        first, second = self.sums[0][self.pairs]
        return np.where(first <= second, self.pairs, self.pairs[::-1])


Watcher = Callable[[Graph, Array], None]
"""Sees the graph of every round, and the region that each leaf is in."""


def merge(
    leaves: Array,
    graph: Graph,
    separate: Callable[[Graph], Array],
    progress: Progress,
    watch: Watcher | None = None,
) -> MergeTree:
    """`separate` gives each pair's probability of not belonging together.

    A round takes the most probable pairs, one for every few regions, and so one at a time near the end.
    """
    count, start = graph.sums.shape[1], graph
    into, strength, step = np.arange(count), np.full(count, np.inf), np.full(count, count)
    names, formed, owner = np.arange(count), np.zeros(count), np.arange(count)
    # Without this, tied pairs would merge one after another along a line.
    jitter = np.random.default_rng(0).uniform(0, 1e-7, size=(len(graph.pairs[0]),))
    while (left := len(names)) > 1:
        progress.update(1 - np.log(left) / np.log(count), "Merging regions")
        if watch:
            watch(graph, owner)
        doubt = separate(graph).clip(1e-4, 1 - 1e-4)
        chosen, small, large = _surest(graph, doubt + jitter[: len(doubt)], left // _REGIONS_PER_MERGE or 1)
        height = np.maximum(doubt[chosen], np.maximum(formed[small], formed[large]))
        np.maximum.at(formed, large, height)
        into[names[small]], strength[names[small]], step[names[small]] = names[large], height, count - left
        stays = np.ones(left, bool)
        stays[small] = False
        renamed = np.cumsum(stays) - 1
        renamed[small] = renamed[large]
        graph, names, formed = graph.contracted(renamed), names[stays], formed[stays]
        owner = renamed[owner] if watch else owner
    return MergeTree(leaves, start.pairs, start.border_sums[0], into, strength, np.lexsort((step, strength)))


def _surest(graph: Graph, doubt: Array, most: int) -> tuple[Array, Array, Array]:
    """Of the `most` surest pairs, those whose smaller region has no better one and whose larger stays."""
    chosen = np.argpartition(doubt, most - 1)[:most]
    chosen = chosen[np.argsort(doubt[chosen])]
    small, large = graph.by_size()[:, chosen]
    ranks, best = np.arange(most), np.full(graph.sums.shape[1], most)
    for side in (small, large):
        np.minimum.at(best, side, ranks)
    keep = best[small] == ranks
    keep &= ~np.isin(large, small[keep])
    return chosen[keep], small[keep], large[keep]
