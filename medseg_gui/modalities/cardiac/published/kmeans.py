"""Two-cluster k-means, plain and with the paper's distance discount factor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array

MIN_CONFIDENT = 10
_MAX_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Cloud:
    """Pixels as points. `residual` is each one's squared distance from the space of `points`."""

    points: Array
    """(dimensions, pixels)"""
    residual: Array | float = 0.0

    @cached_property
    def _lengths(self) -> Array:
        lengths: Array = np.einsum("ij,ij->j", self.points, self.points) + self.residual
        return lengths

    def distances(self, centres: Array) -> Array:
        """Squared, as (centres, pixels)."""
        squared: Array = self._lengths - 2 * centres @ self.points + (centres**2).sum(axis=1, keepdims=True)
        return squared.clip(min=0, out=squared)

    def centres(self, members: Array) -> Array:
        """The mean of the members, then of the rest."""
        weights = np.stack([members, ~members]).astype(self.points.dtype)
        centres: Array = weights @ self.points.T / weights.sum(axis=1, keepdims=True).clip(min=1)
        return centres


def principal_cloud(traces: Array, components: int = 32) -> Cloud:
    """(frames, pixels) reduced by randomised PCA, which leaves k-means' distances all but unchanged."""
    mean = traces.mean(axis=1, keepdims=True)
    if len(traces) <= components:
        return Cloud(traces - mean)
    # The mean is subtracted from each product, since a centred copy would double the memory.
    scores = np.random.default_rng(0).standard_normal((components, traces.shape[1]), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(traces @ scores.T - mean * scores.sum(axis=1))[0]
        scores = basis.T @ traces - basis.T @ mean
    lengths = np.einsum("ij,ij->j", traces, traces) - 2 * mean[:, 0] @ traces + (mean**2).sum()
    return Cloud(scores, (lengths - (scores**2).sum(axis=0)).clip(min=0))


def best_cut(values: Array) -> float:
    """The threshold that is the exact two-means optimum in one dimension."""
    ordered = np.sort(values, axis=None).astype(float)
    below = np.arange(1, ordered.size)
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    best = int(between.argmax())
    return float(ordered[best : best + 2].mean())


def two_means(cloud: Cloud) -> Array:
    """Plain k-means, as membership of one cluster. It starts from the best cut of each leading axis."""

    def scatter(members: Array) -> float:
        return float(cloud.distances(cloud.centres(members)).min(axis=0).sum())

    starts = [axis > best_cut(axis) for axis in (cloud.points.sum(axis=0), *cloud.points[:2])]
    return min((iterate(cloud, start) for start in starts[: len(cloud.points)]), key=scatter)


def confident(cloud: Cloud, members: Array, discount: float) -> Array:
    """The stubborn pixels of a cluster: nearer to its centre than `discount` times the way to the other.

    Iterating can run away and empty the cluster, so the surest quarter of the first round always stays.
    """
    own, other = cloud.distances(cloud.centres(members))
    doubt = np.where(members, own / (other + 1e-12), np.inf)
    floor = min(max(MIN_CONFIDENT, int(np.count_nonzero(doubt < discount**2)) // 4), doubt.size)
    surest: Array = members & (doubt <= np.partition(doubt, floor - 1)[floor - 1])
    stubborn = members & iterate(cloud, members, discount)
    return stubborn if np.count_nonzero(stubborn) >= floor else surest


def iterate(cloud: Cloud, members: Array, discount: float = 1.0) -> Array:
    """Lloyd's rounds, with the distance to the other cluster's centre discounted."""
    for _ in range(_MAX_ROUNDS):
        own, other = cloud.distances(cloud.centres(members))
        members, before = own < discount**2 * other, members
        if not members.any() or np.array_equal(members, before):
            break
    return members


def discount_for(cloud: Cloud, members: Array, wanted: int) -> float:
    """The discount that leaves about `wanted` confident pixels, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(10):
        middle = (low + high) / 2
        if np.count_nonzero(confident(cloud, members, middle)) < wanted:
            low = middle
        else:
            high = middle
    return high
