"""One pair of columns, on all its rows: the test that fits their kinds and how the rows hang together."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic import constants
from medseg_gui.modalities.tables.automatic.design import Design
from medseg_gui.modalities.tables.automatic.follow_up import FollowUp, positive_level
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.inference import independent, location, regression, repeated, series
from medseg_gui.modalities.tables.inference.estimate import Effect
from medseg_gui.modalities.tables.inference.independent import midranks, renumbered
from medseg_gui.modalities.tables.inference.survival import log_rank
from medseg_gui.modalities.tables.sheet import Sheet
from medseg_gui.numerics.density.conditional import cross_table

Shape = Literal["trend", "groups", "counts", "pattern", "survival"]
Caution = Literal["", "patients", "reversed", "drift", "censored"]

_LEAST_ROWS = 4


@dataclass(frozen=True, eq=False)
class Association:
    x: Column
    y: Column
    rows: int
    """How many have a value in both."""
    shape: Shape
    pooled: Effect | None
    """As if the rows were independent. None if a column does not vary in them."""
    estimate: Effect | None
    """The one to show, which allows for how the rows hang together."""
    trend: float = 0.0
    """The rank correlation, if neither column is a category."""
    contrast: tuple[str, str] | None = None
    """The group that an effect is of, and the one that it is against."""
    outcome: str = ""
    """The value of y whose proportions are compared."""
    within: Effect | None = None
    between: Effect | None = None
    inflation: float = 1.0
    """How many rows of a series are worth one independent row."""
    follow_up: FollowUp | None = None
    caution: Caution = ""
    nbytes = 0

    @property
    def both(self) -> Array:
        return np.asarray(self.x.present & self.y.present)

    @property
    def strength(self) -> float:
        shown = self.estimate if self.estimate is self.within else None
        return max((each.strength for each in (self.pooled, shown) if each), default=0.0)


def is_measured(column: Column) -> bool:
    """Whether its values are amounts, even if few enough to be groups too."""
    return not column.levels or (
        column.kind == "number" and len(column.levels) >= constants.LEAST_SCORE_LEVELS
    )


def oriented(first: Column, second: Column, design: Design) -> tuple[Column, Column]:
    """As x and y: groups before amounts, the time before what it dates, and a follow-up time last."""
    follow_up = design.follow_up_in(first, second)

    def place(column: Column) -> tuple[bool, bool, bool, bool, int]:
        censored = follow_up is not None and column is follow_up.time
        return (
            censored,
            not column.levels,
            is_measured(column),
            column is not design.time,
            -len(column.levels),
        )

    return (first, second) if place(first) <= place(second) else (second, first)


def associate(sheet: Sheet, x: Column, y: Column, design: Design) -> Association:
    """For columns that are `oriented`."""
    found = _as_independent(x, y)
    if found.pooled is None:
        return found
    if follow_up := design.follow_up_in(y):
        return _as_survival(found, follow_up)
    if design.patient and design.patient not in (x, y):
        return _as_repeated(found, design.patient)
    return _as_series(found, design.moments(sheet), design.time) if design.kind == "series" else found


def by_patient(column: Column, patient: Column, rows: Array) -> Column:
    """One value for each patient who has one of these rows: their mean, or a category's commonest value."""
    patients = renumbered(patient.places[rows])
    if varies_within(column, patient, rows):
        if column.kind != "category":
            means = repeated.patient_means(patients, column.values[rows])
            return replace(column, values=means, limit=None, continuous=True)
        commonest = cross_table(patients, column.places[rows]).argmax(axis=1)
        return replace(column, values=column.distinct[commonest])
    return column.take(_one_each(patients, rows))


def varies_within(column: Column, patient: Column, rows: Array) -> bool:
    patients = renumbered(patient.places[rows])
    return bool((column.places[_one_each(patients, rows)][patients] != column.places[rows]).any())


