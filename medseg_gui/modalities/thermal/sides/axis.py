"""How much each place on the body differs from its mirror image."""

import math

import cv2
import numpy as np

from medseg_gui.core.agreement import dice
from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic.body import interior
from medseg_gui.modalities.thermal.measures.anatomy import branching_of, kind_of, main_parts
from medseg_gui.modalities.thermal.settings import Segment

_LEAST_SYMMETRY = 0.7  # The Dice of an outline with its mirror image. Generated infants have over 0.8.
_LEAST_MATCH = 0.75  # Of a limb, that lands on the body when mirrored. Generated infants have over 0.9.


def asymmetry_map(celsius: Array, body: Array, axis: Segment) -> Array:
    """°C above the mirrored place; NaN unless both lie on the body."""
    skin = np.where(interior(body), celsius, np.float32(np.nan))
    difference: Array = skin - _mirrored(skin, axis, math.nan)
    return difference


def mean_asymmetry(differences: Array) -> float:
    paired = differences[np.isfinite(differences)]
    return float(np.abs(paired).mean()) if len(paired) else math.nan


def why_no_axis(body: Array) -> str:
    """Empty for a body that has two sides."""
    parts = main_parts(body)
    if not parts:
        return "Left and right are not compared: no body was found."
    if len(parts) == 1 and kind_of(parts[0]) != "other":
        return "Left and right are not compared: this is a single limb. Choose its “Other side”."
    step = max(1, max(body.shape) // 160)
    small = np.ascontiguousarray(body[::step, ::step])
    mirrored = _mirrored(small.view(np.uint8), find_axis(small), 0) > 0
    if dice(small, mirrored) < _LEAST_SYMMETRY or not _has_matching_limbs(small, mirrored):
        return "Left and right are not compared: the outline has no axis of symmetry."
    return ""


def _has_matching_limbs(body: Array, mirrored: Array) -> bool:
    """Any plump outline overlaps its mirror image, so what stands out of it must too, as no thumb does."""
    limbs = branching_of(body).branches
    return not limbs or any(mirrored[each.mask].mean() >= _LEAST_MATCH for each in limbs)


def find_axis(body: Array) -> Segment:
    """The line through the body's centre about which its outline is most nearly symmetric."""
    step = max(1, max(body.shape) // 120)
    small = np.ascontiguousarray(body[step // 2 :: step, step // 2 :: step]).view(np.uint8)
    rows, columns = np.nonzero(small if small.any() else small + 1)
    points = np.c_[columns, rows] + 0.5
    centre = points.mean(0)

    def direction(degrees: float) -> Array:
        return np.array([math.sin(math.radians(degrees)), math.cos(math.radians(degrees))])

    def overlap(degrees: float) -> int:
        line = tuple(centre), tuple(centre + direction(degrees))
        return int(np.count_nonzero(small & _mirrored(small, line, 0)))

    # A limb is nearly symmetric end to end as well, so the long way wins a close contest.
    longest = np.linalg.eigh((points - centre).T @ (points - centre))[1][:, 1]
    rough = max(
        range(-84, 96, 6), key=lambda each: overlap(each) * (1 + 0.25 * abs(direction(each) @ longest))
    )
    along = direction(max(range(rough - 5, rough + 6), key=overlap))
    reach = (points - centre) @ along
    (x0, y0), (x1, y1) = (
        ((centre + end * along - 0.5) * step + step // 2 + 0.5).tolist()
        for end in (reach.min() - 0.5, reach.max() + 0.5)
    )
    return (x0, y0), (x1, y1)


def _mirrored(picture: Array, axis: Segment, outside: float) -> Array:
    start, end = np.array(axis) - 0.5
    along = (end - start) / np.hypot(*(end - start)) if (start != end).any() else np.array([0.0, 1.0])
    reflection = 2 * np.outer(along, along) - np.eye(2)
    transform = np.c_[reflection, start - reflection @ start]
    return np.asarray(
        cv2.warpAffine(picture, transform, picture.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=outside)
    )
