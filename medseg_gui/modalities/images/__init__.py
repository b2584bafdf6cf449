"""Still images: a merge tree (Stanski and Hellwich 2012), and objects picked from it and measured."""

from pathlib import Path

from medseg_gui.core.contract import ExtraCommand, Fit, Modality
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions
from medseg_gui.core.study import Study
from medseg_gui.formats import sniff
from medseg_gui.modalities.images.settings import Annotations, Settings

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".dcm")


def recognise(path: Path) -> Fit:
    kind = sniff.kind_of(path)
    if kind == "tiff" and sniff.is_tiff_stack(path):
        return Fit.NAME_ONLY
    if kind == "jpeg" and b"FLIR\0" in sniff.head(path, 2**17):
        return Fit.POSSIBLE
    if kind in ("png", "jpeg", "bmp", "tiff", "dicom"):
        return Fit.LIKELY
    return Fit.NAME_ONLY if kind != "folder" and path.suffix.lower() in _SUFFIXES else Fit.NONE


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
    purpose="Outline and measure a lesion, a cell or an organ in a picture, in a few clicks.",
    opens="PNG, JPEG, BMP, TIFF and single-frame DICOM",
    patterns=" ".join(f"*{suffix}" for suffix in _SUFFIXES),
    recognise=recognise,
    settings=Settings,
    annotations=Annotations,
    commands=(
        ExtraCommand("--train", "MODEL", "train on the inputs and their masks, and write this file", _train),
    ),
    attaches=attaches,
)
