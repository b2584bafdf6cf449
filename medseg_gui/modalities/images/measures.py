"""The size, shape and brightness of a mask."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.hierarchy.enlarging import Box
from medseg_gui.modalities.images.image import Image, Spacing

_OPENCV_TYPES = (np.uint8, np.uint16, np.int16, np.float32)
_LEAST_CORNERS = 50  # A small outline is straightened by at most its length over this.
_DIRECTIONS = np.stack([turn(np.linspace(0, np.pi, 720, endpoint=False)) for turn in (np.cos, np.sin)])


@dataclass(frozen=True)
class Intensity:
    channel: str
    mean: float
    sd: float
    min: float
    max: float


@dataclass(frozen=True)
class Measures:
    """Lengths are in the spacing's unit, and None without one. The centroid is from the top left."""

    pixels: int = 0
    area: float | None = 0.0
    perimeter: float | None = None
    longest_diameter: float | None = None
    shortest_diameter: float | None = None
    equivalent_diameter: float | None = None
    mean_intensity: float | None = None
    sd_intensity: float | None = None
    min_intensity: float | None = None
    max_intensity: float | None = None
    circularity: float | None = None
    centroid_x: float | None = None
    centroid_y: float | None = None
    channels: tuple[Intensity, ...] = ()


def measure(mask: Array, box: Box, image: Image, spacing: Spacing | None, grain: float = 1) -> Measures:
    """`mask` covers `box`. `grain` is the size of the pixels that its outline was found on."""
    if not (pixels := int(np.count_nonzero(mask))):
        return Measures()
    marked, values = np.ascontiguousarray(mask).view(np.uint8), image.values[box]
    values = values if values.dtype in _OPENCV_TYPES else values.astype(float)
    split = cv2.split(values)
    planes = [_intensity(plane, marked, pixels) for plane in split]
    channels = tuple(replace(each, channel=name) for name, each in zip(image.channels, planes, strict=False))
    found = Measures(pixels, None, channels=channels)
    if not image.stains:
        lit = [each for each in planes if each.min or each.max]
        # One stain that was saved in one colour keeps its own values.
        grey = _luma(split, marked, pixels) if len(lit) > 1 else [*lit, planes[0]][0]
        _, mean, sd, least, most = astuple(grey)
        found = replace(found, mean_intensity=mean, sd_intensity=sd, min_intensity=least, max_intensity=most)
    if spacing is None:
        return found
    area = pixels * spacing[0] * spacing[1]
    contours, family = cv2.findContours(marked, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    # Contours join the centres of the outermost pixels; half a pixel further out, a loop is π pixels longer.
    loops = np.where(family[0, :, 3] < 0, 1, -1).sum()
    perimeter = sum(_length(each, spacing, grain) for each in contours) + loops * np.pi * sum(spacing) / 2
    widths, moments = _widths(cv2.convexHull(np.vstack(contours))[:, 0], spacing), cv2.moments(marked)
    return replace(
        found,
        area=float(area),
        perimeter=float(perimeter),
        longest_diameter=float(widths.max()),
        shortest_diameter=float(widths.min()),
        equivalent_diameter=float(2 * (area / np.pi) ** 0.5),
        circularity=min(1.0, float(4 * np.pi * area / perimeter**2)),
        centroid_x=float(box[1].start + moments["m10"] / pixels + 0.5) * spacing[0],
        centroid_y=float(box[0].start + moments["m01"] / pixels + 0.5) * spacing[1],
    )


def _intensity(plane: Array, marked: Array, pixels: int) -> Intensity:
    mean, sd = (each.item() for each in cv2.meanStdDev(plane, mask=marked))
    least, most = cv2.minMaxLoc(plane, marked)[:2]
    mean = min(max(mean, least), most)  # Rounding can put an even patch's mean beside its one value.
    return Intensity("", mean, sd * (pixels / max(pixels - 1, 1)) ** 0.5, least, most)


def _luma(planes: Sequence[Array], marked: Array, pixels: int) -> Intensity:
    """By ITU-R BT.601. It is summed in thousandths, which single precision holds exactly for bytes."""
    red, green, blue = planes
    depth = cv2.CV_32F if red.dtype == np.uint8 else cv2.CV_64F
    grey = cv2.addWeighted(red, 299, green, 587, 0, dtype=depth)
    found = _intensity(cv2.addWeighted(grey, 1, blue, 114, 0, grey, depth), marked, pixels)
    return Intensity("", *(value / 1000 for value in astuple(found)[1:]))


def _length(contour: Array, spacing: Spacing, grain: float) -> float:
    """With the pixels' staircase straightened, which would add 5 % to a circle."""
    corners = cv2.approxPolyDP(contour, min(grain, cv2.arcLength(contour, True) / _LEAST_CORNERS), True)
    return float(cv2.arcLength((corners * spacing).astype(np.float32), True))


def _widths(hull: Array, spacing: Spacing) -> Array:
    """Between the jaws of a calliper, turned in steps of a quarter of a degree."""
    directions = _DIRECTIONS * np.reshape(spacing, (2, 1))
    return np.asarray(np.ptp(hull @ directions, axis=0) + np.hypot(*directions))
