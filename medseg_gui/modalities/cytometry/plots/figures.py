"""The plots of the sheet as figures: events in their populations' colours, under the gates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import lookup_table
from medseg_gui.core.figure import AUTOMATIC, Axis, Band, Figure, Layer, Line, Picture, Text
from medseg_gui.modalities.cytometry.gating.gates import Box
from medseg_gui.modalities.cytometry.gating.pipeline import values_of
from medseg_gui.modalities.cytometry.gating.populations import UNGATED, lineage
from medseg_gui.modalities.cytometry.gating.scales import quick_forward, ticks
from medseg_gui.modalities.cytometry.gating.shapes import contains
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Span, Style
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.plots.contours import Contoured, contour_line, levels_holding, smoothed
from medseg_gui.modalities.cytometry.plots.sheet import Placed, axis_title

SIDE, BARS = 180, 128
PEAK = 0.9
"""The height of a histogram's highest bar."""
_CONTOUR_SHARES = (0.15, 0.35, 0.55, 0.75, 0.87, 0.95)
_MOST_BINNED = 400_000
_RARE_EVENTS, _RARE_SHARE = 2000, 0.02
_SPARSE_EVENTS = 1000
_SHADES = 32


@dataclass(frozen=True, eq=False)
class Tint:
    events: Array
    colour: str
    on_top: bool = False


@dataclass(frozen=True, eq=False)
class Colouring:
    """An event takes the colour of the last tint that holds it."""

    tree: GateTree
    tints: Sequence[Tint]
    contoured: Sequence[Contoured] = ()
    style: Style = "dots"
    selected: str = ""

    @classmethod
    def by_population(cls, tree: GateTree, selected: str = "") -> "Colouring":
        """A selected population is back-gated: it and its descendants alone keep their colours."""
        shown = [each for each in tree.populations.values() if each.step]
        if selected in tree.populations and selected in tree.counts:
            shown = [each for each in shown if selected in lineage(tree.populations, each.gate.id)]
        shown.sort(key=lambda each: -tree.counts[each.gate.id])
        # The automatic clean-up gates have no colour until they are selected.
        colours = {each.gate.id: AUTOMATIC if each.gate.is_automatic else each.colour for each in shown}
        keys = [each.gate.id for each in shown if each.gate.id == selected or not each.gate.is_automatic]
        return cls(
            tree,
            [Tint(tree.members(key), colours[key], key == selected) for key in keys],
            (),
            tree.layout.style,
            selected if selected in keys else "",
        )

    @cached_property
    def labels(self) -> Array:
        """Each event's tint, counted from 1."""
        labels = np.zeros(len(self.tree.sample), np.uint16)
        for number, tint in enumerate(self.tints, 1):
            np.maximum(labels, tint.events * np.uint16(number), out=labels)
        return labels

    @cached_property
    def rare(self) -> list[Array]:
        """The events of each tint that is small enough to be lost in a density."""
        few = max(min(_RARE_EVENTS, _RARE_SHARE * len(self.tree.sample)), 20)
        return [
            np.flatnonzero(tint.events)
            for tint in self.tints
            if np.count_nonzero(tint.events) <= (_RARE_EVENTS if tint.on_top else few)
        ]


def figure(placed: Placed, colouring: Colouring, on_dark: bool = False, side: int = SIDE) -> Figure:
    layers = [*event_layers(placed, colouring, on_dark, side), *gate_layers(placed, colouring.tree)]
    return framed(placed, colouring.tree, layers)


def framed(placed: Placed, tree: GateTree, layers: Sequence[Layer]) -> Figure:
    x, *y = (
        Axis(axis_title(tree.sample, axis), limits=span, ticks=ticks(axis.scale, span))
        for axis, span in zip(placed.axes, placed.spans, strict=False)
    )
    up = y[0] if y else Axis("Events", "share of peak", (0, 1), ((0, "0"), (PEAK / 2, "0.5"), (PEAK, "1")))
    return Figure(tree.name(placed.plot.population), x, up, layers, columns=3, aspect=1)


