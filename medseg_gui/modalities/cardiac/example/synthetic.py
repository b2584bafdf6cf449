"""A simulated preparation under a camera, for the example, the tests and the benchmarks.

Its waves come from an excitable medium and its noise from counting photons: nothing here is a shape or a
rule that the analysis assumes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac.example import medium

_CELLS = 50
_FINE = 2  # The scene is drawn this many times finer than the sensor, which then sums it.
_SETTLING_BEATS = 3
_CAMERA_OFFSET = 100
_BATH = 0.06  # The glow of the bath, as a share of the fluorescence of tissue.


@dataclass(frozen=True, eq=False)
class SimulatedHeart:
    """Times are in ms and lengths in pixels."""

    seed: int = 0
    size: int = 100
    frames: int = 1024
    fps: float = 1000
    texture: Array | None = None
    """A picture of real tissue that fills its frame. Without one, vessels and mottling are drawn."""
    cycle: int = 200
    premature: int | None = None
    """The interval before the last stimulus, if it comes early."""
    rotor: bool = False
    tau_close: float = 55
    """Mitchell and Schaeffer's, in the middle of the heart. APD80 is about twice as long."""
    tau_open: float = 45
    alternans: float = 0
    slow_region: bool = False
    """Whether one side recovers so slowly that it follows every other beat only."""
    scar: bool = False
    electrode: bool = False
    contraction: float = 0
    """The largest displacement."""
    dye: Literal["voltage", "calcium"] = "voltage"
    signal: float = -0.1
    """The change in fluorescence at the peak, as a share of it."""
    photons: float = 20_000
    """In a typical pixel of tissue, in one frame."""
    scatter: float = 1.5
    bleaching: float = 0.03
    rim: float = 0.03
    """The share of the radius over which the tissue fades out."""

    def movie(self) -> Array:
        return np.stack(list(self.each_frame()))

    def each_frame(self) -> Iterator[Array]:
        random, fine = np.random.default_rng(self.seed + 1), self.size * _FINE
        x, y = _grid(fine)
        body = np.clip(0.5 + (1 - self._radius(x, y)) / self.rim, 0, 1)
        resting = body * self._texture(fine) * (1 - 0.25 * self._radius(x, y) ** 2)
        stained = resting * self.signal * ~self._scar(x, y)
        lamp = self.photons * (1 - 0.04 * ((x - 0.2) ** 2 + y**2)) * ~self._electrode(x, y)
        rows, columns = np.indices((fine, fine), np.float32)
        for frame, time in enumerate(self._times):
            glow = cv2.GaussianBlur(self._wave[time], (0, 0), self.scatter * _CELLS / self.size)
            scene = resting + stained * _resized(glow, fine)
            if self.contraction:
                across, down = (_resized(part, fine) * _FINE for part in self._displacement[time])
                scene = cv2.remap(scene, columns - across, rows - down, cv2.INTER_LINEAR)
            light = cv2.GaussianBlur((scene + _BATH) * lamp, (0, 0), 0.5 * _FINE)
            light = cv2.resize(light, (self.size,) * 2, interpolation=cv2.INTER_AREA)
            light *= 1 - self.bleaching * (1 - np.exp(-2 * frame / self.frames))
            # Poisson noise, which is Gaussian at these counts, and three counts of read noise.
            light += np.sqrt(light + 9) * random.standard_normal(light.shape, np.float32)
            yield np.rint(light + _CAMERA_OFFSET).clip(0, 65535).astype(np.uint16)

    def mask(self) -> Array:
        """The tissue at rest."""
        inside: Array = self._radius(*_grid(self.size)) < 1
        return inside

    def silent(self) -> Array:
        """Where there is no wave to see: scar, and what the electrode hides."""
        hidden: Array = self._scar(*_grid(self.size)) | self._electrode(*_grid(self.size))
        return hidden

    def true_wave(self) -> Array:
        """(frames, size, size) from 0 to about 1, in tissue at rest, without noise or scatter."""
        return np.stack([_resized(self._wave[time], self.size) for time in self._times])

    @property
    def _times(self) -> list[int]:
        return [round(frame * 1000 / self.fps) for frame in range(self.frames)]

    @cached_property
    def _form(self) -> list[float]:
        form: list[float] = np.random.default_rng(self.seed).uniform(-1, 1, 12).tolist()
        return form

    @cached_property
    def _voltage(self) -> Array:
        """It starts before the recording does, so that the first beat seen is like the others."""
        x, y = _grid(_CELLS)
        tau_close = self.tau_close * (1 + 0.12 * y + 0.05 * self._form[0] * x)
        if self.slow_region:
            tau_close *= 1 + 1.3 / (1 + np.exp((0.25 - x) * 30))
        tau_close[self._scar(x, y)] = 0
        before = _SETTLING_BEATS * self.cycle
        duration = before + self._times[-1] + 1
        times = list(range(30, duration - self.cycle // 2, self.cycle))
        if self.premature:
            times[-1] = times[-2] + self.premature
        stimuli = [(time, np.hypot(x + 0.6, y - 0.2 * self._form[1]) < 0.14) for time in times]
        diffusion = (2.2, 0.8)
        if self.rotor:  # A second shock across the tail of a plane wave, in tissue that conducts slowly.
            stimuli = [(0, x < -0.9), (round(2.1 * self.tau_close) + 62, (x < 0.1) & (y > 0))]
            diffusion = (0.25, 0.25)
        return medium.voltages(tau_close, self.tau_open, diffusion, stimuli, duration, self.alternans)[
            before:
        ]

    @cached_property
    def _wave(self) -> Array:
        if self.dye == "voltage":
            return self._voltage
        release = medium.following(self._voltage, 3, 3) ** 4
        return medium.following(release, 8, 25) * 1.5

    @cached_property
    def _displacement(self) -> Array:
        """(ms, 2, cells, cells): a squeeze and a twist, and a pull towards where tension is highest."""
        tension = medium.following(medium.following(self._voltage, 35, 25), 25, 20)
        x, y = _grid(_CELLS)
        overall = np.stack([0.5 * y - x + 0.4 * self._form[2], -0.5 * x - y + 0.4 * self._form[3]])
        fields = []
        for picture in tension:
            down, across = np.gradient(cv2.GaussianBlur(picture, (0, 0), _CELLS / 8))
            fields.append(picture.mean() * overall + _CELLS / 4 * np.stack([across, down]))
        moved = np.array(fields, np.float32)
        largest = np.hypot(moved[:, 0], moved[:, 1])[:, self._radius(x, y) < 1].max()
        scaled: Array = moved * np.float32(self.contraction / largest)
        return scaled

    def _radius(self, x: Array, y: Array) -> Array:
        """1 on the outline, which narrows towards an apex."""
        angle = np.arctan2(y, x)
        lobes = sum(0.035 * self._form[2 + k] * np.cos(k * angle + 3 * self._form[5 + k]) for k in (2, 3, 4))
        radius: Array = np.hypot(x / (0.76 - 0.12 * y.clip(-1, 1)), y / 0.82) / (1 + lobes)
        return radius

    def _scar(self, x: Array, y: Array) -> Array:
        scar: Array = (np.hypot(x - 0.15, y + 0.2 + 0.1 * self._form[10]) < 0.2) & self.scar
        return scar

    def _electrode(self, x: Array, y: Array) -> Array:
        electrode: Array = (np.abs(y - 0.2 * self._form[1] + 0.4 * (x + 0.6)) < 0.035) & (x < -0.5)
        return electrode & self.electrode

    def _texture(self, side: int) -> Array:
        if self.texture is not None:
            picture = _resized(np.rot90(self.texture, self.seed).astype(np.float32), side)
            return np.asarray(picture / picture.mean())
        random = np.random.default_rng(self.seed + 2)

        def mottle(scale: float) -> Array:
            field = cv2.GaussianBlur(random.standard_normal((side, side), np.float32), (0, 0), side * scale)
            return np.asarray(field / field.std())

        vessels = np.exp(-((mottle(0.06) / 0.12) ** 2))
        drawn: Array = (1 + 0.05 * mottle(0.012) + 0.06 * mottle(0.04)) * (1 - 0.25 * vessels)
        return drawn


def _grid(side: int) -> tuple[Array, Array]:
    """The x and y of pixel centres, from −1 to 1."""
    rows, columns = (np.indices((side, side), np.float32) + 0.5) * (2 / side) - 1
    return columns, rows


def _resized(picture: Array, side: int) -> Array:
    how = cv2.INTER_AREA if side < len(picture) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(np.ascontiguousarray(picture), (side, side), interpolation=how))
