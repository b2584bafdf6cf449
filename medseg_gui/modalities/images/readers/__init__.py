"""PNG, JPEG, BMP and TIFF, the right way up and at their own bit depth."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import tifffile
from defusedxml import ElementTree

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats.sniff import kind_of
from medseg_gui.modalities.images.image import Image, Spacing, check_size, to_bytes, too_large

# Damage is reported by us, once.

_ORIENTATION, _TURNED = 274, (5, 6, 7, 8)
_PLAIN_COMPRESSIONS = (1, 8, 32773, 32946, 34925)  # tifffile needs a large optional package for the rest.
_MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "\\u00b5m": 1e-3, "mm": 1.0, "cm": 10.0}
_MILLIMETRES |= {"micron": 1e-3, "microns": 1e-3}


def load(path: Path, progress: Progress) -> Image:
    kind = kind_of(path)
    if kind == "dicom" or (not kind and path.suffix.lower() == ".dcm"):
        from medseg_gui.modalities.images.readers.dicom import read_dicom

        return read_dicom(path)
    if kind == "tiff":
        return _read_tiff(path)
    if kind not in ("png", "jpeg", "bmp"):
        raise UserError("this is not a PNG, JPEG, BMP, TIFF or DICOM picture. Export it as one.", path)
    return _read_picture(path)


def _read_picture(path: Path) -> Image:
    with reading(path, "picture"):
        try:
            picture = PIL.Image.open(path)
        except PIL.Image.DecompressionBombError as error:
            raise too_large(path) from error
        with picture:
            check_size(*picture.size, path)
            if picture.format == "PNG":
                picture.verify()  # Or libpng would complain on standard error.
                values = _decode_with_opencv(path)  # Pillow keeps only 8 bits of a colour.
            else:
                values = np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
        orientation = _orientation(path)
    return _image(path, _upright(values, orientation))


def _orientation(path: Path) -> int:
    with PIL.Image.open(path) as picture:
        # Asking a PNG for tags that it lacks would decode it again.
        return int(picture.getexif().get(_ORIENTATION, 1)) if "exif" in picture.info else 1


def _decode_with_opencv(path: Path) -> Array:
    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if values.ndim == 3:
        values = cv2.cvtColor(values, cv2.COLOR_BGR2RGB if values.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
    return np.asarray(values)


def _read_tiff(path: Path) -> Image:
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page = series.keyframe
        check_size(page.imagewidth, page.imagelength, path)
        if series.size > page.size or sum(each.shape == series.shape for each in tiff.series) > 1:
            raise UserError("this TIFF has several pages. Save one alone, or open a movie in Cardiac.", path)
        if page.samplesperpixel > 4:
            raise UserError("this TIFF has more than four channels. Save one alone, or an RGB picture.", path)
        if max(np.add(page.dataoffsets, page.databytecounts)) > path.stat().st_size:
            raise EOFError
        orientation, spacing = page.tags.valueof(_ORIENTATION, 1), _tiff_spacing(tiff)
        values = _tiff_values(page, orientation, path)
        return _image(path, values, spacing[::-1] if spacing and orientation in _TURNED else spacing)


def _tiff_values(page: Any, orientation: int, path: Path) -> Array:
    """Upright: grey, RGB or RGBA."""
    # ImageJ's palette only tints the measured values.
    plain = (page.photometric.name in ("MINISBLACK", "RGB") or page.is_imagej) and page.bitspersample % 8 == 0
    if plain and page.compression in _PLAIN_COMPRESSIONS and page.predictor < 3:
        values = _upright(
            np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray(), orientation
        )
    elif page.axes[0] == "S" and page.bitspersample > 8:  # OpenCV would scramble the planes.
        raise UserError("this TIFF's compression cannot be read. Save it uncompressed.", path)
    else:
        values = _decode_with_opencv(path)
        if page.photometric.name == "MINISWHITE" and page.bitspersample > 8:  # OpenCV inverts only bytes.
            values = ~values
    alpha = any(page.extrasamples)  # An extra sample of no stated kind is one more stain.
    if values.ndim == 3 and values.shape[2] == 2:
        return values[..., [0, 0, 0, 1]] if alpha else np.dstack([values, np.zeros_like(values[..., 0])])
    return values[..., :3] if values.ndim == 3 and not alpha else values


def _tiff_spacing(tiff: tifffile.TiffFile) -> Spacing | None:
    """From OME or ImageJ. Plain dots per inch describe a print, not the specimen."""
    sizes = [0.0, 0.0]
    if tiff.ome_metadata:
        pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
        sizes = [
            float(pixels.get(key, 0)) * _MILLIMETRES.get(pixels.get(f"{key}Unit", "µm"), 0)
            for key in ("PhysicalSizeX", "PhysicalSizeY")
        ]
    elif unit := _MILLIMETRES.get(str((tiff.imagej_metadata or {}).get("unit")).lower()):
        sizes = [unit / each if each else 0 for each in tiff.pages.first.resolution]
    return (sizes[0], sizes[1]) if min(sizes) > 0 else None


def _image(path: Path, values: Array, spacing: Spacing | None = None) -> Image:
    alpha: Any = None
    if values.ndim == 3 and values.shape[2] == 4:
        alpha = values[..., 3].astype(np.float32) / np.float32(values[..., 3].max() or 1)
        values = np.ascontiguousarray(values[..., :3])
    if values.dtype.kind == "f":
        known = np.isfinite(values).reshape(*values.shape[:2], -1).all(axis=2)
        alpha = (known if alpha is None else known * alpha).astype(np.float32)
    rgb = to_bytes(values)
    if alpha is None or alpha.min() == 1:
        return Image(path, values, rgb, None, spacing)
    if not (opaque := alpha > 0).any():
        raise UserError("the picture is wholly transparent. Export it again without transparency.", path)
    backdrop = np.full_like(rgb, 255 if np.mean(cv2.mean(rgb, opaque.view(np.uint8))[:3]) < 128 else 0)
    notice = Notice("Transparent pixels are left out of objects, and are 0 in the exported labels.")
    return Image(
        path, values, cv2.blendLinear(rgb, backdrop, alpha, 1 - alpha), opaque, spacing, "", (notice,)
    )


def _upright(values: Array, orientation: int) -> Array:
    """By the orientation tag of EXIF and TIFF."""
    values = values.swapaxes(0, 1) if orientation in _TURNED else values
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(values[::down, ::across])
