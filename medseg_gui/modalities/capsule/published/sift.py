"""SIFT in grey, RGB or HSV. Keypoints are found in grey, and described in each channel."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.settings import Descriptor

# These are our choices, not the paper's.
_LONGEST_SIDE = 336  # Pixels.
_KEYPOINTS = 300  # The strongest, in each frame.
_RIM = 13  # Pixels across the square that keeps keypoints off the field's edge.
_CONTRAST = 0.01  # Lowe's usual threshold finds almost nothing on smooth mucosa.


def describe(picture: Array, mask: Array, descriptor: Descriptor) -> Array:
    """(keypoints, 128) bytes for "grey", or (keypoints, 384), from an RGB picture."""
    if (scale := _LONGEST_SIDE / max(mask.shape)) < 1:
        picture, mask = (
            cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for each in (picture, mask)
        )
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if descriptor == "grey":
        channels = [grey]
    else:
        channels = cv2.split(
            cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL) if descriptor == "hsv" else picture
        )
    sift = cv2.SIFT.create(contrastThreshold=_CONTRAST)
    found = sift.detect(grey, cv2.erode(mask, np.ones((_RIM, _RIM))))
    keypoints = sorted(found, key=lambda point: (-point.response, point.pt, point.angle))[:_KEYPOINTS]
    if not keypoints:
        return np.zeros((0, 128 * len(channels)), np.uint8)
    return np.hstack([sift.compute(channel, keypoints)[1] for channel in channels]).astype(np.uint8)
