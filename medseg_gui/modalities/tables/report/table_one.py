"""Table 1 as a paper prints it, and as numbers."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.column import counted, number_text
from medseg_gui.modalities.tables.inference.survival import kaplan_meier
from medseg_gui.modalities.tables.measures.comparison import Adjusted, ColumnComparison, TableOne
from medseg_gui.modalities.tables.report.evidence import effect_text, estimate_values, p_text
from medseg_gui.modalities.tables.report.sentences import quantile_text

_SUMMARIES = {"mean": "mean (SD)", "median": "median [IQR]", "counts": "n (%)", "survival": "median survival"}


def printed(table: TableOne) -> Table:
    groups = [f"{level} (n = {size:,})" for level, size in zip(table.groups.levels, table.sizes, strict=True)]
    names = "Characteristic", *groups, "p", "Adjusted p", "Effect (95 % CI)", "Measure", "Test", "Missing"
    rows = [row for each in table.comparisons for row in _rows(each, table)]
    return Table(
        f"Table 1, by {table.groups.name}", names, [[*row, *[""] * (len(names) - len(row))] for row in rows]
    )


def for_a_page(table: Table) -> tuple[Table, str]:
    """The printed table with a numbered note in place of each measure and test, and those notes."""
    methods = ["; ".join(filter(None, row[-3:-1])) for row in table.rows]
    numbers = {method: number for number, method in enumerate(dict.fromkeys(filter(None, methods)), 1)}
    rows = [
        [*row[:-3], row[-1], numbers.get(method, "")] for row, method in zip(table.rows, methods, strict=True)
    ]
    notes = " ".join(f"({number}) {method.removesuffix('.')}." for method, number in numbers.items())
    return Table(table.title, (*table.columns[:-3], table.columns[-1], "Note"), rows), notes


def footnote(table: TableOne) -> str:
    text = "Adjusted p allows for the number of tests (Benjamini and Hochberg)."
    if len(levels := table.groups.levels) == 2:
        text = f"Effects are of {levels[1]} against {levels[0]}. {text}"
    if table.ungrouped:
        text += f" Left out, for lack of {table.groups.name}: {counted(table.ungrouped, 'row')}."
    if table.paired:
        text += (
            " Patients are in several groups, so the tests are paired, and use those with a value in each."
        )
        text += (
            " Nothing is adjusted for other columns, as each is their own control."
            if table.covariates
            else ""
        )
    elif table.counts == "patient":
        text += " Each patient counts once, with the mean of their rows."
    return text


def adjustment(table: TableOne) -> Table:
    rows = [
        [each.column.name + (f" = {each.outcome}" if each.outcome else ""), *adjusted_cells(adjusted)]
        for each in table.comparisons
        for adjusted in each.adjusted
    ]
    title = f"Before and after adjusting for {', '.join(column.name for column in table.covariates)}"
    return Table(title, ("Characteristic", *adjusted_names(table.groups.levels[0])), rows)


def adjusted_names(reference: str) -> tuple[str, ...]:
    return (
        f"Against {reference}",
        "Measure",
        "Before (95 % CI)",
        "p before",
        "After (95 % CI)",
        "p after",
        "n",
    )


def adjusted_cells(adjusted: Adjusted) -> list[Any]:
    before, after = adjusted.before, adjusted.after
    return [
        adjusted.group,
        before.measure,
        effect_text(before),
        p_text(before.p),
        effect_text(after),
        p_text(after.p),
        after.n,
    ]


def comparison_values(table: TableOne) -> list[dict[str, Any]]:
    return [
        {
            "column": each.column.name,
            **estimate_values(each.estimate),
            "p_adjusted": each.q,
            "contrast": each.contrast,
            "outcome": each.outcome or None,
            "adjusted": [
                {"group": a.group, "before": estimate_values(a.before), "after": estimate_values(a.after)}
                for a in each.adjusted
            ],
        }
        for each in table.comparisons
        if each.estimate
    ]


def _rows(found: ColumnComparison, table: TableOne) -> Iterator[list[Any]]:
    column, groups, estimate = found.column, found.groups, found.estimate
    places = {level: place for place, level in enumerate(groups.levels)}
    members = [column.present & (groups.places == places.get(level, -2)) for level in table.groups.levels]
    name = f"{column.name} ({column.unit})" if column.unit else column.name
    tested = ["", "", "", "", found.remark]
    if estimate:
        measure = estimate.measure + (f" of {found.outcome}" if found.outcome else "")
        if found.contrast and len(members) > 2:
            measure += f", {found.contrast[0]} against {found.contrast[1]}"
        test = (
            f"{estimate.test}, {counted(estimate.n, estimate.counts)}"
            if estimate.counts != "row"
            else estimate.test
        )
        tested = [
            p_text(estimate.p),
            p_text(found.q),
            effect_text(estimate),
            measure,
            f"{test}. {found.remark}" if found.remark else test,
        ]
    counting = table.counts == "row" or not table.paired
    missing = sum(table.sizes) - sum(map(np.count_nonzero, members)) if counting else ""
    cells = [_summary(found, rows) if rows.any() else "–" for rows in members]
    yield [f"{name}, {_SUMMARIES[found.summary]}", *cells, *tested, missing]
    if found.summary == "counts":
        counts = [np.bincount(column.places[rows], minlength=len(column.levels)) for rows in members]
        for place, level in enumerate(column.levels):
            shares = (
                f"{each[place]:,} ({each[place] / each.sum():.1%})" if each.any() else "–" for each in counts
            )
            yield [f"    {level}", *shares]


def _summary(found: ColumnComparison, rows: Array) -> str:
    column = found.column
    if found.summary == "mean":
        values = column.values[rows]
        sd = float(values.std(ddof=1)) if len(values) > 1 else math.nan
        spread = float(column.values[column.present].std())  # Of all groups, so that they are rounded alike.
        decimals = max(0, 2 - math.floor(math.log10(spread))) if spread > 0 else 2
        return f"{values.mean():,.{decimals}f} ({sd:,.{decimals}f})".replace("-", "−")
    if found.summary == "median":
        low, middle, high = (quantile_text(column, rows, share) for share in (0.25, 0.5, 0.75))
        return f"{middle} [{low}, {high}]"
    if found.follow_up and (known := rows & found.follow_up.known).any():
        median = kaplan_meier(column.values[known], found.follow_up.happened[known]).median
        return number_text(median) if math.isfinite(median) else "not reached"
    return ""
