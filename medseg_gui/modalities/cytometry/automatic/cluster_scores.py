"""Judges a whole cluster, by its centre and its spread, against the library's labelled components."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.mrd.library import Components
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.sample import evenly

_SPREAD_WEIGHT, _KERNEL, _RIDGE = 0.6, 0.15, 0.1
_LANDMARKS = 300  # Of each class.
_LIKELY, _UNSURE, _AKIN = 0.52, 0.33, 0.17
_UNFAMILIAR, _REMOTE, _FOREIGN = 0.8, 1.1, 1.5
"""Distances from the library's other cells, over the antibodies, in its units."""
_IN_LINE = 0.7
"""The share of a cluster's antibody variance that lies along one line when the staining is unspecific."""
_PLASMA_CELLS = {"CD38": (3.0, np.inf), "CD45": (3.0, np.inf), "CD10": (-np.inf, 1.5), "CD34": (-np.inf, 1.1)}


@dataclass(frozen=True, eq=False)
class ClusterScorer:
    """Kernel ridge regression on a few landmarks."""

    components: Components
    landmarks: Array
    weights: Array

    @classmethod
    def trained_on(cls, components: Components) -> "ClusterScorer":
        features, wanted = _features(components.mixture), components.is_target
        landmarks = np.concatenate(
            [part[evenly(len(part), _LANDMARKS)] for part in (features[wanted], features[~wanted])]
        )
        design = _likeness(features, landmarks)
        penalty = _RIDGE * _likeness(landmarks, landmarks) + 1e-3 * np.eye(len(landmarks))
        return cls(components, landmarks, np.linalg.solve(design.T @ design + penalty, design.T @ wanted))

    def score(self, clusters: Mixture) -> Array:
        """Near 1 for the target; near 0 for other cells, and for what resembles nothing."""
        return np.asarray(
            _likeness(_features(clusters), self.landmarks) @ self.weights * ~self._harmless(clusters)
        )

    def atypical(self, clusters: Mixture, unfamiliar: bool = False) -> tuple[Array, Array]:
        """The clusters that it would be unsafe to pass over: the strong suspects, and the weak ones.

        With `unfamiliar`, only those far from all normal cells are strong.
        """
        library, score, stains = self.components, self.score(clusters), self.components.antibodies
        limits = np.percentile(library.mixture.log_volumes[library.is_target], [50, 80])
        tight, compact = (clusters.log_volumes <= limits[:, None]) & ~self._harmless(clusters)
        others = library.mixture.means[~library.is_target]
        distances = np.linalg.norm(clusters.means[:, None, stains] - others[:, stains], axis=2)
        distance = np.sort(distances, axis=1)[:, min(2, len(others) // 20)]  # One oddity vouches for nothing.
        strong = (compact & (score > _LIKELY)) | (tight & (score > _AKIN) & (distance > _UNFAMILIAR))
        if unfamiliar:
            strong &= distance > _REMOTE
        return strong, (tight & (score > _UNSURE)) | (compact & (distance > _FOREIGN))

    def _harmless(self, clusters: Mixture) -> Array:
        """Plasma cells and unspecific staining, which libraries lump in, unless they are the target."""
        library = self.components.mixture.taking(self.components.is_target)
        found = np.zeros(len(clusters), bool)
        for test in (self._plasma_cells, self._in_line):
            found |= test(clusters) & (test(library).mean() < 0.05)
        return found

    def _plasma_cells(self, clusters: Mixture) -> Array:
        levels = dict(zip(self.components.channels, clusters.means.T, strict=True))
        if not set(_PLASMA_CELLS) <= set(levels):
            return np.zeros(len(clusters), bool)
        within = [(low < levels[m]) & (levels[m] < high) for m, (low, high) in _PLASMA_CELLS.items()]
        return np.asarray(np.all(within, axis=0))

    def _in_line(self, clusters: Mixture) -> Array:
        if len(stains := self.components.antibodies) < 5:
            return np.zeros(len(clusters), bool)
        covariances = clusters.on(stains).covariances
        spreads = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
        correlations = covariances / spreads[:, None] / spreads[:, :, None]
        return np.asarray(np.linalg.eigvalsh(correlations)[:, -1] > _IN_LINE * len(stains))


def _features(mixture: Mixture) -> Array:
    spreads = np.log(np.diagonal(mixture.covariances, axis1=1, axis2=2)) / 2
    return np.asarray(np.c_[mixture.means, _SPREAD_WEIGHT * spreads])


def _likeness(first: Array, second: Array) -> Array:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.exp(-_KERNEL * squares))
