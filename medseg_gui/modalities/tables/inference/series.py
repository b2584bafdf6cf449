"""How much evidence two series hold, when each row is much like the one before it."""

import math

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import t_test
from medseg_gui.modalities.tables.inference.independent import correlation

# Chosen on generated random walks, with and without trends and noise.
_LEAST_STRETCHES = 20  # Independent ones. With fewer, their number cannot be told from that of a walk.
_WALK_RETURNS = 80  # Rows × (1 − autocorrelation), which a walk seldom reaches, whatever its length.
_AVERAGED = 200  # The most stretches that those returns are counted in.
_WHITE = 0.85  # 1 − autocorrelation, below which a few rows cannot be told from a walk.
_TREND_DEGREE = 3
_STANDARD_ERRORS = 2.5  # Of an autocorrelation that is taken for real.


def persists(values: Array) -> bool:
    """Whether values in the order of time are more like their neighbours than chance allows."""
    return len(values) > 3 and correlation(values[1:], values[:-1]) > _STANDARD_ERRORS / math.sqrt(
        len(values)
    )


def inflation(x: Array, y: Array) -> float:
    """How many rows are worth one independent row, for the slope of y on x (Bartlett 1935)."""
    x, left = x - x.mean(), _residuals(x, y)
    if not (persists(x) and persists(left)):
        return 1.0
    products = (_autocorrelation(x) * _autocorrelation(left))[1 : len(x) // 2]
    return float(1 + 2 * products[: np.argmax(np.r_[products, 0] <= 0)].sum())


def p_of_levels(x: Array, y: Array) -> float:
    """1 if what a line leaves over could be a random walk."""
    factor, left = inflation(x, y), _residuals(x, y)
    # Noise of measurement would hide a walk, so it is averaged away.
    left = left[: len(left) // (size := len(left) // _AVERAGED + 1) * size].reshape(-1, size).mean(axis=1)
    returns = len(left) * (1 - correlation(left[1:], left[:-1]))
    wanders = factor > 1 or (persists(x) and returns < _WHITE * len(left))
    if wanders and (len(x) / factor < _LEAST_STRETCHES or returns < _WALK_RETURNS):
        return 1.0
    return _p_of(correlation(x, y), len(x) / factor)


def p_beyond_drift(x: Array, y: Array) -> float:
    """The better of two chances: in what a smooth trend leaves, and in the steps from row to row."""
    trend = np.linalg.qr(np.vander(np.linspace(-1, 1, len(x)), _TREND_DEGREE + 1))[0]
    levels = p_of_levels(x - trend @ (x @ trend), y - trend @ (y @ trend))
    # Steps of noisy series are themselves related, which makes three of them worth two.
    steps = _p_of(correlation(np.diff(x), np.diff(y)), len(x) / 1.5)
    return min(2 * min(levels, steps), 1)


def _residuals(x: Array, y: Array) -> Array:
    x, y = x - x.mean(), y - y.mean()
    return np.asarray(y - x * (x @ y) / max(x @ x, 1e-300))


def _p_of(rho: float, rows: float) -> float:
    freedom = max(rows - 2, 1)
    return t_test(rho * math.sqrt(freedom / max(1 - rho**2, 1e-15)), freedom)


def _autocorrelation(centred: Array) -> Array:
    size = 2 ** math.ceil(math.log2(2 * len(centred)))
    sums = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2)[: len(centred)]
    return np.asarray(sums / sums[0])
