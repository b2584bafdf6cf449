"""Every pair of columns at once: a rough strength, and whether chance could explain it.

The screen takes the rows for independent, so that it withholds nothing. Whether repeated patients or drift
could explain a pair is judged afterwards, and said.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.automatic import constants
from medseg_gui.modalities.tables.automatic.design import Design
from medseg_gui.modalities.tables.automatic.scores import Associations, Scores, associations, scores_of
from medseg_gui.modalities.tables.column import Column, sample_rows
from medseg_gui.modalities.tables.inference import independent
from medseg_gui.modalities.tables.inference.estimate import q_values
from medseg_gui.modalities.tables.inference.repeated import within_patients
from medseg_gui.modalities.tables.inference.survival import excess_events
from medseg_gui.modalities.tables.sheet import Sheet
from medseg_gui.numerics.density.conditional import cross_table

_WIDE = 600  # Columns, from which each gets fewer scores.
_MOST_FALSE_DISCOVERIES = 0.2  # The top of the setting's range.


@dataclass(frozen=True, eq=False)
class Screen:
    """The matrices are symmetric, with a row for each of `columns`."""

    columns: tuple[Column, ...]
    samples: tuple[Column, ...]
    """The same columns in the rows that were screened."""
    strength: Array
    trend: Array
    q: Array
    """The least false-discovery rate at which each pair counts. NaN where it has too few rows."""

    @property
    def nbytes(self) -> int:
        return 3 * self.q.nbytes + sum(column.values.nbytes for column in self.samples)


def screen(sheet: Sheet, design: Design, progress: Progress) -> Screen:
    columns = tuple(column for column in sheet.columns if column.ranked)
    if not columns:
        return Screen((), (), *np.zeros((3, 0, 0)))
    rows = _rows_to_screen(sheet, design)
    samples = tuple(column.take(rows) for column in columns)
    degree = 4 if len(columns) <= _WIDE else 2
    scores = [scores_of(column, degree) for column in progress.part(0, 0.4).each(samples, "Screening")]
    found = associations(scores)
    progress.update(0.7)
    if design.patient:
        found = _either(found, _within(scores, design.patient.take(rows)))
    for follow_up in design.follow_ups:
        if follow_up.level is not None and follow_up.time in columns and follow_up.known[rows].any():
            known, risks = follow_up.known[rows], np.full(len(rows), np.nan)
            risks[known] = excess_events(follow_up.time.values[rows][known], follow_up.happened[rows][known])
            place = columns.index(follow_up.time)
            by_risk = associations(
                [*scores[:place], scores_of(Column("", "number", risks), 1), *scores[place + 1 :]]
            )
            its_own = np.array([column is follow_up.time for column in columns])
            others = np.array([column is not follow_up.event for column in columns])
            found = _either(found, by_risk, np.outer(its_own, others) | np.outer(others, its_own))
    pairs = np.nonzero(np.triu(found.shared >= constants.LEAST_ROWS, 1))
    p = _checked_for_rare_values(found.p[pairs], pairs, samples, scores, progress.part(0.8, 1))
    q = np.full(found.p.shape, np.nan)
    q[pairs] = q[pairs[::-1]] = q_values(p)
    return Screen(columns, samples, found.strength, found.trend, q)


def _rows_to_screen(sheet: Sheet, design: Design) -> Array:
    """Whole patients, where there are many."""
    patient, share = design.patient, constants.SCREENED_ROWS / max(sheet.rows, 1)
    if patient and share < 1 and share * len(patient.distinct) >= constants.LEAST_SCREENED_PATIENTS:
        chosen = sample_rows(np.ones(len(patient.distinct), bool), int(share * len(patient.distinct)))
        return sample_rows(np.isin(patient.places, chosen), 2 * constants.SCREENED_ROWS)
    return sample_rows(np.ones(sheet.rows, bool), constants.SCREENED_ROWS)


def _within(scores: Sequence[Scores], patient: Column) -> Associations:
    """Differences between patients can hide what happens within each."""
    centred = []
    for each in scores:
        values = each.values[:, : each.levels].copy()
        known = np.isfinite(values[:, 0]) & patient.present
        values[~known] = np.nan
        for score in values.T if known.any() else ():
            score[known] = within_patients(patient.places[known], score[known])
            score /= max(np.sqrt(np.mean(score[known] ** 2)), 1e-3)
        centred.append(replace(each, values=values))
    return associations(centred, 1 - len(patient.distinct) / len(patient.values))


def _either(first: Associations, second: Associations, where: Array | bool = True) -> Associations:
    p = np.where(where, np.minimum(2 * np.minimum(first.p, second.p), 1), first.p)
    return replace(
        first,
        p=p,
        strength=np.where(
            where & (second.p < first.p), np.maximum(first.strength, second.strength), first.strength
        ),
    )


def _checked_for_rare_values(
    p: Array,
    pairs: tuple[Array, ...],
    columns: Sequence[Column],
    scores: Sequence[Scores],
    progress: Progress,
) -> Array:
    """Where both columns have rare values, a few rows can fake a tiny p, so the counts must bear it out."""
    lumpy, p = np.array([each.lumpy for each in scores]), p.copy()
    doubted = np.flatnonzero(lumpy[pairs[0]] & lumpy[pairs[1]] & (q_values(p) <= _MOST_FALSE_DISCOVERIES))
    for index in progress.each(doubted.tolist(), "Checking rare values"):
        first, second = columns[pairs[0][index]], columns[pairs[1][index]]
        both = first.present & second.present
        down, across = (
            independent.renumbered(column.places[both])
            if column.levels
            else _off_the_heap(column.places[both])
            for column in (first, second)
        )
        p[index] = max(p[index], independent.likelihood_ratio_p(cross_table(down, across)))
    return p


def _off_the_heap(places: Array) -> Array:
    """Below, on or above the commonest value."""
    return independent.renumbered(np.sign(places - np.bincount(places).argmax()) + 1)
