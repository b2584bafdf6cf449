"""Places, spreads and fits that a few wild values do not move."""

from collections.abc import Callable

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.density.constants import FAR_SPANS, MOST_SKEW, SKEW_POWER, WILD_RESIDUAL


def quantiles(values: Array, shares: Array | tuple[float, ...]) -> Array:
    """The nearest order statistics along the first axis: many times quicker than `np.quantile`.

    For fits only: a median that is shown must be the usual one.
    """
    places = np.rint(np.asarray(shares) * (len(values) - 1)).astype(int)
    return np.asarray(np.sort(values, axis=0)[places])


def even_grid(values: Array, tail: float = 0.0) -> Array:
    """Across the values, but for a share at either end."""
    low, high = quantiles(tamed(values), (tail, 1 - tail))
    return np.asarray(np.linspace(low, high, 96))


def tamed(values: Array) -> Array:
    """With the wild values of each column drawn in to a fence."""
    low, high = quantiles(values, (0.05, 0.95))
    return np.asarray(np.clip(values, 2 * low - high, 2 * high - low))


def usual_range(values: Array) -> tuple[float, float]:
    """Values outside this are far from the rest of these finite ones."""
    low, high = quantiles(values[:: len(values) // 20000 + 1], (0.1, 0.9))
    if low == high:
        others = values[values != low]
        low, high = quantiles(np.r_[others, np.full(len(others) // 4 + 1, low)], (0.1, 0.9))
    reach = FAR_SPANS * (high - low)
    # A skewed measurement has a long upper tail by nature.
    return low - reach, max(
        high + reach, high * min(high / low, MOST_SKEW) ** SKEW_POWER if low > 0 else high
    )


def standardiser(points: Array) -> tuple[Array, Array]:
    """The centre and the spread of each column."""
    calm = tamed(points)
    return calm.mean(axis=0), np.maximum(calm.std(axis=0), 1e-150)


def regress(design: Array, target: Array) -> Array:
    """Least squares, reweighted twice so that far residuals count for little."""
    weighted = design.T
    for remaining in (2, 1, 0):
        normal = weighted @ design
        normal[np.diag_indices_from(normal)] *= 1 + 1e-10
        coefficients: Array = np.linalg.solve(normal + 1e-12 * np.eye(len(normal)), weighted @ target)
        if remaining:
            misses = np.abs(target - design @ coefficients)
            weighted = design.T / (1 + (misses / (WILD_RESIDUAL * misses.mean() + 1e-150)) ** 2)
    return coefficients


def fit_curve(x: Array, y: Array, knots: int = 0) -> Callable[[Array], Array]:
    """A straight line, or with `knots` a cubic spline that has them at quantiles of x."""
    calm = tamed(x)
    centre, spread = calm.mean(), calm.std() + 1e-150
    low, high = (calm.min(), calm.max()) if knots else (-np.inf, np.inf)
    places = (quantiles(calm, (np.arange(knots) + 0.5) / knots) - centre) / spread if knots else np.empty(0)

    def design(values: Array) -> Array:
        standard = (np.clip(values, low, high) - centre) / spread
        distances = np.abs(standard - places[:, None])
        return np.vstack([np.ones(len(values)), standard, distances * distances * distances]).T

    # Wild rows are left out, not drawn in: on a steep curve that would bend its end.
    usual = (calm == x) & (np.abs(y - np.median(y)) <= 10 * np.ptp(tamed(y)))
    coefficients = regress(design(x[usual]), y[usual])
    return lambda values: np.asarray(design(values) @ coefficients)
