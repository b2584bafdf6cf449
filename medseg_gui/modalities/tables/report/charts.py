"""Charts of points. Each chart is drawn for a selection of rows, which lights up in it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, SERIES, USER, Figure, Layer, Line, Picture, Points
from medseg_gui.modalities.tables.column import Column, sample_rows
from medseg_gui.modalities.tables.published import DensityFit
from medseg_gui.modalities.tables.report.axis_scales import AxisScale
from medseg_gui.numerics.density.decompositions import Decomposition

DRAWN_POINTS = 1500
# The colours nearest the orange of a selection come last.
GROUP_COLOURS = (SERIES[0], SERIES[2], SERIES[3], SERIES[6], SERIES[5], SERIES[7], SERIES[1], SERIES[4])
AT_LIMIT = SERIES[5]
_DENSITY_PIXELS = 64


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


def scatter(x: Column, y: Column, fit: Decomposition | None, colour: Column | None) -> Chart:
    """Points over the model's light-blue density and its line or axes, as in the paper's Figure 8."""
    present = x.present & y.present
    rows = sample_rows(present, DRAWN_POINTS)
    logarithmic = fit.logarithmic if fit else (None, None)
    across, up = AxisScale.fitting(x, rows, logarithmic[0]), AxisScale.fitting(y, rows, logarithmic[1])
    layers: list[Layer] = [_density(fit, across, up)] if fit and fit.model and not colour else []
    groups = colour.take(rows) if colour else _found_groups(fit, (x, y), rows)
    layers += _points(across, up, rows, groups, "ink")
    if fit and not fit.group_of:
        tint = "ink" if colour else "accent"
        layers += [Line(across.place(path[:, 0]), up.place(path[:, 1]), tint, width=2) for path in fit.guides]
    return _with_points(across, up, present, rows, layers)


def series(time: Column, y: Column, marks: list[Layer], colour: Column | None) -> Chart:
    """A time without a name is the row number."""
    present = time.present & y.present
    rows = sample_rows(present, DRAWN_POINTS)
    across, up = AxisScale.fitting(time, rows, False), AxisScale.fitting(y, rows, False)
    rows = rows[np.argsort(across.of_rows(rows), kind="stable")]
    layers = [*_points(across, up, rows, colour.take(rows) if colour else None, AUTOMATIC), *marks]
    if len(np.unique(across.of_rows(rows))) > 0.9 * len(rows):
        layers.insert(
            0, Line(across.of_rows(rows), up.of_rows(rows), "muted" if colour else AUTOMATIC, width=0.5)
        )
    return _with_points(across, up, present, rows, layers)


def groups_in_many(fit: DensityFit, x: Column, y: Column) -> Chart:
    rows = fit.fitted[:: len(fit.fitted) // DRAWN_POINTS + 1]
    across, up = AxisScale.fitting(x, rows), AxisScale.fitting(y, rows)
    layers = _points(across, up, rows, _found_groups(fit.best, fit.columns, rows), "ink")
    return _with_points(across, up, x.present & y.present, rows, layers)


def dots(x: Array, y: Array, exact: Array, groups: Column | None, colour: str) -> list[Layer]:
    """`groups` has a row for each dot. Past the last colour, and without a group, dots are grey."""
    size, opacity = (5, 0.7) if len(x) < 150 else (3.2, 0.55) if len(x) < 800 else (2.6, 0.45)
    parts = [(exact, colour, "", opacity), (~exact, AT_LIMIT, "At a limit", 0.9)]
    if groups:
        sizes = np.bincount(groups.places[groups.present], minlength=1)
        drawn = np.sort(np.argsort(-sizes, kind="stable")[: min(len(GROUP_COLOURS), np.count_nonzero(sizes))])
        parts = [(~np.isin(groups.places, drawn), "muted", "Other or missing", 0.4)]
        for place, tint in zip(drawn, GROUP_COLOURS, strict=False):
            parts.append(
                (
                    groups.places == place,
                    tint,
                    legend_name(groups.name, groups.levels[place], groups.levels),
                    0.8,
                )
            )
    return [
        Points(x[part], y[part], tint, name, size, alpha) for part, tint, name, alpha in parts if part.any()
    ]


def legend_name(grouping: str, level: str, levels: Iterable[str]) -> str:
    """Short values such as 1 or "yes" say nothing without their column."""
    return f"{grouping}: {level}" if grouping and max(map(len, levels)) < 8 else level


def sample_caption(rows: Array, present: Array) -> str:
    return f"Dots: a sample of {len(rows):,}." if len(rows) < np.count_nonzero(present) else ""


def off_scale(shown: Array) -> str:
    return "" if shown.all() else f"Off the scale: {np.count_nonzero(~shown):,}."


def _density(fit: Decomposition, across: AxisScale, up: AxisScale) -> Picture:
    assert fit.model
    places = np.stack(
        np.meshgrid(across.centres(_DENSITY_PIXELS), up.centres(_DENSITY_PIXELS)), axis=-1
    ).reshape(-1, 2)
    with np.errstate(all="ignore"):
        logs = fit.model.log(np.c_[across.value(places[:, 0]), up.value(places[:, 1])])
    logs = np.nan_to_num(logs + np.log(10) * places @ fit.logarithmic, nan=-1e9, neginf=-1e9)
    heights = np.exp(np.minimum(logs - np.percentile(logs, 99), 0) / 2).reshape(_DENSITY_PIXELS, -1)
    return Picture(heights, (across.low, across.high, up.low, up.high), "density", (0.05, 0.85), smooth=True)


def _found_groups(fit: Decomposition | None, columns: Iterable[Column], rows: Array) -> Column | None:
    if fit is None or fit.group_of is None:
        return None
    labels = fit.group_of(np.column_stack([column.values[rows] for column in columns]))
    return Column(
        "", "category", labels.astype(float), tuple(f"Group {n + 1}" for n in range(len(fit.guides)))
    )


def _points(x: AxisScale, y: AxisScale, rows: Array, groups: Column | None, colour: str) -> list[Layer]:
    exact = np.isfinite(x.column.exact[rows] + y.column.exact[rows])
    return dots(x.of_rows(rows), y.of_rows(rows), exact, groups, colour)


def _with_points(x: AxisScale, y: AxisScale, present: Array, rows: Array, layers: list[Layer]) -> Chart:
    def light(selected: Array) -> list[Layer]:
        chosen = sample_rows(selected & present, DRAWN_POINTS)
        return [Points(x.of_rows(chosen), y.of_rows(chosen), USER, size=5 if len(chosen) < 300 else 3.2)]

    caption = (
        f"{sample_caption(rows, present)} {off_scale(x.shows(x.of_rows(rows)) & y.shows(y.of_rows(rows)))}"
    )
    return Chart(Figure("", x.axis, y.axis, layers, caption.strip()), light, x, y)
