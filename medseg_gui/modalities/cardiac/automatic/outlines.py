"""What the default method knows about outlines: edges lie part-way up a slope, and specks are not tissue."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# Half height would be exact for a blurred step; a little less also suits a rim that curves away.
_EDGE_LEVEL = 0.42


def blur(picture: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma)) if sigma > 0 else picture


def grow(mask: Array, radius: int) -> Array:
    """Dilate, or erode for a negative radius."""
    square = np.ones((2 * abs(radius) + 1,) * 2, np.uint8)
    return np.asarray((cv2.dilate if radius > 0 else cv2.erode)(mask.view(np.uint8), square)).view(bool)


def settle_edges(score: Array, level: Array, radius: int) -> Array:
    """Rescore the pixels near the boundary against the levels just inside and just outside it.

    A threshold on a logarithm lies far out on a blurred edge, and further where tissue is bright.
    """
    mask = score > 0
    inner, outer = grow(mask, -radius), ~grow(mask, radius)
    band = np.flatnonzero(~(inner | outer))
    size = (4 * radius + 3,) * 2

    def nearby(part: Array) -> tuple[Array, Array]:
        count = cv2.boxFilter(part.view(np.uint8), cv2.CV_32F, size, normalize=False).ravel()[band]
        total = cv2.boxFilter(level * part, -1, size, normalize=False).ravel()[band]
        return total / np.maximum(count, 1), count > 0

    (inside, has_inside), (outside, has_outside) = nearby(inner), nearby(outer)
    known = has_inside & has_outside & (inside > outside)
    band, inside, outside = band[known], inside[known], outside[known]
    settled = score.copy()
    settled.ravel()[band] = 2 * ((level.ravel()[band] - outside) / (inside - outside) - _EDGE_LEVEL)
    return settled


def components(mask: Array) -> tuple[Array, Array]:
    """Each pixel's component, with 0 outside the mask, and each component's area."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return labels, statistics[:, cv2.CC_STAT_AREA]


def component_means(labels: Array, values: Array) -> Array:
    means: Array = np.bincount(labels.ravel(), values.ravel()) / np.bincount(labels.ravel()).clip(min=1)
    return means


def specks(mask: Array) -> Array:
    """Components under a hundredth of the largest, or of a few pixels."""
    labels, areas = components(mask)
    small: Array = mask & (areas < max(9, areas[1:].max(initial=0) / 100))[labels]
    return small


def without_crumbs(score: Array) -> Array:
    """Flip pieces of either class that cover under a thousandth of the frame, as texture and dirt leave."""
    for sign in (1, -1):
        labels, areas = components(sign * score > 0)
        small = areas < score.size / 1000
        small[0] = False
        if small.any():
            score = np.where(small[labels], np.float32(-0.5 * sign), score)
    return score
