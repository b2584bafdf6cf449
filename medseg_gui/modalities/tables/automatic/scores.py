"""Each column as a few orthonormal scores, so that one matrix product screens every pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.readers.columns import Column

_MOST_GROUPS = 12
_CAP = 3  # So that two rare values that meet once are no evidence.


@dataclass(frozen=True, eq=False)
class Scores:
    values: Array
    """(rows, scores), with 0 where a value is missing."""
    present: Array
    """(rows, columns), as 0 or 1."""
    sizes: Array
    """How many scores each column has."""

    @classmethod
    def of(cls, parts: Sequence[Array]) -> "Scores":
        """From each column's (rows, scores), with NaN where it is missing."""
        present = np.column_stack([np.isfinite(part[:, 0]) for part in parts]).astype(np.float32)
        values = np.nan_to_num(np.hstack(parts).astype(np.float32), copy=False)
        return cls(values, present, np.array([part.shape[1] for part in parts]))

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def association(self, order: Array | None = None) -> tuple[Array, Array, Array]:
        """For every pair: χ² of the first scores, χ² of all scores, and the rows that hold both.

        With `order`, the second column of each pair has its rows in that order.
        """
        values, present = (
            (self.values, self.present) if order is None else (self.values[order], self.present[order])
        )
        products, starts = self.values.T @ values, self.starts
        if self.present.all():
            shared = np.full((len(starts), len(starts)), len(values), np.float32)
            sums = values.sum(axis=0)
            products -= np.outer(sums, sums / len(values))
        else:
            shared = self.present.T @ present
            left = (self.values.T @ present) / np.repeat(np.maximum(shared, 1), self.sizes, axis=0)
            products -= np.repeat(left, self.sizes, axis=1) * np.repeat(
                self.present.T @ values, self.sizes, 0
            )
        products *= products
        rows = np.maximum(shared, 1)
        total = np.add.reduceat(np.add.reduceat(products, starts, axis=1), starts, axis=0) / rows
        correlation = np.minimum(products[np.ix_(starts, starts)] / rows**2, 0.99)
        return -np.maximum(rows - 3, 0) * np.log1p(-correlation), total, shared


def scores_of(column: Column, rows: Array, degree: int) -> Array:
    """Polynomials of a number's rank, or contrasts of groups. (rows, scores), NaN where missing."""
    values = column.exact[rows]
    known = np.isfinite(values)
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.full((len(rows), 1), np.nan)
    if column.kind == "category":
        commonest = np.argsort(-counts, kind="stable")[: min(len(counts), _MOST_GROUPS) - 1]
        basis = np.c_[np.ones(len(counts)), np.arange(len(counts))[:, None] == commonest]
    else:
        ranks = (2 * np.cumsum(counts) - counts) / len(codes) - 1
        basis = np.vander(ranks, min(degree + 1, len(counts), max(2, len(codes) // 6)), increasing=True)
    weights = np.sqrt(counts / len(codes))[:, None]
    orthonormal = np.linalg.qr(basis * weights)[0][:, 1:] / weights
    scores = np.full((len(rows), orthonormal.shape[1]), np.nan)
    scores[known] = orthonormal.clip(-_CAP, _CAP)[codes]
    return scores


def changes_of(column: Column, rows: Array, follows: Array) -> Array:
    """Scores of the step from each row to the next, where `follows` says that it is one."""
    if column.kind == "category":
        steps = np.diff(scores_of(column, rows, 1), axis=0)[follows]
        size = np.sqrt(np.nansum(steps**2, axis=0) / max(np.isfinite(steps[:, 0]).sum(), 1))
        return np.asarray((steps / np.maximum(size, 1e-9)).clip(-_CAP, _CAP))
    values = column.exact[rows]
    # Rounded, so that even steps do not differ by the error of floating point.
    size = np.median(np.r_[np.abs(values[np.isfinite(values) & (values != 0)]), 1e-100])
    steps = np.rint(np.diff(values)[follows] / (1e-10 * size))
    return scores_of(Column("", "number", steps), np.arange(len(steps)), 1)


def persistence(scores: Array) -> float:
    """How much a column's rows resemble the next row or the one after it, from 0 to 1."""
    known = scores[np.isfinite(scores[:, 0]), :2]
    if len(known) < 6:
        return 0.0
    return max(float(np.abs((known[lag:] * known[:-lag]).mean(axis=0)).max()) for lag in (1, 2))
