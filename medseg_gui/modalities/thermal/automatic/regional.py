"""The default features: regional temperatures, their histogram and their asymmetry.

All are means over many pixels, so rounding and blur hardly move them, and are the same for a mirror image,
so left and right limbs can share a model.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic.tuning import (
    BIN_CENTRES,
    BIN_SD,
    COLUMNS,
    EMPTY_CELL_COVER,
    LEVEL_EMPHASES,
    PARTS_PER_CELL,
    PERCENTILES,
    ROWS,
)

_PAIRS = ROWS * COLUMNS // 2
_SIDES = [f"band {row + 1} of {ROWS}, {side}" for row in range(ROWS) for side in ("outer", "inner")]
NAMES = (
    *(f"Temperature against the mean, {place}" for place in _SIDES),
    *(f"Asymmetry, {place}" for place in _SIDES),
    "Mean temperature",
    "Spread of temperatures",
    *(f"Percentile {percent}" for percent in PERCENTILES),
    *(f"Share of skin near {centre:g} °C" for centre in BIN_CENTRES),
)
MEAN, SPREAD = 2 * _PAIRS, 2 * _PAIRS + 1
_COMPARED = [*range(_PAIRS), MEAN]
PAIR_NAMES = (*NAMES, *(f"Difference within the pair, {place}" for place in (*_SIDES, "mean")))
_IS_PATTERN = np.array([index < _PAIRS or index >= len(NAMES) for index in range(len(PAIR_NAMES))])
EMPHASES = np.where(_IS_PATTERN, 1, np.array(LEVEL_EMPHASES)[:, None])
"""Two weightings for training to choose from: all features alike, or the pattern of heat first."""


@dataclass(frozen=True, eq=False)
class Regional:
    features: Array
    """One for each of `NAMES`."""
    cover: Array
    """The share of skin in each part of a finer grid over the bounding box."""
    box: tuple[int, int, int, int]
    """Left, top, width and height."""


def regional_features(celsius: Array, skin: Array) -> Regional:
    """`skin` is the part of the body that has readings, and is not empty."""
    left, top, width, height = box = cv2.boundingRect(skin.view(np.uint8))
    celsius, skin = (each[top : top + height, left : left + width] for each in (celsius, skin))
    mean = celsius[skin].mean()
    cover, excess = (
        cv2.resize(
            each, (COLUMNS * PARTS_PER_CELL, ROWS * PARTS_PER_CELL), interpolation=cv2.INTER_AREA
        ).astype(float)
        for each in (skin.astype(np.float32), np.where(skin, celsius - mean, np.float32(0)))
    )
    local = excess / np.maximum(cover, 1e-6)
    paired = cover * cover[:, ::-1]
    order = np.argsort(local, None)
    shares = np.cumsum(cover.ravel()[order]) / cover.sum()
    nearness = np.exp(-0.5 * ((local.reshape(-1, 1) + mean - BIN_CENTRES) / BIN_SD) ** 2)
    features = np.r_[
        _cell_means(local, cover),
        _cell_means(np.abs(local - local[:, ::-1]), paired),
        mean,
        np.sqrt(np.average(local**2, weights=cover)),
        mean + np.interp(np.array(PERCENTILES) / 100, shares, local.ravel()[order]),
        np.average(nearness, 0, cover.ravel()),
    ]
    return Regional(features, cover, box)


def paired_features(first: Array, second: Array) -> Array:
    """One for each of `PAIR_NAMES`, from the features of a subject's two pictures, such as left and right."""
    return np.concatenate([(first + second) / 2, np.abs(first - second)[_COMPARED]])


def folded(fine: Array) -> Array:
    """The mean of a finer grid in each cell together with its mirror image."""
    cells = (fine + fine[:, ::-1]).reshape(ROWS, PARTS_PER_CELL, COLUMNS, PARTS_PER_CELL).mean((1, 3)) / 2
    half: Array = cells[:, : COLUMNS // 2].ravel()
    return half


def places(weights: Array) -> Array:
    """(ROWS, COLUMNS): the weights of the features that belong to each cell."""
    placed = np.r_[weights[: 2 * _PAIRS], weights[len(NAMES) : len(NAMES) + _PAIRS]]
    half = placed.reshape(-1, ROWS, COLUMNS // 2).sum(0)
    return np.hstack([half, half[:, ::-1]])


def _cell_means(values: Array, weights: Array) -> Array:
    """A nearly empty cell is drawn towards 0, so that a few pixels cannot swing it."""
    means: Array = folded(values * weights) / (folded(weights) + EMPTY_CELL_COVER)
    return means
