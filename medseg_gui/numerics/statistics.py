"""Small statistics that several tabs use. SciPy has them too, but takes too long to import for so little."""

import math

import numpy as np
from numpy.typing import ArrayLike

from medseg_gui.core.arrays import Array

Z_95 = 1.959964
"""The standard normal's 97.5th percentile."""


def wilson_interval(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's 95 % interval of a share, from 0 to 1."""
    reach = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    centre, total = successes + Z_95**2 / 2, trials + Z_95**2
    return max(0.0, (centre - reach) / total), min(1.0, (centre + reach) / total)


def sigmoid(log_odds: ArrayLike) -> Array:
    """The logistic function. Stored image models depend on this form: another moves their regions."""
    with np.errstate(over="ignore"):  # An infinite term rightly gives 0.
        return np.asarray(1 / (1 + np.exp(np.negative(log_odds))))
