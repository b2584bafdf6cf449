"""The Cepel models of one pair of columns, or of groups in many, and the best of them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.stages import stage
from medseg_gui.modalities.tables.automatic.permutation import LEAST_ROWS
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.workbook import Sheet
from medseg_gui.numerics.density import conditional, decompositions
from medseg_gui.numerics.density.decompositions import Decomposition
from medseg_gui.numerics.density.kernel import jitter, recording_step
from medseg_gui.numerics.density.robust import quantiles, tamed

FITTED_ROWS = 4000
_MISFIT = -5.0  # In nats.
_PUBLISHED = ("independent", "linear", "logarithmic", "eigenvector", "radial")


@dataclass(frozen=True, eq=False)
class Finding:
    columns: tuple[Column, ...]
    """In the order of the model: x, then y."""
    best: Decomposition
    rivals: tuple[tuple[str, float], ...]
    """Each decomposition's name and gain, best first."""
    rows: int
    """How many rows have an exact value, and no wild one, in all the columns."""
    fitted: Array
    """Those that the models were fitted to."""
    over_time: bool = False
    misfits: tuple[int, ...] = ()
    """Fitted rows that are far likelier without the relation than with it."""
    nbytes = 200 * FITTED_ROWS

    @property
    def strength(self) -> float:
        """The correlation of two normal variables that would give the same gain (Linfoot 1957)."""
        pairs = len(self.columns) - 1
        return float(np.sqrt(1 - np.exp(-2 * max(self.best.gain, 0) / pairs)))

    @property
    def points(self) -> Array:
        return np.column_stack([column.exact[self.fitted] for column in self.columns])


def sample_rows(wanted: Array, most: int = FITTED_ROWS) -> Array:
    """The rows that are True, or one at random from each of `most` equal stretches of them."""
    rows = np.flatnonzero(wanted)
    if len(rows) <= most:
        return rows
    edges = np.arange(most + 1) * len(rows) // most
    return np.asarray(rows[np.random.default_rng(0).integers(edges[:-1], edges[1:])])


def spread_out(column: Column, rows: Array) -> Array:
    """The values, jittered by their recording step. Groups keep their codes."""
    values = column.exact[rows]
    if column.levels:
        return values
    random = np.random.default_rng(zlib.crc32("".join(column.name.casefold().split()).encode()))
    low, high = quantiles(values, (0.1, 0.9))
    span = float(high - low or np.ptp(values) or 1)
    # Never quite nothing, or an exact formula would have an endless gain.
    least = np.minimum(1e-3 * span, values / 10) if values.min() > 0 else np.full(len(values), 1e-3 * span)
    steps = np.maximum(least, recording_step(values))
    # A heap on one value is narrower than any bin, and would favour whichever model happens to resolve it.
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    heaped = counts[codes] > max(0.05 * len(values), 3)
    steps[heaped] = np.maximum(steps[heaped], span / 25)
    return jitter(values, steps, random)


@stage
def fit_pair(
    sheet: Sheet, first: Column, second: Column, time: Column | None, published: bool
) -> Finding | None:
    columns = sorted((first, second), key=lambda column: (-len(column.levels), column is not time))
    complete, fitted, points = _complete_rows(columns)
    if points is None:
        return None
    over_time = columns[0] is time and not published
    if columns[1].levels:
        candidates = conditional.category_by_category(points)
    elif columns[0].levels:
        candidates = conditional.number_by_category(points)
    elif over_time:
        candidates = conditional.number_by_time(points)
    else:
        candidates = decompositions.two_numbers(points)
        candidates = [each for each in candidates if each.name in _PUBLISHED or not published]
    ranked = sorted(candidates, key=lambda candidate: -candidate.gain)
    best = ranked[0] if published else decompositions.choose(candidates, len(fitted))
    rivals: dict[str, float] = {}
    for candidate in (best, *ranked):
        rivals.setdefault(label_of(candidate), candidate.gain)
    misfits, alone = fitted[:0], candidates[0].model
    if best.model and alone:
        misfits = fitted[best.model.left_out - alone.left_out < _MISFIT]
    ordered = tuple(columns[::-1] if best.swapped else columns)
    return Finding(
        ordered,
        best,
        tuple(sorted(rivals.items(), key=lambda r: -r[1])),
        complete,
        fitted,
        over_time,
        tuple(misfits.tolist()),
    )


@stage
def fit_groups(sheet: Sheet, columns: tuple[Column, ...]) -> Finding | None:
    """Groups in three or more of these columns. Columns in which the groups hardly differ are dropped."""
    complete, fitted, points = _complete_rows(columns) if len(columns) > 2 else (0, np.empty(0), None)
    found = None if points is None or len(points) < 40 else decompositions.groups(points)
    if points is None or found is None or found.group_of is None:
        return None
    labels, calm = found.group_of(points), tamed(points)
    within = sum(calm[labels == label].var(axis=0) * np.mean(labels == label) for label in np.unique(labels))
    telling = within < 0.7 * calm.var(axis=0)
    if not telling.all():
        return fit_groups(sheet, tuple(column for column, kept in zip(columns, telling, strict=True) if kept))
    best = replace(found, name="groups")
    return Finding(columns, best, (("groups", best.gain), ("independent", 0.0)), complete, fitted)


def label_of(decomposition: Decomposition) -> str:
    return f"{decomposition.name} ({decomposition.form})" if decomposition.form else decomposition.name


def _complete_rows(columns: Sequence[Column]) -> tuple[int, Array, Array | None]:
    """Their number, a sample of them, and its points unless they are too few or a column is constant."""
    complete = np.logical_and.reduce([np.isfinite(column.exact) for column in columns])
    for column in columns:
        complete[column.wild_rows] = False
    fitted = sample_rows(complete)
    if len(fitted) < LEAST_ROWS or any(np.ptp(column.exact[fitted]) == 0 for column in columns):
        return 0, fitted, None
    return int(complete.sum()), fitted, np.column_stack([spread_out(column, fitted) for column in columns])
