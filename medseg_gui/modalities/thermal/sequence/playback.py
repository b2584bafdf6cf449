"""Any frame of a recording, with the mask and the regions where the body then is."""

from collections.abc import Sequence
from dataclasses import dataclass

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Region, painted
from medseg_gui.modalities.thermal.measures.temperatures import Measure, measure, measure_region
from medseg_gui.modalities.thermal.sequence.recovery import Recovery
from medseg_gui.modalities.thermal.sequence.tracking import Track
from medseg_gui.modalities.thermal.thermogram import Camera, Thermogram, celsius_of


@dataclass(frozen=True, eq=False)
class Moment:
    celsius: Array
    mask: Array
    regions: list[Region | None]
    """None for one whose part of the body was not found."""

    def measures(self, names: Sequence[str], body_only: bool) -> list[Measure]:
        """The body's, and then each region's."""
        return [measure("Body", self.celsius, self.mask)] + [
            measure_region(region, self.celsius, self.mask, body_only)
            if region
            else Measure(name, self.celsius[:0, 0])
            for name, region in zip(names, self.regions, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Playback:
    thermogram: Thermogram
    camera: Camera
    track: Track
    completes: bool
    """Whether masks gain the skin that is too like the room to be seen. A threshold's do not."""

    def moment(self, frame: int, corrections: Sequence[Region], regions: Sequence[Region]) -> Moment:
        celsius, track = celsius_at(self.thermogram, self.camera, frame), self.track
        mask = track.mask_at(frame, celsius) if self.completes else track.sightings[frame].mask(celsius.shape)
        if carried := [each for region in corrections if (each := track.carried(region, frame))]:
            added, removed = painted(carried, "correction", mask.shape)
            mask = (mask | added) & ~removed
        return Moment(celsius, mask, [track.carried(region, frame) for region in regions])


@dataclass(frozen=True, eq=False)
class Rewarming:
    seconds: Array | None
    curves: dict[str, Array]
    """Each frame's mean in °C, of the body and then each region. NaN where it could not be measured."""
    recoveries: dict[str, Recovery]


def celsius_at(thermogram: Thermogram, camera: Camera, frame: int) -> Array:
    assert thermogram.frames
    picture = thermogram.frames.read(frame)
    if picture.values.shape != thermogram.values.shape:
        raise UserError(
            f"frame {frame + 1} differs in size from frame 1. All must be one size.", thermogram.path
        )
    return celsius_of(picture, camera)
