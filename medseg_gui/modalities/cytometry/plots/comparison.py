"""One plot for several samples or populations, and every pair of a matrix's dyes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
from msgspec import structs

from medseg_gui.core.figure import Axis, Figure, Layer, Line, Picture, Rule
from medseg_gui.modalities.cytometry.gating.compensation import choose, settled
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Plot
from medseg_gui.modalities.cytometry.gating.populations import Misfit
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.plots import figures
from medseg_gui.modalities.cytometry.plots.contours import HELD_SHARES, contour_line, levels_holding, smoothed
from medseg_gui.modalities.cytometry.plots.sheet import Placed, automatic_scale, key_of, sheet_of
from medseg_gui.modalities.cytometry.settings import Annotations

_MOSAIC_CELLS = 640


def for_sample(placed: Placed, tree: GateTree, population: str) -> Placed:
    """A plot on the same scales in another sample, with its gates there. Raises Misfit."""
    if population not in tree.counts:
        raise Misfit("the sample lacks this population")
    axes = tuple(
        structs.replace(tree.panel.fit(axis), scale=scale)
        for axis, scale in zip(placed.plot.axes, placed.scales, strict=True)
    )
    plot = structs.replace(placed.plot, population=population)
    same = (
        each
        for each in sheet_of(tree, Annotations(plots=()))
        if key_of(tree, each.plot) == key_of(tree, plot)
    )
    return Placed(plot, axes, next((each.gates for each in same), ()), placed.spans)


def trace(placed: Placed, tree: GateTree, name: str, colour: str) -> Line:
    """A histogram that is scaled to its own peak, or contours around half and nine tenths of the events."""
    events = figures.thinned(figures.in_view(placed, tree))
    if len(placed.axes) == 2:
        counts = np.bincount(figures.cells_of(placed, tree, events, figures.SIDE), minlength=figures.SIDE**2)
        density = smoothed(counts.reshape(figures.SIDE, -1), 3)
        return replace(
            contour_line(density, levels_holding(density, HELD_SHARES), placed.spans, colour, name), width=1.4
        )
    counts = np.bincount(figures.cells_of(placed, tree, events, figures.BARS), minlength=figures.BARS)
    heights = smoothed(counts[None], 1)[0]
    edges = np.linspace(*placed.spans[0], figures.BARS + 1)
    return Line((edges[1:] + edges[:-1]) / 2, figures.PEAK * heights / max(heights.max(), 1e-9), colour, name)


def pair(tree: GateTree, population: str, dyes: Sequence[str]) -> Placed:
    """On scales that the file's own matrix sets, so that they hold still while the matrix is edited."""
    own = choose(tree.sample, True, {}).applied
    axes = tuple(
        structs.replace(
            tree.panel.fit(Dimension(dye)), scale=automatic_scale(tree.sample, settled(Dimension(dye), own))
        )
        for dye in dyes
    )
    return Placed(Plot(population, tuple(map(tree.panel.dimension, dyes))), axes, ())


def every_pair(tree: GateTree, population: str, dyes: Sequence[str], on_dark: bool) -> Figure:
    """Laid out as the matrix is: a row's dye runs across each plot, and a column's detector up it."""
    count, colouring = len(dyes), figures.Colouring(tree, (), style="pseudocolour")
    side = min(max(_MOSAIC_CELLS // count, 24), 140)
    pixels = np.zeros((count, side, count, side, 4), np.uint8)
    for down, across in permutations(range(count), 2):
        picture = figures.event_layers(
            pair(tree, population, (dyes[down], dyes[across])), colouring, on_dark, side
        )[0]
        assert isinstance(picture, Picture)
        pixels[down, :, across] = picture.values[::-1]
    names = [(number + 0.5, tree.sample.channel(dye).marker or dye) for number, dye in enumerate(dyes)]
    layers: list[Layer] = [Picture(pixels.reshape(count * side, count * side, 4), (0, count, 0, count))]
    layers += [
        rule for at in range(1, count) for rule in (Rule(x=at, dashed=False), Rule(y=at, dashed=False))
    ]
    return Figure(
        tree.name(population),
        Axis("Detector", "", (0, count), names),
        Axis("Dye", "", (0, count), names, True),
        layers,
    )
