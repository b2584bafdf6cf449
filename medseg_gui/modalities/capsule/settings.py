"""What the user can set and mark."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from medseg_gui.core.settings import NOT_GIVEN, TabSettings, setting
from medseg_gui.core.signing import Ledger
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.reading.notes import FrozenReading, Notes

Method = Literal["auto", "published", "svm-linear", "svm-rbf"]
Descriptor = Literal["rgb", "hsv", "grey"]

METHODS = {
    "auto": "Automatic",
    "published": "As published: SIFT + pLSA",
    "svm-linear": "As published: SIFT + linear SVM",
    "svm-rbf": "As published: SIFT + RBF SVM",
}
_SHEETS = "*.csv *.tsv *.txt *.xlsx"


def _published(settings: "Settings") -> bool:
    return settings.method != "auto"


@dataclass(frozen=True)
class Settings(TabSettings):
    method: Method = setting("auto", "Method", "How the organs are told apart.", choices=METHODS)
    fps: float | None = setting(
        None,
        "Capture rate",
        "How many frames the capsule took each second. It is not the video's playback rate.",
        unit="frames/s",
        limits=(0.01, 100),
        step=0.01,
        slider=False,
        unset=NOT_GIVEN,
        own=True,
        applies=lambda settings: settings.timestamps is None,
    )
    colon_evidence: float = setting(
        1.0,
        "Evidence for the colon",
        "How much greener the view must turn before a caecum is proposed. Lower proposes one more readily.",
        limits=(0.3, 3),
        step=0.05,
        applies=lambda settings: settings.method == "auto",
    )
    redness: float = setting(
        5.0,
        "Red marks above",
        "How far a frame's reddest spot must stand out from the study to be marked. Lower marks more.",
        unit="SD",
        limits=(2, 12),
        step=0.1,
    )
    skipping: float = setting(
        6.0,
        "Quick view skips",
        "How much the picture must change before the quick view shows another frame.",
        unit="grey levels",
        limits=(1, 40),
        step=0.5,
    )
    descriptor: Descriptor = setting(
        "rgb",
        "SIFT on",
        "The channels that describe each keypoint: 128 values in grey, 384 in colour.",
        choices={"rgb": "RGB", "hsv": "HSV", "grey": "Grey"},
        applies=_published,
    )
    words: int = setting(
        300,
        "Vocabulary",
        "How many visual words k-means finds.",
        unit="words",
        limits=(10, 2000),
        logarithmic=True,
        applies=_published,
    )
    topics: int = setting(
        8,
        "Topics",
        "How many topics pLSA finds. The paper has four; with more, several can belong to one organ.",
        limits=(4, 12),
        group="Advanced",
        applies=lambda settings: settings.method == "published",
    )
    samples: int = setting(
        800,
        "Sampled frames",
        "How many evenly spaced frames are described, before more are taken around each landmark.",
        limits=(20, 3000),
        logarithmic=True,
        group="Advanced",
        applies=_published,
    )
    labels: Path | None = setting(
        None,
        "Training labels",
        "A table of frame and organ that trains the SVM, beside the frames that you label here.",
        unset="None",
        patterns=_SHEETS,
        group="Advanced",
        own=True,
        applies=lambda settings: settings.method.startswith("svm"),
    )
    classifier: Path | None = setting(
        None,
        "Classifier",
        "One that was trained on your own studies, to tell stomach from small bowel with the network.",
        unset="Shipped",
        patterns="*.json",
        group="Advanced",
        remembered=True,
        applies=lambda settings: settings.method == "auto",
    )
    timestamps: Path | None = setting(
        None,
        "Capture times",
        "A table of frame and time, in seconds or as h:mm:ss, for a capsule whose rate varies.",
        unset="None",
        patterns=_SHEETS,
        group="Advanced",
        own=True,
    )
    truth: Path | None = setting(
        None,
        "True organs",
        "A table of frame and organ to score the result against.",
        unset="None",
        patterns=_SHEETS,
        group="Advanced",
        own=True,
    )


@dataclass(frozen=True)
class Confirmation:
    landmark: str
    frame: int | None
    """None if the capsule never got there."""


@dataclass(frozen=True)
class Label:
    frame: int
    organ: str


@dataclass(frozen=True)
class Annotations:
    """Frames count from 0."""

    confirmations: tuple[Confirmation, ...] = ()
    labels: tuple[Label, ...] = ()
    bookmarks: tuple[CapsuleFinding, ...] = ()
    """The findings. A bare bookmark is one that has no type yet."""
    notes: Notes = field(default_factory=Notes)
    ledger: Ledger[FrozenReading] = field(default_factory=Ledger)
    seen: tuple[tuple[int, int], ...] = field(default=(), compare=False)
    """The stretches that have been on screen, each up to but without its end. No result depends on them."""
