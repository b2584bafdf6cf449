"""What an analysis finds."""

from dataclasses import dataclass

from medseg_gui.core.agreement import Agreement
from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.display import Look
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.measures import Measures
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.scale import PixelScale
from medseg_gui.modalities.images.settings import Ruler, Settings, Structure
from medseg_gui.modalities.images.stack import Stack


@dataclass(frozen=True, eq=False)
class Part:
    """An object on one slice."""

    frame: int
    patch: Patch
    measures: Measures
    unit: str
    made_by: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Picked:
    name: str
    parts: tuple[Part, ...]
    volume: float | None = None
    """In mm³."""
    has_gap: bool = False

    @property
    def largest(self) -> Part | None:
        return max(self.parts, key=lambda part: part.measures.pixels, default=None)

    @property
    def measures(self) -> Measures:
        return self.largest.measures if self.largest else Measures()

    @property
    def made_by(self) -> list[str]:
        return list(dict.fromkeys(maker for part in self.parts for maker in part.made_by))

    def on(self, frame: int) -> Part | None:
        return next((part for part in self.parts if part.frame == frame), None)


@dataclass(frozen=True)
class RulerReading:
    ruler: Ruler
    value: float | None

    @property
    def is_angle(self) -> bool:
        return len(self.ruler.points) == 3


@dataclass(frozen=True, eq=False)
class CountedCells:
    labels: Array
    """From 1, in the order of the other fields."""
    patches: tuple[Patch, ...]
    measures: tuple[Measures, ...]
    diameter: float | None
    marker: Array | None = None
    """Each cell's mean in the second stain."""
    limit: float = 0

    @property
    def positive(self) -> list[bool]:
        return (
            [False] * len(self.patches) if self.marker is None else list((self.marker > self.limit).tolist())
        )

    @property
    def positive_percent(self) -> float | None:
        return (
            100 * sum(self.positive) / len(self.patches) if self.marker is not None and self.patches else None
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    agreement: Agreement
    ours: Array
    theirs: Array
    """Both masks are at the working size, for drawing."""
    reference: Patch
    of_objects: bool
    """If not, the regions inside the user's mask stand in for the objects that were not picked."""


@dataclass(frozen=True, eq=False)
class Result:
    stack: Stack
    settings: Settings
    look: Look
    frame: int
    """The slice that the regions, the cells and the comparison are of."""
    image: Image
    found: Segmentation
    threshold: float
    scale: PixelScale
    objects: tuple[Picked, ...]
    readings: tuple[RulerReading, ...]
    cells: CountedCells | None = None
    comparison: Comparison | None = None
    migrated: tuple[Structure, ...] = ()
    """The user's objects as masks, if any was still stored as format 1's clicks."""

    @property
    def regions(self) -> int:
        return self.found.tree.count_at(self.threshold)

    @property
    def patches(self) -> tuple[Patch, ...]:
        """The objects on the analysed slice."""
        return tuple(part.patch for each in self.objects if (part := each.on(self.frame)))
