"""The chart that suits each model. Each is drawn for a selection of rows, which lights up in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import (
    AUTOMATIC,
    SERIES,
    USER,
    Axis,
    Band,
    Boxes,
    Figure,
    Layer,
    Line,
    Picture,
    Points,
    Rule,
)
from medseg_gui.modalities.tables.published import Finding, sample_rows
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.report.axis_scales import AxisScale
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.density.constants import LEAST_GROUP
from medseg_gui.numerics.density.decompositions import Decomposition
from medseg_gui.numerics.density.kernel import estimate, recording_step

_DRAWN_POINTS = 1500
_MOST_OVERLAID, _MOST_STACKED = 4, 16
# The colours nearest the orange of a selection come last.
_GROUP_COLOURS = (SERIES[0], SERIES[2], SERIES[3], SERIES[6], SERIES[5], SERIES[7], SERIES[1], SERIES[4])
_AT_LIMIT = SERIES[5]


@dataclass(frozen=True, eq=False)
class Chart:
    figure: Figure
    light: Callable[[Array], list[Layer]]
    """The layers that show the rows which a Boolean array selects."""
    x: AxisScale | None = None
    y: AxisScale | None = None
    """What a lasso selects by: both, a range of x, or nothing."""

    def lit(self, selected: Array | None) -> Figure:
        lights = [] if selected is None else self.light(selected)
        return replace(self.figure, layers=[*self.figure.layers, *lights])


def chart_of(finding: Finding) -> Chart:
    x, y, *others = finding.columns
    if others:
        return _groups_in_many(finding)
    if y.levels:
        return mosaic(x, y)
    if x.levels:
        return curves(y, x.values, x.levels, x.name)
    if finding.over_time:
        if finding.best.name == "change":
            return series(x, y, [Rule(x=float(finding.best.guides[0][0, 0]), colour="ink", label="Change")])
        times, trend = finding.best.guides[0].T
        return series(x, y, [Line(times, trend, "ink", width=2)])
    return scatter(x, y, finding.best)


def scatter(x: Column, y: Column, fit: Decomposition) -> Chart:
    """Points over the model's light-blue density and its line or axes, as in the paper's Figure 8."""
    present = np.isfinite(x.values + y.values)
    rows = sample_rows(present, _DRAWN_POINTS)
    across, up = (
        AxisScale.fitting(x, rows, fit.logarithmic[0]),
        AxisScale.fitting(y, rows, fit.logarithmic[1]),
    )
    layers: list[Layer] = []
    if fit.model:
        places = np.stack(np.meshgrid(across.centres(72), up.centres(72)), axis=-1).reshape(-1, 2)
        with np.errstate(all="ignore"):
            logs = fit.model.log(np.c_[across.value(places[:, 0]), up.value(places[:, 1])])
        logs = np.nan_to_num(logs + np.log(10) * places @ fit.logarithmic, nan=-1e9, neginf=-1e9)
        heights = np.exp(np.minimum(logs - np.percentile(logs, 99), 0) / 2).reshape(72, 72)
        extent = across.low, across.high, up.low, up.high
        layers.append(Picture(heights, extent, "density", (0.05, 0.85), smooth=True))
    labels = fit.group_of(np.c_[x.values[rows], y.values[rows]]) if fit.group_of else None
    layers += _points(across, up, rows, labels)
    if not fit.group_of:
        layers += [
            Line(across.place(path[:, 0]), up.place(path[:, 1]), "accent", width=2) for path in fit.guides
        ]
    return _with_points(across, up, present, rows, layers)


def series(time: Column | None, y: Column, marks: list[Layer]) -> Chart:
    """Over time, or without a time over the rows."""
    present = np.isfinite(y.values + time.values if time else y.values)
    rows = sample_rows(present, _DRAWN_POINTS)
    across = AxisScale.fitting(time, rows, False) if time else AxisScale(None, False, 0, len(y.values) + 1)
    up = AxisScale.fitting(y, rows, False)
    rows = rows[np.argsort(across.of_rows(rows), kind="stable")]
    layers = [*_points(across, up, rows, colour=AUTOMATIC), *marks]
    if len(np.unique(across.of_rows(rows))) > 0.9 * len(rows):
        layers.insert(0, Line(across.of_rows(rows), up.of_rows(rows), AUTOMATIC, width=0.5))
    return _with_points(across, up, present, rows, layers)


def before_and_after(times: Array, y: Column, moment: float) -> Chart:
    return curves(y, np.where(np.isnan(times), np.nan, times >= moment), ("Before", "After"))


def curves(column: Column, codes: Array, levels: tuple[str, ...], grouping: str = "") -> Chart:
    """One density for each group, as in the paper's Figure 7. Many groups get a line of the chart each."""
    present = np.isfinite(column.values + codes)
    rows = sample_rows(present, 20_000)
    scale = AxisScale.fitting(column, rows)
    places, grid = scale.of_rows(rows), scale.centres(128)
    least_bandwidth = max(0.6 * recording_step(places), (scale.high - scale.low) / 70)

    def density(chosen: Array) -> Array:
        exact = scale.place(column.exact[chosen])
        if len(exact := exact[scale.shows(exact)]) < 2:
            return np.zeros(len(grid))
        return estimate(exact, (scale.low, scale.high), len(grid), least_bandwidth).heights

    sizes = np.bincount(codes[rows].astype(int), minlength=len(levels))
    drawn = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_STACKED])
    drawn = drawn[sizes[drawn] >= min(LEAST_GROUP, sizes.max())]
    heights, stacked = (
        np.array([density(rows[codes[rows] == code]) for code in drawn]),
        len(drawn) > _MOST_OVERLAID,
    )
    heights = 0.92 * heights / (heights.max(axis=1 if stacked else None, keepdims=True) + 1e-300)
    floors = np.full(len(levels), np.nan)
    floors[drawn] = np.arange(len(drawn))[::-1] * stacked
    layers: list[Layer] = []
    for place, code in enumerate(drawn):
        colour, curve = _GROUP_COLOURS[0 if stacked else place], floors[code] + heights[place]
        name = f"{grouping}: {levels[code]}" if grouping and max(map(len, levels)) < 6 else levels[code]
        layers.append(Band(grid, 0 * grid + floors[code], curve, colour, opacity=0.3 if stacked else 0.12))
        layers.append(Line(grid, curve, colour, "" if stacked else name, 1.2 if stacked else 2))
    if len(limited := rows[np.isnan(column.exact[rows])]):
        layers.append(
            Points(scale.of_rows(limited), floors[codes[limited].astype(int)], _AT_LIMIT, "At a limit", 5)
        )

    def light(selected: Array) -> list[Layer]:
        chosen = sample_rows(selected & present, _DRAWN_POINTS)
        lift = np.random.default_rng(0).uniform(0, 0.3 if stacked else 0.08, len(chosen))
        return [Points(scale.of_rows(chosen), floors[codes[chosen].astype(int)] + lift, USER, size=3.5)]

    hidden = np.count_nonzero(sizes) - len(drawn)
    caption = f"Smaller groups not drawn: {hidden}. " * bool(hidden) + _off_scale(scale.shows(places))
    ticks = [(floors[code] + 0.3, levels[code]) for code in drawn]
    up = Axis(grouping, "", (-0.1, len(drawn)), ticks) if stacked else Axis("Density", "", (-0.03, 1), ())
    return Chart(Figure("", scale.axis, up, layers, caption), light, scale)


