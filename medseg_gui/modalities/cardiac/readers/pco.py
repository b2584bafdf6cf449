"""What PCO's Camware adds to a recording: a comment file beside it, and a clock in its pixels."""

import re
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.text import decode
from medseg_gui.modalities.cardiac import sidecars
from medseg_gui.modalities.cardiac.recording import Frames

_BINARY_PIXELS = 14  # Two decimal digits each: four pixels of frame counter, then the date and time.
_COUNTER_PIXELS = 4
_TEXT_ROWS = 8


def frame_rate(path: Path) -> float | None:
    if comment := sidecars.pco_comment(path):
        rate = re.search(r"Framerate[^:]*:\s*(\d+[.,]?\d*)\s*fps", decode(comment.read_bytes(), comment))
        return float(rate[1].replace(",", ".")) or None if rate else None
    return None


def time_stamp(frames: Frames) -> Array | None:
    """The pixels of the binary stamp and of the lettered one, if there is either."""
    stamp = np.zeros(frames.shape[1:], bool)
    if frames.dtype.kind not in "ui":
        return None
    stamp[0, :_BINARY_PIXELS] = _counts_frames(frames[:8][:, 0, :_COUNTER_PIXELS].astype(int))
    # Letters are drawn in two values, where a sensor's noise gives many. An odd step visits every digit.
    top = frames[:: len(frames) // 48 * 2 + 1][:, : 2 * _TEXT_ROWS]
    is_drawn = ((top == top.min(axis=0)) | (top == top.max(axis=0))).all(axis=0)
    lettered = is_drawn[:_TEXT_ROWS] & (np.ptp(top[:, :_TEXT_ROWS], axis=0) > np.ptp(top) / 2)
    if lettered.any() and len(top[0]) > _TEXT_ROWS and is_drawn[_TEXT_ROWS:].mean() < 0.5:
        stamp[:_TEXT_ROWS, : np.flatnonzero(lettered.any(axis=0))[-1] + 1] = True
    return stamp if stamp.any() else None


def _counts_frames(pixels: Array) -> bool:
    """Whether binary-coded decimals rise by one a frame. They may be shifted to the top of 16 bits."""
    for shift in (0, 2, 4):
        tens, ones = np.divmod(pixels >> shift, 16)
        counter = (10 * tens + ones) @ 100 ** np.arange(_COUNTER_PIXELS)[::-1]
        if max(tens.max(), ones.max()) <= 9 and (np.diff(counter) == 1).all():
            return True
    return False
