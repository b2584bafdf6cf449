"""What the user can set and draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from medseg_gui.core.regions import Drawings
from medseg_gui.core.settings import TabSettings, setting
from medseg_gui.formats.sniff import MASK_PATTERNS

Method = Literal["auto", "published", "published-logistic", "kmeans", "drawn-svm", "drawn-logistic"]
Motion = Literal["auto", "still", "moving"]
Sign = Literal["auto", "up", "down"]

METHODS = {
    "auto": "Automatic",
    "published": "As published: k-means + SVM",
    "published-logistic": "As published: k-means + logistic",
    "kmeans": "As published: k-means alone",
    "drawn-svm": "As published: your labels + SVM",
    "drawn-logistic": "As published: your labels + logistic",
}


def _discounted(settings: "MaskSettings") -> bool:
    return settings.method in ("auto", "published", "published-logistic")


def _published(settings: "MaskSettings") -> bool:
    return settings.method != "auto"


@dataclass(frozen=True)
class MaskSettings(TabSettings):
    method: Method = setting("auto", "Method", "How tissue is told from background.", choices=METHODS)
    discount: float = setting(
        0.9,
        "Discount",
        "How sure a pixel must be to train the classifier. Lower keeps surer pixels, for a stricter mask.",
        limits=(0.001, 1),
        step=0.001,
        applies=_discounted,
    )
    window: int | None = setting(
        None,
        "Window",
        "How many frames are judged together. More resists noise; fewer follows motion.",
        unit="frames",
        limits=(1, 1024),
        logarithmic=True,
    )
    filter_threshold: int = setting(
        3,
        "Filter threshold",
        "A pixel keeps its class only if more than this many in its 3 × 3 square share it. 0 is off.",
        unit="px",
        limits=(0, 8),
    )
    bias: float = setting(
        0.0, "Boundary bias", "Moves the boundary outwards (+) or inwards (−).", limits=(-1, 1), step=0.01
    )
    invert: bool = setting(False, "Invert the mask", "Swaps tissue and background.", own=True)
    motion: Motion = setting(
        "auto",
        "Tissue",
        "Whether the tissue moves. Moving tissue gets a mask for each frame, and is steadied for the maps.",
        choices={"auto": "Detect motion", "still": "Still", "moving": "Moving"},
        group="Advanced",
        own=True,
    )
    training_pixels: int | None = setting(
        None,
        "Training pixels",
        "Finds each class's discount so that about this many of its pixels train the classifier.",
        limits=(10, 1_000_000),
        slider=False,
        unset="By discount",
        group="Advanced",
        applies=_discounted,
    )
    background_discount: float | None = setting(
        None,
        "Background discount",
        "A discount of its own for the background. Otherwise 0.9, or the same as for tissue as published.",
        limits=(0.001, 1),
        step=0.001,
        unset="Automatic",
        group="Advanced",
        applies=_discounted,
    )
    normalise: bool = setting(
        True,
        "Scale each pixel from 0 to 1",
        "The paper's per-pixel min-max. Off uses raw intensity, as the authors' own code does.",
        group="Advanced",
        applies=_published,
    )
    filter_tissue: bool = setting(
        True, "Filter may remove tissue", "Lets the filter turn tissue into background.", group="Advanced"
    )
    filter_background: bool = setting(
        True, "Filter may add tissue", "Lets the filter turn background into tissue.", group="Advanced"
    )


@dataclass(frozen=True)
class Settings(MaskSettings):
    fps: float | None = setting(
        None,
        "Frame rate",
        "The camera's rate, not a video's playback rate. With none known, times are in frames.",
        unit="frames/s",
        limits=(0.01, 100_000),
        step=0.01,
        slider=False,
        unset="From the file",
        group="Recording",
        own=True,
    )
    pixel_size: float | None = setting(
        None,
        "Pixel size",
        "The width of tissue that one pixel sees. With none known, lengths are in pixels.",
        unit="µm",
        limits=(0.01, 100_000),
        step=0.01,
        slider=False,
        unset="From the file",
        group="Recording",
        own=True,
    )
    channel: int = setting(
        1,
        "Channel",
        "Which channel or camera is analysed, in a recording that has several.",
        limits=(1, 4),
        slider=False,
        group="Recording",
        own=True,
    )
    camera: int = setting(
        1,
        "Camera",
        "Which camera of a dual-camera MiCAM recording is analysed. It does the same as Channel.",
        limits=(1, 2),
        slider=False,
        group="Recording",
        own=True,
        applies=lambda settings: settings.camera > 1,
    )
    frames: str = setting(
        "",
        "Frames",
        "A:B skips the first A frames and stops after frame B. Either may be left out, or both for all.",
        group="Recording",
        own=True,
    )
    skip_bad_frames: bool = setting(
        True,
        "Leave out bad frames",
        "Finds unlit frames and flashes, and leaves them out.",
        group="Recording",
    )
    sign: Sign = setting(
        "auto",
        "Signal",
        "Whether activation brightens or darkens the tissue. Most voltage dyes darken it.",
        choices={"auto": "Detect direction", "up": "Points up", "down": "Points down"},
        group="Maps",
        own=True,
    )
    beat: int | None = setting(
        None,
        "Beat",
        "Which beat the maps show, counted from 1.",
        limits=(1, 100_000),
        slider=False,
        unset="Mean of all",
        group="Maps",
        own=True,
    )
    level: int = setting(
        80,
        "Duration level",
        "How far the signal has recovered where a duration ends: 80 gives APD80 or CaTD80.",
        unit="%",
        limits=(10, 95),
        group="Maps",
    )
    spatial_smoothing: float | None = setting(
        None,
        "Smoothing in space",
        "Width (σ) of the blur inside the mask before the maps are measured. Automatic suits the noise.",
        unit="px",
        limits=(0, 8),
        step=0.1,
        group="Maps",
    )
    temporal_smoothing: float = setting(
        1.0,
        "Smoothing in time",
        "Width (σ) of the blur along each pixel's trace before the maps are measured.",
        unit="frames",
        limits=(0, 10),
        step=0.1,
        group="Maps",
    )
    drift: int | None = setting(
        None,
        "Drift removal",
        "Degree of the curve fitted to the resting level and subtracted. 0 is off, 1 a straight line.",
        limits=(0, 6),
        group="Maps",
    )
    min_snr: float = setting(
        8.0,
        "Least signal-to-noise",
        "Where a beat's height is fewer times the noise than this, the maps stay blank.",
        limits=(0, 100),
        step=0.5,
        group="Maps",
    )
    velocity_smoothing: float = setting(
        3.0,
        "Velocity window",
        "Width (σ) of the patch of activation times through which a plane is fitted.",
        unit="px",
        limits=(1, 20),
        step=0.1,
        group="Maps",
    )
    reference: Path | None = setting(
        None,
        "Reference mask",
        "Your own mask to compare with: one picture, or one page for each frame. 0 is background.",
        patterns=MASK_PATTERNS,
        unset="None",
        group="Advanced",
        own=True,
    )
    compensate: bool = setting(
        True,
        "Compensate motion",
        "Steadies moving tissue before it is mapped. Without it, moving tissue gets no durations.",
        group="Advanced",
    )
    wave: bool = setting(
        False,
        "Export the wave",
        "Adds the normalised movie to the report's folder, as a video and as a masked stack.",
        group="Advanced",
    )
    compare: bool = setting(
        False,
        "Compare methods in the report",
        "Adds the paper's Figure 3: each published method at several window lengths.",
        group="Advanced",
    )

    @property
    def chosen_channel(self) -> int:
        return self.channel if self.channel > 1 else self.camera

    def for_masks(self) -> MaskSettings:
        """Only what the masks depend on, so that a slider for the maps leaves them cached."""
        return MaskSettings(**{name: getattr(self, name) for name in vars(MaskSettings())})


@dataclass(frozen=True)
class Annotations(Drawings):
    """Only regions are drawn on a movie."""
