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


@dataclass(frozen=True)
class Window:
    """The values that are shown as black and as white."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class ScaleZone:
    """A part of an ultrasound picture with a scale of its own."""

    left: float
    top: float
    right: float
    bottom: float
    across: float | None
    down: float | None
    """Millimetres for each pixel. None along an axis of time or speed."""


@dataclass(frozen=True, eq=False)
class Image:
    path: Path
    values: Array
    """(height, width), or (height, width, channels), in the file's own units."""
    rgb: Array
    """(height, width, 3) bytes."""
    opaque: Array | None = None
    """Which pixels hold something, where not all do."""
    spacing: Spacing | None = None
    unit: str = ""
    notices: tuple[Notice, ...] = ()
    stains: tuple[str, ...] = ()
    """The channels' names, where they are not red, green and blue."""
    windows: tuple[Window, ...] = ()
    """The file's own."""
    limits: tuple[float, float] | None = None
    """The values that `rgb` shows as black and white, in a grey picture."""
    inverted: bool = False
    aspect: float = 1
    """A pixel's height over its width, where there is no spacing to tell."""
    zones: tuple[ScaleZone, ...] = ()
    """Where there are any, they alone give the scale."""

    @property
    def channels(self) -> tuple[str, ...]:
        return self.stains or (("red", "green", "blue") if self.values.ndim == 3 else ())

    @property
    def pixel_aspect(self) -> float:
        return self.spacing[1] / self.spacing[0] if self.spacing else self.aspect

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
        low, high = limits or range_of(values)
        scaled = (values.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
        values = np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
    return np.ascontiguousarray(cv2.cvtColor(values, cv2.COLOR_GRAY2RGB) if values.ndim == 2 else values)


def range_of(values: Array) -> tuple[float, float]:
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
