"""What the user can set and draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from medseg_gui.core.regions import Drawings, Point
from medseg_gui.core.settings import TabSettings, setting
from medseg_gui.formats.sniff import MASK_PATTERNS

Method = Literal["auto", "published"]


@dataclass(frozen=True)
class Settings(TabSettings):
    method: Method = setting(
        "auto", "Method", "How regions are found.", choices={"auto": "Automatic", "published": "As published"}
    )
    threshold: float | None = setting(
        None,
        "Detail",
        "Regions merge until every probability of belonging together is below this. Higher keeps more.",
        limits=(0, 1),
        step=0.005,
    )
    pixel_size: float | None = setting(
        None,
        "Pixel size",
        "The width of one pixel. It overrides the file's own and a drawn scale line.",
        unit="µm",
        limits=(0.0001, 100_000),
        step=0.0001,
        slider=False,
        unset="From file or scale",
        group="Advanced",
        own=True,
    )
    megapixels: float = setting(
        0.3,
        "Working size",
        "A larger picture is segmented at this size. Raise it for tiny structures. Masks stay full size.",
        unit="MP",
        limits=(0.05, 2),
        step=0.05,
        group="Advanced",
    )
    reference: Path | None = setting(
        None,
        "Your mask",
        "A mask of the picture's size to compare with. Zero is background.",
        unset="None",
        patterns=MASK_PATTERNS,
        group="Advanced",
        own=True,
    )
    model: Path | None = setting(
        None,
        "Model",
        "A model trained on your own pictures and masks.",
        unset="Built in",
        patterns="*.json",
        group="Advanced",
    )


@dataclass(frozen=True)
class Stroke:
    """A click, which has one point, or a scribble."""

    points: tuple[Point, ...]
    inside: bool = True
    threshold: float | None = None
    """The detail whose regions it takes. With None it takes the most distinct structure."""


@dataclass(frozen=True)
class Structure:
    """A named object, as the strokes that make it."""

    name: str
    strokes: tuple[Stroke, ...] = ()


@dataclass(frozen=True)
class ScaleLine:
    start: Point
    end: Point
    millimetres: float


@dataclass(frozen=True)
class Annotations(Drawings):
    objects: tuple[Structure, ...] = ()
    scale: ScaleLine | None = None
