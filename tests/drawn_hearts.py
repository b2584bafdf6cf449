"""Hearts drawn from formulas, with an exact outline: quick sources, and the cases for masks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from medseg_gui.core.arrays import Array


@dataclass(frozen=True)
class Heart:
    """Brightnesses are shares of the camera's full scale, and times are in frames."""

    seed: int = 0
    shape: tuple[int, int] = (100, 100)
    frames: int = 1024
    bits: int = 12
    wave: str = "paced"
    """Or "spiral", or "none"."""
    motion: str = "still"
    """Or "rotating", "shrinking", "beating" or "sliding"."""
    period: float = 160
    duration: float = 80
    """Mean APD80."""
    signal: float = -0.08
    """Change of brightness at the peak of a wave, as a share of the resting brightness."""
    tissue: float = 0.55
    background: float = 0.1
    noise: float = 0.006
    blur: float = 0.6
    bleaching: float = 0
    glare: bool = False
    stuck_pixels: float = 0

    def mask(self, frame: int = 0) -> Array:
        inside: Array = self._body(frame)[2] < 1
        return inside

    def activation(self) -> Array:
        """When the wave's upstroke first reaches half height, on still tissue."""
        return self._delay(*self._body(0)[:2])

    def apd80(self) -> Array:
        return self._duration(self._body(0)[1])

    def movie(self) -> Array:
        return np.stack(list(self.each_frame()))

    def each_frame(self) -> Iterator[Array]:
        random = np.random.default_rng(self.seed + 1)
        x, y = self._grid
        glare = np.zeros(self.shape, np.float32)
        for spot_x, spot_y in random.uniform(-0.8, 0.8, (4 * self.glare, 2)):
            glare += 1.3 * np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / 0.012)
        stuck = random.random(self.shape) < self.stuck_pixels
        stuck_values = random.integers(0, 2, stuck.sum())
        for frame in range(self.frames):
            if frame == 0 or self.motion != "still":
                u, v, radius = self._body(frame)
                resting = (
                    self.tissue * (1 - 0.35 * radius**2) * (1 + 0.08 * np.sin(9 * u + 1) * np.cos(7 * v))
                )
                delay, duration = self._delay(u, v), self._duration(v)
            lit = resting * (1 + self.signal * self._voltage(frame - delay, duration))
            picture = np.where(radius < 1, lit, self.background * (1 + 0.2 * x)).astype(np.float32)
            if self.blur:
                picture = cv2.GaussianBlur(picture, (0, 0), self.blur)
            picture = picture * (1 - self.bleaching * (1 - np.exp(-2.5 * frame / self.frames))) + glare
            picture += self.noise * np.sqrt(0.5 + picture) * random.standard_normal(self.shape, np.float32)
            picture[stuck] = stuck_values
            yield np.rint(picture.clip(0, 1) * (2**self.bits - 1)).astype(
                np.uint8 if self.bits <= 8 else np.uint16
            )

    @cached_property
    def _grid(self) -> tuple[Array, Array]:
        rows, columns = np.indices(self.shape, np.float32)
        half = min(self.shape) / 2
        return (columns - self.shape[1] / 2) / half, (rows - self.shape[0] / 2) / half

    @cached_property
    def _form(self) -> list[float]:
        form: list[float] = np.random.default_rng(self.seed).uniform(-1, 1, 12).tolist()
        return form

    def _body(self, frame: int) -> tuple[Array, Array, Array]:
        """Each pixel's place on the tissue, and its distance from the centre, which is 1 on the outline."""
        form, elapsed = self._form, frame / self.frames
        squeeze = float(np.sin(np.pi * frame / self.period)) ** 4
        scale = {"shrinking": 1 - 0.4 * elapsed, "beating": 1 - 0.16 * squeeze}.get(self.motion, 1)
        turn = 3 * form[0] + (2.5 * elapsed if self.motion == "rotating" else 0)
        slide = 0.5 * (elapsed - 0.5) if self.motion == "sliding" else 0
        x, y = self._grid[0] - 0.08 * form[1] - slide, self._grid[1] - 0.08 * form[2]
        cosine, sine = float(np.cos(turn)), float(np.sin(turn))
        u = (x * cosine + y * sine) / (scale * (0.7 + 0.06 * form[3]))
        v = (y * cosine - x * sine) / (scale * (0.52 + 0.08 * form[4]))
        angle = np.arctan2(v, u)
        outline = 1 + sum(0.07 * form[3 + k] * np.cos(k * angle + 3 * form[6 + k]) for k in (2, 3, 4))
        return u, v, np.hypot(u, v) / outline

    def _delay(self, u: Array, v: Array) -> Array:
        turns = np.arctan2(v, u - 0.1) / (2 * np.pi) + 0.6 * np.hypot(u - 0.1, v)
        delay: Array = self.period * (
            turns if self.wave == "spiral" else 0.12 + 0.1 * np.hypot(u + 0.8, 0.7 * v)
        )
        return delay

    def _duration(self, v: Array) -> Array:
        duration: Array = self.duration * (1 + 0.12 * v.clip(-1.5, 1.5))
        return duration

    def _voltage(self, elapsed: Array, duration: Array) -> Array:
        since = (elapsed + 10) % self.period - 10
        recovery = np.exp(-1.6094 * (since.clip(min=0) / duration) ** 4)  # 0.2 at `duration`.
        voltage: Array = (self.wave != "none") * recovery / (1 + np.exp(-1.5 * since))
        return voltage


CASES = {
    "paced": Heart(),
    "spiral": Heart(wave="spiral"),
    "noisy": Heart(noise=0.04),
    "bleaching": Heart(bleaching=0.4),
    "glare": Heart(glare=True),
    "dead and saturated pixels": Heart(stuck_pixels=0.03),
    "rotating": Heart(motion="rotating"),
    "shrinking": Heart(motion="shrinking"),
    "beating": Heart(motion="beating"),
}
