"""A picture's values as the colours on screen, which are also what is segmented."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.modalities.images.image import Image, Window, range_of, to_bytes
from medseg_gui.modalities.images.settings import Annotations, ChannelLook, Settings

CT_WINDOWS = tuple(
    Window(name, level - width / 2, level + width / 2)
    for name, level, width in (
        ("Soft tissue", 40, 400),
        ("Lung", -600, 1500),
        ("Bone", 400, 1800),
        ("Brain", 40, 80),
        ("Liver", 60, 160),
    )
)
COLOURS = {
    "Red": "#ff0000",
    "Green": "#00ff00",
    "Blue": "#0000ff",
    "Magenta": "#ff00ff",
    "Cyan": "#00ffff",
    "Yellow": "#ffff00",
    "Grey": "#ffffff",
}
_NUCLEAR_STAINS = ("dapi", "hoechst")
_AIR = -950  # HU. Lung lies above it.


@dataclass(frozen=True)
class Look:
    """What the user chose. The rest is the file's own."""

    level: float | None = None
    window: float | None = None
    channels: tuple[ChannelLook, ...] = ()

    @classmethod
    def of(cls, settings: Settings, annotations: Annotations) -> "Look":
        return cls(settings.level, settings.window, annotations.channels)

    @classmethod
    def through(cls, window: Window) -> "Look":
        return cls((window.low + window.high) / 2, window.high - window.low)


def shown(image: Image, look: Look) -> Image:
    if image.channels:
        if len(look.channels) == len(image.channels):
            return replace(image, rgb=composite(image.values, look.channels))
        return replace(image, rgb=composite(image.values, usual_channels(image))) if image.stains else image
    low, high = image.limits or range_of(image.values)
    if look.level is not None or look.window is not None:
        level = (low + high) / 2 if look.level is None else look.level
        width = max(high - low if look.window is None else look.window, 1e-6, abs(level) * 1e-6)
        limits = level - width / 2, level + width / 2
    elif window := _better_window(image):
        limits = window.low, window.high
    else:
        return image
    return replace(image, rgb=windowed(image.values, limits, image.inverted), limits=limits)


def windowed(values: Array, limits: tuple[float, float], inverted: bool) -> Array:
    rgb = to_bytes(values, limits)
    return 255 - rgb if inverted else rgb


def presets(image: Image) -> tuple[Window, ...]:
    return image.windows + (CT_WINDOWS if image.unit == "HU" else ())


def look_that_shows(image: Image, look: Look, point: Point) -> Look:
    """Nothing can be outlined where the picture is all black or white, so another window is taken there."""
    if look != Look() or not presets(image) or not image.limits:
        return look
    column, row = (max(0, int(each) - 1) for each in point)
    around = image.values[row : row + 3, column : column + 3]
    if not around.size or image.limits[0] < (value := np.median(around)) < image.limits[1]:
        return look
    return next((Look.through(each) for each in presets(image) if each.low < value < each.high), look)


def nuclear_channel(image: Image) -> int | None:
    names = [name.lower() for name in image.channels]
    return next((n for n, name in enumerate(names) if any(each in name for each in _NUCLEAR_STAINS)), None)


def usual_channels(image: Image) -> tuple[ChannelLook, ...]:
    if not image.stains:
        limits = (0, 255) if image.values.dtype == np.uint8 else range_of(image.values)
        return tuple(ChannelLook(COLOURS[name.title()], *limits) for name in image.channels)
    colours = list(COLOURS.values())
    if (nuclear := nuclear_channel(image)) is not None:
        colours = [COLOURS[name] for name in ("Green", "Red", "Magenta", "Cyan", "Yellow", "Grey")]
        colours.insert(nuclear, COLOURS["Blue"])
    return tuple(
        ChannelLook(colours[index % len(colours)], *range_of(image.values[..., index]))
        for index in range(len(image.stains))
    )


def composite(values: Array, channels: tuple[ChannelLook, ...]) -> Array:
    """The channels' light, added."""
    rgb = np.zeros((*values.shape[:2], 3), np.uint8)
    for index, each in enumerate(channels):
        if each.shown and each.high > each.low:
            tint = np.frombuffer(bytes.fromhex(each.colour[1:]), np.uint8) / 255
            grey = to_bytes(values[..., index], (each.low, each.high))
            rgb = cv2.add(rgb, cv2.transform(grey, np.diag(tint)))
    return rgb


def _better_window(image: Image) -> Window | None:
    """The file's first window gives way to a later one if it hides nearly all of the body."""
    if len(image.windows) < 2:
        return None
    sample = image.values[::4, ::4]
    body = sample[sample > _AIR] if image.unit == "HU" else sample
    seen = [np.count_nonzero((body > each.low) & (body < each.high)) for each in image.windows]
    return image.windows[int(np.argmax(seen))] if seen[0] < max(seen) / 4 else None
