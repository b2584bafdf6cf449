"""The paper's segmentation: min-max, Otsu's threshold, hole filling, and the sign of the derivative."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.settings import Stage


def extremes(celsius: Array) -> tuple[float, float]:
    return float(np.fmin.reduce(celsius, None)), float(np.fmax.reduce(celsius, None))


def min_max(celsius: Array) -> Array:
    """From 0 at the coldest to 1 at the warmest. A pixel without a reading gets 0."""
    low, high = extremes(celsius)
    scaled = celsius - np.float32(low)
    scaled *= np.float32(1 / ((high - low) or 1))
    cv2.patchNaNs(scaled, 0)
    return scaled


def otsu(values: Array) -> float:
    """The threshold that leaves the least variance within the two classes, over 256 bins."""
    low, high = extremes(values)
    if high <= low:
        return low
    # The range is widened a little, as its upper end is exclusive.
    width = (high - low + max((high - low) * 1e-4, abs(high) * 1e-6)) / 256
    missing = np.isnan(values)
    known = values[~missing] if missing.any() else values
    bins = ((known - low) / width).astype(np.uint8)
    last_cold_bin, _ = cv2.threshold(bins, 0, 1, cv2.THRESH_OTSU)
    return low + (int(last_cold_bin) + 1) * width


def binarise(picture: Array) -> Array:
    """1 where a pixel is warmer than its left neighbour, otherwise 0 (equations 1 and 2)."""
    rising = np.zeros(picture.shape, bool)
    np.greater(picture[:, 1:], picture[:, :-1], out=rising[:, 1:])
    return rising.view(np.uint8)


def stage_picture(celsius: Array, body: Array, stage: Stage) -> Array:
    """The picture that one row of Table 2 classifies."""
    picture = min_max(celsius)
    if stage != "raw":
        picture *= body
    return binarise(picture) if stage == "binarised" else picture
