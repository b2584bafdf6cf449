"""More training pictures made from the given ones, so that a model of photographs also suits a microscope."""

from collections.abc import Sequence

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.automatic.cues import blur
from medseg_gui.modalities.images.training.marked import Marked

# Each pair is a range from which a collage draws, wide enough for cells and nuclei under a microscope.
_SIDE = 256
_RADII = 6, 22  # Pixels.
_COUNTS = 0.03, 0.12  # Ovals for each square of one radius.
_AXES = 1.3, 2.7  # Radii.
_CONTRASTS = 0.2, 0.8
_NOISES = 1, 7  # Grey levels.
_BLURS = 0.6, 2  # Pixels.
_DARK_SHARE = _GREY_SHARE = 0.6  # Of the collages.
_MOST_OVERLAP = 0.1  # Of an oval.


def augmented(pictures: Sequence[Marked]) -> list[Marked]:
    """Every fifth picture turns grey, and every fourth also gives a collage."""
    random = np.random.default_rng(0)
    plain = [
        Marked(_grey(each.rgb), each.segments) if index % 5 == 4 else each
        for index, each in enumerate(pictures)
    ]
    return plain + [_collage(each.rgb, random) for each in pictures[3::4]]


def _collage(rgb: Array, random: np.random.Generator) -> Marked:
    """Many small, soft, noisy ovals cut from a picture. People mark such things in photographs as texture."""
    segments, radius = np.zeros((_SIDE, _SIDE), np.int32), random.uniform(*_RADII)
    canvas, fill = _patch(rgb, 6, random), _patch(rgb, 40, random)
    dark = random.random() < _DARK_SHARE
    canvas = 0.25 * canvas if dark else 255 - 0.3 * canvas
    for number in range(1, int(random.uniform(*_COUNTS) * (_SIDE / radius) ** 2) + 2):
        centre, axes = random.uniform(0, _SIDE, 2), radius * random.uniform(*_AXES, 2)
        oval = (tuple(centre), tuple(axes), random.uniform(0, 180))
        inside = cv2.ellipse(np.zeros(segments.shape, np.uint8), oval, 1, -1) > 0
        if np.mean(segments[inside] > 0) > _MOST_OVERLAP:
            continue  # Ovals may touch; a deep overlap would mark a boundary that cannot be seen.
        segments[inside], contrast = number, random.uniform(*_CONTRASTS)
        behind = canvas[segments == 0].mean(axis=0)
        canvas[inside] = behind + (1 if dark else -1) * contrast * (100 + 0.5 * fill[inside])
    noise = random.normal(0, random.uniform(*_NOISES), (_SIDE, _SIDE, 1))
    made = (blur(canvas, random.uniform(*_BLURS)) + noise).clip(0, 255).astype(np.uint8)
    return Marked(_grey(made) if random.random() < _GREY_SHARE else made, segments[None])


def _patch(rgb: Array, side: int, random: np.random.Generator) -> Array:
    top, left = (random.integers(max(1, size - side)) for size in rgb.shape[:2])
    return np.asarray(
        cv2.resize(rgb[top : top + side, left : left + side].astype(np.float32), (_SIDE, _SIDE))
    )


def _grey(rgb: Array) -> Array:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))
