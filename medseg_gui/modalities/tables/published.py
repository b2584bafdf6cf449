"""The Cepel models of one pair of columns, or of groups in many, and the best of them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic.constants import LEAST_ROWS
from medseg_gui.modalities.tables.column import Column, sample_rows
from medseg_gui.numerics.density import conditional, decompositions
from medseg_gui.numerics.density.decompositions import Decomposition
from medseg_gui.numerics.density.kernel import jitter, recording_step
from medseg_gui.numerics.density.robust import quantiles, tamed

FITTED_ROWS = 2000
_PUBLISHED = ("independent", "linear", "logarithmic", "eigenvector", "radial")

# Chosen by eye, on the generated relations and the clinical tables of the benchmark.
_MISFIT = -5.0  # In nats.
_HEAP = 0.05  # The share of rows on one value, from which it is spread over `_HEAP_WIDTH` of the span.
_HEAP_WIDTH = 0.04
_FLOOR = 0.15  # The share of rows on one value, from which a mode is only the end of a scale.
_LEAST_GROUPED_VALUES = 15  # Distinct ones. The steps of a coarser scale would pass for groups.
_LEAST_GROUPED_ROWS = 40
_TELLING = 0.7  # The share of a column's variance left within groups, below which it tells them apart.


@dataclass(frozen=True, eq=False)
class DensityFit:
    columns: tuple[Column, ...]
    """In the order of the model: x, then y."""
    best: Decomposition
    rivals: tuple[tuple[str, float], ...]
    """Each decomposition's name and gain, best first."""
    fitted: Array
    """A sample of the rows that have an exact value, and no wild one, in all the columns."""
    misfits: tuple[int, ...] = ()
    """Fitted rows that are far likelier without the relation than with it."""
    nbytes = 200 * FITTED_ROWS

    @property
    def strength(self) -> float:
        """The correlation of two normal variables that would give the same gain (Linfoot 1957)."""
        pairs = len(self.columns) - 1
        return float(np.sqrt(1 - np.exp(-2 * max(self.best.gain, 0) / pairs)))


def fit_pair(
    x: Column, y: Column, over_time: bool, published: bool, most_rows: int = FITTED_ROWS
) -> DensityFit:
    """If only one column is compared as groups, or is the time, it must be x."""
    fitted, points = _complete_rows((x, y), most_rows)
    if points is None:
        return DensityFit((x, y), Decomposition("ranks", 0), (), fitted)
    if y.levels:
        candidates = conditional.category_by_category(points)
    elif x.levels:
        candidates = conditional.number_by_category(points)
    elif over_time:
        candidates = conditional.number_by_time(points)
    else:
        candidates = decompositions.two_numbers(points, may_group(x) and may_group(y) and not published)
        candidates = [each for each in candidates if each.name in _PUBLISHED or not published]
    ranked = sorted(candidates, key=lambda candidate: -candidate.gain)
    # By default the tests have already spoken, and the densities only choose the chart.
    best = ranked[0] if published else decompositions.choose(candidates[1:], len(fitted))
    rivals: dict[str, float] = {}
    for candidate in (best, *ranked):
        rivals.setdefault(label_of(candidate), candidate.gain)
    misfits, alone = fitted[:0], candidates[0].model
    if best.model and alone:
        misfits = fitted[best.model.left_out - alone.left_out < _MISFIT]
    scores = tuple(sorted(rivals.items(), key=lambda rival: -rival[1]))
    return DensityFit((y, x) if best.swapped else (x, y), best, scores, fitted, tuple(misfits.tolist()))


def fit_groups(columns: tuple[Column, ...]) -> DensityFit | None:
    """Groups in three or more of these columns. Columns in which the groups hardly differ are dropped."""
    fitted, points = _complete_rows(columns, FITTED_ROWS) if len(columns) > 2 else (np.empty(0), None)
    found = None if points is None or len(points) < _LEAST_GROUPED_ROWS else decompositions.groups(points)
    if points is None or found is None or found.group_of is None:
        return None
    labels, calm = found.group_of(points), tamed(points)
    within = sum(calm[labels == label].var(axis=0) * np.mean(labels == label) for label in np.unique(labels))
    telling = within < _TELLING * calm.var(axis=0)
    if not telling.all():
        return fit_groups(tuple(column for column, kept in zip(columns, telling, strict=True) if kept))
    best = replace(found, name="groups")
    return DensityFit(columns, best, (("groups", best.gain), ("independent", 0.0)), fitted)


def most_telling(fit: DensityFit) -> tuple[Column, Column]:
    """The two columns that keep the nearest groups furthest apart."""
    assert fit.best.group_of
    points = np.column_stack([column.exact[fit.fitted] for column in fit.columns])
    labels, centres = fit.best.group_of(points), np.vstack(fit.best.guides)
    centres = centres / (np.abs(points - centres[labels]).mean(axis=0) + 1e-150)
    apart = (centres[:, None] - centres)[np.triu_indices(len(centres), 1)] ** 2
    nearest = np.triu((apart[:, :, None] + apart[:, None]).min(axis=0) + 1, 1)
    first, second = np.unravel_index(nearest.argmax(), nearest.shape)
    return fit.columns[first], fit.columns[second]


def may_group(column: Column) -> bool:
    some = column.exact[:: len(column.values) // FITTED_ROWS + 1]
    counts = np.unique(some[np.isfinite(some)], return_counts=True)[1]
    return len(counts) >= _LEAST_GROUPED_VALUES and bool(counts[[0, -1]].max() < _FLOOR * counts.sum())


def label_of(decomposition: Decomposition) -> str:
    return f"{decomposition.name} ({decomposition.form})" if decomposition.form else decomposition.name


def _complete_rows(columns: Sequence[Column], most: int) -> tuple[Array, Array | None]:
    """A sample of them, and its points unless they are too few or a column is constant."""
    complete = np.logical_and.reduce([np.isfinite(column.exact) for column in columns])
    for column in columns:
        complete[column.wild_rows] = False
    fitted = sample_rows(complete, most)
    if len(fitted) < LEAST_ROWS or any(np.ptp(column.exact[fitted]) == 0 for column in columns):
        return fitted, None
    return fitted, np.column_stack([_spread_out(column, fitted) for column in columns])


def _spread_out(column: Column, rows: Array) -> Array:
    """The values, jittered by their recording step. Groups keep their codes."""
    if column.levels:
        return column.places[rows].astype(float)
    values = column.exact[rows]
    random = np.random.default_rng(zlib.crc32("".join(column.name.casefold().split()).encode()))
    low, high = quantiles(values, (0.1, 0.9))
    span = float(high - low or np.ptp(values) or 1)
    # Never quite nothing, or an exact formula would have an endless gain.
    least = np.minimum(1e-3 * span, values / 10) if values.min() > 0 else np.full(len(values), 1e-3 * span)
    steps = np.maximum(least, recording_step(values))
    # A heap on one value is narrower than any bin, and would favour whichever model happens to resolve it.
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    heaped = counts[codes] > max(_HEAP * len(values), 3)
    steps[heaped] = np.maximum(steps[heaped], _HEAP_WIDTH * span)
    return jitter(values, steps, random)
