"""Tests for independent rows. Values come as places: whole numbers from 0, in the order of the values.

Every card needs one, so they count places where `scipy.stats` would sort, and import it (0.45 s) only for
the exact tests of small samples. `inflation` is how many rows are worth one independent row.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import (
    Effect,
    Interval,
    from_chi_square,
    t_test,
    z_test,
)
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.statistics import Z_95, wilson_interval

EXACT_BELOW = 50  # Rows in each group, as in R.
_SIMULATED_TABLES = 9999
_SIMULATED_CELLS = 500_000  # In all the simulated tables together.
_ROWS_FOR_A_BIN = 12


def midranks(places: Array) -> Array:
    counts = np.bincount(places)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places])


def renumbered(places: Array) -> Array:
    """Without the places that no row has."""
    return np.asarray((np.cumsum(np.bincount(places) > 0) - 1)[places])


def quantile_bins(places: Array, most: int = 4) -> Array:
    bins = int(np.clip(math.sqrt(len(places) / _ROWS_FOR_A_BIN) + 1, 2, most))
    return renumbered(((midranks(places) - 0.5) * bins / len(places)).astype(np.intp))


def correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    size = math.sqrt((first @ first) * (second @ second))
    return float(np.clip(first @ second / size, -1, 1)) if size else 0.0


def spearman(x: Array, y: Array, inflation: float = 1) -> Effect:
    """With Bonett and Wright's (2000) interval."""
    rho, n = correlation(midranks(x), midranks(y)), max(len(x) / inflation, 4)
    bounded = float(np.clip(rho, -1 + 1e-15, 1 - 1e-15))
    reach = Z_95 * math.sqrt((1 + rho**2 / 2) / (n - 3))
    low, high = (math.tanh(math.atanh(bounded) + sign * reach) for sign in (-1, 1))
    p = t_test(bounded * math.sqrt((n - 2) / (1 - bounded**2)), n - 2)
    return Effect("Spearman", p, "Spearman's ρ", rho, (min(low, rho), max(high, rho)), len(x), abs(rho))


def shares_beaten(counts: Array) -> Array:
    """For (groups, values) counts: the share of each group that a value outranks, a tie counting half."""
    return np.asarray((np.cumsum(counts, axis=1) - counts / 2) / counts.sum(axis=1, keepdims=True))


def mann_whitney(second: Array, y: Array, inflation: float = 1) -> Effect:
    """The chance that a row of the Boolean `second` group outranks one of the first, a tie counting half.

    That is the area under the ROC curve. Its interval is DeLong's.
    """
    counts = cross_table(second.astype(np.intp), y).astype(float)
    sizes, tied, n = counts.sum(axis=1), counts.sum(axis=0), len(y)
    beaten = shares_beaten(counts)
    area = float(counts[1] @ beaten[0] / sizes[1])
    spreads = counts[0] @ (1 - beaten[1] - area) ** 2, counts[1] @ (beaten[0] - area) ** 2
    error = math.sqrt(inflation * np.sum(spreads / (sizes * np.maximum(sizes - 1, 1))))
    interval: Interval = max(area - Z_95 * error, 0), min(area + Z_95 * error, 1)
    if error < 1e-12:  # Groups that do not overlap are still only so many rows.
        interval = wilson_interval(area * sizes.min(), float(sizes.min()))
    variance = sizes.prod() / 12 * (n + 1 - (tied**3 - tied).sum() / (n * (n - 1)))
    excess = abs(area - 0.5) * sizes.prod()
    p = z_test(max(excess - 0.5, 0) / math.sqrt(variance * inflation)) if variance > 0 else 1.0
    if sizes.max() < EXACT_BELOW and tied.max() == 1 and inflation == 1:
        from scipy import stats

        p = float(stats.mannwhitneyu(y[second], y[~second], method="exact").pvalue)
    strength = excess / math.sqrt(variance * (n - 1)) if variance > 0 else 0.0
    return Effect("Mann–Whitney", p, "Probability of superiority", area, interval, n, float(strength))


def kruskal_wallis(groups: Array, y: Array, inflation: float = 1) -> Effect:
    groups, ranks = renumbered(groups), midranks(y) - (len(y) + 1) / 2
    between = (np.bincount(groups, ranks) ** 2 / np.bincount(groups)).sum()
    statistic = float((len(y) - 1) * between / max(ranks @ ranks, 1e-300))
    freedom = int(groups.max())
    return from_chi_square(
        "Kruskal–Wallis", "η of the ranks", statistic, freedom, len(y) - 1, len(y), inflation
    )


def pearson_chi_square(counts: Array, inflation: float = 1) -> Effect:
    n, freedom = int(counts.sum()), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    statistic = float(_chi_square(counts, expected_counts(counts)))
    return from_chi_square(
        "Pearson's chi-squared", "Cramér's V", statistic, freedom, n * (min(counts.shape) - 1), n, inflation
    )


def contingency(x: Array, y: Array, inflation: float = 1) -> Effect:
    """Pearson's χ², or an exact test where Cochran's rule finds the counts too small.

    For two groups and two outcomes, the effect is the second group's share of the second outcome, less the
    first group's.
    """
    counts = cross_table(renumbered(x), renumbered(y))
    found, expected = pearson_chi_square(counts, inflation), expected_counts(counts)
    if (expected.min() < 1 or (expected < 5).mean() > 0.2) and inflation == 1:
        test, p = _exact(counts, expected)
        found = replace(found, test=test, p=p)
    if counts.shape != (2, 2):
        return found
    shares, sizes = counts[:, 1] / counts.sum(axis=1), counts.sum(axis=1) / inflation
    first, second = (wilson_interval(share * size, size) for share, size in zip(shares, sizes, strict=True))
    difference = float(shares[1] - shares[0])
    # Newcombe (1998), method 10.
    low = difference - math.hypot(shares[1] - second[0], first[1] - shares[0])
    high = difference + math.hypot(second[1] - shares[1], shares[0] - first[0])
    return replace(
        found,
        measure="Difference in proportions",
        effect=difference,
        interval=(low, high),
        strength=found.effect,
    )


def expected_counts(counts: Array) -> Array:
    return np.asarray(np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum())


def likelihood_ratio_p(counts: Array) -> float:
    """Williams's corrected G. Far in the tail, small counts mislead it less than Pearson's χ²."""
    n, freedom = counts.sum(), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if not freedom:
        return 1.0
    expected = expected_counts(counts)
    statistic = 2 * special.xlogy(counts, counts / expected).sum()
    rarity = [n * (1 / counts.sum(axis=axis)).sum() - 1 for axis in (0, 1)]
    correction = min(1 + rarity[0] * rarity[1] / (6 * n * freedom), 1.3)  # It overshoots in sparse tables.
    return float(special.chdtrc(freedom, statistic / correction))


def _chi_square(counts: Array, expected: Array) -> Array:
    return np.asarray(((counts - expected) ** 2 / expected).sum(axis=(-2, -1)))


def _exact(counts: Array, expected: Array) -> tuple[str, float]:
    from scipy import stats

    if counts.shape == (2, 2):
        return "Fisher's exact", float(stats.fisher_exact(counts).pvalue)
    draws = int(np.clip(_SIMULATED_CELLS // counts.size, _SIMULATED_TABLES // 5, _SIMULATED_TABLES))
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(draws, random_state=0)
    reached = np.count_nonzero(_chi_square(tables, expected) >= _chi_square(counts, expected) * (1 - 1e-9))
    return "Chi-squared by Monte Carlo", float((reached + 1) / (draws + 1))
