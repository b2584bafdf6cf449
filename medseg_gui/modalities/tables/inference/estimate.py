"""An effect with its 95 % interval and its test."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.statistics import Z_95

Interval = tuple[float, float]
NO_INTERVAL = (math.nan, math.nan)
_HUGE_CHI_SQUARE = 1e4  # From here its root is as good as normal, and SciPy's inversion is slow.


@dataclass(frozen=True)
class Effect:
    """NaN stands for what the data cannot support."""

    test: str
    p: float
    measure: str
    effect: float
    interval: Interval
    n: int
    strength: float = 0.0
    """The size of the effect as a correlation, from 0 to 1."""
    counts: str = "row"
    """What `n` counts."""


def t_test(statistic: float, freedom: float) -> float:
    return float(2 * special.stdtr(freedom, -abs(statistic)))


def z_test(statistic: float) -> float:
    return float(2 * special.ndtr(-abs(statistic)))


def t_interval(centre: float, error: float, freedom: float) -> Interval:
    reach = float(special.stdtrit(freedom, 0.975)) * error
    return centre - reach, centre + reach


def from_chi_square(
    test: str, measure: str, statistic: float, freedom: int, greatest: float, n: int, inflation: float = 1
) -> Effect:
    """√(χ² / its greatest value), with the interval of its noncentrality.

    `inflation` is how many rows are worth one independent row.
    """
    effect, statistic = math.sqrt(min(statistic / greatest, 1)), statistic / inflation

    def bound(share: float) -> float:
        if statistic > _HUGE_CHI_SQUARE:
            return float(math.sqrt(max(statistic - freedom, 0)) + (-Z_95 if share > 0.5 else Z_95)) ** 2
        reached = special.chdtr(freedom, statistic) > share
        return float(special.chndtrinc(statistic, freedom, share)) if reached else 0.0

    low, high = (math.sqrt(min(bound(share) * inflation / greatest, 1)) for share in (0.975, 0.025))
    strength = math.sqrt(max(effect**2 - freedom / greatest, 0) / max(1 - freedom / greatest, 1e-9))
    p = float(special.chdtrc(freedom, statistic))
    return Effect(test, p, measure, effect, (min(low, effect), max(high, effect)), n, strength)


def q_values(p: Array) -> Array:
    """The least false-discovery rate at which each test counts (Benjamini and Hochberg 1995).

    SciPy's is in `scipy.stats`, whose import (0.45 s) would double the time of the command.
    """
    order = np.argsort(p)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate((p[order] * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.minimum(q, 1)
