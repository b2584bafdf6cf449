"""Figures of maps and traces, for the screen and the report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import (
    AUTOMATIC,
    SERIES,
    Axis,
    Figure,
    Layer,
    Line,
    Picture,
    Points,
    Rule,
    Text,
    picture_figure,
)
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.report import overlays, tables
from medseg_gui.modalities.cardiac.report.maps import TissueMap, strength
from medseg_gui.modalities.cardiac.result import MaskTraces, Result

_MOST_RULES = 40
_BLANK = "#c4c8cc"


def scaled_figure(
    title: str,
    picture: Picture,
    pixel_size: float | None,
    *layers: Layer,
    caption: str = "",
    columns: int = 2,
) -> Figure:
    """With a scale bar under it in place of axes."""
    height, width = picture.values.shape[:2]
    bar, length = overlays.scale_bar((height, width), pixel_size, "ink")
    level = 1.055 * height
    words = Text(float(bar.x[1]) + 0.14 * width, level, length)
    layers = (*layers, replace(bar, y=[level, level]), words)
    figure = picture_figure(title, picture, *layers, caption=caption, columns=columns, axes=False)
    aspect = float(np.clip(0.76 * height / width + 0.18, 0.45, 1.15))
    return replace(figure, y=replace(figure.y, limits=(0, 1.11 * height)), aspect=aspect)


def map_figure(result: Result, name: str, shown: TissueMap) -> Figure:
    """Tissue without a value is grey."""
    assert result.tissue is not None
    lines, words = overlays.map_overlay(result, name, shown)
    corners = [np.array([*each.points, each.points[0]]) for each in result.regions if each.role == "measure"]
    outlines = [Line(each[:, 0], each[:, 1], colour) for each, colour in zip(corners, cycle(SERIES[1:]))]
    under = Picture(tint((result.tissue, _BLANK), opacity=1))
    caption = f"Median {shown.describe()}. {words}".strip()
    return scaled_figure(
        shown.label, under, result.units.pixel_size, shown.picture(), *lines, *outlines, caption=caption
    )


def trace_figure(result: Result, title: str, axis: Axis, lines: Sequence[tuple[str, str, Array]]) -> Figure:
    """Each line is a label, a colour, and a value for each frame of the movie. Rules mark the beats."""
    unit, asked = result.units.time, result.selection.asked
    times = np.array(result.selection.used) * unit.factor
    beats = result.waves.beats if result.waves else None
    onsets = (beats.series.onsets + result.start) * unit.factor if beats else ()
    rules = [Rule(x=float(onset)) for onset in onsets] if len(onsets) <= _MOST_RULES else []
    layers = [Line(times, values, colour, label, width=1.2) for label, colour, values in lines]
    time = Axis("Time", unit.name, (asked.start * unit.factor, (asked.stop - 1) * unit.factor))
    return Figure(title, time, axis, (*rules, *layers), aspect=0.28)


def signal_lines(result: Result, waves: Waves) -> list[tuple[str, str, Array]]:
    """The tissue's mean, and each region's."""
    parts = [(name, tables.places_in(waves, mask)) for name, mask in tables.named_regions(result)]
    regions = [(name, colour, places) for (name, places), colour in zip(parts, cycle(SERIES[1:]))]
    return [
        (name, colour, tables.mean_trace(result, waves, places))
        for name, colour, places in [("Tissue", AUTOMATIC, waves.usable), *regions]
        if places.any()
    ]


def signal_figure(
    result: Result,
    waves: Waves,
    lines: Sequence[tuple[str, str, Array]],
    title: str = "",
    normalised: bool = False,
) -> Figure:
    if normalised:
        lines = [(name, colour, values / max(np.nanmax(values), 1e-20)) for name, colour, values in lines]
    axis = Axis("Signal", "0 to 1" if normalised else strength(waves)[0].name)
    return trace_figure(result, title, axis, lines)


def mean_figure(result: Result, traces: MaskTraces, title: str = "") -> Figure:
    return trace_figure(result, title, Axis("Mean", "counts"), [("", AUTOMATIC, traces.mean)])


def area_figure(result: Result, traces: MaskTraces, title: str = "") -> Figure:
    axis = Axis("Area", "px", (0, 1.15 * max(1, int(traces.area.max()))))
    return trace_figure(result, title, axis, [("", AUTOMATIC, traces.area)])


def displacement_figure(result: Result, title: str = "") -> Figure | None:
    travel = tables.mean_displacement(result)
    return (
        None
        if travel is None
        else trace_figure(result, title, Axis("Displacement", "px"), [("", AUTOMATIC, travel)])
    )


def restitution_figure(
    beats: Mapping[str, Sequence[Mapping[str, Any]]], level: int, unit: str
) -> Figure | None:
    """Each beat's duration against the rest before it, from rows of beats by label."""
    layers = []
    for (label, rows), colour in zip(beats.items(), cycle(SERIES)):
        pairs = np.array(
            [[row.get("diastolic_interval"), row.get(f"duration_{level}")] for row in rows], float
        )
        if (pairs := pairs[np.isfinite(pairs).all(axis=1)]).size:
            layers.append(Points(pairs[:, 0], pairs[:, 1], colour, label, size=7))
    if not layers:
        return None
    x, y = (np.concatenate([getattr(layer, side) for layer in layers]) for side in "xy")
    across = Axis("Diastolic interval", unit, (min(0, x.min()), 1.15 * x.max() + 1))
    up = Axis(f"Duration at {level} %", unit, (0.8 * y.min(), 1.15 * y.max()))
    return Figure("Restitution", across, up, layers, aspect=0.32)
