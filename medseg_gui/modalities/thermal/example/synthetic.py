"""A generated infant on a mattress, with its true outline. It imitates a picture, not any disease."""

from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

# Strokes from (x, y) to (x, y) with a radius, in units of the picture's height, for the right half.
_TRUNK = ((0, -0.33, 0, -0.31, 0.105), (0.02, -0.13, 0.015, 0.08, 0.1), (0, -0.25, 0, -0.15, 0.05))
_LIMBS = (
    (0.1, -0.16, 0.22, -0.08, 0.035),
    (0.22, -0.08, 0.31, -0.19, 0.028),
    (0.06, 0.13, 0.15, 0.26, 0.048),
    (0.15, 0.26, 0.11, 0.39, 0.033),
    (0.11, 0.4, 0.16, 0.43, 0.026),
)


@dataclass(frozen=True)
class Infant:
    seed: int = 0
    shape: tuple[int, int] = (240, 320)
    background: float = 27
    core: float = 36
    cooling: float = 3
    """How much colder the hands and feet are, in °C."""
    patch: float = 0
    """The excess of a warm patch on one side of the belly."""
    noise: float = 0.05

    def mask(self) -> Array:
        x, y = self._places()
        inside = np.zeros(self.shape, bool)
        for x0, y0, x1, y1, radius in (*_TRUNK, *_LIMBS):
            across, down, dx, dy = np.abs(x) - x0, y - y0, x1 - x0, y1 - y0
            along = ((across * dx + down * dy) / (dx * dx + dy * dy)).clip(0, 1)
            inside |= (across - along * dx) ** 2 + (down - along * dy) ** 2 < radius**2
        return inside

    def celsius(self) -> Array:
        random, (x, y), inside = np.random.default_rng(self.seed + 1), self._places(), self.mask()

        def mottling(cells: int) -> Array:
            coarse = random.normal(size=(cells, cells))
            return np.asarray(cv2.resize(coarse, self.shape[::-1], interpolation=cv2.INTER_CUBIC))

        def blurred(picture: Array, sigma: float) -> Array:
            return np.asarray(cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma))

        remoteness = np.maximum(np.abs(x) / 0.32, y / 0.44).clip(0, 1) ** 2
        skin = self.core - self.cooling * remoteness + 0.2 * mottling(18)
        skin += self.patch * np.exp(-((x - 0.06) ** 2 + (y - 0.02) ** 2) / 0.003)
        skin[(np.abs(x) < 0.012) & (np.abs(y - 0.06) < 0.02)] = self.background  # The cord's clamp.
        mattress = (
            self.background + random.uniform(-1, 1) * x + random.uniform(-1, 1) * y + 0.12 * mottling(7)
        )
        mattress += 0.2 * (self.core - self.background) * blurred(inside, self.shape[0] / 40)
        scene = blurred(np.where(inside, skin, mattress), 0.8)
        return (scene + random.normal(0, self.noise, self.shape)).astype(np.float32)

    def _places(self) -> tuple[Array, Array]:
        random = np.random.default_rng(self.seed)
        height, width = self.shape
        turn, size = random.uniform(-0.06, 0.06), height * random.uniform(0.92, 1)
        rows, columns = np.indices(self.shape, np.float32)
        x, y = (columns - width / 2) / size + random.uniform(-0.02, 0.02), (rows - height / 2) / size
        return x + turn * y, y - turn * x
