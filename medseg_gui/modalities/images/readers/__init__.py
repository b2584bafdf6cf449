"""Any source of the Images tab, as a stack of one picture or many."""

from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats.sniff import kind_of
from medseg_gui.modalities.images.readers.pictures import day_taken, read_picture
from medseg_gui.modalities.images.readers.tiff import read_tiff
from medseg_gui.modalities.images.stack import Stack


def load(path: Path, progress: Progress) -> Stack:
    kind = kind_of(path)
    if kind in ("dicom", "folder") or (not kind and path.suffix.lower() == ".dcm"):
        from medseg_gui.modalities.images.readers.dicom_series import read_dicom

        return read_dicom(path, progress)
    if kind == "tiff":
        return read_tiff(path, progress)
    if kind in ("png", "jpeg", "bmp"):
        return Stack.of(read_picture(path), day_taken(path))
    if path.name.lower().endswith((".nii", ".nii.gz")):
        from medseg_gui.modalities.images.readers.nifti import read_nifti

        return read_nifti(path)
    raise UserError("this is not a PNG, JPEG, BMP, TIFF, DICOM or NIfTI picture. Export it as one.", path)
