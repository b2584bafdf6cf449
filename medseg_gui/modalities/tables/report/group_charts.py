"""Charts of groups: boxes with dots, a curve for each, mosaics, and one column's distribution."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, USER, Axis, Band, Boxes, Figure, Layer, Line, Points
from medseg_gui.modalities.tables.column import Column, sample_rows
from medseg_gui.modalities.tables.measures.subgroup import group_positions
from medseg_gui.modalities.tables.report.axis_scales import AxisScale
from medseg_gui.modalities.tables.report.charts import (
    AT_LIMIT,
    DRAWN_POINTS,
    GROUP_COLOURS,
    Chart,
    dots,
    legend_name,
    off_scale,
    sample_caption,
)
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.density.constants import LEAST_GROUP
from medseg_gui.numerics.density.kernel import estimate, recording_step

_MOST_OVERLAID, _MOST_STACKED, _MOST_BOXES = 4, 16, 16
_SCALED_ROWS = 5000
_HALF_BOX = 0.3


def boxes(x: Column, y: Column, colour: Column | None) -> Chart:
    """Each group's quartiles and Tukey's whiskers, from all its rows, under a sample of its dots."""
    present = x.present & y.present
    sizes = np.bincount(x.places[present])
    drawn = np.sort(np.argsort(-sizes, kind="stable")[: min(_MOST_BOXES, np.count_nonzero(sizes))])
    groups = tuple(x.levels[place] for place in drawn)
    middles = group_positions(x, groups)
    present = present & np.isfinite(middles)
    rows = sample_rows(present, DRAWN_POINTS)
    across, up = AxisScale(x, False, 0, len(groups), groups), AxisScale.fitting(y, rows)
    marks = []
    for place in drawn:
        values = up.place(y.values[present & (x.places == place)])
        values = np.where(np.isfinite(values), values, up.low)
        low, middle, high = np.quantile(values, (0.25, 0.5, 0.75))
        near = values[np.abs(values - (low + high) / 2) <= 2 * (high - low)]
        marks.append((near.min(initial=low), low, middle, high, near.max(initial=high)))
    least, low, middle, high, most = np.array(marks).T
    centre, gap = np.arange(len(groups)) + 0.5, np.full(len(groups), np.nan)
    left, right = centre - _HALF_BOX, centre + _HALF_BOX
    outline = (
        np.c_[left, right, right, left, left, gap, centre, centre, gap, centre, centre, gap].ravel(),
        np.c_[low, low, high, high, low, gap, least, low, gap, high, most, gap].ravel(),
    )

    def scattered(chosen: Array) -> tuple[Array, Array]:
        aside = (chosen * 0.6180339887 % 1 - 0.5) * 1.5 * _HALF_BOX
        blur = (chosen * 0.7548776662 % 1 - 0.5) * (up.high - up.low) / 25 if y.levels else 0
        return middles[chosen] + aside, up.of_rows(chosen) + blur

    def light(selected: Array) -> list[Layer]:
        return [Points(*scattered(sample_rows(selected & present, DRAWN_POINTS)), USER, size=4)]

    layers = [
        Boxes(left, right, low, high, "muted" if colour else AUTOMATIC, opacity=0.14),
        *dots(*scattered(rows), np.isfinite(y.exact[rows]), colour.take(rows) if colour else None, AUTOMATIC),
        Line(*outline, "ink", width=1),
        Line(np.c_[left, right, gap].ravel(), np.c_[middle, middle, gap].ravel(), "ink", width=2.4),
    ]
    caption = [
        _hidden(sizes, drawn),
        sample_caption(rows, present),
        off_scale(up.shows(up.of_rows(rows))),
    ]
    return Chart(Figure("", across.axis, up.axis, layers, " ".join(filter(None, caption))), light, across, up)


def curves(column: Column, groups: Column) -> Chart:
    """One density for each group, as in the paper's Figure 7. Many groups get a line of the chart each."""
    codes, levels, grouping, present = (
        groups.places,
        groups.levels,
        groups.name,
        column.present & groups.present,
    )
    rows = sample_rows(present, _SCALED_ROWS)
    scale = AxisScale.fitting(column, rows)
    places, grid = scale.of_rows(rows), scale.centres(128)
    least_bandwidth = max(0.6 * recording_step(places), (scale.high - scale.low) / 70)

    def density(chosen: Array) -> Array:
        exact = scale.place(column.exact[chosen])
        if len(exact := exact[scale.shows(exact)]) < 2:
            return np.zeros(len(grid))
        return estimate(exact, (scale.low, scale.high), len(grid), least_bandwidth).heights

    sizes = np.bincount(codes[rows], minlength=len(levels))
    drawn = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_STACKED])
    drawn = drawn[sizes[drawn] >= min(LEAST_GROUP, sizes.max())]
    heights, stacked = (
        np.array([density(rows[codes[rows] == code]) for code in drawn]),
        len(drawn) > _MOST_OVERLAID,
    )
    heights = 0.92 * heights / (heights.max(axis=1 if stacked else None, keepdims=True) + 1e-300)
    floors = np.full(len(levels), np.nan)
    floors[drawn] = np.arange(len(drawn))[::-1] if stacked else 0
    layers: list[Layer] = []
    for place, code in enumerate(drawn):
        colour, curve = GROUP_COLOURS[0 if stacked else place], floors[code] + heights[place]
        name = legend_name(grouping, levels[code], levels)
        layers.append(Band(grid, 0 * grid + floors[code], curve, colour, opacity=0.3 if stacked else 0.12))
        layers.append(Line(grid, curve, colour, "" if stacked else name, 1.2 if stacked else 2))
    if len(limited := rows[np.isnan(column.exact[rows])]):
        layers.append(Points(scale.of_rows(limited), floors[codes[limited]], AT_LIMIT, "At a limit", 5))

    def light(selected: Array) -> list[Layer]:
        chosen = sample_rows(selected & present, DRAWN_POINTS)
        lift = np.random.default_rng(0).uniform(0, 0.3 if stacked else 0.08, len(chosen))
        return [Points(scale.of_rows(chosen), floors[codes[chosen]] + lift, USER, size=3.5)]

    caption = f"{_hidden(sizes, drawn)} {off_scale(scale.shows(places))}".strip()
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
        for place, (name, colour) in enumerate(zip(names[1], GROUP_COLOURS, strict=False))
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
    present = column.present
    if not present.any():
        return Chart(Figure("", Axis(column.name), Axis("Rows"), []), lambda _: [])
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
    rows = sample_rows(present, _SCALED_ROWS)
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
        layers.append(histogram(column.limit != 0, AT_LIMIT, 0.8, "At a limit"))
    figure = Figure("", scale.axis, Axis("Rows"), layers, off_scale(scale.shows(places)))
    return Chart(figure, lambda selected: [histogram(selected & present, USER, 0.9)], scale)


def _commonest(column: Column, present: Array, most: int) -> tuple[Array, list[str]]:
    """New codes for the present rows and their names, with the rarest groups as one."""
    codes = column.places[present]
    sizes = np.bincount(codes)
    used = int(np.count_nonzero(sizes))
    kept = np.sort(np.argsort(-sizes, kind="stable")[: used if used <= most else most - 1])
    places = np.full(len(sizes), len(kept))
    places[kept] = np.arange(len(kept))
    return places[codes], [column.levels[code] for code in kept] + (["All others"] if used > most else [])


def _hidden(sizes: Array, drawn: Array) -> str:
    groups = np.count_nonzero(sizes) - len(drawn)
    return f"Smaller groups not drawn: {groups}." if groups else ""
