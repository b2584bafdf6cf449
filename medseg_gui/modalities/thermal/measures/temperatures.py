"""Temperatures in a region and along a line."""

import math
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point, Region, as_points, rasterise
from medseg_gui.modalities.thermal.settings import Segment


@dataclass(frozen=True, eq=False)
class Measure:
    """In °C, and NaN for a region without readings."""

    name: str
    values: Array
    minimum: float = math.nan
    mean: float = math.nan
    maximum: float = math.nan
    sd: float = math.nan
    hottest: Point | None = None
    coldest: Point | None = None
    """The middles of those pixels."""


def measure(name: str, celsius: Array, pixels: Array, origin: tuple[int, int] = (0, 0)) -> Measure:
    """`origin` is the x and y at which the two arrays begin in the picture."""
    pixels = pixels & np.isfinite(celsius)
    values = celsius[pixels]
    if not len(values):
        return Measure(name, values)
    extremes = [values.argmax(), values.argmin()]
    rows, columns = np.divmod(np.flatnonzero(pixels)[extremes], pixels.shape[1])
    hottest, coldest = as_points(np.c_[columns, rows] + origin + 0.5)
    maximum, minimum = values[extremes].tolist()
    return Measure(
        name, values, minimum, float(values.mean()), maximum, float(values.std()), hottest, coldest
    )


def measure_region(region: Region, celsius: Array, body: Array, body_only: bool) -> Measure:
    corners, size = np.array(region.polygon), celsius.shape[::-1]
    left, top = np.floor(corners.min(axis=0)).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(corners.max(axis=0)).clip(0, size).astype(int).tolist()
    box = np.s_[top:bottom, left:right]
    pixels = rasterise(as_points(corners - (left, top)), celsius[box].shape)
    on_skin = body_only or region.form == "zone"
    return measure(region.name, celsius[box], pixels & body[box] if on_skin else pixels, (left, top))


def profile(celsius: Array, line: Segment) -> tuple[Array, Array]:
    """Distances in pixels along a line, and the nearest pixel's temperature at each; NaN off the picture."""
    length = math.dist(*line)
    distances = np.linspace(0, length, min(round(length), 10_000) + 1)
    x, y = np.floor(np.linspace(*line, len(distances))).astype(int).T
    inside = (x >= 0) & (x < celsius.shape[1]) & (y >= 0) & (y < celsius.shape[0])
    values = np.full(len(distances), np.nan)
    values[inside] = celsius[y[inside], x[inside]]
    return distances, values
