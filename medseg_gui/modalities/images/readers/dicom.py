"""One frame of a DICOM file: its values, windows and scale."""

from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, apply_voi
from pydicom.pixels.utils import pixel_array

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.image import Image, ScaleZone, Spacing, Window, range_of, to_bytes
from medseg_gui.modalities.images.readers.dicom_codecs import offer

_GROUPS = (
    "PixelMeasuresSequence",
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "FramePixelDataPropertiesSequence",
)
_CENTIMETRES = 3  # An ultrasound region's code for its unit.
_PROJECTIONS = ("CR", "DX", "MG", "XA", "RF", "IO", "PX")
_UNITS = {"BQML": "Bq/mL", "CNTS": "counts"}


class FrameHeader:
    """What holds for one frame. Enhanced files keep spacing, rescale and window in nested groups."""

    def __init__(self, dataset: Any, index: int) -> None:
        own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[index : index + 1]
        groups = [*own, *(dataset.get("SharedFunctionalGroupsSequence") or ())]
        self._places = [item for each in groups for name in _GROUPS for item in each.get(name) or ()]
        self._places.append(dataset)

    def holding(self, name: str) -> Any:
        return next((place for place in self._places if name in place), self._places[-1])

    def get(self, name: str) -> Any:
        return self.holding(name).get(name)

    def numbers(self, name: str) -> list[float]:
        """None for an element that is absent or empty."""
        value = self.get(name)
        return [] if value is None else [float(each) for each in np.ravel(value) if each not in (None, "")]

    def number(self, name: str, otherwise: float) -> float:
        return [*self.numbers(name), otherwise][0]


def read_frame(dataset: Any, index: int, path: Path) -> Image:
    with reading(path, "DICOM file"):
        header, values = FrameHeader(dataset, index), _stored_values(dataset, index, path)
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            values = apply_color_lut(values, dataset)[..., :3]
        (spacing, notices), zones = _spacing(header), _zones(header, values.shape)
        if spacing:
            zones = ()
        elif len(scales := {(each.across, each.down) for each in zones}) == 1:
            across, down = scales.pop()
            spacing = (across, down) if across and down else None
        ratio = header.numbers("PixelAspectRatio")
        aspect = ratio[0] / ratio[1] if len(ratio) == 2 and min(ratio) > 0 else 1
        if values.ndim == 3:
            return Image(
                path, values, to_bytes(values), None, spacing, "", notices, aspect=aspect, zones=zones
            )
        values, unit = _rescaled(values, header)
        windows = _windows(header)
        limits = (windows[0].low, windows[0].high) if windows else range_of(values)
        inverted = dataset.PhotometricInterpretation == "MONOCHROME1"
        rgb = _shown(values, header, limits)
        rgb = 255 - rgb if inverted else rgb
        return Image(
            path, values, rgb, None, spacing, unit, notices, (), windows, limits, inverted, aspect, zones
        )


def _stored_values(dataset: Any, index: int, path: Path) -> Array:
    if "TransferSyntaxUID" not in dataset.file_meta:  # Old files are the bare data set.
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        get_decoder(syntax)
        offer(syntax)
    except NotImplementedError:
        raise UserError(
            f"its compression ({syntax.name}) cannot be read. Export it uncompressed.", path
        ) from None
    try:
        values = pixel_array(dataset, index=index)
    except RuntimeError as error:  # The decoder's failure does not say which.
        cause = f"it is cut off, or its compression ({syntax.name}) cannot be read"
        raise UserError(f"{cause}. Export it again, uncompressed.", path) from error
    return np.asarray(values, values.dtype.newbyteorder("="))


def _rescaled(stored: Array, header: FrameHeader) -> tuple[Array, str]:
    if header.get("ModalityLUTSequence"):
        return apply_modality_lut(stored, header.holding("ModalityLUTSequence")).astype(np.float32), ""
    if header.numbers("DoseGridScaling"):
        unit = "Gy" if header.get("DoseUnits") == "GY" else ""
        return (stored * header.number("DoseGridScaling", 1)).astype(np.float32), unit
    values = stored * (header.number("RescaleSlope", 1) or 1) + header.number("RescaleIntercept", 0)
    is_hounsfield = header.get("Modality") == "CT" and (header.get("RescaleType") or "HU") == "HU"
    return values.astype(np.float32), "HU" if is_hounsfield else _UNITS.get(header.get("Units"), "")


def _windows(header: FrameHeader) -> tuple[Window, ...]:
    pairs = zip(header.numbers("WindowCenter"), header.numbers("WindowWidth"), strict=False)
    return tuple(
        Window(f"File: {centre:g} / {width:g}", centre - width / 2, centre + width / 2 - (width > 2))
        for centre, width in pairs
        if width > 0
    )


def _shown(values: Array, header: FrameHeader, limits: tuple[float, float]) -> Array:
    if tables := header.get("VOILUTSequence"):
        looked_up = apply_voi(np.rint(values).astype(np.int32), header.holding("VOILUTSequence"))
        return to_bytes(looked_up, (0, 2 ** tables[0].LUTDescriptor[2] - 1))
    if header.get("VOILUTFunction") == "SIGMOID" and (width := header.number("WindowWidth", 0)):
        return to_bytes(np.tanh(2 * (values - header.number("WindowCenter", 0)) / width), (-1, 1))
    return to_bytes(values, limits)


def _spacing(header: FrameHeader) -> tuple[Spacing | None, tuple[Notice, ...]]:
    """In the patient, wherever the file allows it."""
    stated, detector = (
        (sizes[1], sizes[0]) if len(sizes := header.numbers(name)) == 2 and min(sizes) > 0 else None
        for name in ("PixelSpacing", "ImagerPixelSpacing")
    )
    is_calibrated = header.get("PixelSpacingCalibrationType") or (detector and stated != detector)
    if stated and (is_calibrated or not (detector or header.get("Modality") in _PROJECTIONS)):
        return stated, ()
    if not (spacing := detector or stated):
        return None, ()
    factor = header.number("EstimatedRadiographicMagnificationFactor", 0)
    if not factor and (to_patient := header.number("DistanceSourceToPatient", 0)):
        factor = header.number("DistanceSourceToDetector", 0) / to_patient
    if detector and factor > 1:
        notice = Notice(f"Sizes are corrected for the file's estimated magnification of {factor:.3g}.")
        return (spacing[0] / factor, spacing[1] / factor), (notice,)
    return spacing, (
        Notice("Sizes are those at the detector, and so include the projection's magnification."),
    )


def _zones(header: FrameHeader, shape: tuple[int, ...]) -> tuple[ScaleZone, ...]:
    def step(region: Any, axis: str) -> float | None:
        is_length = region.get(f"PhysicalUnits{axis}Direction") == _CENTIMETRES
        return (10 * abs(region.get(f"PhysicalDelta{axis}") or 0) or None) if is_length else None

    zones = tuple(
        ScaleZone(
            region.get("RegionLocationMinX0") or 0,
            region.get("RegionLocationMinY0") or 0,
            (region.get("RegionLocationMaxX1") or shape[1]) + 1,
            (region.get("RegionLocationMaxY1") or shape[0]) + 1,
            step(region, "X"),
            step(region, "Y"),
        )
        for region in header.get("SequenceOfUltrasoundRegions") or ()
    )
    return tuple(each for each in zones if each.across or each.down)
