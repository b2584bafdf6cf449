"""Colour and texture cues at every pixel."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.automatic import constants

# Where each kind of cue lies in what `channels_of` returns.
LIGHTNESS, COLOUR, ENERGY, GRAIN = slice(0, 1), slice(1, 3), slice(3, 6), slice(6, 8)
LIGHTNESS_SPREAD, COLOUR_SPREAD = slice(8, 12), slice(12, 16)
GROUPS = (LIGHTNESS, COLOUR, ENERGY, GRAIN, LIGHTNESS_SPREAD, COLOUR_SPREAD)


def blur(values: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(values, (2 * int(2.5 * sigma + 0.5) + 1,) * 2, sigma))


def channels_of(rgb: Array) -> Array:
    """(16, height, width): CIELAB, texture energy and direction, and waves of each colour axis.

    The distance between two areas' mean waves compares their whole distributions, as histograms would.
    """
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).transpose(2, 0, 1) / 100
    contrast = float(np.sqrt(lab.var(axis=(1, 2)).sum()))
    gain = max(1, constants.USUAL_CONTRAST / max(contrast, constants.USUAL_CONTRAST / constants.MOST_GAIN))
    lab[0] = 0.5 + (lab[0] - lab[0].mean())
    light, red, yellow = np.ascontiguousarray(lab * gain)
    across, down = gradient(light)
    power = across**2 + down**2
    fine, coarse = blur(light, constants.FINE_SIGMA), blur(light, constants.COARSE_SIGMA)
    energies = [np.sqrt(power), np.abs(light - fine), np.abs(fine - coarse)]
    scale = blur(power, constants.GRAIN_SIGMA) + constants.GRAIN_FLOOR
    phases = [
        number * axis
        for number, axis in zip(constants.WAVE_NUMBERS, (light, light, red, yellow), strict=True)
    ]
    logarithms = [np.log(blur(energy, constants.FINE_SIGMA) + constants.ENERGY_FLOOR) for energy in energies]
    return np.stack(
        [
            *(light, constants.COLOUR_WEIGHT * red, constants.COLOUR_WEIGHT * yellow),
            *(constants.ENERGY_WEIGHT * each + constants.ENERGY_OFFSET for each in logarithms),
            *(0.5 * (across**2 - down**2) / scale, across * down / scale),
            *(constants.WAVE_WEIGHT * wave(phase) for phase in phases for wave in (np.cos, np.sin)),
        ]
    )


def distance(difference: Array) -> Array:
    """The root of the length along the first axis, which spreads the many small differences."""
    return np.asarray(np.sqrt(np.sqrt(np.einsum("c...,c...->...", difference, difference))))


def gradient(values: Array) -> tuple[Array, Array]:
    return cv2.Scharr(values, -1, 1, 0, scale=1 / 32), cv2.Scharr(values, -1, 0, 1, scale=1 / 32)
