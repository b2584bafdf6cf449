"""From frames and pixels to the user's units, as far as the frame rate and the pixel size are known."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    name: str
    factor: float = 1.0
    """What a value in frames and pixels is multiplied by."""
    digits: int = 1


@dataclass(frozen=True)
class Units:
    fps: float | None
    pixel_size: float | None
    """In µm."""

    @property
    def time(self) -> Unit:
        return Unit("ms", 1000 / self.fps) if self.fps else Unit("frames")

    @property
    def frequency(self) -> Unit:
        return Unit("Hz", self.fps, 2) if self.fps else Unit("cycles/frame", digits=4)

    @property
    def velocity(self) -> Unit:
        if self.fps and self.pixel_size:
            return Unit("cm/s", self.pixel_size * self.fps / 10_000)
        return Unit("px/ms", self.fps / 1000, 2) if self.fps else Unit("px/frame", digits=2)
