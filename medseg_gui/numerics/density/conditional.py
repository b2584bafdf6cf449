"""The decompositions in which one column is a category or a time. That column comes first."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.density.constants import LEAST_GROUP
from medseg_gui.numerics.density.decompositions import Decomposition, curved, gain, linear, marginal
from medseg_gui.numerics.density.model import CepelModel, axis, condition, product, projected


def number_by_category(points: Array) -> list[Decomposition]:
    """p(y | g): one shape that each group shifts, or a density of its own for each group."""
    codes, independent = points[:, 0].astype(int), marginal(points, 1)
    sizes = np.bincount(codes)
    large = sizes >= LEAST_GROUP
    overall = np.median(points[:, 1])
    middles = np.array([np.median(points[codes == g, 1]) if large[g] else overall for g in range(len(sizes))])
    shifted = projected(points, lambda p: (p[:, 1] - middles[p[:, 0].astype(int)], 0.0))

    def own_density(group: Array) -> CepelModel:
        if len(group) >= LEAST_GROUP:
            return projected(group, axis(1))
        return CepelModel(independent.log, independent.left_out[codes == group[0, 0]])

    own = condition(points, lambda p: p[:, 0].astype(int), own_density)
    return [
        Decomposition("independent", 0),
        Decomposition("number by category", gain(shifted, independent, large.sum() - 1), shifted, "shift"),
        Decomposition("number by category", gain(own, independent, large.sum() - 1), own, "shape"),
    ]


def category_by_category(points: Array) -> list[Decomposition]:
    """p(h | g) from counts, each row of which is drawn towards p(h) by one imagined case."""
    first, second = points.astype(int).T
    counts = cross_table(first, second)
    alone = (counts.sum(axis=0)[second] - 0.5) / (len(points) - 1 + 0.5 * counts.any(axis=0).sum())
    given = (counts[first, second] - 1 + alone) / counts.sum(axis=1)[first]
    gained = float(np.log(given / alone).mean())
    return [Decomposition("independent", 0), Decomposition("category by category", gained)]


def cross_table(first: Array, second: Array, shape: tuple[int, int] | None = None) -> Array:
    rows, columns = shape or (first.max() + 1, second.max() + 1)
    return np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)


def number_by_time(points: Array) -> list[Decomposition]:
    """A straight or curved trend, or one density before a change and another after it."""
    along = marginal(points, 0)
    independent = product([along, marginal(points, 1)])
    moment = change_point(points)
    halves = condition(points, lambda p: (p[:, 0] >= moment).astype(int), lambda p: projected(p, axis(1)))
    model = product([along, halves])
    return [
        Decomposition("independent", 0),
        linear(points, along, independent),
        Decomposition("change", gain(model, independent, 4), model, guides=[np.array([[moment, np.nan]])]),
        curved(points, along, independent),
    ]


def change_point(points: Array) -> float:
    """The time that best divides the values by their level and their spread."""
    times, values = points[np.argsort(points[:, 0], kind="stable")].T
    count = len(times)
    level = (np.argsort(np.argsort(values)) + 0.5) / count * 2 - 1
    sums = np.cumsum([3**0.5 * level, 5**0.5 * (1.5 * level**2 - 0.5)], axis=1)
    margin = min(max(LEAST_GROUP, count // 20), count // 2)
    before = np.arange(margin, count - margin + 1)
    contrast = (sums[:, before - 1] ** 2).sum(axis=0) / (before * (count - before))
    return float(times[before[contrast.argmax()]])
