"""Linear SVM and logistic regression by Newton's method, fast enough to refit on every frame.

Both minimise ½|w|² + Σ loss(margin), as scikit-learn does with C = 1. A pixel's margin is its label
times the decision.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array

_INTERCEPT_SCALE = 10.0  # The intercept is a weight on this constant, and so is hardly penalised.
_CORNER = 0.3  # The hinge's corner is rounded over this width, which gives it a second derivative.
_TOLERANCE = 0.01
_MAX_ROUNDS = 100


@dataclass(frozen=True)
class Loss:
    pull: Callable[[Array], Array]
    """Minus the loss's slope at each margin: from 0 to 1."""
    steepness: float
    """The curvature, wherever the pull is changing."""
    curvature: Callable[[Array], Array | float]
    """From those pulls, as a share of `steepness`."""


def _hinge_pull(margin: Array) -> Array:
    pull: Array = margin * (-1 / _CORNER)
    pull += 1 / _CORNER + 0.5
    return pull.clip(0, 1, out=pull)


HINGE = Loss(_hinge_pull, 1 / _CORNER, lambda pull: 1.0)
LOGISTIC = Loss(lambda margin: 0.5 - 0.5 * np.tanh(margin / 2), 1.0, lambda pull: pull * (1 - pull))


def fit(features: Array, labels: Array, loss: Loss) -> Array:
    """Weights, with the intercept last, for (dimensions, pixels) features and labels of ±1."""
    return next(sliding_fits(features, labels, loss, len(features)))


def sliding_fits(traces: Array, labels: Array, loss: Loss, window: int) -> Iterator[Array]:
    """`fit` on every window of (frames, pixels) traces, each starting from the answer before it."""
    classes = np.stack([labels > 0, labels < 0]).astype(np.float32)
    positive, negative = classes @ traces.T / classes.sum(axis=1, keepdims=True).clip(min=1)
    centre, signs = (positive + negative) / 2, labels.astype(np.float32)
    signed = np.empty((len(traces) + 1, len(labels)), np.float32)
    np.subtract(traces, centre[:, None], out=signed[1:])
    signed[1:] *= signs
    difference = (positive - negative)[:window]
    weights = np.r_[0, 4 * difference / max(difference @ difference, 1e-2)].astype(np.float32)
    for start in range(len(traces) - window + 1):
        # The row that has just left the window becomes the intercept's, so that nothing is copied.
        signed[start] = _INTERCEPT_SCALE * signs
        weights = _newton(signed[start : start + window + 1], weights, loss)
        yield np.append(
            weights[1:], weights[0] * _INTERCEPT_SCALE - weights[1:] @ centre[start : start + window]
        )
        weights[1:-1] = weights[2:]


def decide(weights: Array, features: Array) -> Array:
    """Positive for tissue, and ±1 at the SVM's margins."""
    decision: Array = weights[:-1] @ features + weights[-1]
    return decision


def _newton(signed: Array, weights: Array, loss: Loss) -> Array:
    margin = weights @ signed
    pull = loss.pull(margin)
    for _ in range(_MAX_ROUNDS):
        downhill = signed @ pull - weights
        curved = np.flatnonzero(np.abs(pull - 0.5) < 0.4995)
        factor = signed.take(curved, axis=1) * np.sqrt(
            np.float32(loss.steepness) * loss.curvature(pull[curved])
        )
        direction = _solve(factor, downhill).astype(np.float32)
        gain = float(downhill @ direction)
        if gain <= 0:
            break
        step, margin, pull = _line_search(weights, direction, margin, direction @ signed, gain, loss)
        weights = weights + step * direction
        if gain < _TOLERANCE * (weights @ weights + pull.sum()):
            break
    return weights


def _line_search(
    weights: Array, direction: Array, margin: Array, change: Array, gain: float, loss: Loss
) -> tuple[float, Array, Array]:
    """A step at which the objective has nearly stopped falling, by false position on its slope."""
    along, length = float(weights @ direction), float(direction @ direction)
    low, low_slope, step = 0.0, -gain, 1.0
    high, high_slope = 1.0, 0.0
    for _ in range(30):
        moved = margin + step * change
        pull = loss.pull(moved)
        slope = along + step * length - float(pull @ change)
        if abs(slope) < 0.3 * gain or (slope < 0 and step == 1):
            return step, moved, pull
        if slope > 0:
            high, high_slope = step, slope
        else:
            low, low_slope = step, slope
        step = low + (high - low) * min(max(low_slope / (low_slope - high_slope), 0.2), 0.8)
    return 0.0, margin, loss.pull(margin)


def _solve(factor: Array, vector: Array) -> Array:
    """(I + factor factorᵀ)⁻¹ vector, through the smaller of the two Gram matrices."""
    wide = factor.shape[1] >= factor.shape[0]
    factor = factor if wide else factor.astype(float)
    gram = (factor @ factor.T if wide else factor.T @ factor).astype(float)
    gram.flat[:: len(gram) + 1] += 1
    if wide:
        return np.linalg.solve(gram, vector)
    solution: Array = vector - factor @ np.linalg.solve(gram, vector @ factor)
    return solution
