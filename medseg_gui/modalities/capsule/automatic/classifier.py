"""Stomach or small bowel, by logistic regression on the network's description of a frame."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from msgspec import Struct

from medseg_gui.core.arrays import Array
from medseg_gui.core.folders import shipped
from medseg_gui.core.progress import Progress
from medseg_gui.core.store import Store, convert
from medseg_gui.modalities.capsule.automatic import tuning

SHIPPED = shipped("resources") / "capsule-classifier.json"
STORE = Store("capsule classifier", "small_bowel_weights", 1, 1)
_WIDTH = 384


class BowelClassifier(Struct, frozen=True):
    small_bowel_weights: tuple[float, ...]
    bias: float

    def evidence(self, descriptions: Array) -> Array:
        """From −1 for stomach to 1 for small bowel."""
        return np.asarray(np.tanh((descriptions @ self.small_bowel_weights + self.bias) / 2))


def describe(picture: Array, progress: Progress) -> Array:
    """The mean of DINOv2's patch tokens at unit length, from an RGB picture of the field of view."""
    from medseg_gui.networks import dinov2  # Slow to import, and the first answer does not need it.

    square = cv2.resize(picture, (tuning.SIDE, tuning.SIDE), interpolation=cv2.INTER_AREA)
    tokens = dinov2.describe(square[None], progress)[0, 1]
    return np.asarray(tokens / np.linalg.norm(tokens))


def fit(studies: Sequence[tuple[Array, Array]]) -> BowelClassifier:
    """From each study's descriptions, and whether each is of small bowel."""
    from sklearn.linear_model import LogisticRegression

    descriptions, is_bowel = (np.concatenate(part) for part in zip(*studies, strict=True))
    model = LogisticRegression(C=tuning.PENALTY, class_weight="balanced", max_iter=1000)
    model.fit(descriptions, is_bowel)
    return BowelClassifier(tuple(model.coef_[0].astype(float).round(4).tolist()), float(model.intercept_[0]))


def read_classifier(path: Path) -> BowelClassifier:
    with STORE.reading(path) as stored:
        classifier: BowelClassifier = convert(stored, BowelClassifier)
        if len(classifier.small_bowel_weights) != _WIDTH:
            raise ValueError
        return classifier


def write_classifier(path: Path, classifier: BowelClassifier, trained_on: str) -> None:
    weights = classifier.small_bowel_weights
    STORE.write(path, {"trained_on": trained_on, "bias": classifier.bias, "small_bowel_weights": weights})
