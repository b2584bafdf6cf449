"""A limb minus its mirrored counterpart: as a map, by region, and at the most distinct spot."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point

# Chosen on the real soles of subjects with an odd number. Lengths are shares of the root of the limb's area.
LEAST_DICE = 0.8
"""Outlines that agree less are no pair."""
_RIM = 0.035  # The skin curves away here and mixes with the background, so it is left out.
_SPOT = 0.025  # The SD of the blur that finds a spot: about 3 mm on a sole.
_PLAY = 0.015  # By which the two sides may still lie apart.
_SURROUNDINGS = 0.08  # The SD of the blur that a spot must stand out from.


@dataclass(frozen=True)
class Contrast:
    """One region against its counterpart, in °C, over the places that both sides have."""

    name: str
    this: float = math.nan
    other: float = math.nan
    spot: float = math.nan
    """The difference at the most distinct spot, in the region that holds it."""

    @property
    def difference(self) -> float:
        return self.this - self.other

    def reaches(self, limit: float) -> str:
        """Judged as printed, so that a difference shown as 2.20 is never under a limit of 2.2."""
        if round(abs(self.difference), 2) >= limit:
            return "mean"
        return "spot" if round(abs(self.spot), 2) >= limit else ""


@dataclass(frozen=True)
class Spot:
    place: Point
    difference: float
    """Of this side above the other, in °C."""
    region: str


@dataclass(frozen=True, eq=False)
class Overlay:
    """The other side laid over this one. Each array is of this picture's size."""

    mirrored: Array
    """The other side's temperatures, NaN off its skin."""
    differences: Array
    """°C above the other side, NaN unless both have skin."""
    local: Array
    """The least that the difference over a small spot can be, given that no fit is exact."""
    distinctness: Array
    """How far a warm spot on either side stands out, both from its surroundings and from the other side."""
    dice: float


def skin_of(celsius: Array, part: Array) -> Array:
    """NaN off a limb and along its rim."""
    depth = cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, 3)
    return np.where(depth > max(1, _RIM * np.count_nonzero(part) ** 0.5), celsius, np.float32(np.nan))


def overlaid(skin: Array, mirrored: Array, dice: float, limbs: int = 1) -> Overlay:
    differences = skin - mirrored
    paired = np.isfinite(differences)
    size = max(1, np.count_nonzero(paired) / limbs) ** 0.5
    left, top, width, height = cv2.boundingRect(paired.view(np.uint8))
    box = np.s_[top : top + max(1, height), left : left + max(1, width)]
    both = np.dstack([np.where(paired, each, np.float32(0))[box] for each in (skin, mirrored, np.float32(1))])
    fine, near, wide = (_blurred(both, share * size) for share in (_SPOT / 2, _SPOT, _SURROUNDINGS))
    this, other = np.moveaxis(near - wide, -1, 0)
    local, distinctness = np.full((2, *skin.shape), np.nan, np.float32)
    play = np.ones((2 * round(_PLAY * size) + 1,) * 2, np.uint8)

    def above(first: Array, second: Array) -> Array:
        """Above the warmest that the second is nearby, or a crease that lies a little off would be a spot."""
        return np.asarray(first - cv2.dilate(np.where(paired[box], second, np.float32(-1e3)), play))

    local[box] = above(fine[..., 0], fine[..., 1]).clip(0) - above(fine[..., 1], fine[..., 0]).clip(0)
    distinctness[box] = np.maximum(
        np.minimum(this, above(this, other)), np.minimum(other, above(other, this))
    )
    local[~paired] = distinctness[~paired] = np.nan
    return Overlay(mirrored, differences, local, distinctness, dice)


def contrast_in(name: str, pixels: Array, overlay: Overlay, spot: Spot | None) -> Contrast:
    paired = pixels & np.isfinite(overlay.differences)
    if not paired.any():
        return Contrast(name)
    other = float(overlay.mirrored[paired].mean())
    at_spot = spot.difference if spot and pixels[int(spot.place[1]), int(spot.place[0])] else math.nan
    return Contrast(name, other + float(overlay.differences[paired].mean()), other, at_spot)


def most_distinct(overlay: Overlay, within: Array, regions: Mapping[str, Array]) -> Spot | None:
    scores = np.where(within, overlay.distinctness, np.nan)
    if np.isnan(scores).all():
        return None
    row, column = map(int, np.unravel_index(np.nanargmax(scores), scores.shape))
    region = next((name for name, pixels in regions.items() if pixels[row, column]), "")
    return Spot((column + 0.5, row + 0.5), float(overlay.local[row, column]), region)


def _blurred(weighted: Array, sd: float) -> Array:
    """Its last channel is the weight of the others."""
    width = 2 * round(math.sqrt(3 * sd * sd / 2)) + 1  # Two box blurs cost the same at any width.
    blurred = cv2.blur(
        cv2.blur(weighted, (width, width), borderType=cv2.BORDER_CONSTANT),
        (width, width),
        borderType=cv2.BORDER_CONSTANT,
    )
    return np.asarray(blurred[..., :-1] / np.maximum(blurred[..., -1:], 1e-6))