def within_groups(
    x: Column, y: Column, patient: Column, rows: Array, by_means: bool = False
) -> Effect | None:
    """The paired test of y between the groups of x. With `by_means`, a t-test where it fits."""
    patients, groups = renumbered(patient.places[rows]), renumbered(x.places[rows])
    if not is_measured(y):
        return repeated.marginal_homogeneity(patients, groups, _outcomes(y, rows)[0])
    means = repeated.matched(patients, groups, y.values[rows])
    if len(means) < repeated.LEAST_PATIENTS or means.shape[1] < 2:
        return None
    if means.shape[1] > 2:
        return repeated.friedman(means)
    # Rounded, so that equal changes tie whatever floating point makes of them.
    changes = np.round(means[:, 1] - means[:, 0], 11 - math.floor(math.log10(np.abs(means).max() or 1)))
    return (location.paired_t if by_means and location.looks_normal(changes) else location.signed_rank)(
        changes
    )


def hazard_by(x: Column, follow_up: FollowUp, rows: Array) -> tuple[Effect, tuple[str, str] | None]:
    """Of groups, the log-rank test and the ratio of two. Of an amount, the ratio across its middle half."""
    times, happened = renumbered(follow_up.time.places[rows]), follow_up.happened[rows]
    patients = follow_up.patients_in(rows)
    if not x.levels:
        values = x.values[rows]
        low, high = np.quantile(values, (0.25, 0.75))
        unit, measure = (high - low, "interquartile range") if high > low else (values.std(), "SD")
        (found,) = regression.cox(values[:, None] / unit, times, happened, 1, patients)
        return replace(found, measure=f"Hazard ratio for each {measure}"), None
    used, groups = np.unique(x.places[rows], return_inverse=True)
    p, ratios = log_rank(groups, times, happened, patients)
    worst, best = (1, 0) if len(used) == 2 else (int(ratios.argmax()), int(ratios.argmin()))
    others = [group for group in range(len(used)) if group not in (worst, best)]
    (found,) = regression.cox(
        (groups[:, None] == [worst, *others]).astype(float), times, happened, 1, patients
    )
    test = "Log-rank" if patients is None else "Log-rank, clustered by patient"
    return replace(found, test=test, p=p), (x.levels[used[worst]], x.levels[used[best]])


def _one_each(patients: Array, rows: Array) -> Array:
    chosen = np.empty(patients.max() + 1, np.intp)
    chosen[patients] = np.flatnonzero(rows)
    return chosen


def _outcomes(y: Column, rows: Array) -> tuple[Array, str]:
    """Places in which, of two outcomes, the one that means yes comes second; and that one."""
    places = y.places[rows]
    used = np.flatnonzero(np.bincount(places))
    if len(used) != 2:
        return places, ""
    told = positive_level(y)
    told = told if told in used.tolist() else int(used[1])
    return (places == told).astype(np.intp), y.levels[told or 0]


def _as_independent(x: Column, y: Column, inflation: float = 1.0) -> Association:
    both = x.present & y.present
    across, up = x.places[both], y.places[both]
    if len(across) < _LEAST_ROWS or not (np.ptp(across) and np.ptp(up)):
        return Association(x, y, len(across), "trend", None, None)
    trend = None if "category" in (x.kind, y.kind) else independent.spearman(across, up, inflation)
    found = Association(x, y, len(across), "trend", trend, trend, trend.effect if trend else 0.0)
    if x.levels:
        first, *_, last = np.flatnonzero(sizes := np.bincount(across))
        if np.count_nonzero(sizes) == 2:
            found = replace(found, contrast=(x.levels[last], x.levels[first]))
        if not is_measured(y):
            outcomes, outcome = _outcomes(y, both)
            level = independent.contingency(across, outcomes, inflation)
            return replace(found, shape="counts", pooled=level, estimate=level, outcome=outcome)
        if found.contrast:
            level = independent.mann_whitney(across == last, up, inflation)
        else:
            level = independent.kruskal_wallis(across, up, inflation)
        if not (trend and is_measured(x) and trend.strength >= constants.TREND_SHARE * level.strength):
            found = replace(found, shape="groups", pooled=level, estimate=level)
    assert found.pooled
    counts = cross_table(
        renumbered(across) if x.levels else independent.quantile_bins(across), independent.quantile_bins(up)
    )
    if min(counts.shape) < 2 or abs(found.trend) >= constants.PLAIN_TREND:
        return found
    pattern = independent.pearson_chi_square(counts, inflation)
    excess = pattern.strength * math.sqrt(min(counts.shape) - 1)
    if pattern.p < constants.SHAPE_P and excess > constants.SHAPE_OVER_LEVEL * found.pooled.strength:
        pattern = replace(pattern, measure="Cramér's V of the quantiles")
        return replace(found, shape="pattern", pooled=pattern, estimate=pattern, contrast=None)
    return found


