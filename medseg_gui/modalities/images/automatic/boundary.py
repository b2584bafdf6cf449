"""How likely a boundary is at each pixel.

Every feature is taken across or along the likeliest edge there, so that rotation does not matter.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images.automatic import constants
from medseg_gui.modalities.images.automatic.cues import COLOUR, GROUPS, blur, distance, gradient
from medseg_gui.modalities.images.automatic.network import Perceptron

_CHUNK = 8192  # Pixels at a time, so that their features stay in the processor's cache.
_BETWEEN = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]], np.float32) / 4


class Surroundings:
    """The maps that the features are read from."""

    def __init__(self, channels: Array) -> None:
        self._centre = [blur(plane, constants.FINE_SIGMA) for plane in channels[:4]]
        self._pyramid = [list(channels)]
        for _ in range(constants.PYRAMID_HALVINGS):
            self._pyramid.append([cv2.pyrDown(plane) for plane in self._pyramid[-1]])
        self._tensors = [_structure(channels[:3], sigma) for sigma in constants.TENSOR_SIGMAS]
        leading = blur(self._tensors[1] + 2 * self._tensors[2], constants.DIRECTION_SIGMA)
        self._angle = 0.5 * np.arctan2(leading[..., 2], leading[..., 1])
        self._wide = [
            blur(small, sigma)
            for small in (cv2.pyrDown(cv2.pyrDown(tensor)) for tensor in self._tensors[:2])
            for sigma in constants.WIDE_SIGMAS
        ]
        self._smooth = blur(self._tensors[1], constants.ALONG_SIGMA)

    def features(self, pixels: Array) -> Array:
        """(features, pixels), for flat indices."""
        place = np.stack(np.divmod(pixels, self._angle.shape[1])[::-1]).astype(np.float32)
        angle = self._angle.take(pixels)
        normal = np.stack([np.cos(angle), np.sin(angle)])
        centre = np.stack([plane.take(pixels) for plane in self._centre])
        return np.stack([*self._two_sides(place, normal, centre), *centre[:3], *self._energy(place, normal)])

    def _two_sides(self, place: Array, normal: Array, centre: Array) -> Iterator[Array]:
        for level, planes in enumerate(self._pyramid):
            sides = _either_side(place / 2**level, constants.SIDE_REACH * normal)
            ahead, behind = np.stack([_read(plane, sides) for plane in planes], axis=1)
            difference = ahead - behind
            yield from (distance(difference[group]) for group in GROUPS)
            yield from (np.minimum(ahead[3], behind[3]), np.maximum(ahead[3], behind[3]))
            ridge = centre - (ahead[:4] + behind[:4]) / 2
            yield from (ridge[0], np.abs(ridge[0]), distance(ridge[COLOUR]))
            yield np.sign(difference[0]) * difference[3]

    def _energy(self, place: Array, normal: Array) -> Iterator[Array]:
        cosine, sine = normal[0] ** 2 - normal[1] ** 2, 2 * normal[0] * normal[1]

        def across_and_along(tensors: Array, places: Array) -> list[Array]:
            tensor = _read(tensors, places)
            aligned = tensor[..., 1] * cosine + tensor[..., 2] * sine
            return [
                np.log(np.abs(tensor[..., 0] + sign * aligned) + constants.POWER_FLOOR) / 4 + 2
                for sign in (1, -1)
            ]

        for tensors, reach in zip(self._tensors, constants.TENSOR_REACHES, strict=True):
            yield from (each[0] for each in across_and_along(tensors, place[:, None]))
            sides = across_and_along(tensors, _either_side(place, reach * normal))[0]
            yield from (np.maximum(*sides), np.minimum(*sides))
        for tensors in self._wide:
            yield from (each[0] for each in across_and_along(tensors, place[:, None] / 4))
        tangent = np.stack([-normal[1], normal[0]])
        for reach in constants.ALONG_REACHES:
            for ends in across_and_along(self._smooth, _either_side(place, reach * tangent)):
                yield from (np.maximum(*ends), np.minimum(*ends))


def boundary_map(channels: Array, network: Perceptron, progress: Progress) -> Array:
    """The network judges a chessboard's black squares; the white ones take their neighbours' mean."""
    surroundings, edges = Surroundings(channels), np.zeros(channels.shape[1:], np.float32)
    black = np.indices(channels.shape[1:]).sum(axis=0) % 2 == 0
    pixels = np.flatnonzero(black)
    for start in progress.each(range(0, len(pixels), _CHUNK), "Finding boundaries"):
        chunk = pixels[start : start + _CHUNK]
        edges.ravel()[chunk] = network.probability(surroundings.features(chunk))
    return np.asarray(
        cv2.filter2D(edges, -1, _BETWEEN) / cv2.filter2D(black.astype(np.float32), -1, _BETWEEN)
    )


def _structure(planes: Array, sigma: float) -> Array:
    """(height, width, 3): the gradient's power, and that times the cosine and sine of twice its angle."""
    xx, yy, xy = np.zeros((3, *planes.shape[1:]), np.float32)
    for across, down in (gradient(blur(plane, sigma) * sigma**0.5) for plane in planes):
        xx += across * across
        yy += down * down
        xy += across * down
    return np.asarray(cv2.merge([xx + yy, xx - yy, 2 * xy]))


def _either_side(place: Array, step: Array) -> Array:
    return np.stack([place + step, place - step], axis=1)


def _read(values: Array, places: Array) -> Array:
    """Between pixels, at places of shape (x and y, sides, pixels)."""
    return np.asarray(cv2.remap(values, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
