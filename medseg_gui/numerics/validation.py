"""The ROC curve, its area, and stratified folds.

scikit-learn has them too, but takes 0.8 s to import, which is as long as a whole cohort takes without it.
"""

import numpy as np

from medseg_gui.core.arrays import Array


def auc(scores: Array, positive: Array) -> float:
    """The chance that a positive subject outscores a negative one; a tie counts half."""
    negatives = np.sort(scores[~positive])
    beaten = negatives.searchsorted(scores[positive], "left") + negatives.searchsorted(
        scores[positive], "right"
    )
    return float(beaten.mean() / (2 * len(negatives)))


def roc_curve(scores: Array, positive: Array) -> tuple[Array, Array]:
    """1 − specificity and sensitivity, at every threshold."""
    called = scores >= np.r_[np.inf, np.unique(scores)[::-1]][:, None]
    return called[:, ~positive].mean(1), called[:, positive].mean(1)


def stratified_folds(positive: Array, count: int, seed: int) -> Array:
    """Each row's fold, from 0 to `count` − 1, with each class dealt out evenly."""
    order = np.random.default_rng(seed).permutation(len(positive))
    fold = np.empty(len(positive), int)
    fold[order[np.argsort(positive[order], kind="stable")]] = np.arange(len(positive)) % count
    return fold
