"""A generated hand or sole after a cold challenge, with its true outline. It imitates no disease."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from medseg_gui.core.arrays import Array

Stroke = tuple[float, float, float, float, float]
"""From (x, y) to (x, y) with a radius, in units of the picture's height."""

_PALM = ((-0.05, 0.02, -0.04, 0.14, 0.085), (0.05, 0.03, 0.04, 0.14, 0.085), (0, 0.2, 0, 0.8, 0.085))
_FINGERS = (
    (-0.1, 0.14, -38, 0.24, 0.031),
    (-0.095, -0.02, -10, 0.29, 0.027),
    (-0.028, -0.04, -1, 0.32, 0.027),
    (0.04, -0.03, 7, 0.29, 0.026),
    (0.1, 0.0, 18, 0.23, 0.023),
)
"""From (x, y), in degrees from upright, with a length and a radius. The thumb is first."""
_SOLE = ((-0.04, -0.17, 0.05, -0.14, 0.105), (0.04, -0.12, 0.025, 0.15, 0.08), (0.01, 0.15, 0, 0.31, 0.092))
_TOES = (
    (-0.095, -0.24, -3, 0.13, 0.04),
    (-0.02, -0.26, 2, 0.11, 0.022),
    (0.03, -0.25, 5, 0.09, 0.02),
    (0.078, -0.23, 8, 0.075, 0.019),
    (0.12, -0.2, 12, 0.06, 0.018),
)


@dataclass(frozen=True)
class Limb:
    seed: int = 0
    kind: Literal["hand", "sole"] = "hand"
    shape: tuple[int, int] = (240, 320)
    room: float = 22
    warmest: float = 31
    coldest: float = 16
    """At the tips of the digits, in °C."""
    mirrored: bool = False
    shift: tuple[float, float] = (0, 0)
    """In units of the picture's height."""
    turn: float = 0
    """In degrees."""
    noise: float = 0.05

    def mask(self) -> Array:
        return np.asarray(self.digits().any(axis=0) | self._trunk())

    def digits(self) -> Array:
        """(5, height, width), from the thumb or the great toe."""
        random, trunk, found = np.random.default_rng(self.seed + 2), self._trunk(), []
        for x, y, degrees, length, radius in _FINGERS if self.kind == "hand" else _TOES:
            angle, reach = np.radians(degrees + random.uniform(-3, 3)), length * random.uniform(0.92, 1.05)
            found.append(
                self._covered((x, y, x + reach * np.sin(angle), y - reach * np.cos(angle), radius)) & ~trunk
            )
        return np.array(found)

    def skin(self) -> Array:
        """Its temperature everywhere, which falls from the wrist or the arch towards the digits."""
        random, (x, y) = np.random.default_rng(self.seed + 1), self._places()
        middle = random.uniform(0.1, 0.19) if self.kind == "hand" else random.uniform(0.15, 0.26)
        remoteness = np.hypot(x, (y - (0.25 if self.kind == "hand" else 0.05)).clip(max=0)) - 0.05
        cold = 1 / (1 + np.exp(-(remoteness - middle) / random.uniform(0.012, 0.05)))
        return np.asarray(
            self.warmest + (self.coldest - self.warmest) * cold + 0.2 * np.sin(23 * x) * np.cos(17 * y)
        )

    def celsius(self, frame: int = 0) -> Array:
        """`frame` changes only the noise."""
        random, (rows, columns) = np.random.default_rng(self.seed), np.indices(self.shape) / self.shape[0]
        mottling = cv2.resize(random.normal(size=(6, 6)), self.shape[::-1], interpolation=cv2.INTER_CUBIC)
        wall = (
            self.room + random.uniform(-0.6, 0.6) * (columns - 0.6) + random.uniform(-0.6, 0.6) * (rows - 0.5)
        )
        scene = cv2.GaussianBlur(np.where(self.mask(), self.skin(), wall + 0.06 * mottling), (0, 0), 0.8)
        noise = np.random.default_rng([self.seed, frame]).normal(0, self.noise, self.shape)
        return np.asarray(scene + noise, np.float32)

    def _trunk(self) -> Array:
        return np.asarray(
            np.any([self._covered(each) for each in (_PALM if self.kind == "hand" else _SOLE)], axis=0)
        )

    def _covered(self, stroke: Stroke) -> Array:
        (x, y), (x0, y0, x1, y1, radius) = self._places(), stroke
        across, down, dx, dy = x - x0, y - y0, x1 - x0, y1 - y0
        along = ((across * dx + down * dy) / (dx * dx + dy * dy)).clip(0, 1)
        return np.asarray((across - along * dx) ** 2 + (down - along * dy) ** 2 < radius**2)

    def _places(self) -> tuple[Array, Array]:
        (height, width), turn = self.shape, np.float32(np.radians(self.turn))
        rows, columns = np.indices(self.shape, np.float32)
        x, y = (columns - width / 2) / height - self.shift[0], rows / height - 0.5 - self.shift[1]
        x, y = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        return -x if self.mirrored else x, y
