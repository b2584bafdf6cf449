"""The paper's stacked auto-encoder: 1000-500-250-30 learnt without labels, then 15 and 2 with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.mrd.library import Library
from medseg_gui.modalities.cytometry.mrd.network import DenseLayer, descend, softmax_error, through
from medseg_gui.modalities.cytometry.published.training import Classifier, TrainingEvents, in_blocks

ENCODER, HEAD = (1000, 500, 250, 30), (15, 2)
_EVENTS = 8_000  # For each class.
_UNLABELLED_PASSES, _LABELLED_PASSES = 1, 3


@dataclass(frozen=True, eq=False)
class Autoencoder:
    mean: Array
    spread: Array
    layers: Sequence[DenseLayer]

    def log_odds(self, rows: Array) -> Array:
        rows = through(self.layers, (rows - self.mean) / self.spread)
        return np.asarray(rows[:, 1] - rows[:, 0])


def trained(library: Library, progress: Progress) -> Classifier:
    training = TrainingEvents.drawn(library, _EVENTS)
    network = _train(*training.labelled, progress)
    return in_blocks(lambda rows: training.with_prior(network.log_odds(rows)))


def _train(rows: Array, is_blast: Array, progress: Progress) -> Autoencoder:
    """Each encoder layer first learns to reproduce its input. `rows` is (events, channels)."""
    random, mean, spread = np.random.default_rng(0), rows.mean(axis=0), rows.std(axis=0) + 1e-6
    inputs = codes = (rows - mean) / spread
    layers: list[DenseLayer] = []
    for number, size in enumerate(ENCODER):
        layers.append(DenseLayer.new(codes.shape[1], size, size != ENCODER[-1], random))
        pair, part = (
            [layers[-1], DenseLayer.new(size, codes.shape[1], False, random)],
            progress.part(number / 8, (number + 1) / 8),
        )
        descend(pair, codes, codes, np.subtract, _UNLABELLED_PASSES, random, part)
        codes = layers[-1](codes)
    layers += [DenseLayer.new(ENCODER[-1], HEAD[0], True, random), DenseLayer.new(*HEAD, False, random)]
    wanted = np.eye(2, dtype=np.float32)[is_blast.astype(int)]
    descend(layers, inputs, wanted, softmax_error, _LABELLED_PASSES, random, progress.part(0.5, 1))
    return Autoencoder(mean, spread, layers)
