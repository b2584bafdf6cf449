"""How large a pixel is, at the place where something is measured."""

import math
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.image import Image, ScaleZone, Spacing
from medseg_gui.modalities.images.settings import Ruler, ScaleLine

_OVERHANG = 2  # Pixels by which an outline may leave its ultrasound region.
_STEEP = 0.1  # A ruler that runs along time by less than this share of its height is meant as upright.


@dataclass(frozen=True)
class PixelScale:
    spacing: Spacing | None
    source: str
    aspect: float
    zones: tuple[ScaleZone, ...] = ()

    @classmethod
    def of(cls, image: Image, micrometres: float | None, line: ScaleLine | None) -> "PixelScale":
        """The user's word outranks the file's, but pixels keep the file's proportions."""
        aspect = image.pixel_aspect
        if micrometres:
            return cls((micrometres / 1000, micrometres / 1000 * aspect), "typed", aspect)
        if line and line.millimetres:
            drawn = math.hypot(line.end[0] - line.start[0], (line.end[1] - line.start[1]) * aspect)
            return cls((line.millimetres / drawn, line.millimetres / drawn * aspect), "scale line", aspect)
        return cls(image.spacing, "file" if image.spacing or image.zones else "none", aspect, image.zones)

    @property
    def unit(self) -> str:
        return "px" if self.source == "none" else "mm"

    def steps(self, points: Array) -> tuple[float | None, float | None]:
        """A pixel's width and height in `unit`, if they are the same at all these points."""
        if not self.zones:
            return self.spacing or (1, self.aspect)
        (left, top), (right, bottom) = points.min(axis=0) + _OVERHANG, points.max(axis=0) - _OVERHANG
        found = {
            (each.across, each.down)
            for each in self.zones
            if each.left <= left and each.top <= top and right <= each.right and bottom <= each.bottom
        }
        return found.pop() if len(found) == 1 else (None, None)

    def spacing_at(self, points: Array) -> Spacing | None:
        across, down = self.steps(points)
        return (across, down) if across and down else None

    def read(self, ruler: Ruler) -> float | None:
        """A length in `unit`, or an angle in degrees."""
        points = np.array(ruler.points)
        (across, down), arms = self.steps(points), np.delete(points - points[1], 1, axis=0)
        if across and down:
            x, y = (arms * (across, down)).T
            if len(arms) == 1:
                return float(np.hypot(x, y)[0])
            return math.degrees(abs(math.atan2(x[0] * y[1] - x[1] * y[0], x[0] * x[1] + y[0] * y[1])))
        width, height = np.abs(arms[0]).tolist()
        return height * down if down and len(arms) == 1 and width <= _STEEP * height else None
