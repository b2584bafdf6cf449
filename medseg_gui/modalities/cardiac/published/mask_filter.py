"""From a classifier's scores to a mask: the bias, the paper's modified median filter, corrections."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.settings import MaskSettings


def modified_median(mask: Array, threshold: int, tissue: bool = True, background: bool = True) -> Array:
    """Flip each pixel unless more than `threshold` of its 3 × 3 square, itself included, share its value.

    `tissue` and `background` say which values may be flipped.
    """
    ones = cv2.boxFilter(mask.view(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_REPLICATE)
    kept = mask & (ones > threshold) if tissue else mask
    filtered: Array = kept | (~mask & (ones >= 9 - threshold)) if background else kept
    return filtered


def biased(score: Array, bias: float) -> Array:
    """Shift the threshold. A sharp edge has no scores in between, so its blurred copy is shifted too."""
    mask = score > 0
    if not bias:
        return mask
    blurred = cv2.GaussianBlur(mask.astype(np.float32) * 2 - 1, (0, 0), max(1.5, min(score.shape) / 40))
    level = -0.9 * bias
    moved: Array = (score > level) | (blurred > level) if bias > 0 else (score > level) & (blurred > level)
    return moved


def finish(score: Array, settings: MaskSettings, added: Array, removed: Array) -> Array:
    mask = biased(-score if settings.invert else score, settings.bias)
    mask = modified_median(
        mask, settings.filter_threshold, settings.filter_tissue, settings.filter_background
    )
    corrected: Array = (mask | added) & ~removed
    return corrected