def _as_survival(found: Association, follow_up: FollowUp) -> Association:
    """A follow-up time is only a lower bound where the event did not happen, so it has no test of its own."""
    found = replace(
        found, shape="survival", follow_up=follow_up, estimate=None, contrast=None, caution="censored"
    )
    if (x := follow_up.comparable(found.x)) is None:
        return found
    rows = x.present & follow_up.known
    found = replace(found, rows=int(rows.sum()))
    usable = follow_up.level is not None and x is not follow_up.event and follow_up.happened[rows].any()
    if not usable or not np.ptp(x.places[rows]):
        return found
    estimate, contrast = hazard_by(x, follow_up, rows)
    if not math.isfinite(estimate.p):
        return found
    caution: Caution = "censored" if estimate.p > constants.HAZARD_P else ""
    return replace(found, estimate=estimate, contrast=contrast, caution=caution)


def _as_repeated(found: Association, patient: Column) -> Association:
    x, y, rows = found.x, found.y, found.both & patient.present
    if not rows.any() or np.bincount(patient.places[rows]).max() == 1:
        return found
    changing = [varies_within(column, patient, rows) for column in (x, y)]
    within = (
        within_groups(x, y, patient, rows) if all(changing) and x.levels and found.shape != "trend" else None
    )
    if all(changing) and within is None and "category" not in (x.kind, y.kind):
        within = repeated.within_correlation(
            patient.places[rows], *(midranks(c.places[rows]) for c in (x, y))
        )
    # The commonest of a patient's changing groups would be an arbitrary one.
    across = None if x.kind == "category" and all(changing) else _between(x, y, patient, rows)
    between = replace(across.pooled, counts="patient") if across and across.pooled else None
    shown = min(filter(None, (within, between)), key=lambda estimate: estimate.p, default=None)
    caution: Caution = "patients" if shown is None or shown.p > constants.CAUTION_P else ""
    if within and within.measure == "Rank correlation" and within.p < constants.CAUTION_P:
        caution = "reversed" if within.effect * found.trend < 0 and found.shape == "trend" else caution
    if across and shown is between:
        found = replace(found, contrast=across.contrast, outcome=across.outcome)
    return replace(found, estimate=shown, within=within, between=between, caution=caution)


def _between(x: Column, y: Column, patient: Column, rows: Array) -> Association:
    def summary(column: Column) -> Column:
        if len(column.levels) == 2 and varies_within(column, patient, rows):  # The share of one value.
            column = Column(column.name, "number", np.where(column.present, column.places, np.nan))
        return by_patient(column, patient, rows)

    return _as_independent(*oriented(summary(x), summary(y), Design()))


def _as_series(found: Association, moments: Array, time: Column | None) -> Association:
    x, y = found.x, found.y
    rows = np.flatnonzero(found.both & np.isfinite(moments))
    rows = rows[np.argsort(moments[rows], kind="stable")]
    if len(rows) < constants.LEAST_ROWS:
        return found
    up = midranks(y.places[rows])
    across = midranks(x.places[rows])
    if x.kind == "category" or found.shape == "pattern":  # Each group stands at its mean of y.
        groups = x.places[rows] if x.levels else independent.quantile_bins(x.places[rows], 8)
        across = repeated.patient_means(groups, up)[groups]
    if not (series.persists(across) and series.persists(up)):
        return found
    inflation = series.inflation(across, up)
    # Values and not ranks from here: the ranks of a rising walk are as straight as a clock.
    across = across if x.levels or found.shape == "pattern" else x.values[rows]
    up = up if y.levels else y.values[rows]
    if y is time:
        p = series.p_of_levels(up, across)
    elif x is time or (found.shape == "pattern" and not x.levels):  # A shape's steps follow y by its making.
        p = series.p_of_levels(across, up)
    else:
        p = series.p_beyond_drift(across, up)
    widened = _as_independent(x, y, inflation)
    estimate = widened.pooled if widened.shape == found.shape else None
    return replace(
        found, estimate=estimate, inflation=inflation, caution="drift" if p > constants.CAUTION_P else ""
    )
