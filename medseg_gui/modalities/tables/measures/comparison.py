"""Table 1: every column summarised and tested between the groups of one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.automatic.design import Design
from medseg_gui.modalities.tables.automatic.follow_up import FollowUp, positive_level
from medseg_gui.modalities.tables.column import Column, value_text
from medseg_gui.modalities.tables.inference import independent, location, regression
from medseg_gui.modalities.tables.inference.estimate import Effect, q_values
from medseg_gui.modalities.tables.measures.association import (
    by_patient,
    hazard_by,
    is_measured,
    varies_within,
    within_groups,
)

SummaryKind = Literal["mean", "median", "counts", "survival"]
Regression = Callable[[Array, Array, int], list[Effect]]
"""From predictors, the Boolean rows that they are of, and a number, to the effects of so many."""

_MOST_GROUPS = 12  # A number with more values than this is split at its median.
_LEAST_GROUP = 2


@dataclass(frozen=True)
class Adjusted:
    """One group against the first, on the same rows before and after."""

    group: str
    before: Effect
    after: Effect


@dataclass(frozen=True, eq=False)
class ColumnComparison:
    """Of one column. With repeated measures, its rows may be patients."""

    column: Column
    groups: Column
    summary: SummaryKind
    estimate: Effect | None
    outcome: str = ""
    """The value whose proportions the effect compares."""
    contrast: tuple[str, str] | None = None
    adjusted: tuple[Adjusted, ...] = ()
    follow_up: FollowUp | None = None
    q: float = math.nan
    remark: str = ""


@dataclass(frozen=True, eq=False)
class TableOne:
    groups: Column
    sizes: tuple[int, ...]
    counts: str
    """What the sizes count: rows or patients."""
    paired: bool
    comparisons: tuple[ColumnComparison, ...]
    covariates: tuple[Column, ...]
    ungrouped: int
    """The rows that are in no group."""
    nbytes = 0


def as_groups(column: Column) -> Column:
    """A column as a category: its own values if they are few, or else its two halves."""
    if column.kind == "category":
        return column
    if len(column.distinct) <= (_MOST_GROUPS if column.limit is None else 1):
        labels = column.levels or tuple(value_text(column, value) for value in column.distinct)
        return Column(column.name, "category", np.where(column.present, column.places, np.nan), labels)
    middle = float(np.quantile(column.ordinal[column.present], 0.5, method="lower"))
    middle = min(middle, float(column.distinct[-2]))
    halves = np.where(column.present, column.ordinal > middle, np.nan)
    return Column(
        column.name, "category", halves, tuple(f"{sign} {value_text(column, middle)}" for sign in "≤>")
    )


def predictors(columns: Sequence[Column], rows: Array) -> Array:
    """Numbers as they are, and each group of a category against its first."""
    parts = [np.empty((np.count_nonzero(rows), 0))]
    for column in columns:
        if column.kind == "category":
            parts.append(column.places[rows][:, None] == np.unique(column.places[rows])[1:])
        else:
            parts.append(column.values[rows][:, None])
    return np.hstack(parts).astype(float)


def before_and_after(
    groups: Column, covariates: Sequence[Column], rows: Array, fit: Regression
) -> tuple[Adjusted, ...]:
    rows = np.logical_and.reduce([rows, *(column.present for column in covariates)])
    used = np.unique(groups.places[rows])[1:]
    if not len(used):
        return ()
    alone = (groups.places[rows][:, None] == used).astype(float)
    before = fit(alone, rows, len(used))
    after = fit(np.c_[alone, predictors(covariates, rows)], rows, len(used)) if covariates else before
    return tuple(
        Adjusted(groups.levels[place], *both) for place, *both in zip(used, before, after, strict=True)
    )


def hazards_before_and_after(
    follow_up: FollowUp, groups: Column, covariates: Sequence[Column], rows: Array
) -> tuple[Adjusted, ...]:
    """The groups and covariates come from `comparable_columns`."""

    def fit(design: Array, rows: Array, wanted: int) -> list[Effect]:
        times = independent.renumbered(follow_up.time.places[rows])
        return regression.cox(design, times, follow_up.happened[rows], wanted, follow_up.patients_in(rows))

    return before_and_after(groups, covariates, rows, fit)


def comparable_columns(
    follow_up: FollowUp, groups: Column, covariates: Sequence[Column]
) -> tuple[Column | None, tuple[Column, ...], str]:
    """The groups and covariates that survival can be compared by, and why any were dropped."""
    found = {each: follow_up.comparable(each) for each in (groups, *covariates)}
    if names := ", ".join(each.name for each in (groups, *covariates) if found[each] is None):
        why = f"Survival is not compared by what changes within patients: {names}. Filter to one visit."
        return found[groups], (), why
    return found[groups], tuple(filter(None, map(found.get, covariates))), ""


def compare(
    columns: Sequence[Column], by: Column, covariates: Sequence[Column], design: Design, progress: Progress
) -> TableOne:
    groups, patient = as_groups(by), design.patient if design.patient is not by else None
    known = groups.present & patient.present if patient else groups.present
    paired = bool(patient and known.any() and varies_within(groups, patient, known))
    found = []
    for column in progress.each(
        [c for c in columns if c not in (by, patient) and not c.private], "Comparing"
    ):
        rows = known & column.present
        if not rows.any():
            continue
        if follow_up := design.follow_up_in(column):
            found.append(_survival(follow_up, groups, covariates))
        elif patient and paired:
            found.append(_paired(column, groups, patient, rows))
        elif patient:
            others = [_at_patients(each, patient, rows) for each in covariates if each is not column]
            one_each = _independent(
                _per_patient(column, patient, rows), by_patient(groups, patient, rows), others
            )
            counted = one_each.estimate and replace(one_each.estimate, counts="patient")
            remark = (
                "One value for each patient." if varies_within(column, patient, rows) else one_each.remark
            )
            found.append(replace(one_each, estimate=counted, remark=remark))
        else:
            found.append(_independent(column, groups, [] if column in covariates else covariates))
    tested = [place for place, each in enumerate(found) if each.estimate and math.isfinite(each.estimate.p)]
    p = np.array([each.estimate.p for each in found if each.estimate and math.isfinite(each.estimate.p)])
    for place, q in zip(tested, q_values(p).tolist(), strict=True):
        found[place] = replace(found[place], q=q)
    members = [known & (groups.places == place) for place in range(len(groups.levels))]
    sizes = [len(np.unique(patient.places[rows])) if patient else int(rows.sum()) for rows in members]
    counts, ungrouped = "patient" if patient else "row", int(np.count_nonzero(~groups.present))
    return TableOne(groups, tuple(sizes), counts, paired, tuple(found), tuple(covariates), ungrouped)


def _per_patient(column: Column, patient: Column, rows: Array) -> Column:
    """A yes or no that changes becomes the share of a patient's rows that say yes."""
    if len(column.levels) == 2 and varies_within(column, patient, rows):
        level = _told_level(column)
        shares = np.where(column.present, 100.0 * (column.places == level), np.nan)
        column = Column(
            column.name, "number", shares, unit=f"% of a patient's rows with {column.levels[level]}"
        )
    return by_patient(column, patient, rows)


