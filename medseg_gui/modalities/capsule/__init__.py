"""Capsule endoscopy: a study cut into its organs (Feng et al. 2011), and the transit times."""

import re
from pathlib import Path

from medseg_gui.core.contract import Fit, Modality
from medseg_gui.formats import sniff
from medseg_gui.modalities.capsule.settings import Annotations, Settings
from medseg_gui.networks.catalogue import DINO


def recognise(path: Path) -> Fit:
    kind = sniff.kind_of(path)
    if kind in sniff.VIDEO_KINDS:
        grey = kind == "avi" and re.search(rb"strf.{18}(\x08\0|..Y(800|16))", sniff.head(path), re.DOTALL)
        return Fit.POSSIBLE if grey else Fit.LIKELY
    if kind == "folder":
        frames = sniff.numbered_frames(sniff.some_names_in(path))
        if len(frames) >= 30 and frames[0].lower().endswith((".jpg", ".jpeg")):
            return Fit.LIKELY
        return Fit.POSSIBLE if len(frames) > 1 else Fit.NONE
    return Fit.NAME_ONLY if path.suffix.lower() in sniff.VIDEO_SUFFIXES else Fit.NONE


def attaches(path: Path) -> str | None:
    start = sniff.head(path, 512).replace(b"\0", b"").lower()
    if path.suffix.lower() not in (".csv", ".tsv", ".txt") or b"frame" not in start:
        return None
    return "truth" if b"organ" in start else "timestamps" if b"time" in start else None


MODALITY = Modality(
    name="capsule",
    title="Capsule",
    package=__name__,
    purpose="Read a capsule study: its landmarks, transit times and findings, in a signed report.",
    opens="AVI, MP4 and MPG videos, and folders of numbered frames",
    patterns=" ".join(f"*{suffix}" for suffix in sniff.VIDEO_SUFFIXES),
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    attaches=attaches,
    circumstances=lambda: DINO.is_installed,
)
