"""Temperatures in a region and along a line."""

import math
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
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


def measure(name: str, values: Array) -> Measure:
    """`values` are finite."""
    if not len(values):
        return Measure(name, values)
    return Measure(name, values, *(float(each(values)) for each in (np.min, np.mean, np.max, np.std)))


def profile(celsius: Array, line: Segment) -> tuple[Array, Array]:
    """Distances in pixels along a line, and the nearest pixel's temperature at each; NaN off the picture."""
    length = math.dist(*line)
    distances = np.linspace(0, length, min(round(length), 10_000) + 1)
    x, y = np.floor(np.linspace(*line, len(distances))).astype(int).T
    inside = (x >= 0) & (x < celsius.shape[1]) & (y >= 0) & (y < celsius.shape[0])
    values = np.full(len(distances), np.nan)
    values[inside] = celsius[y[inside], x[inside]]
    return distances, values
