"""Every pair of columns at once: a rough strength, and whether chance could explain it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.tables.columns import Column
from medseg_gui.modalities.tables.design import Design, find_design, is_sorted_sample
from medseg_gui.modalities.tables.permutation import LEAST_ROWS, p_values, q_values
from medseg_gui.modalities.tables.reading import Sheet
from medseg_gui.modalities.tables.scores import Scores, changes_of, persistence, scores_of

# What a fit leaves over has settled if it returns to its mean often enough, as n × (1 − autocorrelation),
# and little enough of it lies between long stretches of rows. A curve can mimic more drift than groups can.
_AFTER_CURVE, _AFTER_GROUPS = (75, 0.35), (18, 0.75)


@dataclass(frozen=True, eq=False)
class Screen:
    """The matrices are symmetric, with a row for each of `columns`."""

    columns: tuple[Column, ...]
    design: Design
    strength: Array
    q: Array
    """The least false-discovery rate at which each pair counts. NaN where it has too few rows."""
    persistence: Array
    """For each column: how much neighbouring rows are alike, or 0 if no more than by chance."""

    @property
    def nbytes(self) -> int:
        return self.strength.nbytes + self.q.nbytes


@stage
def screen(sheet: Sheet, progress: Progress) -> Screen:
    columns, design = tuple(column for column in sheet.columns if column.ranked), find_design(sheet.columns)
    count = len(columns)
    if not count:
        return Screen(columns, design, np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0))
    degree = 4 if count <= 600 else 2
    parts = [
        scores_of(column, design.rows, degree) for column in progress.part(0, 0.1).each(columns, "Screening")
    ]
    scores = Scores.of(parts)
    _, total, shared = scores.association()
    excess = np.maximum(total - np.outer(scores.sizes, scores.sizes), 0) / np.maximum(shared, 1)
    likeness = np.array([persistence(part) for part in parts])
    likeness[likeness < np.clip(3 / np.sqrt(np.diag(shared) + 1), 0.05, 0.4)] = 0
    if not (design.patient or design.time) and any(map(is_sorted_sample, columns)):
        likeness[:] = 0
    # Shuffling rows is a fair null unless both columns of a pair are alike from row to row.
    p = p_values(scores, np.outer(likeness, likeness) == 0, False, progress.part(0.1, 0.6))
    if len(alike := np.flatnonzero(likeness)) > 1:
        chosen, their_parts = [columns[index] for index in alike], [parts[index] for index in alike]
        p[np.ix_(alike, alike)] = _dependent_rows(chosen, their_parts, design, degree, progress.part(0.6, 1))
    pairs = np.nonzero(np.triu(shared >= LEAST_ROWS, 1))
    q = np.full((count, count), np.nan)
    q[pairs] = q[pairs[::-1]] = q_values(p[pairs])
    return Screen(columns, design, np.sqrt(excess / (1 + excess)), q, likeness)


def _dependent_rows(
    columns: Sequence[Column], parts: Sequence[Array], design: Design, degree: int, progress: Progress
) -> Array:
    """Two chances for each pair: in its steps from row to row, and in its levels by patient or by block."""
    every = np.ones((len(columns), len(columns)), bool)
    steps = levels = np.ones(every.shape)
    if design.follows.sum() >= LEAST_ROWS:
        changes = Scores.of([changes_of(column, design.rows, design.follows) for column in columns])
        steps = p_values(changes, every, True, progress.part(0, 0.3))
    if design.one_each is not None:
        scores = Scores.of([scores_of(column, design.one_each, degree) for column in columns])
        levels = p_values(scores, every, False, progress.part(0.3, 1))
    else:
        settled = _settled(columns, Scores.of(parts), progress.part(0.3, 0.6))
        if len(used := np.flatnonzero(settled.any(axis=0))):
            among, levels = np.ix_(used, used), levels.copy()
            scores = Scores.of([parts[index] for index in used.tolist()])
            levels[among] = p_values(scores, settled[among], True, progress.part(0.6, 1))
    return np.asarray(np.minimum(2 * np.minimum(steps, levels), 1))


def _settled(columns: Sequence[Column], scores: Scores, progress: Progress) -> Array:
    """The pairs in which one column accounts for the drift of the other.

    Blocks of two random walks still look related, but what is left of one after fitting the other drifts.
    """
    rows, count = scores.present.shape
    stretches = max(2, min(20, rows // 5))
    targets, grouped = scores.values[:, scores.starts], np.array([bool(column.levels) for column in columns])
    settled = np.zeros((count, count), bool)
    for index in progress.each(range(count), "Looking for drift"):
        known, start = scores.present[:, index] > 0, scores.starts[index]
        own, present = scores.values[known, start : start + scores.sizes[index]], scores.present[known]
        shared = np.maximum(present.sum(axis=0), 1)
        left = targets[known] - own @ (own.T @ targets[known] / shared)
        left = (left - (left * present).sum(axis=0) / shared) * present
        # Stretches of equal length within the rows that the sparser column has.
        place = np.minimum((np.cumsum(present, axis=0) - 1) * (stretches / shared), stretches - 1).clip(0)
        cell = place.astype(np.intp) + stretches * np.arange(count)
        sums = np.bincount(cell.ravel(), left.ravel(), stretches * count).reshape(count, stretches)
        between, whole = (sums**2).sum(axis=1) * stretches / shared, (left**2).sum(axis=0)
        paired = present[1:] * present[:-1]
        steps = (np.diff(left, axis=0) ** 2 * paired).sum(axis=0) / np.maximum(paired.sum(axis=0), 1)
        returns, share = _AFTER_GROUPS if grouped[index] else _AFTER_CURVE
        restless = 0.5 * steps * shared**2 > np.minimum(returns, 0.9 * shared) * whole
        calm = between < (share + stretches / shared) * whole
        settled[index] = (restless & calm) | (grouped & (whole < 1e-3 * shared))
        settled[index] &= grouped[index] | ~grouped
    np.fill_diagonal(settled, False)
    return np.asarray(settled | settled.T)
