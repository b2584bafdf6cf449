"""How well scores tell two classes apart, with 95 % intervals."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.statistics import Z_95, wilson_interval
from medseg_gui.numerics.validation import auc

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
    shares = _share(hits, hits + misses), _share(clears, alarms + clears)
    accuracy = (hits + clears) / len(scores)
    return Performance(auc_estimate(scores, positive), *shares, hits, misses, alarms, clears, accuracy)


def auc_estimate(scores: Array, positive: Array) -> Estimate:
    """With Newcombe's score interval, which does not collapse when the classes are wholly apart."""
    area, pairs = _CANDIDATES, positive.sum() * (~positive).sum()
    variance = area * (1 - area) * (1 + (len(scores) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area)))
    found = auc(scores, positive)
    plausible = area[(area - found) ** 2 <= Z_95**2 * variance / pairs]
    return _rounded(found, plausible[0], plausible[-1])


def _share(successes: int, count: int) -> Estimate:
    return _rounded(successes / count, *wilson_interval(successes, count))


def _rounded(value: float, low: float, high: float) -> Estimate:
    return Estimate(value, round(float(low), 4), round(float(high), 4))
