"""Dense networks in NumPy, for the default method and the paper's auto-encoder.

scikit-learn has one too, but takes a second to import and cannot be cancelled between batches.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

_BATCH = 256


@dataclass(frozen=True, eq=False)
class DenseLayer:
    weights: Array
    biases: Array
    rectified: bool

    @classmethod
    def new(cls, inputs: int, outputs: int, rectified: bool, random: np.random.Generator) -> "DenseLayer":
        spread = np.float32(np.sqrt((2 if rectified else 1) / inputs))
        weights = random.standard_normal((inputs, outputs), np.float32) * spread
        return cls(weights, np.zeros(outputs, np.float32), rectified)

    def __call__(self, rows: Array) -> Array:
        sums = rows @ self.weights
        sums += self.biases
        return np.asarray(np.maximum(sums, 0, out=sums) if self.rectified else sums)


def through(layers: Sequence[DenseLayer], rows: Array) -> Array:
    for layer in layers:
        rows = layer(rows)
    return rows


def softmax_error(outputs: Array, wanted: Array) -> Array:
    odds = np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -30))  # Denormals are slow.
    return np.asarray(odds / odds.sum(axis=1, keepdims=True) - wanted)


def descend(
    layers: Sequence[DenseLayer],
    inputs: Array,
    wanted: Array,
    error: Callable[[Array, Array], Array],
    passes: int,
    random: np.random.Generator,
    progress: Progress,
    first_rate: float = 1e-3,
) -> None:
    """Adam, in place, at a rate that falls to zero. `error` is the loss's gradient at the outputs."""
    moments = {
        id(p): np.zeros((2, *p.shape), np.float32) for layer in layers for p in (layer.weights, layer.biases)
    }
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(passes)])
    for step, start in enumerate(progress.each(range(0, len(order), _BATCH), "Training"), 1):
        batch = order[start : start + _BATCH]
        activities = [inputs[batch]]
        for layer in layers:
            activities.append(layer(activities[-1]))
        gradient = error(activities[-1], wanted[batch]) / len(batch)
        rate = first_rate * (1 - start / len(order)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for layer, before, after in zip(layers[::-1], activities[-2::-1], activities[:0:-1], strict=True):
            gradient = gradient * (after > 0) if layer.rectified else gradient
            slopes = before.T @ gradient, gradient.sum(axis=0)
            gradient = gradient @ layer.weights.T
            for parameter, slope in zip((layer.weights, layer.biases), slopes, strict=True):
                mean, square = moments[id(parameter)]
                mean += 0.1 * (slope - mean + 1e-20)  # A silent unit's would decay into denormals.
                square += 0.001 * (slope**2 - square)
                parameter -= rate * mean / (np.sqrt(square) + 1e-8)
