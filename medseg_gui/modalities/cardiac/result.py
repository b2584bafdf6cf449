"""What the analysis of one movie finds."""

from dataclasses import dataclass

from medseg_gui.core.agreement import Agreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Region
from medseg_gui.modalities.cardiac.masks import Masks
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.motion.steadied import Contraction
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published.comparison import MethodRow
from medseg_gui.modalities.cardiac.recording import Acquisition
from medseg_gui.modalities.cardiac.selection import FrameSelection
from medseg_gui.modalities.cardiac.settings import Settings
from medseg_gui.modalities.cardiac.units import Units


@dataclass(frozen=True, eq=False)
class MaskTraces:
    area: Array
    """Pixels of tissue in each frame of the movie."""
    mean: Array
    """Mean intensity inside each frame's mask."""


@dataclass(frozen=True, eq=False)
class ReferenceMasks:
    """The user's masks by frame of the recording, and how the automatic ones agree."""

    masks: dict[int, Array]
    agreement: Agreement
    """The mean over those frames."""
    dices: dict[int, float]

    def nearest(self, frame: int) -> int:
        return frame if frame in self.masks else min(self.masks, key=lambda other: abs(other - frame))


@dataclass(frozen=True, eq=False)
class ChannelDelay:
    voltage_channel: int
    """The one that rises first."""
    calcium_channel: int
    frames: Array
    """For each place."""


@dataclass(frozen=True, eq=False)
class Result:
    """A partial result lacks the later fields, or has coarse waves."""

    recording: Acquisition
    selection: FrameSelection
    movie: Movie
    """The frames in use. Its frame 0 is the recording's `start`."""
    settings: Settings
    regions: tuple[Region, ...]
    is_moving: bool
    is_bright_field: bool
    """Dark tissue that moves. Transmitted light shows no voltage or calcium, so it has no waves."""
    masks: Masks
    reference: ReferenceMasks | None = None
    contraction: Contraction | None = None
    tissue: Array | None = None
    """Where maps are measured: the tissue at rest, or what is tissue in nearly every frame."""
    anatomy: Array | None = None
    """The picture that the maps lie on."""
    waves: Waves | None = None
    traces: MaskTraces | None = None
    delay: ChannelDelay | None = None
    comparison: list[MethodRow] | None = None

    @property
    def start(self) -> int:
        return self.selection.used.start

    @property
    def is_compensated(self) -> bool:
        return self.is_moving and self.settings.compensate

    @property
    def units(self) -> Units:
        rate = self.settings.fps or self.recording.fps
        if rate and self.recording.takes_turns:
            rate /= len(self.recording.channels)
        return Units(rate, self.settings.pixel_size or self.recording.pixel_size)

    def mask_at(self, frame: int) -> Array:
        """In a frame of the recording. One that is left out has the mask of the nearest in use."""
        return self.masks.at(frame - self.start)

    def in_movie(self, frame: int) -> int:
        """The movie's frame that is nearest to one of the recording."""
        return max(0, min(frame - self.start, len(self.movie) - 1))
