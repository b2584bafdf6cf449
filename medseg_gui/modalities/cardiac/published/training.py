"""Which pixels train the classifier: k-means' confident ones, and those the user labelled."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.published import classifiers, kmeans
from medseg_gui.modalities.cardiac.settings import MaskSettings

_MAX_PIXELS = 2**14


@dataclass(frozen=True, eq=False)
class TrainingPixels:
    labels: Array
    """For each sampled pixel: 1 for tissue, −1 for background, 0 for neither."""
    discounts: tuple[float, float] | None = None


def stride_for(pixels: int, limit: int = _MAX_PIXELS) -> int:
    """Large frames are sampled on a grid of this spacing for training."""
    return int(np.ceil(np.sqrt(pixels / limit)))


def pick(
    cloud: kmeans.Cloud, tissue: Array, settings: MaskSettings, drawn: Array, stride: int
) -> TrainingPixels:
    """Run k-means once for each class. Drawn labels overrule it."""
    discounts = [settings.discount, settings.background_discount or settings.discount]
    if settings.training_pixels:
        wanted = settings.training_pixels // stride**2
        discounts = [kmeans.discount_for(cloud, side, wanted) for side in (tissue, ~tissue)]
    labels = kmeans.confident(cloud, tissue, discounts[0]).astype(np.int8)
    labels -= kmeans.confident(cloud, ~tissue, discounts[1])
    return TrainingPixels(np.where(drawn != 0, drawn, labels), (discounts[0], discounts[1]))


def validation_accuracy(features: Array, labels: Array, loss: classifiers.Loss) -> float | None:
    """Trained on eight in nine of each class and scored on the ninth, as in the paper."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    held, kept = order[8::9], np.delete(order, np.s_[8::9])
    if not held.size:
        return None
    weights = classifiers.fit(features[:, kept], labels[kept], loss)
    return float(np.mean((classifiers.decide(weights, features[:, held]) > 0) == (labels[held] > 0)))


def unsample(values: Array, shape: tuple[int, int], stride: int) -> Array:
    """Values of the sampled pixels, spread back over the whole frame."""
    grid = values.reshape(-(-shape[0] // stride), -1)
    return grid.repeat(stride, 0).repeat(stride, 1)[: shape[0], : shape[1]]
