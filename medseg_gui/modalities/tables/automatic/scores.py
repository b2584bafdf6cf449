"""Each column as a few orthonormal scores, so that one matrix product screens every pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic import constants
from medseg_gui.modalities.tables.column import Column

_MOST_CONTRASTS = 40
_ROWS_FOR_A_DEGREE = 6


@dataclass(frozen=True, eq=False)
class Scores:
    """Of one column."""

    values: Array
    """(rows, scores), NaN where a value is missing."""
    levels: int
    """How many of the first scores tell a level: the rank of a number, or all the contrasts of groups."""

    @property
    def lumpy(self) -> bool:
        return bool(np.fmax.reduce((self.values[:, : self.levels] ** 2).sum(axis=1)) > constants.LUMPY)


@dataclass(frozen=True, eq=False)
class Associations:
    """Symmetric matrices, with a row for each column."""

    p: Array
    strength: Array
    trend: Array
    """The rank correlation, where both columns are numbers."""
    shared: Array
    """How many rows hold both."""


def scores_of(column: Column, degree: int) -> Scores:
    """Polynomials of a number's rank, or contrasts of groups."""
    codes = column.places[column.present]
    counts = np.bincount(codes)
    if len(counts) < 2:
        return Scores(np.full((len(column.values), 1), np.nan, np.float32), 1)
    if column.kind == "category":
        commonest = np.argsort(-counts, kind="stable")[: min(len(counts), _MOST_CONTRASTS) - 1]
        basis = np.c_[np.ones(len(counts)), np.arange(len(counts))[:, None] == commonest]
    else:
        ranks = (2 * np.cumsum(counts) - counts) / len(codes) - 1
        terms = min(degree + 1, len(counts), max(2, len(codes) // _ROWS_FOR_A_DEGREE))
        basis = np.vander(ranks, terms, increasing=True)
    weights = np.sqrt(counts / len(codes))[:, None]
    orthonormal, triangle = np.linalg.qr(basis * weights)
    orthonormal = (orthonormal * np.sign(np.diag(triangle)))[:, 1:] / weights
    levels = orthonormal.shape[1] if column.kind == "category" else 1
    orthonormal[:, levels:] = orthonormal[:, levels:].clip(-constants.SCORE_CAP, constants.SCORE_CAP)
    values = np.full((len(column.values), orthonormal.shape[1]), np.nan, np.float32)
    values[column.present] = orthonormal[codes]
    return Scores(values, levels)


def associations(scores: Sequence[Scores], independent_share: float = 1) -> Associations:
    """Each pair has four chances: level with level, either one's level with the other's shape, and shapes.

    `independent_share` is the share of the rows' freedom that the scores still have.
    """
    sizes, levels = (
        np.array(counts) for counts in zip(*((s.values.shape[1], s.levels) for s in scores), strict=True)
    )
    starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    values = np.hstack([each.values for each in scores])
    present = np.isfinite(values[:, starts]).astype(np.float32)
    values = np.nan_to_num(values, copy=False)
    shared = present.T @ present
    # Each score's sum and spread over the rows that it shares with each column.
    sums = values.T @ present
    means = sums / np.maximum(shared, 1)[owners]
    spreads = np.sqrt(np.maximum((values**2).T @ present - sums * means, 0.02 * shared[owners] + 1e-9))
    squares = values.T @ values
    squares -= sums[:, owners] * means[:, owners].T
    squares /= spreads[:, owners] * spreads[:, owners].T
    trend = squares[np.ix_(starts, starts)].clip(-1, 1)
    squares *= squares
    is_level = np.arange(len(owners)) - starts[owners] < levels[owners]
    by_level = np.add.reduceat(squares * is_level, starts, axis=1)
    level = np.add.reduceat(by_level * is_level[:, None], starts, axis=0)
    one_sided = np.add.reduceat(by_level, starts, axis=0)
    total = np.add.reduceat(np.add.reduceat(squares, starts, axis=1), starts, axis=0)
    rows = np.maximum(shared * independent_share - 1, 1)
    # On a part of their rows scores are no longer orthogonal, and together can seem to explain everything.
    whole = shared >= constants.WHOLE_OVERLAP * np.maximum.outer(np.diag(shared), np.diag(shared))
    p_level, level_strength = _tested(level, levels, levels, rows, whole)
    p_shape, shape_strength = _tested(one_sided, sizes, levels, rows, whole)
    p_total, _ = _tested(total, sizes, sizes, rows, whole)
    others = np.minimum(np.minimum(p_shape, p_shape.T), p_total) * 3 / (1 - constants.LEVEL_WEIGHT)
    excess = np.maximum(total - np.outer(sizes, sizes) / rows, 0)
    strength = np.maximum.reduce(
        [level_strength, shape_strength, shape_strength.T, np.sqrt(excess / (1 + excess))]
    )
    p = np.minimum(np.minimum(p_level / constants.LEVEL_WEIGHT, others), 1)
    return Associations(p, strength, trend, shared)


def _tested(squares: Array, down: Array, across: Array, rows: Array, whole: Array) -> tuple[Array, Array]:
    """The p-value and the strength of a sum of squared correlations, which is Pillai's trace."""
    freedom, most = np.outer(down, across), np.minimum.outer(down, across)
    share = np.minimum(squares / most, 1 - 1e-7).astype(float)
    left = most * np.maximum(rows - np.maximum.outer(down, across), 0)
    p = np.ones(share.shape)
    # The tail is slow to work out, and matters only where it is small.
    promising = (left > 0) & (squares * rows > freedom)
    close = promising & (whole | (freedom == 1))
    p[close] = special.betainc(left[close] / 2, freedom[close] / 2, 1 - share[close])
    rough = promising & ~close
    p[rough] = special.chdtrc(freedom[rough], (share * most * rows)[rough])
    chance = np.minimum(freedom / most / rows, 0.99)
    return p, np.sqrt(np.maximum(share - chance, 0) / (1 - chance))
