"""How the rows hang together: by patient, in time, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic.scores import persistence, scores_of
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.identifiers import names_a_birth, names_a_person, names_a_time

SCREENED_ROWS = 4000
_RUN = 20


@dataclass(frozen=True, eq=False)
class Design:
    patient: Column | None
    """An identifier whose values repeat."""
    time: Column | None
    rows: Array
    """The rows to screen, by patient and then in time: all of them, or runs from all over the table."""
    follows: Array
    """Whether each of these, after the first, comes straight after the one before, in the same patient."""
    one_each: Array | None
    """One row of each patient."""
    nbytes = 16 * SCREENED_ROWS


def find_design(columns: Sequence[Column]) -> Design:
    count, random = len(columns[0].values), np.random.default_rng(0)
    patient, time = _patient(columns), _time(columns)
    places = np.arange(count)
    if count > SCREENED_ROWS:
        starts = np.linspace(0, count - _RUN, SCREENED_ROWS // _RUN).astype(int)
        places = (starts[:, None] + np.arange(_RUN)).ravel()
    orders = [np.arange(count)]
    if time and not is_sorted(time.values):
        orders.append(np.argsort(time.values, kind="stable"))
    if patient:
        orders = [order[np.argsort(patient.values[order], kind="stable")] for order in orders]
    others = [column for column in columns if column.ranked and column is not time][:30]

    def likeness(order: Array) -> float:
        return sum(persistence(scores_of(column, order[places], 1)) for column in others)

    rows = (max(orders, key=likeness) if len(orders) > 1 else orders[0])[places]
    follows, one_each = np.diff(places) == 1, None
    if patient:
        follows &= np.diff(patient.values[rows]) == 0
        shuffled = random.permutation(count)
        firsts = np.unique(patient.values[shuffled], return_index=True)[1]
        one_each = shuffled[random.permutation(firsts)[:SCREENED_ROWS]]
    return Design(patient, time, rows, follows, one_each)


def is_sorted(values: Array) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def is_sorted_sample(column: Column) -> bool:
    """Whether the table was sorted by this measurement, so that the order of its rows means nothing.

    A clock or a running total also rises, but evenly overall or smoothly from row to row.
    """
    values = column.exact[np.isfinite(column.exact)]
    if column.kind != "number" or column.levels or names_a_time(column.name) or not is_sorted(values):
        return False
    gaps = np.abs(np.diff(values))
    uneven = np.abs(np.cumsum(gaps) / gaps.sum() - np.arange(1, len(values)) / len(gaps)).max()
    both = gaps[1:] + gaps[:-1]
    rough = (np.abs(np.diff(gaps))[both > 0] / both[both > 0]).sum() / max(np.count_nonzero(both), 1)
    return bool(len(values) > 20 and uneven > max(0.05, 1.2 / len(values) ** 0.5) and rough > 0.35)


def _patient(columns: Sequence[Column]) -> Column | None:
    candidates = [column for column in columns if column.private and not names_a_birth(column.name)]
    persons = [column for column in candidates if names_a_person(column.name)]
    for column in persons or candidates:
        known = column.values[np.isfinite(column.values)]
        different = len(np.unique(known))
        least, most = (2, 0.9 * len(known)) if persons else (20, 0.5 * len(known))
        if len(known) >= 0.9 * len(column.values) and least <= different <= most:
            return column
    return None


def _time(columns: Sequence[Column]) -> Column | None:
    usable = [column for column in columns if column.ranked and not column.levels]
    dated = (column for column in usable if column.kind == "date")
    timed = (c for c in usable if (c.kind == "time" or names_a_time(c.name)) and is_sorted(c.values))
    return next(dated, None) or next(timed, None)
