"""The fast correlation-based filter (Yu and Liu 2003), on features that are each cut in two."""

import numpy as np

from medseg_gui.core.arrays import Array


def fcbf(features: Array, positive: Array) -> Array:
    """The columns to keep, most relevant first; at least one. `positive` is Boolean, one for each row."""
    high, worthwhile = _best_cuts(features, positive)
    relevance = symmetric_uncertainty(high, positive)
    order = np.argsort(-relevance, kind="stable")
    waiting, kept = order[worthwhile[order]], []
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        waiting = waiting[symmetric_uncertainty(high[:, waiting], high[:, best]) < relevance[waiting]]
    return np.array(kept or order[:1])


def symmetric_uncertainty(columns: Array, other: Array) -> Array:
    """Equation 6, between each Boolean column and one other."""
    count, ones, theirs = len(other), columns.sum(0), other.sum()
    both = columns[other].sum(0)
    apart = _bits(ones, count) + _bits(theirs, count)
    together = _bits(theirs, count) + _bits(both, theirs) + _bits(ones - both, count - theirs)
    uncertainty: Array = 2 * (apart - together) / np.maximum(apart, 1e-12)
    return uncertainty


def _best_cuts(features: Array, positive: Array) -> tuple[Array, Array]:
    """Which values lie above each column's cut, and whether it passes Fayyad and Irani's MDL test."""
    count, total, columns = len(positive), positive.sum(), np.arange(features.shape[1])
    order = np.argsort(features.T, 1)
    ordered = np.take_along_axis(features.T, order, 1)
    sizes, found = np.arange(1, count), np.cumsum(positive[order], 1)[:, :-1]
    # The cost of a cut depends only on its place and the positives below it, so it is looked up.
    below = np.arange(total + 1)[:, None]
    costs = _bits(np.minimum(below, sizes), sizes) + _bits(
        np.minimum(total - below, count - sizes), count - sizes
    )
    cost = np.where(ordered[:, 1:] > ordered[:, :-1], costs[found, sizes - 1], np.inf)
    cut = cost.argmin(1)
    size, ones = cut + 1, found[columns, cut]
    whole = _bits(total, count)
    parts = _bits(ones, size) / size + _bits(total - ones, count - size) / (count - size)
    price = np.log2(count - 1) + np.log2(7) - 2 * whole / count + 2 * parts
    return features > ordered[columns, cut], whole - cost[columns, cut] > price


def _bits(ones: Array | int, count: Array | int) -> Array:
    """The entropy of `count` Boolean values, times `count`."""
    terms = [each * np.log2(np.maximum(each, 1)) for each in (count, ones, count - ones)]
    bits: Array = terms[0] - terms[1] - terms[2]
    return bits
