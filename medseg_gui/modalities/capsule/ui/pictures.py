"""Arrays as Qt images."""

import numpy as np
from PySide6.QtGui import QImage

from medseg_gui.core.arrays import Array


def as_image(rgb: Array) -> QImage:
    height, width = rgb.shape[:2]
    return QImage(
        np.ascontiguousarray(rgb).data, width, height, 3 * width, QImage.Format.Format_RGB888
    ).copy()
