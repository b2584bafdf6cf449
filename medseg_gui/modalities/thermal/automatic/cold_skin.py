"""Skin that is colder than the room, and the band where it is as warm as the room and cannot be seen.

A cold finger has an outline of its own, and towards the hand it fades into warm skin. A cold object either
stands apart or meets the skin at an edge, and a cold patch of wall has no outline.
"""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic import tuning

_EDGE_SQUARE = np.ones((5, 5), np.uint8)  # As wide as a lens blurs an edge.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def with_cold_skin(body: Array, departure: Array, scatter: float) -> Array:
    """`departure` is each pixel's temperature above the background's, and `scatter` the background's own."""
    cold_enough = departure < -max(tuning.LEAST_COLD, 1.5 * tuning.CLEAR_SCATTERS * scatter)
    if np.count_nonzero(cold_enough) < tuning.SPECK_SHARE * max(int(body.sum()), departure.size / 100):
        return body
    faint = max(tuning.FAINT, tuning.CLEAR_SCATTERS * scatter)
    warm = _within_edges(departure, faint)
    warm = _holding(warm, (body & (departure > 0)) | (departure > max(tuning.COLD, 2 * faint)))
    count, parts = cv2.connectedComponents(
        _holding(_within_edges(-departure, faint), cold_enough).view(np.uint8)
    )
    cold = parts > 0
    slope = np.hypot(*(cv2.Sobel(departure, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))))
    crossing = _crossing(cold, warm, departure) if warm.any() else np.zeros_like(cold)
    skin = np.zeros_like(body)
    for part in (parts == number for number in range(1, count)):
        if _is_skin(part, warm, crossing, departure, slope):
            skin |= part
    if not skin.any():
        return body
    joined = skin | _holding(crossing, _grown(skin))
    whole = (body & (_grown(warm) | (departure > 0))) | joined | _holding(warm, _grown(joined))
    closed = cv2.morphologyEx(whole.view(np.uint8), cv2.MORPH_CLOSE, _NEIGHBOURS).view(bool)
    return np.asarray(whole | (closed & _grown(crossing)))


def _within_edges(departure: Array, faint: float) -> Array:
    """An outline lies where the departure is half of that just inside it."""
    inside = (departure > faint) & (departure > cv2.dilate(departure, _EDGE_SQUARE) / 2)
    return np.asarray(cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS)).view(bool)


def _crossing(cold: Array, warm: Array, departure: Array) -> Array:
    """The pixels between cold and warm skin on which the temperature goes on climbing."""
    to_cold, to_warm = (
        cv2.distanceTransform((~each).view(np.uint8), cv2.DIST_L2, 5) for each in (cold, warm)
    )
    width = to_cold + to_warm
    near = ~cold & ~warm & (width < max(8, tuning.WIDEST_CROSSING * max(cold.shape)))
    # Between the two, a step towards one is a step away from the other, so the sum of the distances is level.
    level = np.hypot(*(cv2.Sobel(width, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))) < 1.2
    climb = np.hypot(*np.gradient(cv2.GaussianBlur(departure, (0, 0), 1 + max(cold.shape) / 320)))
    return np.asarray(near & ((width <= 3) | (level & (climb * width > tuning.FAINT))))


def _is_skin(part: Array, warm: Array, crossing: Array, departure: Array, slope: Array) -> bool:
    border = part & _grown(~part)
    contact = border & _grown(crossing | warm)
    free, depth = border & ~contact, cv2.erode(departure, _EDGE_SQUARE)
    deep = free & (depth < -tuning.LEAST_COLD / 2)
    is_outlined = (
        np.count_nonzero(deep & (slope > -depth * tuning.GENTLE_CROSSING))
        > tuning.OUTLINED_SHARE * free.sum()
    )
    if not is_outlined:
        return False
    if not warm.any():  # A limb that is cold all over comes into the picture from one side.
        return bool(sum(side.any() for side in (part[0], part[-1], part[:, 0], part[:, -1])) == 1)
    if not contact.any():
        return False
    step = np.percentile(departure[warm], 90) - np.percentile(departure[part], 10)
    steepest = cv2.dilate(slope, _NEIGHBOURS)[contact]
    if np.median(steepest) < tuning.GENTLE_CROSSING * step:
        return True
    is_slender = _thickness(part) < tuning.DIGIT_THICKNESS * _thickness(warm)
    return bool(is_slender and contact.sum() < tuning.DIGIT_CONTACT * border.sum())


def _thickness(mask: Array) -> float:
    return float(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3).max())


def _grown(mask: Array) -> Array:
    return np.asarray(cv2.dilate(mask.view(np.uint8), _NEIGHBOURS)).view(bool)


def _holding(mask: Array, seeds: Array) -> Array:
    """The connected pieces of a mask that hold a seed."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    kept = np.bincount(parts[seeds], minlength=count) > 0
    kept[0] = False
    return np.asarray(kept.take(parts))