def _at_patients(covariate: Column, patient: Column, rows: Array) -> Column:
    """Its value for each patient who has one of these rows."""
    wanted, known = np.unique(patient.places[rows]), covariate.present & patient.present
    values = np.full(len(patient.distinct), np.nan)
    if known.any():
        values[np.unique(patient.places[known])] = by_patient(covariate, patient, known).values
    return replace(covariate, values=values[wanted], limit=None)


def _told_level(column: Column) -> int:
    level = positive_level(column)
    return 1 if level is None else level


def _independent(column: Column, groups: Column, covariates: Sequence[Column]) -> ColumnComparison:
    rows = groups.present & column.present
    places = groups.places[rows]
    used = np.flatnonzero(np.bincount(places))
    contrast = (groups.levels[used[1]], groups.levels[used[0]]) if len(used) == 2 else None
    summary: SummaryKind = "median" if is_measured(column) else "counts"
    found = ColumnComparison(column, groups, summary, None, contrast=contrast)
    values = column.values[rows]
    if len(used) < 2 or not np.ptp(column.ordinal[rows]):
        return replace(found, remark="Nothing to compare.")
    if summary == "counts":
        return _proportions(found, rows, covariates)
    parts = [values[places == place] for place in used]
    in_units = column.kind == "number" and column.limit is None
    roomy = min(map(len, parts)) >= _LEAST_GROUP and all(map(np.ptp, parts))
    if (
        in_units
        and roomy
        and not column.levels
        and location.looks_normal(np.concatenate([p - p.mean() for p in parts]))
    ):
        found = replace(found, summary="mean", estimate=location.welch(parts))
    elif contrast:
        estimate = independent.mann_whitney(places == used[1], column.places[rows])
        if in_units:
            shift, interval = location.hodges_lehmann(*parts)
            estimate = replace(estimate, measure="Hodges–Lehmann difference", effect=shift, interval=interval)
        found = replace(found, estimate=estimate)
    else:
        found = replace(found, estimate=independent.kruskal_wallis(places, column.places[rows]))
    if covariates and column.limit is not None:
        return replace(found, remark="Not adjusted, as some values are only limits.")

    def fit(design: Array, chosen: Array, wanted: int) -> list[Effect]:
        return regression.linear(design, column.values[chosen], wanted)

    return replace(found, adjusted=before_and_after(groups, covariates, rows, fit)) if covariates else found


