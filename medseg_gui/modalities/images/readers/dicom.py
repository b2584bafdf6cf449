"""Single-frame DICOM. Nothing that identifies the patient is read from the header."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, apply_voi

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.image import Image, Spacing, check_size, to_bytes

_GROUPS = ("PixelMeasuresSequence", "PixelValueTransformationSequence", "FrameVOILUTSequence")
_CENTIMETRES = 3  # An ultrasound region's code for its unit.


def read_dicom(path: Path) -> Image:
    with reading(path, "DICOM file"):
        header = pydicom.dcmread(path, defer_size="1 MB", force=True)
        if "Rows" not in header:
            raise UserError("this DICOM file holds no picture, or is cut off. Export the image again.", path)
        check_size(header.Columns, header.Rows, path)
        if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
            raise UserError(f"this DICOM file has {frames} frames. Export the one that you want.", path)
        _lift_frame_groups(header)
        values, unit = _stored_values(header, path), ""
        if header.PhotometricInterpretation == "PALETTE COLOR":
            values = apply_color_lut(values, header)[..., :3]
        if values.ndim == 3:
            rgb = to_bytes(values)
        else:
            values = apply_modality_lut(values, header).astype(np.float32)
            rgb = _windowed(values, header)
            rgb = 255 - rgb if header.PhotometricInterpretation == "MONOCHROME1" else rgb
            unit = "HU" if header.get("Modality") == "CT" and header.get("RescaleType", "HU") == "HU" else ""
        spacing, notices = _spacing(header)
        return Image(path, values, rgb, None, spacing, unit, notices)


def _lift_frame_groups(header: Any) -> None:
    """Enhanced files keep spacing, rescale and window in nested groups."""
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in header.get(name) or ():
            for group in _GROUPS:
                for item in groups.get(group) or ():
                    header.update(item)


def _stored_values(header: Any, path: Path) -> Array:
    if "TransferSyntaxUID" not in header.file_meta:  # Old files are the bare data set.
        header.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    syntax = header.file_meta.TransferSyntaxUID
    if not get_decoder(syntax).is_available:
        raise UserError(f"its compression ({syntax.name}) cannot be read. Export it uncompressed.", path)
    try:
        values = header.pixel_array
    except RuntimeError as error:  # The decoder's failure does not say which.
        cause = f"it is cut off, or its compression ({syntax.name}) cannot be read"
        raise UserError(f"{cause}. Export it again, uncompressed.", path) from error
    return np.asarray(values, values.dtype.newbyteorder("="))


def _windowed(values: Array, header: Any) -> Array:
    if header.get("VOILUTSequence"):
        bits = header.VOILUTSequence[0].LUTDescriptor[2]
        return to_bytes(apply_voi(np.rint(values).astype(np.int32), header), (0, 2**bits - 1))
    if header.get("WindowCenter") is None or not header.get("WindowWidth"):
        return to_bytes(values)
    centre, width = (float(np.ravel(each)[0]) for each in (header.WindowCenter, header.WindowWidth))
    if header.get("VOILUTFunction") == "SIGMOID":
        return to_bytes(np.tanh(2 * (values - centre) / width), (-1, 1))
    return to_bytes(values, (centre - width / 2, centre + width / 2 - (width > 2)))


def _spacing(header: Any) -> tuple[Spacing | None, tuple[Notice, ...]]:
    at_detector = Notice("Sizes are those at the detector, and so include the projection's magnification.")
    for name, notices in (("PixelSpacing", ()), ("ImagerPixelSpacing", (at_detector,))):
        if np.size(sizes := header.get(name)) == 2 and min(sizes) > 0:
            return (float(sizes[1]), float(sizes[0])), notices
    regions = {
        (10 * abs(region.PhysicalDeltaX), 10 * abs(region.PhysicalDeltaY))
        for region in header.get("SequenceOfUltrasoundRegions") or ()
        if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == _CENTIMETRES
    }
    return regions.pop() if len(regions) == 1 and np.all(list(regions)) else None, ()
