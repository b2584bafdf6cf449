"""The radial cluster model (the paper's Figure 3), and the groups that grow from its centres."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.density import constants
from medseg_gui.numerics.density.kernel import estimate
from medseg_gui.numerics.density.model import BINS, CepelModel, Projection, mean, projected
from medseg_gui.numerics.density.robust import even_grid


@dataclass(frozen=True, eq=False)
class Clusters:
    centres: Array
    model: CepelModel


def modes(values: Array) -> Array:
    """The maxima of the density that a valley parts from every higher one."""
    grid = even_grid(values, 0.005)
    heights = estimate(values, bins=BINS)(grid)
    found: list[int] = []
    for place in np.argsort(-heights, kind="stable").tolist():
        if heights[place] < constants.LEAST_MODE * heights.max():
            break
        spans = (heights[min(place, other) : max(place, other) + 1] for other in found)
        if all(span.min() < constants.VALLEY * heights[place] for span in spans):
            found.append(place)
    return np.asarray(grid[found])


def radial(centre: Array) -> Projection:
    """The log distance from a centre. Its density is shared out over the sphere at that distance."""
    dimensions = len(centre)
    log_sphere = math.log(2) + dimensions / 2 * math.log(math.pi) - math.lgamma(dimensions / 2)

    def project(points: Array) -> tuple[Array, Array]:
        squares = ((points - centre) ** 2).sum(axis=1)
        if not squares.all():  # A centre that is itself a point must not vouch for itself.
            squares[squares == 0] = np.median(squares) or 1
        distance = 0.5 * np.log(squares)
        return distance, -dimensions * distance - log_sphere

    return project


def radial_clusters(points: Array, threshold: float = constants.CENTRE_GAIN, each_mode: int = 1) -> Clusters:
    """As published. The points nearest each axis's maxima are candidate centres, and their radial
    densities join a mean, best first, while the likelihood rises by more than `threshold`.
    """
    nearest = {
        index
        for values in points.T
        for mode in modes(values)
        for index in np.argsort(np.abs(values - mode))[:each_mode].tolist()
    }
    candidates = {index: projected(points, radial(points[index])) for index in sorted(nearest)}
    chosen: list[int] = []
    total, likelihood = np.full(len(points), -np.inf), -np.inf
    while len(chosen) < min(constants.MOST_CENTRES, len(candidates)):
        sums = {i: np.logaddexp(total, model.left_out) for i, model in candidates.items() if i not in chosen}
        best = max(sums, key=lambda index: sums[index].mean())
        improved = sums[best].mean() - math.log(len(chosen) + 1)
        if improved <= likelihood + threshold:
            break
        chosen.append(best)
        total, likelihood = sums[best], improved
    return Clusters(points[chosen], mean([candidates[index] for index in chosen]))


def separate_groups(points: Array) -> Array:
    """The centres of groups that valleys of density part, for standardised points. One means no groups.

    The published centres are only rough, so each moves to the middle of its own points, and those with no
    valley between them merge.
    """
    some = points[:: len(points) // constants.CENTRE_ROWS + 1]
    centres = radial_clusters(some, constants.CANDIDATE_GAIN, each_mode=2).centres
    while len(centres) > 1:
        centres = k_means(points, centres, constants.SETTLING_STEPS)
        labels = nearest_centre(points, centres)
        sizes = np.bincount(labels, minlength=len(centres))
        if sizes.min() < max(constants.LEAST_CLUSTER_ROWS, constants.LEAST_CLUSTER_SHARE * len(points)):
            centres = np.delete(centres, sizes.argmin(), axis=0)
            continue
        valleys = {
            (a, b): _valley(points[(labels == a) | (labels == b)], centres[a], centres[b])
            for a, b in combinations(range(len(centres)), 2)
            if nearest_centre((centres[a] + centres[b])[None] / 2, centres)[0] in (a, b)
        }
        if not valleys or max(valleys.values()) < constants.VALLEY:
            break
        pair = list(max(valleys, key=lambda pair: valleys[pair]))
        merged = np.average(centres[pair], axis=0, weights=sizes[pair])
        centres = np.vstack([np.delete(centres, pair, axis=0), merged])
    return np.asarray(centres[np.argsort(centres[:, 0])])


def k_means(points: Array, centres: Array, steps: int) -> Array:
    """Lloyd's steps from these centres. One that loses all its points is dropped.

    scikit-learn takes 0.8 s to import, which is longer than a whole table takes without it.
    """
    for _ in range(steps):
        labels = nearest_centre(points, centres)
        centres = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    return centres


def nearest_centre(points: Array, centres: Array) -> Array:
    return np.asarray(np.argmax(points @ centres.T - 0.5 * (centres**2).sum(axis=1), axis=1))


def _valley(points: Array, start: Array, end: Array) -> float:
    """The least density on the way from one centre to another, over that at the lower end."""
    radii = np.minimum(((points - start) ** 2).sum(axis=1), ((points - end) ** 2).sum(axis=1))
    if ((end - start) ** 2).sum() < constants.LEAST_SEPARATION**2 * np.median(radii):
        return 1.0  # Hardly further apart than their own radius: one cloud that k-means has cut in two.
    along = (points - start) @ (end - start) / ((end - start) ** 2).sum()
    # Few points in many dimensions can always be parted somehow, so they are smoothed more.
    bandwidth = constants.VALLEY_BANDWIDTH + constants.SPARSE_BANDWIDTH * (len(start) / len(points)) ** 0.5
    heights = estimate(along, (-1, 2), 64, bandwidth)(np.linspace(0, 1, 21))
    return float(heights.min() / min(heights[:5].max(), heights[-5:].max()))