def event_layers(placed: Placed, colouring: Colouring, on_dark: bool, side: int = SIDE) -> list[Layer]:
    """`side` is the cells along an axis. A selected population shows in colour where it is back-gated."""
    tree, selected = colouring.tree, colouring.selected
    inside = in_view(placed, tree)
    events = thinned(inside)
    colours = [UNGATED, *(tint.colour for tint in colouring.tints)]
    if len(placed.axes) == 1:
        cells = cells_of(placed, tree, events, BARS)
        return _histograms(cells, colouring.labels.take(events), colours, placed.spans[0])
    cells = cells_of(placed, tree, events, side)
    counts = np.bincount(cells, minlength=side**2).reshape(side, side)
    back_gated = selected and selected not in (
        *placed.gates,
        *lineage(tree.populations, placed.plot.population),
    )
    lines = [line for each in colouring.contoured for line in each.lines(placed)]
    if colouring.style == "dots" or (back_gated and (inside & tree.members(selected)).any()):
        pixels = _dots(cells, colouring.labels.take(events), counts, colouring, colours, on_dark)
        for rare in [events, *colouring.rare] if len(events) <= _SPARSE_EVENTS else colouring.rare:
            rare = rare[inside[rare]]
            bold = np.array([_ramp(colour, on_dark)[_SHADES // 2] for colour in colours])
            _embolden(pixels, cells_of(placed, tree, rare, side), bold[colouring.labels[rare]])
    elif colouring.style == "contours" and len(events) > _SPARSE_EVENTS / 5:
        density = smoothed(counts, side / 70)
        levels = levels_holding(density, _CONTOUR_SHARES)
        lines.append(contour_line(density, levels, placed.spans, "ink"))
        pixels = np.where(
            (counts > 0) & (density <= levels[-1]), _ramp(UNGATED, on_dark)[_SHADES // 3], np.uint32(0)
        )
    else:
        pixels = _pseudocolour(counts, on_dark)
        if len(events) <= _SPARSE_EVENTS:
            _embolden(pixels, cells, pixels.take(cells))
    x, y = placed.spans
    return [Picture(pixels.view(np.uint8).reshape(side, side, 4), (*x, *y)), *lines]


def gate_layers(placed: Placed, tree: GateTree) -> list[Layer]:
    lines: list[Layer] = []
    labels: list[tuple[float, float, str]] = []
    start, size = np.array(placed.spans)[:, 0], np.ptp(placed.spans, axis=1)
    for identity in placed.gates:
        population = tree.populations[identity]
        if not len(points := outlines.outline(population.gate, placed.scales, fineness=6)):
            continue
        lines.append(Line(points[:, 0], points[:, 1], "ink", width=1, dashed=population.gate.outside))
        shown = ((points - start) / size).clip(0, 1)
        (left, bottom), (right, top) = shown.min(axis=0), shown.max(axis=0)
        if left == 1 or right == 0 or bottom == 1 or top == 0:
            continue
        name, percent = population.gate.name, tree.percent(identity)
        mark = "*" if identity in tree.adjustments else ""
        text = f"{name if len(name) < 20 else name[:18] + '…'}{mark}: {percent or 0:.3g} %"
        if population.gate.quadrants:
            text = f"{percent or 0:.3g} %{mark}"
        margin = min(0.5, 0.02 * len(text) + 0.02)
        x, y = min(max((left + right) / 2, margin), 1 - margin), min(top + 0.04, 0.96)
        if population.gate.quadrants:
            x, y = (margin if left <= 0 else 1 - margin), (0.96 if top >= 1 else bottom + 0.04)
        while any(
            abs(other_y - y) < 0.065 and abs(other_x - x) < 1.9 * margin for other_x, other_y, _ in labels
        ):
            y -= 0.07
        labels.append((x, y, text))
    return [
        *lines,
        *(Text(start[0] + x * size[0], start[1] + y * size[1], text, backed=True) for x, y, text in labels),
    ]


def in_view(placed: Placed, tree: GateTree) -> Array:
    """The population's events that a zoom leaves in. Those off the scale lie on its edge."""
    inside = tree.members(placed.plot.population)
    for axis, (low, high) in zip(placed.axes, placed.spans, strict=False):
        if (low, high) != (0, 1):
            window = Box(((low if low > 0 else None, high if high < 1 else None),))
            inside = inside & contains(window, [axis.scale], [values_of(tree.sample, axis)])
    return inside


def thinned(inside: Array) -> Array:
    events = np.flatnonzero(inside)
    return events[:: len(events) // _MOST_BINNED + 1]


def cells_of(placed: Placed, tree: GateTree, events: Array, side: int) -> Array:
    """Each event's cell in the plot."""
    cells = np.zeros(len(events), np.intp)
    for axis, (low, high) in reversed(list(zip(placed.axes, placed.spans, strict=False))):
        places = (quick_forward(axis.scale, values_of(tree.sample, axis).take(events)) - low) / (high - low)
        cells = cells * side + (np.minimum(np.fmax(places, 0), 0.9999) * side).astype(np.intp)
    return cells


def _pseudocolour(counts: Array, on_dark: bool) -> Array:
    """Every cell that holds an event is opaque, and takes its hue from the density around it."""
    density = np.log1p(smoothed(counts, len(counts) / 130))
    peak = max(float(density[2:-2, 2:-2].max()), 1.0)  # Events off the scale pile up on the edges.
    first = 45 if on_dark else 18  # The map starts too dark to see on a dark page.
    shades = (first + (245 - first) * np.minimum(density / peak, 1)).astype(np.uint8)
    return np.where(counts > 0, lookup_table("turbo").view(np.uint32)[:, 0].take(shades), np.uint32(0))


def _dots(
    cells: Array, labels: Array, counts: Array, colouring: Colouring, colours: Sequence[str], on_dark: bool
) -> Array:
    """Any one event colours a cell, so mixed cells show in proportion, unless a tint is wanted on top."""
    winners = np.zeros(counts.size, np.intp)
    winners[cells] = labels
    if raised := [number for number, tint in enumerate(colouring.tints, 1) if tint.on_top]:
        winners[cells[labels >= raised[0]]] = labels[labels >= raised[0]]
    filled = np.flatnonzero(counts)
    shades = (np.log(counts.take(filled)) * ((_SHADES - 1) / np.log(max(counts.max(), 8)))).astype(np.intp)
    palette, pixels = (
        np.stack([_ramp(colour, on_dark) for colour in colours]),
        np.zeros(counts.shape, np.uint32),
    )
    pixels.put(filled, palette[winners[filled], shades])
    return pixels


def _embolden(pixels: Array, cells: Array, colours: Array) -> None:
    side = len(pixels)
    corners = np.minimum(cells // side, side - 2) * side + np.minimum(cells % side, side - 2)
    for offset in (0, 1, side, side + 1):
        pixels.put(corners + offset, colours)


def _histograms(cells: Array, labels: Array, colours: Sequence[str], span: Span) -> list[Layer]:
    counts = np.bincount(labels.astype(np.intp) * BARS + cells, minlength=len(colours) * BARS).reshape(
        -1, BARS
    )
    stacked = counts[::-1].cumsum(axis=0)[::-1]
    heights = PEAK * stacked / max(stacked[0, 1:-1].max(), stacked.max() / 10, 1)
    x = np.linspace(*span, BARS + 1).repeat(2)[1:-1]
    below = np.r_[heights[1:], np.zeros((1, BARS))]
    return [
        Band(x, low.repeat(2), high.repeat(2), colour, opacity=0.75)
        for low, high, own, colour in zip(below, heights, counts, colours, strict=True)
        if own.any()
    ]


@lru_cache(maxsize=64)
def _ramp(colour: str, on_dark: bool) -> Array:
    """Packed RGBA from sparse to dense: first more opaque, then further from the background."""
    share = np.linspace(0, 1, _SHADES)
    rgb = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8).astype(float)
    rgb = rgb + (255 * on_dark - rgb) * np.interp(share, [0.5, 1], [0, 0.55])[:, None]
    rgba = np.c_[rgb, np.interp(share, [0, 0.5], [170, 255])].astype(np.uint8)
    return np.asarray(rgba.view(np.uint32)[:, 0])
