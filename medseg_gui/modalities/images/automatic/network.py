"""A small neural network as plain numbers: scikit-learn fits it, and NumPy alone applies it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic import constants
from medseg_gui.numerics.statistics import sigmoid

_SUREST = 15  # Log odds. Beyond them a probability would round to 0 or 1.


@dataclass(frozen=True)
class Perceptron:
    layers: list[list[list[float]]]
    """Each has a row of weights for every input, then a row of biases."""

    @cached_property
    def matrices(self) -> list[Array]:
        return [np.array(layer, np.float32) for layer in self.layers]

    def probability(self, features: Array) -> Array:
        """For features of shape (features, samples)."""
        values = features.T
        for index, matrix in enumerate(self.matrices):
            values = (np.maximum(values, 0, out=values) if index else values) @ matrix[:-1]
            values += matrix[-1]
        return sigmoid(values[:, 0].clip(-_SUREST, _SUREST))


def fit_network(features: Array, shares: Array, hidden: tuple[int, ...], progress: Progress) -> Perceptron:
    """`shares` says, for each sample, what part of the people answered yes."""
    from sklearn.neural_network import MLPClassifier  # Slow to import, and only training needs it.

    centre, spread = features.mean(axis=1), features.std(axis=1) + 1e-3
    samples = np.ascontiguousarray((features.T - centre) / spread, np.float32)
    random = np.random.default_rng(0)
    classifier = MLPClassifier(hidden, alpha=constants.WEIGHT_DECAY, random_state=0)
    for batch in progress.each(constants.BATCHES, "Training"):
        classifier.set_params(batch_size=min(batch, len(samples) // 100 + 1))
        classifier.partial_fit(samples, random.random(len(shares)) < shares, classes=[False, True])
    weights, biases = list(classifier.coefs_), list(classifier.intercepts_)
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - centre @ weights[0]
    return Perceptron(
        [np.vstack(each).astype(float).round(5).tolist() for each in zip(weights, biases, strict=True)]
    )
