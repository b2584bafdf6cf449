"""What the default method knows about outlines: edges lie part-way up a slope, and specks are not tissue."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.automatic import tuning
from medseg_gui.modalities.cardiac.movie import unbinned

_COARSE_SIDE = 128  # Pixels. What varies slowly across a larger frame is worked out on a grid of this size.


def blur(picture: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma)) if sigma > 0 else picture


def grow(mask: Array, radius: int) -> Array:
    """Dilate, or erode for a negative radius."""
    square = np.ones((2 * abs(radius) + 1,) * 2, np.uint8)
    return np.asarray((cv2.dilate if radius > 0 else cv2.erode)(mask.view(np.uint8), square)).view(bool)


def edge_level(mask: Array, level: Array, radius: int) -> Array:
    """Where each pixel lies between the levels just outside a mask, 0, and just inside it, 1.

    The edge itself is at a half, however bright the tissue is there.
    """
    step = _step(mask)
    coarse, sample = np.ascontiguousarray(mask[::step, ::step]), np.ascontiguousarray(level[::step, ::step])
    radius = -(-radius // step)
    inner, outer = grow(coarse, -radius), ~grow(coarse, radius)
    size = (4 * radius + 3,) * 2

    def nearby(part: Array) -> tuple[Array, Array]:
        count = cv2.boxFilter(part.view(np.uint8), cv2.CV_32F, size, normalize=False)
        return cv2.boxFilter(sample * part, -1, size, normalize=False) / np.maximum(count, 1), count > 0

    (inside, has_inside), (outside, has_outside) = nearby(inner), nearby(outer)
    is_edge = has_inside & has_outside & (inside > outside) & ~inner & ~outer
    gain = np.divide(1, inside - outside, out=np.zeros_like(inside), where=is_edge)
    offset = np.where(is_edge, np.float32(0.5 - tuning.EDGE_LEVEL) - gain * outside, coarse)
    if step > 1:
        size = coarse.shape[1] * step, coarse.shape[0] * step
        gain, offset = (cv2.resize(each, size)[: mask.shape[0], : mask.shape[1]] for each in (gain, offset))
    edge: Array = gain * level
    edge += offset
    return edge.clip(0, 1, out=edge)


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
    small: Array = mask & (areas < max(9, tuning.SPECK_SHARE * areas[1:].max(initial=0)))[labels]
    return small


def without_crumbs(score: Array) -> Array:
    """Flip the tiny pieces of either class that texture and dirt leave."""
    step = _step(score)
    for sign in (1, -1):
        labels, areas = components(sign * score[::step, ::step] > 0)
        small = areas < tuning.CRUMB_SHARE * labels.size
        small[0] = False
        if small.any():
            crumbs = grow(unbinned(small[labels], step, score.shape).copy(), step - 1)
            score = np.where(crumbs, np.float32(-0.5 * sign), score)
    return score


def _step(picture: Array) -> int:
    return max(1, min(picture.shape) // _COARSE_SIDE)
