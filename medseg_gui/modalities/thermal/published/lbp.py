"""Local binary patterns: 36 rotation-invariant bins in each of 21 pyramid cells, the paper's 756 features."""

from itertools import pairwise

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

BINS = 36
CELLS = tuple(
    (column / side, row / side, 1 / side)
    for side in (1, 2, 4)
    for row in range(side)
    for column in range(side)
)
"""The left, top and side of each cell, as shares of the picture."""

_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_LEAST_ROTATION = [min((code >> turn | code << 8 - turn) & 255 for turn in range(8)) for code in range(256)]
BIN_OF_CODE = np.unique(_LEAST_ROTATION, return_inverse=True)[1].astype(np.uint8)
_FOLDING = np.eye(BINS, dtype=np.float32)[BIN_OF_CODE]


def codes(picture: Array) -> Array:
    """For all but the outermost pixels, a byte with a bit for each neighbour that is at least as high."""
    height, width = picture.shape[0] - 2, picture.shape[1] - 2
    centre = picture[1:-1, 1:-1]
    code, bit = np.zeros((height, width), np.uint8), np.empty((height, width), bool)
    for row, column in _RING:
        np.greater_equal(picture[row : row + height, column : column + width], centre, out=bit)
        code += code
        code += bit.view(np.uint8)
    return code


def lbp_features(picture: Array) -> Array:
    """(756,): each cell's histogram, summing to 1, in the order of `CELLS`."""
    code = codes(picture)
    rows, columns = ([side * part // 4 for part in range(5)] for side in code.shape)
    finest = [
        cv2.calcHist([code[top:bottom, left:right]], [0], None, [256], [0, 256]).ravel()
        for top, bottom in pairwise(rows)
        for left, right in pairwise(columns)
    ]
    sixteenths = np.array(finest) @ _FOLDING
    quarters = sixteenths.reshape(2, 2, 2, 2, BINS).sum((1, 3)).reshape(4, BINS)
    counts = np.vstack([quarters.sum(0), quarters, sixteenths])
    features: Array = (counts / counts.sum(1, keepdims=True)).ravel()
    return features


def feature_name(index: int) -> str:
    left, top, side = CELLS[index // BINS]
    pattern = f"Pattern {np.unique(_LEAST_ROTATION)[index % BINS]:08b}"
    place = f"row {top / side + 1:g}, column {left / side + 1:g} of {1 / side:g}"
    return f"{pattern}, {'whole picture' if side == 1 else place}"


def places(indices: list[int], weights: Array) -> Array:
    """(4, 4): the features' weights, each spread evenly over its cell."""
    grid = np.zeros((4, 4))
    for index, weight in zip(indices, weights, strict=True):
        left, top, side = (round(4 * share) for share in CELLS[index // BINS])
        grid[top : top + side, left : left + side] += weight / side**2
    return grid
