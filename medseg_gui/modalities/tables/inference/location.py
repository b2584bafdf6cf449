"""Differences of level in a measurement's own unit, between groups or within pairs, by SciPy's tests."""

import math

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import NO_INTERVAL, Effect, Interval
from medseg_gui.modalities.tables.inference.independent import EXACT_BELOW
from medseg_gui.numerics.statistics import Z_95

_LISTED_PAIRS = 250_000  # More differences than this are counted and not listed.
_MOST_WALSH_VALUES = 1500

# Rules of thumb for when a mean and SD describe a sample.
_MOST_SKEW, _MOST_KURTOSIS = 0.8, 2.0
_SHAPIRO_ROWS, _SHAPIRO_P = 200, 0.01  # In larger samples the test rejects what does no harm.
_LEAST_NORMAL_ROWS = 8


def looks_normal(residuals: Array) -> bool:
    from scipy import stats

    if len(residuals) < _LEAST_NORMAL_ROWS or not (spread := residuals.std()):
        return False
    standard = (residuals - residuals.mean()) / spread
    squares = standard * standard
    skew, kurtosis = squares @ standard / len(squares), squares @ squares / len(squares) - 3
    if abs(skew) > _MOST_SKEW or kurtosis > _MOST_KURTOSIS:
        return False
    return len(residuals) > _SHAPIRO_ROWS or bool(stats.shapiro(residuals).pvalue > _SHAPIRO_P)


def welch(groups: list[Array]) -> Effect:
    """Of two groups, the effect is the second's mean less the first's."""
    from scipy import stats

    n = sum(map(len, groups))
    if len(groups) == 2:
        found = stats.ttest_ind(groups[1], groups[0], equal_var=False)
        low, high = map(float, found.confidence_interval())
        difference = float(groups[1].mean() - groups[0].mean())
        return Effect("Welch's t", float(found.pvalue), "Difference in means", difference, (low, high), n)
    p = float(stats.f_oneway(*groups, equal_var=False).pvalue)
    total = n * np.concatenate(groups).var()
    explained = float(1 - sum(len(group) * group.var() for group in groups) / total)
    freedom = len(groups) - 1, n - len(groups)
    statistic = explained / freedom[0] / ((1 - explained) / freedom[1])

    def bound(share: float) -> float:
        reached = special.fdtr(*freedom, statistic) > share
        shift = float(special.ncfdtrinc(*freedom, share, statistic)) if reached else 0.0
        return shift / (shift + n)

    interval = min(bound(0.975), explained), max(bound(0.025), explained)
    return Effect("Welch's ANOVA", p, "η²", explained, interval, n)


def hodges_lehmann(first: Array, second: Array) -> tuple[float, Interval]:
    """The median of all differences second − first, with the interval that the rank-sum test gives."""
    pairs, n = len(first) * len(second), len(first) + len(second)
    outside = math.floor(pairs / 2 - Z_95 * math.sqrt(pairs * (n + 1) / 12) + 0.5)
    ranks = [(pairs - 1) // 2, pairs // 2, max(outside - 1, 0), min(pairs - outside, pairs - 1)]
    if pairs <= _LISTED_PAIRS:
        found = np.partition((second[:, None] - first).ravel(), ranks)[ranks].tolist()
    else:
        found = _counted_differences(first, second, ranks)
    return (found[0] + found[1]) / 2, (found[2], found[3]) if outside > 0 else NO_INTERVAL


def paired_t(differences: Array) -> Effect:
    from scipy import stats

    found, n = stats.ttest_1samp(differences, 0), len(differences)
    low, high = map(float, found.confidence_interval())
    strength = float(abs(found.statistic) / math.hypot(found.statistic, math.sqrt(n - 1)))
    mean = float(differences.mean())
    return Effect("Paired t", float(found.pvalue), "Mean difference", mean, (low, high), n, strength, "pair")


def signed_rank(differences: Array) -> Effect:
    """With the median of the Walsh averages, of evenly spaced quantiles if they are many."""
    from scipy import stats

    n, test, measure = len(differences), "Wilcoxon signed-rank", "Hodges–Lehmann difference"
    if not (changed := np.count_nonzero(differences)):
        return Effect(test, 1.0, measure, 0.0, (0.0, 0.0), n, 0.0, "pair")
    exact = n < EXACT_BELOW and changed == n == len(np.unique(np.abs(differences)))
    found = stats.wilcoxon(differences, correction=True, method="exact" if exact else "approx")
    some = np.sort(differences)
    if n > _MOST_WALSH_VALUES:
        some = some[((np.arange(_MOST_WALSH_VALUES) + 0.5) * n / _MOST_WALSH_VALUES).astype(int)]
    averages, count = (some[:, None] + some)[np.triu_indices(len(some))] / 2, n * (n + 1) / 2
    outside = math.floor(count / 2 - Z_95 * math.sqrt(count * (2 * n + 1) / 12) + 0.5)
    averages.sort()
    place = round(outside * len(averages) / count)
    interval = (float(averages[place - 1]), float(averages[-place])) if place > 0 else NO_INTERVAL
    strength = float(1 - 4 * found.statistic / (changed * (changed + 1))) * changed / n
    return Effect(
        test, float(found.pvalue), measure, float(np.median(averages)), interval, n, strength, "pair"
    )


def _counted_differences(first: Array, second: Array, ranks: list[int]) -> list[float]:
    """The differences at these ranks, by narrowing each down until its neighbours can be listed."""
    (lower, times), (upper, weights) = (np.unique(each, return_counts=True) for each in (first, second))
    above = np.r_[np.cumsum(times[::-1])[::-1], 0]
    middles = [np.quantile(each, (np.arange(200) + 0.5) / 200) for each in (first, second)]
    rough = np.sort((middles[1][:, None] - middles[0]).ravel())

    def at_most(shift: float) -> tuple[int, Array]:
        starts = np.searchsorted(lower, upper - shift)
        return int(above[starts] @ weights), starts

    def ranked(rank: int) -> float:
        guess = int(rank / (len(first) * len(second)) * len(rough))
        low, high = rough[max(guess - 60, 0)], rough[min(guess + 60, len(rough) - 1)]
        (before, stops), (reached, starts) = at_most(low), at_most(high)
        if not before <= rank < reached:
            low, high = upper[0] - lower[-1] - 1, upper[-1] - lower[0] + 1
            (before, stops), (reached, starts) = at_most(low), at_most(high)
        while (stops - starts).sum() > 4 * len(upper) and low < (middle := (low + high) / 2) < high:
            count, places = at_most(middle)
            if count <= rank:
                low, before, stops = middle, count, places
            else:
                high, starts = middle, places
        lengths = stops - starts
        rows = np.repeat(np.arange(len(upper)), lengths)
        columns = np.arange(len(rows)) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        differences = upper[rows] - lower[columns]
        order = np.argsort(differences)
        place = np.searchsorted(np.cumsum((weights[rows] * times[columns])[order]), rank - before, "right")
        return float(differences[order[place]])

    found = {rank: ranked(rank) for rank in set(ranks)}
    return [found[rank] for rank in ranks]
