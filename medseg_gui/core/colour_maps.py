"""Colour maps by name, and values turned into colours through them."""

from functools import cache

import numpy as np

from medseg_gui.core.arrays import Array

_OPENCV = ("viridis", "inferno", "magma", "plasma", "turbo", "cividis", "hot", "twilight")
_RAMPS = {
    "grey": [(0, 0, 0, 255), (255, 255, 255, 255)],
    "density": [(43, 159, 224, 0), (43, 159, 224, 170)],
    "diverging": [(33, 102, 172, 255), (247, 247, 247, 255), (178, 24, 43, 255)],
}
NAMES = (*_RAMPS, *_OPENCV)


@cache
def lookup_table(name: str) -> Array:
    """(256, 4) RGBA bytes."""
    if name in _RAMPS:
        stops = np.array(_RAMPS[name])
        places = np.linspace(0, 255, len(stops))
        return np.stack([np.interp(np.arange(256), places, part) for part in stops.T], 1).astype(np.uint8)
    import cv2  # A report of a table needs it for nothing else.

    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), getattr(cv2, f"COLORMAP_{name.upper()}"))
    return np.asarray(cv2.cvtColor(colours.reshape(256, 1, 3), cv2.COLOR_BGR2RGBA)).reshape(256, 4)


def display_limits(values: Array, clip_percent: float = 0.5) -> tuple[float, float]:
    """A range that a few wild values do not flatten, and that is never empty."""
    sample = values.reshape(-1)[:: values.size // 50_000 * 2 + 1]
    finite = sample[np.isfinite(sample)].astype(float)
    low, high = np.percentile(finite, [clip_percent, 100 - clip_percent]) if finite.size else (0, 1)
    return (float(low), float(high)) if high > low else (float(low) - 0.5, float(low) + 0.5)


def colourise(values: Array, name: str, limits: tuple[float, float]) -> Array:
    """(height, width, 4) RGBA bytes, clear where a value is NaN."""
    low, high = limits
    scaled = (values.astype(np.float32) - np.float32(low)) * np.float32(255 / ((high - low) or 1))
    missing = np.isnan(scaled)
    scaled[missing] = 0
    packed = lookup_table(name).view(np.uint32)[:, 0].take(scaled.clip(0, 255).astype(np.uint8))
    packed[missing] = 0
    return np.ascontiguousarray(packed).view(np.uint8).reshape(*values.shape, 4)


def tint(*masks: tuple[Array, str], opacity: float = 0.35) -> Array:
    """An RGBA picture with each Boolean mask in its `#rrggbb` colour, later ones on top."""
    shape = masks[0][0].shape
    packed = np.zeros(shape, np.uint32)
    for mask, colour in masks:
        rgba = np.frombuffer(bytes.fromhex(colour[1:]) + bytes([round(255 * opacity)]), np.uint32)
        np.copyto(packed, rgba, where=mask)
    return packed.view(np.uint8).reshape(*shape, 4)
