"""What the gallery and the PDF show: a title, a sentence, and charts that are made when first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from medseg_gui.core.figure import Axis, Figure, Layer, Line, Picture, Rule
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.column import Column, counted
from medseg_gui.modalities.tables.inference.independent import correlation
from medseg_gui.modalities.tables.measures.association import is_measured
from medseg_gui.modalities.tables.measures.comparison import as_groups
from medseg_gui.modalities.tables.measures.survival import survival_curves
from medseg_gui.modalities.tables.report import charts, group_charts
from medseg_gui.modalities.tables.report.charts import Chart
from medseg_gui.modalities.tables.report.evidence import evidence_of
from medseg_gui.modalities.tables.report.sentences import family_text, quantile_text, sentence_of, title_of
from medseg_gui.modalities.tables.report.survival import survival_figure
from medseg_gui.modalities.tables.result import Finding, Result, Topic

_MOST_SERIES = 4
_SMOOTH = 0.5  # The correlation of neighbouring rows from which a series is worth a look.


@dataclass(frozen=True, eq=False)
class Card:
    subject: object
    """Equal for cards that show the same, whatever their rank."""
    title: str
    describe: Callable[[], str]
    draw: Callable[[], Chart]
    draw_beside: Callable[[], Chart] | None = None
    topic: Topic | None = None

    @cached_property
    def sentence(self) -> str:
        return self.describe()

    @cached_property
    def evidence(self) -> str:
        return evidence_of(self.topic.lead.association) if self.topic else ""

    @cached_property
    def chart(self) -> Chart:
        return self.draw()


def finding_cards(result: Result) -> list[Card]:
    """The findings by rank, then the series that move without relating to time."""
    cards = [topic_card(result, topic, f"{rank}. ") for rank, topic in enumerate(result.topics, 1)]
    return cards + [_series_card(result, column) for column in _series(result)]


def topic_card(result: Result, topic: Topic, prefix: str = "", colour: Column | None = None) -> Card:
    finding = topic.lead
    title = prefix + title_of(finding) + (f" (+{len(topic.folded)})" if topic.folded else "")

    def describe() -> str:
        if finding.family and topic.folded:
            return f"{family_text(finding.family)} Shown: {sentence_of(finding)}"
        return (
            f"{family_text(finding.family)} {sentence_of(finding)}"
            if finding.family
            else sentence_of(finding)
        )

    draw = partial(_chart_of, finding, as_groups(colour) if colour else None)
    return Card((finding, colour), title, describe, draw, _beside(result, finding), topic)


def own_card(result: Result) -> Card | None:
    """For the chart that the user has asked for."""
    if (charted := result.charted) is None:
        return None
    if charted.finding:
        return topic_card(result, Topic(charted.finding), colour=charted.colour)
    column, colour = charted.column, as_groups(charted.colour) if charted.colour else None
    if not colour or not (column.present & colour.present).any():
        return _column_card(column)
    if column.levels:
        draw = partial(group_charts.mosaic, column, colour)
    else:
        draw = partial(group_charts.curves, column, colour)
    return Card((column, charted.colour), column.name, partial(_column_sentence, column), draw)


def column_cards(result: Result) -> list[Card]:
    return [
        _column_card(column) for column in result.sheet.columns if not column.private and column.present.any()
    ]


def rivals_table(finding: Finding) -> Table:
    rows = [(name.capitalize(), float(gain)) for name, gain in finding.fit.rivals]
    return Table("Competing models", ("Model", "Gain"), rows, 3)


def overview(result: Result, most: int = 40) -> tuple[Figure, list[Column]]:
    """The strength of every pair among the most related columns, and those columns."""
    screen = result.screen
    strength = np.where(result.passed, screen.strength, 0)
    places = {column: place for place, column in enumerate(screen.columns)}
    for finding in result.findings:
        if len(finding.columns) == 2:
            first, second = (places[column] for column in finding.columns)
            strength[first, second] = strength[second, first] = finding.strength
    kept = np.sort(np.argsort(-strength.sum(axis=1), kind="stable")[:most])
    columns, shown = [screen.columns[place] for place in kept], strength[np.ix_(kept, kept)]
    np.fill_diagonal(shown, np.nan)
    limits = 0, max(len(kept), 1)
    down = [(place + 0.5, f"{column.name[:28]}  {place + 1}") for place, column in enumerate(columns)]
    across = [(place + 0.5, str(place + 1)) for place in range(len(kept))]
    caption = "Pairs that chance could explain are blank. Without a chart, strength is a rough estimate."
    if len(places) > most:
        caption += f" These are the {most} most related of {len(places):,} columns."
    layers = [Picture(shown, None, "density", (0, 1), "Strength")] if columns else []
    axes = Axis("Column", "", limits, across), Axis("", "", limits, down, inverted=True)
    figure = Figure("Overview of every pair", *axes, layers, caption, True, aspect=0.35 + 0.014 * len(kept))
    return figure, columns


def _chart_of(finding: Finding, colour: Column | None) -> Chart:
    found, best = finding.association, finding.fit.best
    x, y = found.x, found.y
    if not found.rows:
        return Chart(Figure("", Axis(x.name), Axis(y.name), [], "No row has both values."), lambda _: [])
    if len(finding.columns) > 2:
        return charts.groups_in_many(finding.fit, x, y)
    if (
        (follow_up := found.follow_up)
        and follow_up.level is not None
        and found.pooled
        and follow_up.comparable(x)
    ):
        groups = None if x is follow_up.event else as_groups(x)
        figure = survival_figure(
            follow_up, survival_curves(follow_up, groups), groups.name if groups else "", False
        )
        return Chart(figure, lambda _: [])
    if x.levels and not is_measured(y):
        return group_charts.mosaic(x, y)
    if x.levels and found.shape == "pattern" and not (colour or y.levels):
        return group_charts.curves(y, x)
    if x.levels:
        return group_charts.boxes(x, y, colour)
    if not finding.over_time:
        shown = best if finding.related and best.gain > 0 else None
        return charts.scatter(finding.columns[0], finding.columns[1], shown, colour)
    marks: list[Layer] = []
    if finding.related and best.name == "change":
        marks = [Rule(x=float(best.guides[0][0, 0]), colour="ink", label="Change")]
    elif finding.related and best.guides:
        marks = [Line(best.guides[0][:, 0], best.guides[0][:, 1], "ink", width=2)]
    return charts.series(x, y, marks, colour)


def _beside(result: Result, finding: Finding) -> Callable[[], Chart] | None:
    """The paper's Figure 7: the series, and its distribution in each state."""
    found, best, time = finding.association, finding.fit.best, _clock(result)
    x, y = found.x, found.y
    if best.name == "change" and finding.related:
        after = np.where(x.present, x.values >= float(best.guides[0][0, 0]), np.nan)
        return partial(group_charts.curves, y, Column("", "category", after, ("Before", "After")))
    if time and time not in (x, y) and x.levels and not y.levels and not found.follow_up:
        in_stretches = _smoothness(x, time) > _SMOOTH and (time.present & y.present).any()
        return partial(charts.series, time, y, [], x) if in_stretches else None
    return None


