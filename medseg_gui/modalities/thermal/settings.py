"""What the user can set and draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from medseg_gui.core.regions import Drawings, Point, Region
from medseg_gui.core.settings import TabSettings, setting
from medseg_gui.core.study import DrawsOnOthers, Inputs
from medseg_gui.formats.sniff import MASK_PATTERNS

Method = Literal["auto", "published"]
Palette = Literal["inferno", "turbo", "viridis", "hot", "grey"]
Stage = Literal["raw", "thresholded", "binarised"]
ClassifierKind = Literal["network", "logistic", "tree", "forest"]
Unit = Literal["auto", "celsius", "kelvin", "fahrenheit"]
Template = Literal["none", "sole", "hand", "infant"]
SidesFrom = Literal["auto", "axis"]

Segment = tuple[Point, Point]

SKIN_EMISSIVITY = 0.98
REGION_COLOURS = ("#009e73", "#cc79a7", "#c9b400", "#7b68c8", "#d55e00", "#8c6d46", "#7f8c99", "#7fd13b")
"""In turn, on the picture and in every chart. The body's is blue."""
STAGES: dict[Stage, str] = {"raw": "Raw", "thresholded": "Thresholded", "binarised": "Binarised"}
CLASSIFIERS: dict[ClassifierKind, str] = {
    "network": "Network",
    "logistic": "Logistic regression",
    "tree": "Decision tree",
    "forest": "Forest",
}
UNITS = {"auto": "Automatic", "celsius": "Celsius", "kelvin": "Kelvin", "fahrenheit": "Fahrenheit"}
_PALETTES = {
    "inferno": "Iron",
    "turbo": "Rainbow",
    "viridis": "Viridis",
    "hot": "Hot metal",
    "grey": "Grey",
}
_TABLES = "*.csv *.tsv *.txt *.xlsx *.xls"


def _published(settings: "Settings") -> bool:
    return settings.method == "published"