def mosaic(x: Column, y: Column) -> Chart:
    """A bar for each group of x, as wide as it is large, divided by y."""
    present = np.isfinite(x.values + y.values)
    codes, names = zip(
        *(_commonest(column, present, most) for column, most in ((x, 10), (y, 6))), strict=True
    )
    shape = len(names[0]), len(names[1])
    counts = cross_table(codes[0], codes[1], shape)
    widths = counts.sum(axis=1) / counts.sum()
    right, top = (
        np.cumsum(widths) - 0.004,
        np.cumsum(counts, axis=1) / counts.sum(axis=1, keepdims=True) * 100,
    )
    left, bottom = right - np.maximum(widths - 0.008, 0.001), np.c_[np.zeros(shape[0]), top[:, :-1]]
    layers = [
        Boxes(left, right, bottom[:, place], top[:, place], colour, name, 0.8)
        for place, (name, colour) in enumerate(zip(names[1], _GROUP_COLOURS, strict=False))
    ]

    def light(selected: Array) -> list[Layer]:
        shares = cross_table(codes[0][selected[present]], codes[1][selected[present]], shape) / counts.clip(1)
        ends = left[:, None] + shares * (right - left)[:, None]
        return [Boxes(left.repeat(shape[1]), ends.ravel(), bottom.ravel(), top.ravel(), USER)]

    ticks = list(zip(((left + right) / 2).tolist(), names[0], strict=True))
    return Chart(
        Figure("", Axis(x.name, "", (0, 1), ticks), Axis(y.name, "% of rows", (0, 100)), layers), light
    )


