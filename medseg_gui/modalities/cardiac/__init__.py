"""Cardiac movies: tissue cut from background (Wu et al. 2022), and maps of the waves inside it."""

import re
from pathlib import Path

from medseg_gui.core.contract import Fit, Modality
from medseg_gui.formats import sniff
from medseg_gui.modalities.cardiac import sidecars
from medseg_gui.modalities.cardiac.settings import Annotations, Settings

_SUFFIXES = (".tif", ".tiff", ".zip", ".mat", ".npy", ".avi", ".mp4", ".pcoraw", *sidecars.MICAM_SUFFIXES)


def recognise(path: Path) -> Fit:
    kind = sniff.kind_of(path)
    if kind in ("mat", "npy") or path.suffix.lower() in sidecars.MICAM_SUFFIXES:
        return Fit.LIKELY
    if kind == "tiff" and sniff.is_tiff_stack(path):
        return Fit.NAME_ONLY if _has_channels_but_no_time(path) else Fit.LIKELY
    if kind in ("folder", "zip") and len(frames := sniff.numbered_frames(sniff.some_names_in(path))) > 1:
        if sniff.kind_of(first := path / frames[0]) == "tiff" and sniff.is_tiff_stack(first):
            from medseg_gui.modalities.cardiac.readers.frame_series import holds_one_recording

            return Fit.LIKELY if recognise(first) == Fit.LIKELY and holds_one_recording(path) else Fit.NONE
        lossy = frames[0].lower().endswith((".jpg", ".jpeg"))
        return Fit.POSSIBLE if lossy or len(frames) < 30 else Fit.LIKELY
    if kind in sniff.VIDEO_KINDS:
        return Fit.POSSIBLE
    return Fit.NAME_ONLY if path.suffix.lower() in _SUFFIXES else Fit.NONE


def _has_channels_but_no_time(path: Path) -> bool:
    """Some writers call every page a channel, so eight or more are taken for frames."""
    start = sniff.head(path, 2**16)
    has_time = re.search(rb'\nframes=|SizeT="(?!1")', start)
    return not has_time and bool(re.search(rb'\nchannels=[2-7]\n|SizeC="[2-7]"', start))


def attaches(path: Path) -> str | None:
    return "reference" if sniff.is_named_as_mask(path) else None


MODALITY = Modality(
    name="cardiac",
    title="Cardiac",
    package=__name__,
    purpose="Cut heart tissue from background in a voltage or calcium movie, and map the waves inside it.",
    opens="TIFF stacks, a folder or zip of numbered frames, MAT, npy, AVI, MP4 and MiCAM recordings",
    patterns=" ".join(f"*{suffix}" for suffix in _SUFFIXES),
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    companions=sidecars.companions,
    attaches=attaches,
)
