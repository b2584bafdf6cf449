"""A loaded picture: its own values for measuring, and bytes for showing and segmenting."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice

MAX_PIXELS, MAX_SIDE = 120_000_000, 32_000

_HOT_PERCENT = 0.05  # Of the pixels, at either end, left out of the range that is shown…
_LEAST_RANGE = 1 / 20  # …unless the rest then span less than this share of the whole.

Spacing = tuple[float, float]
"""Millimetres from one pixel to the next: across, then down."""


@dataclass(frozen=True, eq=False)
class Image:
    path: Path
    values: Array
    """(height, width), or (height, width, 3) in RGB order, in the file's own units."""
    rgb: Array
    """(height, width, 3) bytes."""
    opaque: Array | None = None
    """Which pixels hold something, where not all do."""
    spacing: Spacing | None = None
    unit: str = ""
    notices: tuple[Notice, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]


def check_size(width: int, height: int, path: Path) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise too_large(path)


def too_large(path: Path) -> UserError:
    limit = f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
    return UserError(f"the picture is too large. The limit is {limit}: crop or shrink it.", path)


def to_bytes(values: Array, limits: tuple[float, float] | None = None) -> Array:
    """RGB bytes. Deeper values are stretched between `limits`, or else over their own range."""
    if limits or values.dtype != np.uint8:
        low, high = limits or _range_of(values)
        scaled = (values.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
        values = np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
    return np.ascontiguousarray(cv2.cvtColor(values, cv2.COLOR_GRAY2RGB) if values.ndim == 2 else values)


def _range_of(values: Array) -> tuple[float, float]:
    """Without a few hot pixels, unless those few are all that the picture shows."""
    (low, high), finite = display_limits(values, _HOT_PERCENT), values[np.isfinite(values)]
    least, most = (float(finite.min()), float(finite.max())) if finite.size else (low, high)
    return (least, most) if most > least and high - low <= (most - least) * _LEAST_RANGE else (low, high)


def shrunk(values: Array, pixels: float, interpolation: int = cv2.INTER_AREA) -> Array:
    """With at most about this many pixels."""
    height, width = values.shape[:2]
    factor = (pixels / (height * width)) ** 0.5
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return values if factor >= 1 else np.asarray(cv2.resize(values, size, interpolation=interpolation))