def distribution(column: Column) -> Chart:
    """Bars for groups, or a histogram under the adaptive density."""
    present = np.isfinite(column.values)
    if column.levels:
        codes, names = _commonest(column, present, 10)
        middles = np.arange(len(names))

        def bars(chosen: Array, colour: str) -> Boxes:
            heights = np.bincount(codes[chosen], minlength=len(names))
            return Boxes(middles + 0.1, middles + 0.9, 0 * middles, heights, colour, opacity=0.85)

        groups = Axis(
            column.name, "", (0, len(names)), list(zip((middles + 0.5).tolist(), names, strict=True))
        )
        figure = Figure("", groups, Axis("Rows"), [bars(present[present], AUTOMATIC)])
        return Chart(figure, lambda selected: [bars(selected[present], USER)])
    rows = sample_rows(present, 20_000)
    scale = AxisScale.fitting(column, rows)
    places, step = scale.of_rows(rows), 0 if scale.logarithmic else recording_step(column.values[rows])
    width = (scale.high - scale.low) / np.clip(len(rows) ** 0.5 * 1.2, 5, 40)
    # A whole number of recording steps to a bar, or some bars would catch more values than others.
    width = step * np.ceil(width / step) if step else width
    start = places[scale.shows(places)].min() - (step or width) / 2
    edges = np.arange(start, scale.high + width, width)

    def histogram(chosen: Array, colour: str, opacity: float, label: str = "") -> Boxes:
        counts = np.histogram(scale.place(column.values[chosen]), len(edges) - 1, (edges[0], edges[-1]))[0]
        return Boxes(edges[:-1], edges[1:] - width / 12, 0 * counts, counts, colour, label, opacity)

    layers: list[Layer] = [histogram(present, AUTOMATIC, 0.4)]
    exact = scale.place(column.exact[rows])
    if len(exact := exact[scale.shows(exact)]) >= 10:
        heights = estimate(exact, (scale.low, scale.high), 128, width / 2).heights
        layers.append(
            Line(scale.centres(128), heights * width * len(exact) * present.sum() / len(rows), "accent")
        )
    if column.limit is not None:
        layers.append(histogram(column.limit != 0, _AT_LIMIT, 0.8, "At a limit"))
    figure = Figure("", scale.axis, Axis("Rows"), layers, _off_scale(scale.shows(places)))
    return Chart(figure, lambda selected: [histogram(selected & present, USER, 0.9)], scale)


def _groups_in_many(finding: Finding) -> Chart:
    """In the two columns that keep the nearest groups furthest apart."""
    assert finding.best.group_of
    points, rows = finding.points[:: len(finding.fitted) // _DRAWN_POINTS + 1], finding.fitted
    labels, centres = finding.best.group_of(points), np.vstack(finding.best.guides)
    centres = centres / (np.abs(points - centres[labels]).mean(axis=0) + 1e-150)
    apart = (centres[:, None] - centres)[np.triu_indices(len(centres), 1)] ** 2
    nearest = np.triu((apart[:, :, None] + apart[:, None]).min(axis=0) + 1, 1)
    x, y = (finding.columns[index] for index in np.unravel_index(nearest.argmax(), nearest.shape))
    rows = rows[:: len(rows) // _DRAWN_POINTS + 1]
    across, up = AxisScale.fitting(x, rows), AxisScale.fitting(y, rows)
    return _with_points(across, up, np.isfinite(x.values + y.values), rows, _points(across, up, rows, labels))


def _points(
    x: AxisScale, y: AxisScale, rows: Array, labels: Array | None = None, colour: str = "ink"
) -> list[Layer]:
    exact = np.logical_and.reduce([np.isfinite(scale.column.exact[rows]) for scale in (x, y) if scale.column])
    size, opacity = (5, 0.7) if len(rows) < 150 else (3.2, 0.55) if len(rows) < 800 else (2.6, 0.45)
    if labels is None:
        parts = [(rows[exact], colour, "", opacity)]
    else:
        parts = [
            (
                rows[exact & (labels == label)],
                ("accent", *_GROUP_COLOURS[1:])[label],
                f"Group {label + 1}",
                0.8,
            )
            for label in np.unique(labels)
        ]
    parts.append((rows[~exact], _AT_LIMIT, "At a limit", 0.9))
    return [
        Points(x.of_rows(part), y.of_rows(part), tint, name, size, alpha)
        for part, tint, name, alpha in parts
        if len(part)
    ]


def _with_points(x: AxisScale, y: AxisScale, present: Array, rows: Array, layers: list[Layer]) -> Chart:
    def light(selected: Array) -> list[Layer]:
        chosen = sample_rows(selected & present, _DRAWN_POINTS)
        return [Points(x.of_rows(chosen), y.of_rows(chosen), USER, size=5 if len(chosen) < 300 else 3.2)]

    caption = f"A sample of {len(rows):,} rows. " * bool(len(rows) < present.sum())
    caption += _off_scale(x.shows(x.of_rows(rows)) & y.shows(y.of_rows(rows)))
    return Chart(Figure("", x.axis, y.axis, layers, caption.strip()), light, x, y)


def _off_scale(shown: Array) -> str:
    return f"Off the scale: {np.count_nonzero(~shown):,}." * (not shown.all())


def _commonest(column: Column, present: Array, most: int) -> tuple[Array, list[str]]:
    """New codes for the present rows and their names, with the rarest groups as one."""
    codes = column.values[present].astype(int)
    sizes = np.bincount(codes)
    used = int(np.count_nonzero(sizes))
    kept = np.sort(np.argsort(-sizes, kind="stable")[: used if used <= most else most - 1])
    places = np.full(len(sizes), len(kept))
    places[kept] = np.arange(len(kept))
    return places[codes], [column.levels[code] for code in kept] + ["All others"] * (used > most)
