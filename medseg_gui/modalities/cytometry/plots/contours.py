"""Contours of density: a plot's own events, or other samples' behind them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line
from medseg_gui.modalities.cytometry.gating.scales import forward
from medseg_gui.modalities.cytometry.layout import Span
from medseg_gui.modalities.cytometry.plots.sheet import Placed

_SIDE, _SMOOTHING = 200, 5.0  # Cells along an axis, and the blur's standard deviation in them.
HELD_SHARES = (0.5, 0.9)


@dataclass(frozen=True, eq=False)
class Contoured:
    name: str
    colour: str
    values: Mapping[str, Array]
    """Its events by the name of this sample's channel, as that channel would record them."""

    def lines(self, placed: Placed) -> list[Line]:
        """Around the densest half and nine tenths of the events."""
        if len(placed.axes) != 2 or any(
            axis.ratio or axis.channel not in self.values for axis in placed.axes
        ):
            return []
        x, y = (forward(axis.scale, self.values[axis.channel]).clip(0, 1) for axis in placed.axes)
        density = smoothed(np.histogram2d(y, x, _SIDE, placed.spans[::-1])[0], _SMOOTHING)
        levels = levels_holding(density, HELD_SHARES)
        return [contour_line(density, [level], placed.spans, self.colour) for level in levels]


def smoothed(counts: Array, cells: float) -> Array:
    return np.asarray(cv2.GaussianBlur(counts.astype(np.float32), (0, 0), cells))


def levels_holding(density: Array, shares: Sequence[float]) -> Array:
    """The densities above which these shares of the events lie."""
    ranked = np.sort(density, axis=None)[::-1]
    held = ranked.cumsum(dtype=float)
    return np.asarray(ranked[np.searchsorted(held, np.multiply(shares, held[-1]))])


def contour_line(
    density: Array, levels: Iterable[float], spans: Sequence[Span], colour: str, label: str = ""
) -> Line:
    """Every contour as one broken line. Rows of `density` run up the plot."""
    parts, gap = [np.zeros((0, 2))], np.full((1, 2), np.nan)
    for level in levels:
        outlines, _ = cv2.findContours(
            (density > level).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
        )
        for ring in (outline[:, 0].astype(float) for outline in outlines if len(outline) > 6):
            even = sum(np.roll(ring, by, axis=0) for by in range(-2, 3)) / 5
            parts += [gap, np.asarray(even)[::3], np.asarray(even)[:1]]
    x, y = (
        low + (cells + 0.5) / len(density) * (high - low)
        for cells, (low, high) in zip(np.concatenate(parts)[1:].T, spans, strict=True)
    )
    return Line(x, y, colour, label, width=1)
