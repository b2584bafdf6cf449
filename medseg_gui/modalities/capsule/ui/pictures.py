"""Frames as Qt images."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from PySide6.QtGui import QImage

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import SourceChanged
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.readers.footage import Footage

_SHOWN_EVERY = 8  # Thumbnails.


def as_image(rgb: Array) -> QImage:
    height, width = rgb.shape[:2]
    return QImage(
        np.ascontiguousarray(rgb).data, width, height, 3 * width, QImage.Format.Format_RGB888
    ).copy()


def read_thumbnails(
    footage: Footage, frames: Sequence[int], side: int, progress: Progress
) -> dict[int, QImage]:
    """Each field of view with at most `side` pixels a side. They are shown as they come."""
    images: dict[int, QImage] = {}
    with suppress(SourceChanged):  # The window reads the study again, and asks anew.
        for frame in progress.each(sorted(frames)):
            picture = footage.field.crop(footage.picture_or_black(frame))
            scale = min(1, side / max(picture.shape))
            images[frame] = as_image(
                cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            )
            if len(images) % _SHOWN_EVERY == 0:
                progress.partial(images.copy)
    return images
