"""How well scores tell two classes apart, with 95 % intervals."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array

_Z = 1.959964
_CANDIDATES = np.linspace(0, 1, 10_001)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f}–{self.high:.2f})"


@dataclass(frozen=True)
class Performance:
    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    accuracy: float

    @property
    def balanced_accuracy(self) -> float:
        return (self.sensitivity.value + self.specificity.value) / 2


def performance(scores: Array, positive: Array) -> Performance:
    called = scores > 0.5
    hits, misses, alarms, clears = np.bincount(2 * ~positive + ~called, minlength=4).tolist()
    shares = _wilson(hits, hits + misses), _wilson(clears, alarms + clears)
    accuracy = (hits + clears) / len(scores)
    return Performance(auc_estimate(scores, positive), *shares, hits, misses, alarms, clears, accuracy)


def auc(scores: Array, positive: Array) -> float:
    """The chance that a positive subject outscores a negative one; a tie counts half."""
    negatives = np.sort(scores[~positive])
    beaten = negatives.searchsorted(scores[positive], "left") + negatives.searchsorted(
        scores[positive], "right"
    )
    return float(beaten.mean() / (2 * len(negatives)))


def auc_estimate(scores: Array, positive: Array) -> Estimate:
    """With Newcombe's score interval, which does not collapse when the classes are wholly apart."""
    area, pairs = _CANDIDATES, positive.sum() * (~positive).sum()
    variance = area * (1 - area) * (1 + (len(scores) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area)))
    return _score_interval(auc(scores, positive), variance / pairs)


def roc_curve(scores: Array, positive: Array) -> tuple[Array, Array]:
    """1 − specificity and sensitivity, at every threshold."""
    called = scores >= np.r_[np.inf, np.unique(scores)[::-1]][:, None]
    return called[:, ~positive].mean(1), called[:, positive].mean(1)


def _wilson(successes: int, count: int) -> Estimate:
    return _score_interval(successes / count, _CANDIDATES * (1 - _CANDIDATES) / count)


def _score_interval(value: float, variance: Array) -> Estimate:
    """Every candidate from which the value lies within 1.96 of that candidate's own standard deviations."""
    plausible = _CANDIDATES[(_CANDIDATES - value) ** 2 <= _Z**2 * variance]
    return Estimate(value, round(float(plausible[0]), 4), round(float(plausible[-1]), 4))
