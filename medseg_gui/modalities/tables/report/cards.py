"""What the gallery and the PDF show: a title, a sentence, and charts that are made when first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from medseg_gui.core.figure import Axis, Figure, Picture, Rule
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.automatic.design import is_sorted
from medseg_gui.modalities.tables.pipeline import Result
from medseg_gui.modalities.tables.published import Finding, sample_rows
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.workbook import counted
from medseg_gui.modalities.tables.report import charts
from medseg_gui.modalities.tables.report.charts import Chart
from medseg_gui.modalities.tables.report.sentences import sentence_of, shift_text, title_of, value_text
from medseg_gui.numerics.density.conditional import change_point

_MOST_SERIES = 4


@dataclass(frozen=True, eq=False)
class Card:
    subject: object
    """Equal for cards that show the same, whatever their rank."""
    title: str
    describe: Callable[[], str]
    draw: Callable[[], Chart]
    draw_beside: Callable[[], Chart] | None = None
    finding: Finding | None = None

    @cached_property
    def sentence(self) -> str:
        return self.describe()

    @cached_property
    def chart(self) -> Chart:
        return self.draw()


def finding_cards(result: Result) -> list[Card]:
    """The findings by rank, then the series that move without relating to time."""
    cards = []
    for rank, finding in enumerate(result.findings, 1):
        (x, y, *_), beside = finding.columns, None
        if finding.best.name == "change":
            beside = partial(charts.before_and_after, x.values, y, float(finding.best.guides[0][0, 0]))
        elif x.levels and not y.levels and _runs_in_time(result, x, y):
            beside = partial(charts.series, result.screen.design.time, y, [])
        title = f"{rank}. {title_of(finding)}"
        cards.append(
            Card(
                finding,
                title,
                partial(sentence_of, finding),
                partial(charts.chart_of, finding),
                beside,
                finding,
            )
        )
    return cards + [_series_card(result.screen.design.time, column) for column in _series(result)]


def column_cards(result: Result) -> list[Card]:
    return [
        Card(column, column.name, partial(_column_sentence, column), partial(charts.distribution, column))
        for column in result.sheet.columns
        if not column.private and not np.isnan(np.fmin.reduce(column.values))
    ]


def rivals_table(finding: Finding) -> Table:
    rows = [(name.capitalize(), float(gain)) for name, gain in finding.rivals]
    return Table("Competing models", ("Model", "Gain"), rows, 3)


def overview(result: Result, most: int = 40) -> tuple[Figure, list[Column]]:
    """The strength of every pair among the most related columns, and those columns."""
    screen = result.screen
    strength = np.where(result.related, screen.strength, 0)
    places = {column: place for place, column in enumerate(screen.columns)}
    for first, second, value in (
        (places[f.columns[0]], places[f.columns[1]], f.strength)
        for f in result.findings
        if len(f.columns) == 2
    ):
        strength[first, second] = strength[second, first] = value
    kept = np.sort(np.argsort(-strength.sum(axis=1), kind="stable")[:most])
    columns, shown = [screen.columns[place] for place in kept], strength[np.ix_(kept, kept)]
    np.fill_diagonal(shown, np.nan)
    limits = 0, max(len(kept), 1)
    down = [(place + 0.5, f"{column.name[:28]}  {place + 1}") for place, column in enumerate(columns)]
    across = [(place + 0.5, str(place + 1)) for place in range(len(kept))]
    caption = "Pairs without a relation are blank. Without a chart, strength is a rough estimate."
    caption += f" These are the {most} most related of {len(places):,} columns." * (len(places) > most)
    layers = [Picture(shown, None, "density", (0, 1), "Strength")] if columns else []
    axes = Axis("Column", "", limits, across), Axis("", "", limits, down, inverted=True)
    return Figure(
        "Overview of every pair", *axes, layers, caption, True, aspect=0.35 + 0.014 * len(kept)
    ), columns


def _runs_in_time(result: Result, groups: Column, values: Column) -> bool:
    """Whether the groups are stretches of a series, and not just the order that the table was sorted in."""
    screen = result.screen
    runs, series = (screen.persistence[screen.columns.index(column)] for column in (groups, values))
    return bool(runs > 0.5 and values is not screen.design.time and (screen.design.time or series > 0.85))


def _series(result: Result) -> list[Column]:
    screen, design = result.screen, result.screen.design
    if design.patient:
        return []
    charted = {finding.columns[1] for finding in result.findings if finding.over_time}
    moving = [
        column
        for column, likeness in zip(screen.columns, screen.persistence, strict=True)
        if likeness > 0.5 and column.kind == "number" and not column.levels and column is not design.time
        if column not in charted
        and result.focus in (None, column)
        and not is_sorted(column.values[design.rows])
    ]
    return moving[:_MOST_SERIES]


def _series_card(time: Column | None, column: Column) -> Card:
    @lru_cache
    def split() -> tuple[float, str]:
        rows = sample_rows(np.isfinite(column.exact + time.values if time else column.exact))
        if len(rows) < 4:
            return 0.0, "has few values"
        points = np.c_[time.values[rows] if time else rows + 1.0, column.exact[rows]]
        moment = change_point(points)
        when = value_text(time, moment) if time else f"row {moment:,.0f}"
        return moment, f"{shift_text(column, points, moment)} from {when} on"

    def beside() -> Chart:
        times = time.values if time else np.arange(1.0, len(column.values) + 1)
        return charts.before_and_after(times, column, split()[0])

    return Card(
        (time, column),
        f"{column.name} over {time.name if time else 'the rows'}",
        lambda: f"Not ranked, as a series can drift by chance: it {split()[1]}.",
        lambda: charts.series(time, column, [Rule(x=split()[0], colour="ink", label="Largest shift")]),
        beside,
    )


def _column_sentence(column: Column) -> str:
    values = column.values[np.isfinite(column.values)]
    rows = counted(len(values), "row")
    if column.levels:
        sizes = np.bincount(values.astype(int))
        commonest = f"the commonest is {column.levels[sizes.argmax()]}, at {sizes.max() / len(values):.0%}"
        return f"{counted(int(np.count_nonzero(sizes)), 'different value')}; {commonest} ({rows})."
    low, middle, high = (value_text(column, value) for value in np.percentile(values, (25, 50, 75)))
    return f"Median {middle}; half lie from {low} to {high} ({rows})."