def _clock(result: Result) -> Column | None:
    design = result.design
    if design.kind != "series" or result.settings.method == "published":
        return None
    return design.time or Column("", "number", design.moments(result.sheet))


def _smoothness(column: Column, time: Column) -> float:
    rows = np.flatnonzero(column.present & time.present)
    rows = (
        rows[time.values[rows] <= np.quantile(time.values[rows], min(1, 5000 / len(rows)))]
        if len(rows)
        else rows
    )
    values = column.values[rows[np.argsort(time.values[rows], kind="stable")]]
    return correlation(values[1:], values[:-1]) if len(values) > 10 else 0.0


def _series(result: Result) -> list[Column]:
    if (time := _clock(result)) is None:
        return []
    charted = {finding.association.y for finding in result.findings if finding.over_time}
    wanted = (c for c in result.screen.columns if c not in charted and result.focus in (None, c))
    amounts = [
        column for column in wanted if column.kind == "number" and not column.levels and column is not time
    ]
    return [column for column in amounts[: 10 * _MOST_SERIES] if _smoothness(column, time) > _SMOOTH][
        :_MOST_SERIES
    ]


def _series_card(result: Result, column: Column) -> Card:
    time = _clock(result)
    assert time
    return Card(
        (result.design, column),
        f"{column.name} over {time.name or 'the rows'}",
        lambda: "Not ranked: its neighbouring values are alike, but it has no clear trend.",
        partial(charts.series, time, column, [], None),
    )


def _column_card(column: Column) -> Card:
    return Card(
        column, column.name, partial(_column_sentence, column), partial(group_charts.distribution, column)
    )


def _column_sentence(column: Column) -> str:
    count = int(column.present.sum())
    rows = counted(count, "row")
    if not count:
        return "No row has a value."
    if column.levels:
        sizes = np.bincount(column.places[column.present])
        commonest = f"the commonest is {column.levels[sizes.argmax()]}, at {sizes.max() / count:.0%}"
        return f"{counted(len(sizes), 'different value')}; {commonest} ({rows})."
    low, middle, high = (quantile_text(column, column.present, share) for share in (0.25, 0.5, 0.75))
    return f"Median {middle}; half lie from {low} to {high} ({rows})."
