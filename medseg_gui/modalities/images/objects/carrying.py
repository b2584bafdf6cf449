"""Judging what an object has become on the next slice."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.agreement import dice
from medseg_gui.core.arrays import Array

_SAME_OBJECT = 0.4  # The least Dice between an object's masks on neighbouring slices.
_FADED = 0.5  # An object has ended where it keeps less than this share of its contrast.
_RIM, _BAND = np.ones((5, 5), np.uint8), np.ones((9, 9), np.uint8)


@dataclass(frozen=True, eq=False)
class Appearance:
    """How an object stands out on the slice where the user outlined it."""

    contrast: Array
    edge: Array

    @classmethod
    def of(cls, rgb: Array, mask: Array) -> "Appearance":
        return cls(_contrast(rgb, mask), _edge(rgb, mask))

    def sharpness(self, rgb: Array, mask: Array) -> float:
        """How strong an edge of the object's own kind a mask's outline lies on."""
        return float(_edge(rgb, mask) @ self.edge) if mask.any() else -np.inf

    def continues(self, rgb: Array, mask: Array, before: Array) -> bool:
        kept = _contrast(rgb, mask) @ self.contrast > _FADED * self.contrast @ self.contrast
        return bool(kept and dice(mask, before) >= _SAME_OBJECT)


def _contrast(rgb: Array, mask: Array) -> Array:
    """The mean colour inside a mask, less that of a band around it."""
    inside = mask.view(np.uint8)
    return _difference(rgb, inside, cv2.dilate(inside, _BAND) - inside)


def _edge(rgb: Array, mask: Array) -> Array:
    """The mean colour just inside the outline, less that just outside."""
    inside = mask.view(np.uint8)
    return _difference(rgb, inside - cv2.erode(inside, _RIM), cv2.dilate(inside, _RIM) - inside)


def _difference(rgb: Array, first: Array, second: Array) -> Array:
    return np.asarray(np.subtract(cv2.mean(rgb, first), cv2.mean(rgb, second)))
