"""What the user can set and draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from medseg_gui.core.regions import Drawings, Point
from medseg_gui.core.settings import TabSettings, setting
from medseg_gui.formats.sniff import MASK_PATTERNS

Method = Literal["auto", "published"]
Picker = Literal["regions", "network"]
Marker = Literal["none", "dab", "1", "2", "3", "4", "5", "6"]


def _counting(settings: "Settings") -> bool:
    return settings.count


def _places(label: str, help: str, name: str) -> str:
    """For commands and scripts: the window shows it only once it is set."""
    return setting(
        "", label, help, own=True, repeats=True, applies=lambda settings: bool(getattr(settings, name))
    )


def _typed(label: str, help: str, limits: tuple[float, float], group: str, unset: str) -> float | None:
    return setting(None, label, help, limits=limits, slider=False, unset=unset, group=group, own=True)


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
    picker: Picker | None = setting(
        None,
        "Picker",
        "What outlines the thing that you click on. The network is used where it is installed.",
        choices={"regions": "Regions", "network": "Network"},
        group="Advanced",
    )
    point: str = _places("Points", "X,Y in pixels, inside the object. Part several with semicolons.", "point")
    not_point: str = _places("Points outside", "X,Y in pixels, outside the object.", "not_point")
    box: str = _places("Box", "X0,Y0,X1,Y1 in pixels, around the object.", "box")
    frame: int | None = setting(
        None,
        "Slice",
        "The slice of a stack that is counted, compared and exported as regions, from 1.",
        limits=(1, 1_000_000),
        slider=False,
        group="Advanced",
        own=True,
    )
    level: float | None = _typed(
        "Level", "The value shown as mid grey.", (-1e9, 1e9), "Advanced", "From the file"
    )
    window: float | None = _typed(
        "Window", "The range of values from black to white.", (0, 1e9), "Advanced", "From the file"
    )
    insides: bool = setting(
        False,
        "Regions in the PDF",
        "Also print the regions, their mean colours and the boundary probability.",
        group="Advanced",
    )
    count: bool = setting(False, "Count all", "Find and measure every nucleus or cell in the field.")
    cell_size: float | None = setting(
        None,
        "Cell size",
        "The usual diameter. Raise it if cells are cut in two; lower it if neighbours are joined.",
        unit="px",
        limits=(4, 300),
        step=0.5,
        logarithmic=True,
        applies=_counting,
    )
    sensitivity: float = setting(
        0.5, "Sensitivity", "Higher also finds fainter cells.", limits=(0, 1), step=0.01, applies=_counting
    )
    count_channel: int | None = setting(
        None,
        "Count in channel",
        "The channel that shows every cell, from 1. Red, green and blue are 1, 2 and 3.",
        limits=(1, 64),
        slider=False,
        applies=_counting,
    )
    marker: Marker = setting(
        "none",
        "Second stain",
        "The stain or channel that makes a cell positive. Red, green and blue are channels 1, 2 and 3.",
        choices={"none": "None", "dab": "DAB (brown)"} | {str(n): f"Channel {n}" for n in range(1, 7)},
        applies=_counting,
    )
    positive_above: float | None = setting(
        None,
        "Positive above",
        "A cell is positive if its mean lies above this: optical density for DAB, else the file's values.",
        limits=(0, 1e9),
        step=0.1,
        slider=False,
        applies=lambda settings: settings.count and settings.marker != "none",
    )
    course: str = setting(
        "",
        "Course",
        "A code of your own. Pictures with the same code give each object's area over time.",
        group="Over time",
        own=True,
    )
    day: float | None = _typed(
        "Day",
        "When this picture was taken, in days from any start.",
        (-1e5, 1e5),
        "Over time",
        "From the file",
    )


@dataclass(frozen=True)
class Stroke:
    """A click, which has one point, or a scribble."""

    points: tuple[Point, ...]
    inside: bool = True
    threshold: float | None = None
    """The detail whose regions it takes. With None it takes the most distinct structure."""


@dataclass(frozen=True)
class ClickMark:
    point: Point
    inside: bool = True
    frame: int = 0


Bounds = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


@dataclass(frozen=True)
class Outline:
    """An object's mask on one slice."""

    frame: int
    bounds: Bounds
    bits: str
    """The pixels within the bounds, row by row: packed, deflated and in base 64."""
    grain: float = 1
    """The size of the pixels that it was found on, in the picture's own."""
    made_by: tuple[str, ...] = ()
    marks: tuple[ClickMark, ...] = ()
    """The clicks so far, which later ones respect."""
    crop: Bounds | None = None
    """What the network last looked at."""


@dataclass(frozen=True)
class PickedOn:
    """The regions that the strokes of a format 1 workspace were made on."""

    method: Method = "auto"
    megapixels: float = 0.3
    own_model: bool = False


@dataclass(frozen=True)
class Structure:
    """A named object. One from a format 1 workspace has strokes in place of outlines until it is shown."""

    name: str
    strokes: tuple[Stroke, ...] = ()
    picked_on: PickedOn = PickedOn()
    outlines: tuple[Outline, ...] = ()


@dataclass(frozen=True)
class Ruler:
    """Two points for a length, or three for the angle at the middle one."""

    name: str
    points: tuple[Point, ...]
    frame: int = 0


@dataclass(frozen=True)
class ChannelLook:
    colour: str
    low: float
    high: float
    shown: bool = True


@dataclass(frozen=True)
class ScaleLine:
    start: Point
    end: Point
    millimetres: float


@dataclass(frozen=True)
class Annotations(Drawings):
    objects: tuple[Structure, ...] = ()
    scale: ScaleLine | None = None
    rulers: tuple[Ruler, ...] = ()
    channels: tuple[ChannelLook, ...] = ()
    cell_marks: tuple[ClickMark, ...] = ()
    """Cells that the user added to the count, or removed from it."""
