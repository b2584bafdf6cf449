"""Hole filling for Boolean masks."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array


def fill_holes(mask: Array) -> Array:
    """Everything that the background cannot reach from the picture's edge."""
    padded = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    cv2.floodFill(padded, None, (0, 0), 2)
    filled: Array = padded[1:-1, 1:-1] != 2
    return filled
