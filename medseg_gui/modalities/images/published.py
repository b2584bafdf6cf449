"""Stanski and Hellwich (2012): naive Bayes over brightness, texture and arrangement, from single pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic.cues import blur, gradient
from medseg_gui.modalities.images.hierarchy.merge_tree import MergeTree
from medseg_gui.modalities.images.hierarchy.merging import Graph, merge
from medseg_gui.numerics.density.kernel import estimate
from medseg_gui.numerics.statistics import sigmoid

_PAPERS_SIZES = (1, 8, 4)  # The least sizes that the paper found for brightness, texture and arrangement.
_GRID = np.linspace(0, 1, 129)  # Every feature, and the scaled size, lies in this range.
_LARGEST_LOG_SIZE = 12  # The logarithm of a Berkeley picture's pixels.
_FLAT_SLOPE = 0.01  # Of full brightness per pixel: our guess at noise, which is no texture.
_LEAST_BANDWIDTH = 0.04  # Of a feature's range: our guess, which keeps the posteriors smooth.
_RARE = 0.005  # The share of values at either end where densities are not trusted.


@dataclass(frozen=True)
class Published:
    prior: float
    """The probability that two neighbouring regions belong together."""
    posteriors: list[list[float]]
    """The same, given one feature, at equal steps from 0 to 1."""
    least_sizes: list[float]
    """The pixels that the smaller region needs for each feature to count."""
    threshold: float = 0.5

    def segment(self, rgb: Array, progress: Progress) -> MergeTree:
        return merge(*single_pixels(rgb), self.separate, progress)

    def separate(self, graph: Graph) -> Array:
        *features, size = pair_features(graph)
        odds = np.full(len(size), _log_odds(self.prior))
        for feature, posterior, least in zip(features, self.posteriors, self.least_sizes, strict=True):
            evidence = _log_odds(posterior) - _log_odds(self.prior)
            odds += np.interp(feature, _GRID, evidence) * (size >= least)
        return sigmoid(-odds)


def single_pixels(rgb: Array) -> tuple[Array, Graph]:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    leaves = np.arange(grey.size, dtype=np.int32).reshape(grey.shape)
    fine, coarse = (np.hypot(*gradient(each)) for each in (grey, blur(grey, 1)))
    return leaves, Graph.of(leaves, [grey, fine], [coarse])


def pair_features(graph: Graph) -> Array:
    """(4, borders): the three features, then the smaller region's size."""
    area, pairs = graph.sums[0], graph.by_size()
    brightness, slope = (graph.sums[1:] / area)[:, pairs]
    on_border = graph.border_sums[1] / graph.border_sums[0]
    texture = on_border / (on_border + slope.min(axis=0) + _FLAT_SLOPE)
    arrangement = (graph.border_sums[0] * (1 / area[pairs]).sum(axis=0) / 8) ** 0.25
    return np.stack([np.abs(brightness[0] - brightness[1]) ** 0.5, texture, arrangement, area[pairs[0]]])


def fit_published(table: Array) -> Published:
    """From columns of `pair_features`, each followed by the share of people who part the two regions."""
    *features, size, apart = table
    together = np.random.default_rng(0).random(len(apart)) >= apart
    prior = float((together.sum() + 1) / (len(together) + 2))
    posteriors = [_posterior(feature, together) for feature in features]
    right = [
        (np.interp(feature, _GRID, posterior) > prior) == together
        for feature, posterior in zip(features, posteriors, strict=True)
    ]
    reliable = [np.array(_posterior(np.log(size) / _LARGEST_LOG_SIZE, each)) > 0.5 for each in right]
    least = np.maximum(np.exp(_LARGEST_LOG_SIZE * _GRID[np.argmax(reliable, axis=1)]), _PAPERS_SIZES).round()
    return Published(prior, posteriors, [1.0, *least[1:].tolist()])  # Brightness always counts.


def _posterior(values: Array, holds: Array) -> list[float]:
    """Bayes' theorem on the two classes' 1-d densities."""
    places = _GRID.clip(
        *np.quantile(values, [_RARE, 1 - _RARE])
    )  # Beyond the data, both densities are noise.
    yes, no = (
        chosen.sum() * estimate(values[chosen], (0, 1), least_bandwidth=_LEAST_BANDWIDTH)(places)
        if chosen.any()
        else 0
        for chosen in (holds, ~holds)
    )
    return list(np.clip(yes / (yes + no), 1e-4, 1 - 1e-4).round(5).tolist())


def _log_odds(probability: float | list[float]) -> Array:
    return np.asarray(np.log(probability) - np.log1p(-np.array(probability)))
