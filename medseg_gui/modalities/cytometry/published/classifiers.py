"""The classifiers of Rota et al. (2016), trained on events drawn from a library's mixtures.

Each is fixed once trained: it maps events, as (channels, events), to the probability of being a blast.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.mrd.library import Components
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.published import autoencoder

Classifier = Callable[[Array, Progress], Array]

_MIXTURE_EVENTS, _NETWORK_EVENTS, _SVM_EVENTS = 15_000, 8_000, 3_000
"""Drawn for each class."""
_BLOCK = 4096
_CLOSE_CALL = 0.02


@dataclass(frozen=True, eq=False)
class TrainingEvents:
    """As many blasts as other cells, with the prior that puts the balance right."""

    blasts: Array
    others: Array
    prior: float

    @classmethod
    def drawn(cls, library: Components, count: int) -> "TrainingEvents":
        """Every sample counts alike. The prior is the blasts' average relative frequency."""
        shares = (
            library.mixture.weights / np.bincount(library.entries, library.mixture.weights)[library.entries]
        )
        random, whole = np.random.default_rng(0), library.mixture.weighted(shares)
        blasts, others = (
            whole.taking(part).draw(count, random) for part in (library.is_target, ~library.is_target)
        )
        return cls(blasts, others, float(shares[library.is_target].sum() / shares.sum()))

    @property
    def labelled(self) -> tuple[Array, Array]:
        """(events, channels), and which are blasts."""
        return np.c_[self.blasts, self.others].T, np.repeat([True, False], self.blasts.shape[1])

    def with_prior(self, even_log_odds: Array) -> Array:
        return _logistic(even_log_odds + np.log(self.prior / (1 - self.prior)))


@dataclass(frozen=True, eq=False)
class BayesMixtures:
    mixture: Mixture
    """Both classes' components, weighted by their class's prior."""
    is_blast: Array

    @classmethod
    def trained(
        cls, library: Components, blast_components: int = 10, other_components: int = 2
    ) -> "BayesMixtures":
        training = TrainingEvents.drawn(library, _MIXTURE_EVENTS)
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
        probabilities[close] = _logistic(blast - other)
        return probabilities


def train_autoencoder(library: Components, progress: Progress) -> Classifier:
    training = TrainingEvents.drawn(library, _NETWORK_EVENTS)
    network = autoencoder.train(*training.labelled, progress)
    return _in_blocks(lambda rows: training.with_prior(network.log_odds(rows)))


def train_svm(library: Components, progress: Progress) -> Classifier:
    """A radial kernel. Its margin becomes odds by Platt's scaling on every third event, which is held out."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    progress.update(0, "Training the SVM")
    training = TrainingEvents.drawn(library, _SVM_EVENTS)
    rows, labels = training.labelled
    held, gamma = np.arange(len(rows)) % 3 == 0, float(1 / (rows.shape[1] * rows.var()))
    machine = SVC(C=10, gamma=gamma).fit(rows[~held], labels[~held])
    vectors = machine.support_vectors_.astype(np.float32)

    def margins(block: Array) -> Array:
        return np.asarray(rbf_kernel(block, vectors, gamma) @ machine.dual_coef_.T + machine.intercept_)

    platt = LogisticRegression().fit(margins(rows[held]), labels[held])
    return _in_blocks(lambda block: training.with_prior(platt.decision_function(margins(block))))


def _in_blocks(classify: Callable[[Array], Array]) -> Classifier:
    def classifier(events: Array, progress: Progress) -> Array:
        starts = progress.each(range(0, events.shape[1], _BLOCK), "Classifying events")
        return np.concatenate(
            [classify(events[:, start : start + _BLOCK].T) for start in starts], dtype=np.float32
        )

    return classifier


def _logistic(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
