"""Colour, texture and boundary cues at every pixel."""

from collections.abc import Iterator

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# Where each kind of cue lies in what `channels_of` returns.
LIGHTNESS, COLOUR, ENERGY, GRAIN = slice(0, 1), slice(1, 3), slice(3, 6), slice(6, 8)
LIGHTNESS_SPREAD, COLOUR_SPREAD = slice(8, 12), slice(12, 16)
GROUPS = (LIGHTNESS, COLOUR, ENERGY, GRAIN, LIGHTNESS_SPREAD, COLOUR_SPREAD)
FEATURES = 95

_USUAL_CONTRAST, _MOST_GAIN = 0.2, 3


def blur(values: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(values, (2 * int(2.5 * sigma + 0.5) + 1,) * 2, sigma))


def channels_of(rgb: Array) -> Array:
    """(16, height, width): CIELAB, texture energy and direction, and waves of each colour axis.

    The distance between two areas' mean waves compares their whole distributions, as histograms would.
    """
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).transpose(2, 0, 1) / 100
    contrast = float(np.sqrt(lab.var(axis=(1, 2)).sum()))
    gain = max(1, _USUAL_CONTRAST / max(contrast, _USUAL_CONTRAST / _MOST_GAIN))
    lab[0] = 0.5 + (lab[0] - lab[0].mean())
    light, red, yellow = np.ascontiguousarray(lab * gain)
    across, down = gradient(light)
    power = across**2 + down**2
    fine, coarse = blur(light, 0.8), blur(light, 2)
    energies = [np.sqrt(power), np.abs(light - fine), np.abs(fine - coarse)]
    scale = blur(power, 1.5) + 2e-4
    phases = (6 * light, 15 * light, 20 * red, 14 * yellow)
    return np.stack(
        [
            *(light, 2 * red, 2 * yellow),
            *(0.2 * np.log(blur(energy, 0.8) + 0.004) + 0.8 for energy in energies),
            *(0.5 * (across**2 - down**2) / scale, across * down / scale),
            *(0.3 * wave(phase) for phase in phases for wave in (np.cos, np.sin)),
        ]
    )


def boundary_features(channels: Array) -> Array:
    """(FEATURES, pixels), each taken across or along the likeliest edge, so that rotation does not matter."""
    tensors = [_structure(channels[:3], sigma) for sigma in (0.7, 1.5, 3)]
    leading = blur(tensors[1] + 2 * tensors[2], 1.5)
    angle = 0.5 * np.arctan2(leading[..., 2], leading[..., 1])
    features = np.empty((FEATURES, *angle.shape), np.float32)
    maps = (each for cues in (_two_sides(channels, angle), _edge_energy(tensors, angle)) for each in cues)
    for feature, values in zip(features, maps, strict=True):
        feature[:] = values
    return features.reshape(FEATURES, -1)


def distance(difference: Array) -> Array:
    """The root of the length along the first axis, which spreads the many small differences."""
    return np.asarray(np.sqrt(np.sqrt(np.einsum("c...,c...->...", difference, difference))))


def gradient(values: Array) -> tuple[Array, Array]:
    return cv2.Scharr(values, -1, 1, 0, scale=1 / 32), cv2.Scharr(values, -1, 0, 1, scale=1 / 32)


def _structure(planes: Array, sigma: float) -> Array:
    """(height, width, 3): the gradient's power, and that times the cosine and sine of twice its angle."""
    across, down = np.stack([gradient(blur(plane, sigma)) for plane in planes], 1)
    xx, yy, xy = ((a * b).sum(axis=0) for a, b in ((across, across), (down, down), (across, down)))
    return np.asarray(cv2.merge([xx + yy, xx - yy, 2 * xy]) * sigma)


def _either_side(planes: Array, direction: tuple[Array, Array], reach: float, shrunk: int = 1) -> list[Array]:
    """The planes' values `reach` pixels ahead and behind. The planes may be `shrunk` times smaller."""
    height, width = direction[0].shape
    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    sides = [np.empty((len(planes), height, width), np.float32) for _ in range(2)]
    for side, step in zip(sides, (reach, -reach), strict=True):
        x, y = (columns + step * direction[0]) / shrunk, (rows + step * direction[1]) / shrunk
        x, y = x.clip(0, planes.shape[2] - 1), y.clip(0, planes.shape[1] - 1)
        for plane, target in zip(planes, side, strict=True):
            cv2.remap(plane, x, y, cv2.INTER_LINEAR, target, cv2.BORDER_REPLICATE)
    return sides


def _two_sides(channels: Array, angle: Array) -> Iterator[Array]:
    normal = np.cos(angle), np.sin(angle)
    pyramid, centre = channels, np.stack([blur(plane, 0.8) for plane in channels[:4]])
    for level in range(5):
        if level:
            pyramid = np.stack([cv2.pyrDown(plane) for plane in pyramid])
        ahead, behind = _either_side(pyramid, normal, 1.5 * 2**level, 2**level)
        difference = ahead - behind
        yield from (distance(difference[group]) for group in GROUPS)
        yield from (np.minimum(ahead[3], behind[3]), np.maximum(ahead[3], behind[3]))
        ridge = centre - (ahead[:4] + behind[:4]) / 2
        yield from (ridge[0], np.abs(ridge[0]), distance(ridge[COLOUR]))
        yield np.sign(difference[0]) * difference[3]
    yield from centre[:3]


def _edge_energy(tensors: list[Array], angle: Array) -> Iterator[Array]:
    cosine, sine = np.cos(2 * angle), np.sin(2 * angle)
    normal = np.cos(angle), np.sin(angle)

    def across_and_along(tensor: Array) -> list[Array]:
        aligned = tensor[..., 1] * cosine + tensor[..., 2] * sine
        return [np.log(np.abs(tensor[..., 0] + sign * aligned) + 1e-5) / 4 + 2 for sign in (1, -1)]

    for tensor, reach in zip(tensors, (1.5, 2.5, 4), strict=True):
        own = across_and_along(tensor)
        yield from own
        sides = _either_side(own[0][None], normal, reach)
        yield from (np.maximum(*sides)[0], np.minimum(*sides)[0])
    for tensor in tensors[:2]:
        small = cv2.pyrDown(cv2.pyrDown(tensor))
        for sigma in (0.5, 3):
            yield from across_and_along(cv2.resize(blur(small, sigma), angle.shape[::-1]))
    planes = np.ascontiguousarray(blur(tensors[1], 1.2).transpose(2, 0, 1))
    for reach in (4, 9, 18):
        ends = _either_side(planes, (-normal[1], normal[0]), reach)
        for first, second in zip(*(across_and_along(end.transpose(1, 2, 0)) for end in ends), strict=True):
            yield from (np.maximum(first, second), np.minimum(first, second))
