"""A short video around a finding, without the border and the burned-in text."""

from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.video import write_mp4
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding

_MARGIN = 25  # Frames on either side of the finding's own.
_RATE = 5  # Frames/s.


def write_clip(footage: Footage, finding: CapsuleFinding, path: Path) -> None:
    def picture(frame: int) -> Array:
        return np.asarray(
            cv2.cvtColor(footage.field.crop(footage.picture_or_black(frame)), cv2.COLOR_RGB2BGR)
        )

    frames = range(max(0, finding.frames.start - _MARGIN), min(len(footage), finding.frames.stop + _MARGIN))
    write_mp4(path, map(picture, frames), _RATE)
