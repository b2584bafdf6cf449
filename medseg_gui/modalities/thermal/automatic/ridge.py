"""The default classifier: ridge regression that chooses its own penalty."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic import regional
from medseg_gui.modalities.thermal.automatic.tuning import PENALTIES


def train_ridge(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    """Each row is a subject. The penalty and the emphasis are those that err least as each is left out."""
    middle, root = weights @ standard, np.sqrt(weights)
    target, candidates = np.where(positive, root, -root), []
    for emphasis in regional.EMPHASES[:, : len(middle)]:
        design = (standard - middle) * emphasis * root[:, None]
        left, singular, right = np.linalg.svd(design, full_matrices=False)
        shrinkage = singular**2 / (singular**2 + PENALTIES[:, None])
        projected = left.T @ target
        leverage = weights + shrinkage @ (left**2).T
        errors = (((target - (shrinkage * projected) @ left.T) / (1 - leverage)) ** 2).sum(1)
        slopes = right.T @ (singular / (singular**2 + PENALTIES[errors.argmin()]) * projected)
        candidates.append((errors.min(), emphasis * slopes))
    slopes = min(candidates, key=lambda candidate: candidate[0])[1]
    return [(slopes[:, None], np.array([-middle @ slopes]))]
