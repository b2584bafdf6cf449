"""The plots of the sheet as figures: events in their populations' colours, under the gates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, Axis, Band, Figure, Layer, Line, Picture, Text
from medseg_gui.modalities.cytometry.gating.pipeline import values_of
from medseg_gui.modalities.cytometry.gating.populations import UNGATED, lineage
from medseg_gui.modalities.cytometry.gating.scales import quick_forward, ticks
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.plots.contours import Contoured
from medseg_gui.modalities.cytometry.plots.sheet import Placed, axis_title

_SIDE, _BARS = 200, 128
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
        return cls(tree, [Tint(tree.members(key), colours[key], key == selected) for key in keys])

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


def figure(placed: Placed, colouring: Colouring, on_dark: bool = False) -> Figure:
    tree = colouring.tree
    x, *y = (Axis(axis_title(tree.sample, a), limits=(0, 1), ticks=ticks(a.scale)) for a in placed.axes)
    contours = [line for each in colouring.contoured for line in each.lines(placed)]
    layers = [*event_layers(placed, colouring, on_dark), *contours, *gate_layers(placed, tree)]
    up = y[0] if y else Axis("Events", "share of peak", (0, 1), ((0, "0"), (0.45, "0.5"), (0.9, "1")))
    return Figure(tree.name(placed.plot.population), x, up, layers, columns=3, aspect=1)


def event_layers(placed: Placed, colouring: Colouring, on_dark: bool) -> list[Layer]:
    inside = colouring.tree.members(placed.plot.population)
    events = np.flatnonzero(inside)
    events = events[:: len(events) // _MOST_BINNED + 1]
    colours = [UNGATED, *(tint.colour for tint in colouring.tints)]
    if len(placed.axes) == 1:
        return _histograms(_cells(placed, colouring, events, _BARS), colouring.labels.take(events), colours)
    cells, labels = _cells(placed, colouring, events, _SIDE), colouring.labels.take(events)
    counts = np.bincount(cells, minlength=_SIDE**2)
    # Any one event colours a cell, so mixed cells show in proportion, unless a tint is wanted on top.
    winners = np.zeros(_SIDE**2, np.intp)
    winners[cells] = labels
    if raised := [number for number, tint in enumerate(colouring.tints, 1) if tint.on_top]:
        winners[cells[labels >= raised[0]]] = labels[labels >= raised[0]]
    filled = np.flatnonzero(counts > 0)
    shades = (np.log(counts[filled]) * ((_SHADES - 1) / np.log(max(counts.max(), 8)))).astype(np.intp)
    palette, pixels = np.stack([_ramp(colour, on_dark) for colour in colours]), np.zeros(_SIDE**2, np.uint32)
    pixels[filled] = palette[winners[filled], shades]
    for rare in [events, *colouring.rare] if len(events) <= _SPARSE_EVENTS else colouring.rare:
        rare = rare[inside[rare]]
        dots = _cells(placed, colouring, rare, _SIDE)
        dots = np.minimum(dots // _SIDE, _SIDE - 2) * _SIDE + np.minimum(dots % _SIDE, _SIDE - 2)
        pixels[dots + np.array([0, 1, _SIDE, _SIDE + 1])[:, None]] = palette[
            colouring.labels[rare], _SHADES // 2
        ]
    return [Picture(pixels.view(np.uint8).reshape(_SIDE, _SIDE, 4), (0, 1, 0, 1), smooth=True)]


def gate_layers(placed: Placed, tree: GateTree) -> list[Layer]:
    lines: list[Layer] = []
    texts: list[Text] = []
    for identity in placed.gates:
        population = tree.populations[identity]
        if not len(points := outlines.outline(population.gate, placed.scales, fineness=6)):
            continue
        lines.append(Line(points[:, 0], points[:, 1], "ink", width=1, dashed=population.gate.outside))
        (left, bottom), (right, top) = points.clip(0, 1).min(axis=0), points.clip(0, 1).max(axis=0)
        name, percent = population.gate.name, tree.percent(identity)
        text = f"{name if len(name) < 20 else name[:18] + '…'} {percent or 0:.3g} %"
        if population.gate.quadrants:
            text = f"{percent or 0:.3g} %"
        margin = min(0.5, 0.017 * len(text) + 0.02)
        x, y = min(max((left + right) / 2, margin), 1 - margin), min(top + 0.04, 0.96)
        if population.gate.quadrants:
            x, y = (margin if left <= 0 else 1 - margin), (0.96 if top >= 1 else bottom + 0.04)
        while any(abs(other.y - y) < 0.065 and abs(other.x - x) < 1.9 * margin for other in texts):
            y -= 0.07
        texts.append(Text(x, y, text))
    return [*lines, *texts]


def _cells(placed: Placed, colouring: Colouring, events: Array, side: int) -> Array:
    """Each event's cell in the plot. Events off the scale lie on its edge."""
    cells = np.zeros(len(events), np.intp)
    for axis in reversed(placed.axes):
        places = quick_forward(axis.scale, values_of(colouring.tree.sample, axis).take(events))
        cells = cells * side + (np.minimum(np.fmax(places, 0), 0.9999) * side).astype(np.intp)
    return cells


def _histograms(cells: Array, labels: Array, colours: Sequence[str]) -> list[Layer]:
    counts = np.bincount(labels.astype(np.intp) * _BARS + cells, minlength=len(colours) * _BARS).reshape(
        -1, _BARS
    )
    stacked = counts[::-1].cumsum(axis=0)[::-1]
    heights = 0.9 * stacked / max(stacked[0, 1:-1].max(), stacked.max() / 10, 1)
    x = np.linspace(0, 1, _BARS + 1).repeat(2)[1:-1]
    below = np.r_[heights[1:], np.zeros((1, _BARS))]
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
    rgba = np.c_[rgb, np.interp(share, [0, 0.5], [110, 255])].astype(np.uint8)
    return np.asarray(rgba.view(np.uint32)[:, 0])
