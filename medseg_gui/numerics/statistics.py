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
    """The logistic function, in a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.multiply(log_odds, 0.5)))
