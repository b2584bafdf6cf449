"""What each method gives the analysis, and the one-feature classifier that the default shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cardiac.published import classifiers, kmeans, training
from medseg_gui.modalities.cardiac.settings import MaskSettings

# One clean feature separates far better than noisy traces do, so the same discount would drop no pixel.
_DISCOUNT_POWER = 4


@dataclass(frozen=True, eq=False)
class Segmenter:
    distinct: int
    """How many different masks there are. Later frames reuse the last."""
    scores: Callable[[range, Progress], Iterable[Array]]
    """For a run of frames, each (height, width) score: positive in tissue, and ±1 where it is sure."""
    confident: Callable[[int], Array]
    """A frame's training pixels: 1 for tissue, −1 for background."""
    window: int
    discounts: tuple[float, float] | None = None
    field: str = "mixed"
    """Or "all_tissue" or "no_tissue"."""
    notices: Sequence[Notice] = ()
    feature: Callable[[int], Array] | None = None
    """What the default method classifies in a frame."""


@dataclass(frozen=True, eq=False)
class Cut:
    """A linear SVM on one feature, with the ranges of the feature that trained it."""

    threshold: float
    half_gap: float
    tissue_range: tuple[float, float]
    background_range: tuple[float, float]
    discounts: tuple[float, float] | None

    def score(self, feature: Array) -> Array:
        score: Array = (feature - np.float32(self.threshold)) / np.float32(self.half_gap)
        return score

    def confident(self, feature: Array, drawn: Array) -> Array:
        tissue, background = (
            (feature >= low) & (feature <= high) for low, high in (self.tissue_range, self.background_range)
        )
        return np.where(drawn != 0, drawn, tissue.astype(np.int8) - background)


def fit_cut(feature: Array, drawn: Array, settings: MaskSettings) -> Cut:
    """The paper's k-means and SVM on one (height, width) feature that is larger in tissue."""
    stride = training.stride_for(feature.size, 2**12)
    values, drawn = feature[::stride, ::stride].ravel(), drawn[::stride, ::stride].ravel()
    middle = kmeans.best_cut(values)
    tissue = values > middle
    if tissue.all() or not tissue.any():
        return Cut(middle, 1.0, (np.inf, np.inf), (-np.inf, middle), None)
    half_gap = float(values[tissue].mean() - values[~tissue].mean()) / 2
    scaled = ((values - middle) / half_gap)[None]
    picked = training.pick(kmeans.Cloud(scaled), tissue, settings, drawn, stride, _DISCOUNT_POWER)
    used = picked.labels != 0
    slope, intercept = classifiers.fit(scaled[:, used], picked.labels[used], classifiers.HINGE)
    threshold = middle - half_gap * float(np.clip(intercept / slope, -2, 2)) if slope > 1e-6 else middle
    tissue_values, background_values = (values[(picked.labels == label) & (drawn == 0)] for label in (1, -1))
    return Cut(threshold, half_gap, _range(tissue_values), _range(background_values), picked.discounts)


def _range(values: Array) -> tuple[float, float]:
    return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
