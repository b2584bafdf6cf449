"""Whether one series accounts for the drift of another.

Blocks of two random walks still look related. But what is left of one after fitting the other drifts on,
while what a true relation leaves over keeps returning to its mean (Engle and Granger 1987).
"""

from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.automatic.design import is_sorted
from medseg_gui.modalities.tables.automatic.scores import Scores
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.numerics.density.robust import tamed

_MOST_JUMPS = 7
_LEAST_LEVEL = 20  # Rows. Over fewer, a walk can pass for a level.
_STRETCHES = 200  # Averaging within these keeps noise of measurement from hiding a drift.


def settled_pairs(
    columns: Sequence[Column], rows: Array, scores: Scores, progress: Progress
) -> tuple[Array, Array]:
    """The pairs that leave no drift, and those that are level but for a jump in the same row.

    Both are symmetric Boolean matrices. `scores` are those of these columns in these rows.
    """
    count, grouped = len(columns), np.array([bool(column.levels) for column in columns])
    targets = _standardised(columns, rows, scores)
    # Squares too, for a ring or a fork, which no curve of the values follows.
    every, in_all = np.hstack([targets, (targets**2 - 1) * scores.present]), np.tile(scores.present, 2)
    degrees = np.repeat([4, 1], count)
    after_trend = np.array([_after_trend(every[in_all[:, i] > 0, i], d) for i, d in enumerate(degrees)])
    cuts = np.zeros((count, len(rows)), np.float32)
    for index in np.flatnonzero(~grouped).tolist():
        places = np.flatnonzero(scores.present[:, index])
        cuts[index, places[_jumps(targets[places, index], after_trend[index])]] = 1
    # A walk returns about 25 times whatever its length, and more pairs bring more extreme ones.
    needed = 60 + 12 * np.log(count)
    settled = np.zeros((count, count), bool)
    for index in progress.each(range(count), "Looking for drift"):
        known, start = scores.present[:, index] > 0, scores.starts[index]
        own, present = scores.values[known, start : start + scores.sizes[index]], in_all[known]
        if not grouped[index]:
            own = _polynomials(targets[known, index], own.shape[1])
        shared = present.sum(axis=0).clip(1)
        left = (every[known] - own @ (own.T @ every[known] / shared)) * present
        (returns, stretches), variance = _returns(left, present), (left**2).sum(axis=0) / shared
        white = returns > 0.9 * stretches + own.shape[1]
        if grouped[index]:
            # Groups in long stretches are the paper's own Figure 7, so their bar is lower.
            settled[index] = (white | (returns > needed / 5))[:count] | (grouped & (variance[:count] < 1e-3))
        elif is_sorted(targets[known, index]):
            settled[index] = ((white | (returns > needed))[:count] & ~grouped) | cuts.any(axis=1)
        else:
            # Unlike a clock, another series must do better than a mere trend, and leave next to no drift.
            calm = white | (returns > np.maximum(needed, np.repeat([0.75, 0], count) * stretches))
            values, squares = (calm & (variance < np.repeat([0.8, 0.4], count) * after_trend)).reshape(2, -1)
            settled[index] = (values | (squares & (variance[:count] > 0.7))) & ~grouped
    np.fill_diagonal(settled, False)
    return settled | settled.T, (cuts + np.roll(cuts, 1, axis=1) + np.roll(cuts, -1, axis=1)) @ cuts.T > 0


def _standardised(columns: Sequence[Column], rows: Array, scores: Scores) -> Array:
    """Values, not ranks: the ranks of a rising walk are as straight as a clock. Groups keep a score."""
    targets: Array = scores.values[:, scores.starts]
    for index, column in enumerate(columns):
        if not column.levels:
            known = scores.present[:, index] > 0
            values = tamed(column.exact[rows][known])
            targets[known, index] = (values - values.mean()) / (values.std() + 1e-150)
    return targets


def _polynomials(values: Array, degree: int) -> Array:
    """Uncorrelated, with mean 0 and variance 1."""
    basis = np.linalg.qr(np.vander(values, degree + 1, increasing=True))[0]
    return np.asarray(basis[:, 1:] * len(values) ** 0.5, np.float32)


def _after_trend(values: Array, degree: int) -> float:
    """The variance that a polynomial in the row number leaves."""
    basis = _polynomials(np.linspace(-1, 1, len(values)), degree)
    return float(np.var(values - basis @ (values @ basis / len(values))))


def _jumps(values: Array, after_trend: float) -> list[int]:
    """Where a series jumps, if it is nothing but a few levels and noise, and no smooth trend."""
    noise, edges = np.mean(np.diff(values) ** 2) / 2, [0, len(values)]
    while True:
        left = np.concatenate([part - part.mean() for part in np.split(values, edges[1:-1])])
        sizes = np.repeat(np.diff(edges), np.diff(edges))
        before = np.arange(1, len(values) + 1) - np.repeat(edges[:-1], np.diff(edges))
        gains = np.cumsum(left) ** 2 * sizes / (before * (sizes - before) + 1e-3) * (before < sizes)
        if gains.max() <= 25 * noise or len(edges) > _MOST_JUMPS + 1:
            within = np.mean(np.diff(left)[before[1:] > 1] ** 2) / 2
            level = np.diff(edges).min() >= _LEAST_LEVEL and left.var() < min(
                1.15 * within, 0.8 * after_trend
            )
            return edges[1:-1] if level else []
        edges = sorted([*edges, int(gains.argmax()) + 1])


def _returns(left: Array, present: Array) -> tuple[Array, Array]:
    """For each column: m × (1 − autocorrelation) of the means of its m stretches, and m."""
    starts = np.unique(np.arange(_STRETCHES) * len(left) // _STRETCHES)
    sizes = np.add.reduceat(present, starts)
    used = sizes > 0
    stretches = np.maximum(used.sum(axis=0), 1)
    means = np.add.reduceat(left, starts) / np.maximum(sizes, 1)
    means = (means - means.sum(axis=0) / stretches) * used
    paired = used[1:] & used[:-1]
    steps = (np.diff(means, axis=0) ** 2 * paired).sum(axis=0) / np.maximum(paired.sum(axis=0), 1)
    return 0.5 * steps * stretches**2 / ((means**2).sum(axis=0) + 1e-20), stretches
