"""How often chance alone gives each pair's association, and which pairs survive false-discovery control."""

import math

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.automatic.scores import Scores

LEAST_ROWS = 8
_BUDGET = 2e9  # Multiplications for all the permutations of one test.
_BLOCKS = 30


def p_values(scores: Scores, tested: Array, by_block: bool, progress: Progress) -> Array:
    """A symmetric matrix for the pairs that the Boolean matrix `tested` marks, with 1 elsewhere.

    Each χ² is scaled to its own permutations and made a normal deviate. Its p-value is the larger of the
    normal tail and the share of all pairs' permuted deviates that reach it.
    """
    first, total, shared = scores.association()
    pairs = np.nonzero(np.triu(tested & (shared >= LEAST_ROWS), 1))
    result = np.ones(tested.shape)
    if not len(pairs[0]):
        return result
    rows, width = scores.values.shape
    affordable = _BUDGET / (rows * width * (width + 60) + 200 * width**2)
    random = np.random.default_rng(0)
    draws = []
    for _ in progress.each(
        range(int(np.clip(affordable, 16 if by_block else 2, 200))), "Testing against chance"
    ):
        order = _block_order(rows, random) if by_block else random.permutation(rows)
        draws.append([statistic[pairs] for statistic in scores.association(order)[:2]])
    null: Array = np.array(draws)
    observed = np.array([first[pairs], total[pairs]])
    freedom = np.array([np.ones(len(pairs[0])), scores.sizes[pairs[0]] * scores.sizes[pairs[1]]])
    scale = np.ones(freedom.shape)
    if by_block:
        # Satterthwaite: the scaled χ² with the permutations' mean and variance.
        average = np.maximum(null.mean(axis=0), freedom)
        freedom = np.clip(2 * average**2 / (null.var(axis=0, ddof=1) + 1e-9), 1, freedom)
        scale = average / freedom
    deviates = _deviate(observed / scale, freedom).max(axis=0)
    pooled = np.sort(_deviate(null / scale, freedom).max(axis=1), axis=None)
    reached = 1 - np.searchsorted(pooled, deviates) / len(pooled)
    # Both tails' worth, as each pair has had two chances.
    normal = np.array([math.erfc(deviate / 2**0.5) for deviate in deviates.tolist()])
    result[pairs] = result[pairs[::-1]] = np.minimum(np.maximum(normal, reached), 1)
    return result


def q_values(p: Array) -> Array:
    """The least false-discovery rate at which each test counts (Benjamini and Hochberg 1995).

    SciPy's is in `scipy.stats`, whose import (0.45 s) would double the time of the command.
    """
    order = np.argsort(p)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate((p[order] * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.minimum(q, 1)


def _block_order(rows: int, random: np.random.Generator) -> Array:
    blocks = np.array_split(np.roll(np.arange(rows), random.integers(rows)), max(1, min(_BLOCKS, rows // 3)))
    return np.concatenate([blocks[index] for index in random.permutation(len(blocks))])


def _deviate(statistic: Array, freedom: Array) -> Array:
    """Wilson and Hilferty's normal approximation to χ²."""
    spread = 2 / (9 * freedom)
    return np.asarray((np.cbrt(statistic / freedom) - 1 + spread) / np.sqrt(spread))
