"""The adaptive 1-d kernel estimator, on bins, with its bandwidth by leave-one-out likelihood."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from medseg_gui.core.arrays import Array

_RUNG = 2**0.5  # Bandwidths come from a ladder with this ratio, so that their kernels are made once.
_NARROWEST = 0.5  # In bins.


@dataclass(frozen=True)
class _Warp:
    """Leaves the bulk of the values alone and draws the tails in, so that no outlier uses up the bins."""

    centre: float = 0.0
    scale: float | None = None

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """The warped values, and the logarithm of the slope there."""
        if self.scale is None:
            return values, np.zeros(values.shape)
        standard = np.clip((values - self.centre) / self.scale, -1e100, 1e100)
        first = np.sqrt(1 + standard * standard)
        once = np.copysign(np.log(np.abs(standard) + first), standard)
        second = np.sqrt(1 + once * once)
        return np.log(once + second), -np.log(first * second * self.scale)


@dataclass(frozen=True, eq=False)
class Density:
    """Call it on values of any shape. It is positive everywhere, so ratios and logarithms are safe."""

    heights: Array
    """The density in each of the equal bins from `low` to `high`. With `limits`, these are in data units."""
    low: float
    high: float
    bandwidth: float
    """The typical kernel's standard deviation, in the units of `low` and `high`."""
    floor: float
    """The height far from all data."""
    left_out: Array
    """The log density at each fitted value, from all the other values."""
    warp: _Warp

    def __call__(self, values: Array) -> Array:
        density: Array = np.exp(self.log(values))
        return density

    def log(self, values: Array) -> Array:
        warped, slope = self.warp(np.asarray(values, float))
        bins = len(self.heights)
        place = (warped - self.low) / (self.high - self.low) * bins
        knots = np.r_[-1, 0, np.arange(bins) + 0.5, bins, bins + 1]
        heights = np.r_[self.floor, self.heights[0], self.heights, self.heights[-1], self.floor]
        logarithm: Array = np.log(np.interp(place, knots, heights)) + slope
        return logarithm


def estimate(
    values: Array, limits: tuple[float, float] | None = None, bins: int = 256, least_bandwidth: float = 0.0
) -> Density:
    """The density of one or more finite values, in time linear in their number.

    Each value's Gaussian kernel is as wide as the inverse square root of a pilot density there (Abramson
    1982), and is reflected at the ends of the range. With `limits` the bins divide that range evenly, and
    values outside it count at its ends. Rounded values drive the bandwidth to nothing: `jitter` them, or
    give their step as `least_bandwidth`.
    """
    values = np.asarray(values, float).ravel()
    count = len(values)
    warp = _Warp() if limits else _warp_for(values)
    warped, slope = warp(values)
    low, high = limits or (float(warped.min()), float(warped.max()))
    margin = 0.5 if high <= low else 0.0 if limits else (high - low) / count
    low, high = low - margin, high + margin
    width = (high - low) / bins
    places = np.clip((warped - low) / width, 0, bins - 1).astype(np.intp)
    counts = np.bincount(places, minlength=bins).astype(np.float32)
    least = least_bandwidth / (warp.scale or 1) / width
    rung, sums, own = _smooth(counts, least)
    # One more value, spread over the whole range, keeps every density above zero.
    others = np.log((np.maximum(sums - own, 0) + 1 / bins) / count) - np.log(width)
    heights = (sums + 1 / bins) / (count + 1) / width
    bandwidth, floor = _NARROWEST * _RUNG**rung * width, 1 / bins / (count + 1) / width
    return Density(heights, low, high, bandwidth, floor, others[places] + slope, warp)


def recording_step(values: Array) -> float:
    """The typical distance between the values that repeat, or else 0. Heaps on round numbers count."""
    distinct, counts = np.unique(values, return_counts=True)
    if not 1 < len(distinct) < len(values):
        return 0.0
    common = counts >= counts.max() / 5
    if counts.max() >= 20 and common.sum() >= 3 and counts[common].sum() > len(values) / 2:
        distinct, counts = distinct[common], counts[common]
    gaps, repeats = np.diff(distinct), np.minimum(counts[1:], counts[:-1])
    return float(np.quantile(gaps, 0.25, weights=repeats, method="inverted_cdf"))


def jitter(values: Array, step: Array | float, random: np.random.Generator) -> Array:
    """Spread rounded values over the interval that each stands for."""
    spread: Array = values + step * (random.random(len(values)) - 0.5)
    return spread


def _warp_for(values: Array) -> _Warp:
    ordered = np.sort(values[:: len(values) // 512 + 1])
    low, centre, high = (float(ordered[int(share * len(ordered))]) for share in (0.1, 0.5, 0.9))
    return _Warp(centre, high - low or float(np.ptp(values)) or 1.0)


def _smooth(counts: Array, least_bandwidth: float) -> tuple[int, Array, Array]:
    """The best rung, the sum of the kernels in each bin, and a value's own part in the sum at its bin."""
    bins = len(counts)
    kernels, peaks = _ladder(bins)
    top = len(kernels) - 1
    lowest = min(top, int(np.ceil(np.log(max(least_bandwidth / _NARROWEST, 1)) / np.log(_RUNG))))
    used = np.flatnonzero(counts)
    weights = counts[used]

    def best(sums: Array, own: Array) -> int:
        return int(np.argmax(np.log(np.maximum(sums[:, used] - own, 0) + 1 / bins) @ weights))

    fixed = counts @ kernels[lowest:]
    pilot = best(fixed, peaks[lowest:, used])
    level = np.log(fixed[pilot, used])
    widening = np.rint((level @ weights / weights.sum() - level) / (2 * np.log(_RUNG))).astype(np.intp)
    middles = np.clip(lowest + pilot + np.arange(-1, 3), lowest, top)
    rungs = np.clip(middles[:, None] + widening, lowest, top)
    adaptive = weights @ kernels[rungs, used]
    chosen = best(adaptive, peaks[rungs, used])
    own = np.zeros(bins)
    own[used] = peaks[rungs[chosen], used]
    return int(middles[chosen]), adaptive[chosen].astype(float), own


@cache
def _ladder(bins: int) -> tuple[Array, Array]:
    """Kernels as (rung, source bin, target bin), each summing to 1, and their diagonals."""
    widths = _NARROWEST * _RUNG ** np.arange(int(np.log(bins / _NARROWEST) / np.log(_RUNG)))
    # Cut off before single precision turns subnormal, which is slow.
    bell = np.exp(-0.5 * np.minimum(np.arange(2 * bins) / widths[:, None], 9) ** 2).astype(np.float32)
    source, target = np.ogrid[:bins, :bins]
    kernels = bell[:, abs(source - target)] + bell[:, source + target + 1]
    kernels += bell[:, 2 * bins - 1 - source - target]
    kernels = np.ascontiguousarray(kernels / kernels.sum(axis=2, keepdims=True))
    return kernels, np.diagonal(kernels, axis1=1, axis2=2).copy()
