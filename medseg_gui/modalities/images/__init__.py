"""Still images: a merge tree (Stanski and Hellwich 2012), and objects picked from it and measured."""

import re
from pathlib import Path

from medseg_gui.core.contract import ExtraCommand, Fit, Modality
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions
from medseg_gui.core.store import Json
from medseg_gui.core.study import Study
from medseg_gui.formats import sniff
from medseg_gui.modalities.images import dicom_folder
from medseg_gui.modalities.images.settings import Annotations, Settings
from medseg_gui.networks.catalogue import SAM

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".dcm", ".nii", ".nii.gz")


def recognise(path: Path) -> Fit:
    kind = sniff.kind_of(path)
    if kind == "folder":
        return Fit.CERTAIN if dicom_folder.holds_series(path) else Fit.NONE
    if kind == "tiff" and sniff.is_tiff_stack(path):
        start = sniff.head(path, 2**16)
        has_time = re.search(rb'\nframes=|SizeT="(?!1")', start)
        has_channels = re.search(rb'\nchannels=[2-7]\n|SizeC="[2-7]"', start)
        return Fit.LIKELY if has_channels and not has_time else Fit.POSSIBLE
    if kind == "jpeg" and b"FLIR\0" in sniff.head(path, 2**17):
        return Fit.POSSIBLE
    if kind in ("png", "jpeg", "bmp", "tiff", "dicom") or path.name.lower().endswith((".nii", ".nii.gz")):
        return Fit.LIKELY
    return Fit.NAME_ONLY if path.suffix.lower() in _SUFFIXES else Fit.NONE


def _pin_clicks(study: Json) -> Json:
    """Format 1 kept an object as clicks, which mean something only on the regions that they were made on."""
    for source in (*study["sources"], *study.get("closed", ())):
        settings = study["settings"] | source["settings"]
        for each in source["annotations"].get("objects", ()):
            each["picked_on"] = {key: settings[key] for key in ("method", "megapixels")}
            each["picked_on"]["own_model"] = settings["model"] is not None
    return study


def attaches(path: Path) -> str | None:
    return "reference" if sniff.is_named_as_mask(path) else None


def _train(
    values: list[str], study: Study[Settings, Annotations], options: ReportOptions, progress: Progress
) -> Report:
    from medseg_gui.modalities.images.training.command import train

    return train(
        [source.path for source in study.sources], Path(values[0]), study.settings.megapixels, progress
    )


MODALITY = Modality(
    name="image",
    title="Images",
    package=__name__,
    purpose="Outline and measure a lesion, a cell or an organ in a click, or count every nucleus.",
    opens="PNG, JPEG, BMP, TIFF, NIfTI, and DICOM files or series",
    patterns=" ".join(f"*{suffix}" for suffix in _SUFFIXES) + " DICOMDIR",
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    commands=(
        ExtraCommand("--train", "MODEL", "train on the inputs and their masks, and write this file", _train),
    ),
    attaches=attaches,
    companions=dicom_folder.listed_files,
    circumstances=lambda: SAM.is_installed,
    migrations={1: _pin_clicks},
)
