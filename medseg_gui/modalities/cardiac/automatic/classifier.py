"""The paper's k-means and SVM, on a few features of each pixel that are 0 in background and 1 in tissue."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.automatic import tuning
from medseg_gui.modalities.cardiac.published import classifiers, kmeans, training
from medseg_gui.modalities.cardiac.settings import MaskSettings

_MOST_PIXELS = 2**13


@dataclass(frozen=True, eq=False)
class TissueClassifier:
    weights: Array
    """One for each feature, and the intercept."""
    labels: Array
    """The training pixels: 1 for tissue, −1 for background."""
    discounts: tuple[float, float] | None

    def score(self, features: Sequence[Array]) -> Array:
        score = np.full(features[0].shape, self.weights[-1], np.float32)
        for weight, feature in zip(self.weights.tolist(), features, strict=False):
            score += weight * feature
        return score


def fit_classifier(features: Array, guess: Array, drawn: Array, settings: MaskSettings) -> TissueClassifier:
    """`features` is (features, pictures, height, width), and `guess` a first mask of each picture."""
    stride = training.stride_for(guess.size, _MOST_PIXELS)
    points = features[..., ::stride, ::stride].reshape(len(features), -1).astype(np.float32)
    given = np.broadcast_to(drawn, guess.shape)[:, ::stride, ::stride].ravel()
    cloud = kmeans.Cloud(points)
    tissue = kmeans.iterate(cloud, guess[:, ::stride, ::stride].ravel())
    background_discount = settings.background_discount or tuning.BACKGROUND_DISCOUNT
    picked = training.pick(
        cloud, tissue, replace(settings, background_discount=background_discount), given, stride
    )
    labels = _following_labels(cloud, tissue, picked.labels, given)
    weights = np.r_[np.ones(len(points)), -len(points) / 2]
    if (labels > 0).any() and (labels < 0).any():
        used = _with_labels_repeated(labels, given)
        weights = classifiers.fit(points[:, used], labels[used], classifiers.HINGE)
    shown = [training.unsample(each, drawn.shape, stride) for each in labels.reshape(len(guess), -1)]
    return TissueClassifier(weights, np.stack(shown), picked.discounts)


def scaled(values: Array, guess: Array) -> Array:
    """From the background's median to the tissue's, and no further than a little beyond either."""
    if guess.all() or not guess.any():
        return np.zeros_like(values)
    low, high = np.median(values[~guess]), np.median(values[guess])
    level: Array = ((values - low) / (high - low or np.inf)).clip(-0.2, 1.2).astype(np.float32)
    return level


def _following_labels(cloud: kmeans.Cloud, tissue: Array, labels: Array, given: Array) -> Array:
    """Where the user overrules k-means, the pixels that look more like theirs than like its go with them."""
    own = cloud.distances(cloud.centres(tissue)).min(axis=0)
    for label in (1, -1):
        if (overruled := (given == label) & (tissue != (label > 0))).any():
            nearer = cloud.distances(cloud.centres(overruled)[:1])[0] < own
            labels = np.where(nearer & (given == 0), label, labels)
    return labels


def _with_labels_repeated(labels: Array, given: Array) -> Array:
    """The training pixels, in which even a small drawn label has a say."""
    repeats = np.abs(labels).astype(int)
    for label in (1, -1):
        if count := np.count_nonzero(given == label):
            repeats[given == label] = max(1, tuning.LABEL_WEIGHT * np.count_nonzero(labels == label) // count)
    return np.repeat(np.arange(len(labels)), repeats)
