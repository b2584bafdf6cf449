"""The paper's two Gaussian mixtures, and a Bayes decision between them."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.mrd.library import Library
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.published.training import TrainingEvents
from medseg_gui.numerics.statistics import sigmoid

_EVENTS = 15_000  # For each class.
_CLOSE_CALL = 0.02


@dataclass(frozen=True, eq=False)
class BayesMixtures:
    mixture: Mixture
    """Both classes' components, weighted by their class's prior."""
    is_blast: Array

    @classmethod
    def trained(
        cls, library: Library, blast_components: int = 10, other_components: int = 2
    ) -> "BayesMixtures":
        training = TrainingEvents.drawn(library, _EVENTS)
        blasts, others = (
            mixtures.fit(training.blasts, blast_components),
            mixtures.fit(training.others, other_components),
        )
        parts = (
            blasts.weighted(blasts.weights * training.prior),
            others.weighted(others.weights * (1 - training.prior)),
        )
        return cls(Mixture.joined(parts), np.repeat([True, False], [len(blasts), len(others)]))

    def __call__(self, events: Array, progress: Progress) -> Array:
        """In single precision, and again in double where the decision is close."""
        probabilities = self.mixture.probability(events, self.is_blast)
        close = np.flatnonzero(np.abs(probabilities - 0.5) < _CLOSE_CALL)
        offsets = events[:, close].T - self.mixture.means[:, None]
        squares = (offsets @ np.linalg.inv(self.mixture.covariances) * offsets).sum(axis=2)
        scores = (np.log(self.mixture.weights) - self.mixture.log_volumes)[:, None] - squares / 2
        blast, other = (np.logaddexp.reduce(scores[part]) for part in (self.is_blast, ~self.is_blast))
        probabilities[close] = sigmoid(blast - other)
        return probabilities
