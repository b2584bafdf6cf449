"""The size, shape and brightness of a mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.image import Spacing

_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601.
_LEAST_CORNERS = 50  # A small outline is straightened by at most its length over this.


@dataclass(frozen=True)
class Measures:
    """Lengths are in the spacing's unit."""

    pixels: int = 0
    area: float = 0.0
    perimeter: float | None = None
    longest_diameter: float | None = None
    shortest_diameter: float | None = None
    equivalent_diameter: float | None = None
    mean_intensity: float | None = None


def measure(mask: Array, values: Array, spacing: Spacing, step: float = 1) -> Measures:
    """`step` is the size of the pixels that the outline was found on, in the mask's own."""
    if not (pixels := int(np.count_nonzero(mask))):
        return Measures()
    area = pixels * spacing[0] * spacing[1]
    contours, family = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    # Contours join the centres of the outermost pixels; half a pixel further out, a loop is π pixels longer.
    loops = np.where(family[0, :, 3] < 0, 1, -1).sum()
    perimeter = sum(_length(each, spacing, step) for each in contours) + loops * np.pi * np.mean(spacing)
    widths = _widths(cv2.convexHull(np.vstack(contours))[:, 0], spacing)
    means = [np.mean(plane, dtype=float, where=mask) for plane in np.moveaxis(np.atleast_3d(values), 2, 0)]
    mean = np.dot(means, _LUMA) if values.ndim == 3 else means[0]
    return Measures(
        pixels, *map(float, (area, perimeter, widths.max(), widths.min(), 2 * (area / np.pi) ** 0.5, mean))
    )


def _length(contour: Array, spacing: Spacing, step: float) -> float:
    """With the pixels' staircase straightened, which would add 5 % to a circle."""
    corners = cv2.approxPolyDP(contour, min(step, cv2.arcLength(contour, True) / _LEAST_CORNERS), True)
    return float(cv2.arcLength((corners * spacing).astype(np.float32), True))


def _widths(hull: Array, spacing: Spacing) -> Array:
    """Between the jaws of a calliper, turned in steps of a quarter of a degree."""
    angles = np.linspace(0, np.pi, 720, endpoint=False)
    directions = np.stack([np.cos(angles) * spacing[0], np.sin(angles) * spacing[1]])
    return np.asarray(np.ptp(hull @ directions, axis=0) + np.hypot(*directions))
