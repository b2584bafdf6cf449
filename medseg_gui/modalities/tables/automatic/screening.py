"""Every pair of columns at once: a rough strength, and whether chance could explain it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.tables.automatic.design import Design, find_design, is_sorted_sample
from medseg_gui.modalities.tables.automatic.drift import settled_pairs
from medseg_gui.modalities.tables.automatic.permutation import LEAST_ROWS, p_values, q_values
from medseg_gui.modalities.tables.automatic.scores import Scores, changes_of, persistence, scores_of
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.workbook import Sheet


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
    errors = 1 if design.patient else 3  # Visits of one patient are presumed alike.
    likeness[likeness < np.clip(errors / np.sqrt(np.diag(shared) + 1), 0.05, 0.4)] = 0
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
    steps, levels = np.ones(every.shape), np.ones(every.shape)
    if design.follows.sum() >= LEAST_ROWS:
        changes = Scores.of([changes_of(column, design.rows, design.follows) for column in columns])
        steps = p_values(changes, every, True, progress.part(0, 0.3))
    if design.one_each is not None:
        scores = Scores.of([scores_of(column, design.one_each, degree) for column in columns])
        levels = p_values(scores, every, False, progress.part(0.3, 1))
    else:
        settled, jumping = settled_pairs(columns, design.rows, Scores.of(parts), progress.part(0.3, 0.6))
        # Series that only jump together are groups listed one after another, and their rows can be shuffled.
        for tested, by_block, span in ((settled, True, (0.6, 0.9)), (jumping, False, (0.9, 1))):
            if len(used := np.flatnonzero(tested.any(axis=0))) > 1:
                among, scores = np.ix_(used, used), Scores.of([parts[index] for index in used.tolist()])
                p = p_values(scores, tested[among], by_block, progress.part(*span))
                levels[among] = np.minimum(levels[among], p)
    return np.asarray(np.minimum(2 * np.minimum(steps, levels), 1))
