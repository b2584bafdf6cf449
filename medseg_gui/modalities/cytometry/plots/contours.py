"""Other samples' cells as contours behind a plot."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Line
from medseg_gui.modalities.cytometry.gating.scales import forward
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
        density = cv2.GaussianBlur(np.histogram2d(y, x, _SIDE, [(0, 1), (0, 1)])[0], (0, 0), _SMOOTHING)
        ranked = np.sort(density, axis=None)[::-1]
        lines = []
        for level in ranked[np.searchsorted(ranked.cumsum(), np.multiply(HELD_SHARES, ranked.sum()))]:
            outlines, _ = cv2.findContours(
                (density > level).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
            )
            for outline in outlines:
                points = (np.r_[outline[::4, 0], outline[:1, 0]] + 0.5) / _SIDE
                lines.append(Line(points[:, 0], points[:, 1], self.colour, width=1))
        return lines
