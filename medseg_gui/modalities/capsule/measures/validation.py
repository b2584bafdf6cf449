"""A result scored against known organs."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS


@dataclass(frozen=True, eq=False)
class Validation:
    confusion: Array
    """Frames of each true organ (rows) by the organ that they were given (columns)."""
    true_frames: dict[str, int | None]
    errors: dict[str, int | None]
    """Frames by which each landmark comes late; None where either side has none."""

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the organs that truly occur."""
        totals = self.confusion.sum(1)
        return float((np.diag(self.confusion)[totals > 0] / totals[totals > 0]).mean())


def validate(truth: Array, organs: Array, landmarks: list[int | None]) -> Validation:
    """`truth` is −1 where unknown."""
    known = truth >= 0
    confusion = np.bincount(4 * truth[known] + organs[known], minlength=16).reshape(4, 4)
    firsts = [int((truth == organ).argmax()) if (truth == organ).any() else None for organ in (1, 2, 3)]
    errors = [
        None if true is None or found is None else found - true
        for true, found in zip(firsts, landmarks, strict=True)
    ]
    return Validation(confusion, *(dict(zip(LANDMARKS, each, strict=True)) for each in (firsts, errors)))
