"""The paper's stacked auto-encoder: 1000-500-250-30 learnt without labels, then 15 and 2 with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

ENCODER, HEAD = (1000, 500, 250, 30), (15, 2)
_BATCH, _RATE = 256, 1e-3
_UNLABELLED_PASSES, _LABELLED_PASSES = 1, 3


@dataclass(frozen=True, eq=False)
class _Layer:
    weights: Array
    biases: Array
    rectified: bool

    @classmethod
    def new(cls, inputs: int, outputs: int, rectified: bool, random: np.random.Generator) -> "_Layer":
        weights = random.standard_normal((inputs, outputs), np.float32) * np.float32(
            np.sqrt((1 + rectified) / inputs)
        )
        return cls(weights, np.zeros(outputs, np.float32), rectified)

    def __call__(self, rows: Array) -> Array:
        sums = rows @ self.weights + self.biases
        return np.asarray(np.maximum(sums, 0, out=sums) if self.rectified else sums)


@dataclass(frozen=True, eq=False)
class Autoencoder:
    mean: Array
    spread: Array
    layers: Sequence[_Layer]

    def log_odds(self, rows: Array) -> Array:
        rows = (rows - self.mean) / self.spread
        for layer in self.layers:
            rows = layer(rows)
        return np.asarray(rows[:, 1] - rows[:, 0])


def train(rows: Array, is_blast: Array, progress: Progress) -> Autoencoder:
    """Each encoder layer first learns to reproduce its input. `rows` is (events, channels)."""
    random, mean, spread = np.random.default_rng(0), rows.mean(axis=0), rows.std(axis=0) + 1e-6
    inputs = codes = (rows - mean) / spread
    layers: list[_Layer] = []
    for number, size in enumerate(ENCODER):
        layers.append(_Layer.new(codes.shape[1], size, size != ENCODER[-1], random))
        pair, part = (
            [layers[-1], _Layer.new(size, codes.shape[1], False, random)],
            progress.part(number / 8, (number + 1) / 8),
        )
        _descend(pair, codes, codes, np.subtract, _UNLABELLED_PASSES, random, part)
        codes = layers[-1](codes)
    layers += [_Layer.new(ENCODER[-1], HEAD[0], True, random), _Layer.new(*HEAD, False, random)]
    wanted = np.eye(2, dtype=np.float32)[is_blast.astype(int)]
    _descend(layers, inputs, wanted, _softmax_error, _LABELLED_PASSES, random, progress.part(0.5, 1))
    return Autoencoder(mean, spread, layers)


def _softmax_error(outputs: Array, wanted: Array) -> Array:
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True) - wanted)


def _descend(
    layers: Sequence[_Layer],
    inputs: Array,
    wanted: Array,
    error: Callable[[Array, Array], Array],
    passes: int,
    random: np.random.Generator,
    progress: Progress,
) -> None:
    """Adam, in place. `error` is the loss's gradient at the outputs."""
    moments = {
        id(p): np.zeros((2, *p.shape), np.float32) for layer in layers for p in (layer.weights, layer.biases)
    }
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(passes)])
    for step, start in enumerate(progress.each(range(0, len(order), _BATCH), "Training the auto-encoder"), 1):
        batch = order[start : start + _BATCH]
        activities = [inputs[batch]]
        for layer in layers:
            activities.append(layer(activities[-1]))
        gradient = error(activities[-1], wanted[batch]) / len(batch)
        rate = _RATE * (1 - start / len(order)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for layer, before, after in zip(layers[::-1], activities[-2::-1], activities[:0:-1], strict=True):
            gradient = gradient * (after > 0) if layer.rectified else gradient
            slopes = before.T @ gradient, gradient.sum(axis=0)
            gradient = gradient @ layer.weights.T
            for parameter, slope in zip((layer.weights, layer.biases), slopes, strict=True):
                mean, square = moments[id(parameter)]
                mean += 0.1 * (slope - mean)
                square += 0.001 * (slope**2 - square)
                parameter -= rate * mean / (np.sqrt(square) + 1e-8)
