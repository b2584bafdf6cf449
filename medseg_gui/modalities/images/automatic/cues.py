"""Colour and texture cues at every pixel."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# Where each kind of cue lies in what `channels_of` returns.
LIGHTNESS, COLOUR, ENERGY, GRAIN = slice(0, 1), slice(1, 3), slice(3, 6), slice(6, 8)
LIGHTNESS_SPREAD, COLOUR_SPREAD = slice(8, 12), slice(12, 16)
GROUPS = (LIGHTNESS, COLOUR, ENERGY, GRAIN, LIGHTNESS_SPREAD, COLOUR_SPREAD)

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


def distance(difference: Array) -> Array:
    """The root of the length along the first axis, which spreads the many small differences."""
    return np.asarray(np.sqrt(np.sqrt(np.einsum("c...,c...->...", difference, difference))))


def gradient(values: Array) -> tuple[Array, Array]:
    return cv2.Scharr(values, -1, 1, 0, scale=1 / 32), cv2.Scharr(values, -1, 0, 1, scale=1 / 32)
