"""PNG, JPEG and BMP, the right way up and at their own bit depth."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.image import Image, Spacing, check_size, range_of, to_bytes, too_large

ORIENTATION, TURNED = 274, (5, 6, 7, 8)


def read_picture(path: Path) -> Image:
    with reading(path, "picture"):
        try:
            picture = PIL.Image.open(path)
        except PIL.Image.DecompressionBombError as error:
            raise too_large(path) from error
        with picture:
            check_size(*picture.size, path)
            if picture.format == "PNG":
                picture.verify()  # Or libpng would complain on standard error.
                values = decode_with_opencv(path)  # Pillow keeps only 8 bits of a colour.
            else:
                values = np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
        orientation = _orientation(path)
    return as_image(path, upright(values, orientation))


def _orientation(path: Path) -> int:
    with PIL.Image.open(path) as picture:
        # Asking a PNG for tags that it lacks would decode it again.
        return int(picture.getexif().get(ORIENTATION, 1)) if "exif" in picture.info else 1


def decode_with_opencv(path: Path) -> Array:
    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if values.ndim == 3:
        values = cv2.cvtColor(values, cv2.COLOR_BGR2RGB if values.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
    return np.asarray(values)


def as_image(
    path: Path, values: Array, spacing: Spacing | None = None, limits: tuple[float, float] | None = None
) -> Image:
    alpha: Any = None
    if values.ndim == 3 and values.shape[2] == 4:
        alpha = values[..., 3].astype(np.float32) / np.float32(values[..., 3].max() or 1)
        values = np.ascontiguousarray(values[..., :3])
    if values.dtype.kind == "f":
        known = np.isfinite(values).reshape(*values.shape[:2], -1).all(axis=2)
        alpha = (known if alpha is None else known * alpha).astype(np.float32)
    if values.ndim == 2:
        limits = limits or ((0, 255) if values.dtype == np.uint8 else range_of(values))
    rgb = to_bytes(values, None if values.dtype == np.uint8 else limits)
    if alpha is None or alpha.min() == 1:
        return Image(path, values, rgb, None, spacing, limits=limits)
    if not (opaque := alpha > 0).any():
        raise UserError("the picture is wholly transparent. Export it again without transparency.", path)
    backdrop = np.full_like(rgb, 255 if np.mean(cv2.mean(rgb, opaque.view(np.uint8))[:3]) < 128 else 0)
    notice = Notice("Transparent pixels are left out of objects, and are 0 in the exported labels.")
    return Image(
        path,
        values,
        cv2.blendLinear(rgb, backdrop, alpha, 1 - alpha),
        opaque,
        spacing,
        "",
        (notice,),
        limits=limits,
    )


def upright(values: Array, orientation: int) -> Array:
    """By the orientation tag of EXIF and TIFF."""
    values = values.swapaxes(0, 1) if orientation in TURNED else values
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(values[::down, ::across])


def day_taken(path: Path) -> int | None:
    """The camera's date, as a count of days."""
    with suppress(OSError, ValueError), PIL.Image.open(path) as picture:
        if "exif" in picture.info:
            written = str(picture.getexif().get_ifd(IFD.Exif).get(Base.DateTimeOriginal))
            return date.fromisoformat(written[:10].replace(":", "-")).toordinal()
    return None