@dataclass(frozen=True)
class Settings(TabSettings):
    method: Method = setting(
        "auto",
        "Method",
        "How the body is found, and how a cohort's classifier is trained.",
        choices={"auto": "Automatic", "published": "As published"},
    )
    threshold: float | None = setting(
        None,
        "Threshold",
        "Whatever is warmer than this is the body. Left automatic, the method finds the body itself.",
        unit="°C",
        limits=(0, 45),
        step=0.05,
        own=True,
    )
    template: Template = setting(
        "none",
        "Template",
        "Regions that fit themselves to the body mask.",
        choices={"none": "None", "sole": "Sole", "hand": "Hand", "infant": "Infant"},
    )
    palette: Palette = setting("inferno", "Palette", "The colours of the picture.", choices=_PALETTES)
    isotherm: float | None = setting(
        None,
        "Isotherm",
        "Colours every place at this temperature.",
        unit="°C",
        limits=(0, 45),
        step=0.1,
        unset="Off",
    )
    isotherm_width: float = setting(
        0.5,
        "Isotherm width",
        "The band of temperatures that the isotherm covers.",
        unit="°C",
        limits=(0.1, 10),
        step=0.1,
        applies=lambda settings: settings.isotherm is not None,
    )
    other_side: Path | None = setting(
        None,
        "Other side",
        "A thermogram of the other foot or hand, which is mirrored and laid over this one.",
        unset="None",
        group="Left against right",
        own=True,
    )
    sides: SidesFrom = setting(
        "auto",
        "Compare",
        "Automatically, two limbs are laid over each other and a whole body is mirrored about its axis.",
        choices={"auto": "Automatic", "axis": "About an axis"},
        group="Left against right",
    )
    limit: float = setting(
        2.2,
        "Limit",
        "A difference between the sides from this size up is flagged. 2.2 °C is usual for diabetic feet.",
        unit="°C",
        limits=(0.1, 10),
        step=0.1,
        slider=False,
        group="Left against right",
        remembered=True,
    )
    frame: int | None = setting(
        None,
        "Frame",
        "The frame of a recording that is reported. Left automatic, it is the first sound one.",
        limits=(1, 100_000),
        slider=False,
        group="Recording",
        own=True,
    )
    interval: float | None = setting(
        None,
        "Frame interval",
        "The time from one frame to the next, for a recording without a clock.",
        unit="s",
        limits=(0.001, 3600),
        step=0.001,
        slider=False,
        unset="From the file",
        group="Recording",
        own=True,
    )
    stage: Stage = setting(
        "binarised",
        "Picture",
        "The stage whose local binary patterns are classified.",
        choices=STAGES,
        group="As published",
        applies=_published,
    )
    classifier: ClassifierKind = setting(
        "network",
        "Classifier",
        "Which of the paper's four is trained.",
        choices=CLASSIFIERS,
        group="As published",
        applies=_published,
    )
    fcbf: bool = setting(
        True,
        "Select features by FCBF",
        "Keep only features that tell the classes apart and do not repeat one another.",
        group="As published",
        applies=_published,
    )
    compare: bool = setting(
        True,
        "Compare all, as in Table 2",
        "Also validate every stage and classifier, with and without FCBF.",
        group="As published",
        applies=_published,
    )
    emissivity: float | None = setting(
        None,
        "Emissivity",
        "For FLIR files: how well the surface radiates. Skin has 0.98.",
        limits=(0.1, 1),
        step=0.01,
        unset="From the file",
        group="Camera",
    )
    distance: float | None = setting(
        None,
        "Distance",
        "For FLIR files: from the camera to the skin.",
        unit="m",
        limits=(0, 1000),
        step=0.1,
        slider=False,
        unset="From the file",
        group="Camera",
        own=True,
    )
    reflected: float | None = setting(
        None,
        "Reflected",
        "For FLIR files: the temperature of the surroundings that the skin mirrors.",
        unit="°C",
        limits=(-60, 200),
        step=0.5,
        slider=False,
        unset="From the file",
        group="Camera",
        own=True,
    )
    unit: Unit = setting(
        "auto",
        "Unit in the file",
        "For a matrix or TIFF that does not state its unit.",
        choices=UNITS,
        group="Camera",
    )
    kelvin_per_count: float | None = setting(
        None,
        "Kelvin per count",
        "The scale of a 16-bit TIFF, from the camera's manual: often 0.01 or 0.04.",
        limits=(0.001, 1),
        step=0.001,
        slider=False,
        unset="Not set",
        group="Camera",
    )
    labels: Path | None = setting(
        None,
        "Labels table",
        "A table with the columns file, subject and label.",
        unset="None",
        patterns=_TABLES,
        group="Cohort",
    )
    subjects: Path | None = setting(
        None,
        "Subjects table",
        "A subject column and others, such as age, each of which is tried alone against the labels.",
        unset="subjects.csv beside the labels, if any",
        patterns=_TABLES,
        group="Cohort",
    )
    positive: str | None = setting(
        None, "Positive class", "The label that the classifier should detect.", group="Cohort"
    )
    shuffles: int = setting(
        40,
        "Shuffles",
        "How often the validation is repeated with shuffled labels, to show what chance achieves.",
        limits=(5, 500),
        slider=False,
        group="Cohort",
    )
    model: Path | None = setting(
        None,
        "Score with model",
        "A model saved from a cohort, with which each thermogram is scored.",
        unset="None",
        patterns="*.json",
        group="Cohort",
    )
    scale_min: float | None = setting(
        None,
        "Scale from",
        "The cold end of the colour scale, for every open file.",
        unit="°C",
        limits=(-100, 2000),
        step=0.5,
        slider=False,
        group="Advanced",
    )
    scale_max: float | None = setting(
        None,
        "Scale to",
        "The warm end of the colour scale, for every open file.",
        unit="°C",
        limits=(-100, 2000),
        step=0.5,
        slider=False,
        group="Advanced",
    )
    body_only: bool = setting(
        False,
        "Measure regions on the body only",
        "Leave out the part of a drawn region that lies off the body mask.",
        group="Advanced",
    )
    template_file: Path | None = setting(
        None,
        "Your template",
        "Regions that you saved as a template, which are fitted to each body mask.",
        unset="None",
        patterns="*.json",
        group="Advanced",
    )
    photo: bool = setting(
        False,
        "Export the photograph",
        "Put a FLIR file's photograph in the report. It may show who the patient is.",
        group="Advanced",
        own=True,
    )
    reference: Path | None = setting(
        None,
        "Your mask",
        "A body mask of your own to compare with: zero is background.",
        unset="None",
        patterns=MASK_PATTERNS,
        group="Advanced",
        own=True,
    )


@dataclass(frozen=True)
class OtherSideWork:
    """How the user has tuned and corrected the other side's own file."""

    settings: Settings
    regions: tuple[Region, ...] = ()


@dataclass(frozen=True)
class Annotations(Drawings, DrawsOnOthers):
    profile: Segment | None = None
    axis: Segment | None = None
    """None leaves the axis of symmetry, or the profile's line, automatic."""
    subject: str = ""
    label: str = ""
    """Both overrule the labels table."""
    nudge: Point = (0, 0)
    """Pixels by which the other side is moved from where it was laid."""
    other_side: OtherSideWork | None = None
    """Filled in by the study."""

    def beside(self, settings: Settings, inputs_of: Callable[[Path], Inputs[Any, Any] | None]) -> Self:
        other = inputs_of(settings.other_side) if settings.other_side else None
        work = OtherSideWork(other.settings, other.annotations.regions) if other else None
        return replace(self, other_side=work)
