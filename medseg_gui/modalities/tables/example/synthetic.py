"""Generated tables with known relations, for the example, the tests and the benchmarks."""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.random import Generator

from medseg_gui.core.arrays import Array

Pair = tuple[Array, Array]


def linear(random: Generator, rows: int) -> Pair:
    x = random.normal(70, 12, rows)
    return x, 20 + 0.8 * x + random.normal(0, 6, rows)


def power_law(random: Generator, rows: int) -> Pair:
    x = random.lognormal(2, 0.7, rows)
    return x, 3 * x**1.8 * random.lognormal(0, 0.35, rows)


def u_shape(random: Generator, rows: int) -> Pair:
    x = random.uniform(16, 40, rows)
    return x, 20 + 0.2 * (x - 28) ** 2 + random.normal(0, 3.5, rows)


def ring(random: Generator, rows: int) -> Pair:
    angle, radius = random.uniform(0, 2 * np.pi, rows), random.normal(1, 0.1, rows)
    return 50 + 20 * radius * np.cos(angle), 8 + 3 * radius * np.sin(angle)


def clusters(random: Generator, rows: int) -> Pair:
    centres = np.array([[10, 10], [18, 26], [26, 15]])[random.integers(3, size=rows)]
    x, y = (centres + random.normal(0, 1.6, (rows, 2))).T
    return x, y


def spread_by_group(random: Generator, rows: int) -> Pair:
    group = random.integers(2, size=rows)
    return np.array(["A", "B"])[group], random.normal(120, 5 + 12 * group)


PLANTED: Mapping[str, tuple[Callable[[Generator, int], Pair], tuple[str, ...]]] = {
    "linear": (linear, ("linear", "eigenvector")),
    "power law": (power_law, ("logarithmic",)),
    "U": (u_shape, ("curved",)),
    "ring": (ring, ("radial",)),
    "clusters": (clusters, ("clusters",)),
    "spread by group": (spread_by_group, ("number by category",)),
}
"""Each relation, with the models whose charts fit it."""


def unrelated(random: Generator, rows: int, columns: int) -> dict[str, Array]:
    """Independent columns of many shapes."""
    makers: list[Callable[[], Array]] = [
        lambda: random.normal(100, 15, rows),
        lambda: random.lognormal(1, 1, rows),
        lambda: random.poisson(6, rows),
        lambda: random.choice(["north", "south", "east"], rows),
        lambda: random.uniform(0, 1, rows),
    ]
    return {f"other {index + 1}": makers[index % len(makers)]() for index in range(columns)}


def random_walks(random: Generator, rows: int, columns: int) -> dict[str, Array]:
    return {f"walk {index + 1}": random.normal(size=rows).cumsum() for index in range(columns)}


def round_clusters(random: Generator, rows: int, dimensions: int, noise: float = 0.1) -> Array:
    """The paper's Figure 3: three round clusters in the unit cube, and a share of uniform noise."""
    centres = np.array([random.permutation([0.22, 0.5, 0.78]) for _ in range(dimensions)]).T
    points = centres[random.integers(3, size=rows)] + random.normal(0, 0.05, (rows, dimensions))
    stray = random.random(rows) < noise
    points[stray] = random.random((stray.sum(), dimensions))
    return np.asarray(points)


def write_table(path: Path, columns: Mapping[str, Array], digits: int = 3) -> Path:
    cells = [
        (values.round(digits) if values.dtype.kind == "f" else values).tolist() for values in columns.values()
    ]
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([list(columns), *zip(*cells, strict=True)])
    return path
