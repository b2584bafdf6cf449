"""Bags of words classed by a support vector machine, trained on labelled frames."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS

# Both are our choices, not the paper's.
_TRAINING_FRAMES = 200  # At most, for each organ.
_PENALTY = 10  # The machine's C, for bags of unit length.


def training_frames(labels: Mapping[int, int]) -> list[int]:
    """An evenly spread choice of each organ's labelled frames."""
    by_organ = [sorted(frame for frame in labels if labels[frame] == organ) for organ in range(len(ORGANS))]
    if sum(map(bool, by_organ)) < 2:
        raise UserError(
            "The SVM needs frames from at least two organs. Label some, or give “Training labels”."
        )
    return [frame for frames in by_organ for frame in frames[:: len(frames) // _TRAINING_FRAMES + 1]]


def train(bags: Array, organs: list[int], kernel: Literal["linear", "rbf"]) -> Callable[[Array], Array]:
    """A function from (frames, words) counts to (frames, 4), with 1 under each frame's organ."""
    from sklearn.svm import SVC  # Takes a second to import, and the default never needs it.

    machine = SVC(kernel=kernel, C=_PENALTY, class_weight="balanced").fit(_unit_length(bags), organs)
    return lambda counts: np.eye(len(ORGANS))[machine.predict(_unit_length(counts))]


def _unit_length(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1))