def _proportions(found: ColumnComparison, rows: Array, covariates: Sequence[Column]) -> ColumnComparison:
    column, groups = found.column, found.groups
    if len(column.levels) != 2:
        remark = "Not adjusted, as it has over two values." if covariates else ""
        return replace(
            found, estimate=independent.contingency(groups.places[rows], column.places[rows]), remark=remark
        )
    level = _told_level(column)
    happened = column.places == level

    def fit(design: Array, chosen: Array, wanted: int) -> list[Effect]:
        return regression.logistic(design, happened[chosen], wanted)

    estimate = independent.contingency(groups.places[rows], happened[rows].astype(np.intp))
    adjusted = before_and_after(groups, covariates, rows, fit) if covariates else ()
    return replace(found, estimate=estimate, outcome=column.levels[level], adjusted=adjusted)


def _paired(column: Column, groups: Column, patient: Column, rows: Array) -> ColumnComparison:
    found = ColumnComparison(column, groups, "median" if is_measured(column) else "counts", None)
    if not varies_within(column, patient, rows):
        return replace(found, remark="The same within each patient.")
    estimate = within_groups(groups, column, patient, rows, by_means=column.limit is None)
    if estimate is None:
        return replace(found, remark="Too few patients have a value in every group.")
    used = np.unique(groups.places[rows])
    contrast = (groups.levels[used[1]], groups.levels[used[0]]) if len(used) == 2 else None
    outcome = column.levels[_told_level(column)] if len(column.levels) == 2 else ""
    summary: SummaryKind = "mean" if estimate.test == "Paired t" else found.summary
    return replace(found, summary=summary, estimate=estimate, contrast=contrast, outcome=outcome)


def _survival(follow_up: FollowUp, groups: Column, covariates: Sequence[Column]) -> ColumnComparison:
    found = ColumnComparison(follow_up.time, groups, "survival", None, follow_up=follow_up)
    if follow_up.level is None or groups.name == follow_up.event.name:
        return replace(found, follow_up=None, remark=f"Not compared, as {follow_up.event.name} censors it.")
    steady, others, remark = comparable_columns(follow_up, groups, covariates)
    if steady is None:
        return replace(found, follow_up=None, remark=remark)
    groups, rows = steady, steady.present & follow_up.known
    found = replace(found, groups=groups, remark=remark)
    if not follow_up.happened[rows].any() or not np.ptp(groups.places[rows]):
        return replace(found, remark="Nothing to compare.")
    estimate, contrast = hazard_by(groups, follow_up, rows)
    adjusted = hazards_before_and_after(follow_up, groups, others, rows) if others else ()
    return replace(found, estimate=estimate, contrast=contrast, adjusted=adjusted)
