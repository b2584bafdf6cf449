"""TIFF pictures and stacks, with their channels and their scale."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from defusedxml import ElementTree

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.tiff import open_pages
from medseg_gui.modalities.images.image import Image, Spacing, check_size, range_of, to_bytes
from medseg_gui.modalities.images.readers.pictures import (
    ORIENTATION,
    TURNED,
    as_image,
    decode_with_opencv,
    upright,
)
from medseg_gui.modalities.images.stack import MAX_BYTES, Stack, equal_series

_MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "\\u00b5m": 1e-3, "mm": 1.0, "cm": 10.0}
_MILLIMETRES |= {"nanometer": 1e-6, "micron": 1e-3, "micrometer": 1e-3, "millimeter": 1, "centimeter": 10}
_MILLIMETRES |= {"m": 1e3, "meter": 1e3, "å": 1e-7, "angstrom": 1e-7}
_RESOLUTION_UNITS = {2: 25.4, 3: 10.0, 4: 1.0, 5: 1e-3}
_FINEST_PRINT = 0.005  # Millimetres. No printer or screen has finer dots, so finer ones are a microscope's.


def read_tiff(path: Path, progress: Progress) -> Stack:
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page = series.keyframe
        check_size(page.imagewidth, page.imagelength, path)
        if max(np.add(page.dataoffsets, page.databytecounts)) > path.stat().st_size:
            raise EOFError
        across, down, gap = _sizes(tiff)
        spacing = (across, down) if min(across, down) > 0 else None
        orientation = page.tags.valueof(ORIENTATION, 1)
        spacing = spacing[::-1] if spacing and orientation in TURNED else spacing
        if series.size > page.size or sum(each.shape == series.shape for each in tiff.series) > 1:
            return _stack(tiff, path, spacing, gap, progress)
        values, has_alpha = _page_values(page, orientation, path), any(page.extrasamples)
        if values.ndim == 3 and values.shape[2] == 2 and has_alpha:
            return Stack.of(as_image(path, values[..., [0, 0, 0, 1]], spacing))
        if values.ndim == 2 or values.shape[2] == 3 or (values.shape[2] == 4 and has_alpha):
            return Stack.of(as_image(path, values, spacing))
        return Stack.of(_stained(path, values, spacing, _stains(tiff, values.shape[2])))


def _stack(
    tiff: tifffile.TiffFile, path: Path, spacing: Spacing | None, gap: float, progress: Progress
) -> Stack:
    series, pages = tiff.series[0], open_pages(tiff, path, MAX_BYTES, progress)
    first: Any = series.keyframe
    axes, lengths = series.axes[: -first.ndim], series.shape[: -first.ndim]
    if math.prod(lengths) != len(pages):
        axes, lengths = "I", (len(pages),)
    numbers = np.arange(len(pages)).reshape(lengths)
    numbers = np.moveaxis(numbers, axes.index("C"), -1) if "C" in axes else numbers[..., None]
    length, numbers = (1, *numbers.shape)[-2], numbers.reshape(-1, numbers.shape[-1])
    orientation, is_planar = first.tags.valueof(ORIENTATION, 1), first.axes[0] == "S"
    is_rgb = first.photometric.name != "MINISBLACK" and first.samplesperpixel > 2 and "C" not in axes
    is_negative = first.photometric.name == "MINISWHITE" and not first.is_imagej

    def values(frame: int) -> Array:
        parts = [np.moveaxis(page, 0, -1) if is_planar else page for page in pages[numbers[frame]]]
        joined = np.dstack(parts) if len(parts) > 1 else parts[0]
        joined = joined.astype(
            np.uint8 if joined.dtype == bool else joined.dtype.newbyteorder("="), copy=False
        )
        return upright(~joined if is_negative else joined, orientation)

    middle = values(len(numbers) // 2)
    stains = _stains(tiff, middle.shape[2]) if middle.ndim == 3 and not is_rgb else ()
    limits = None if middle.dtype == np.uint8 else range_of(middle)

    def read(frame: int) -> Image:
        if stains:
            return _stained(path, values(frame), spacing, stains)
        return as_image(path, values(frame), spacing, limits)

    is_spatial = axes.replace("C", "").endswith("Z")
    return Stack(read, equal_series(len(numbers), length, gap if is_spatial else None))


def _stained(path: Path, values: Array, spacing: Spacing | None, stains: tuple[str, ...]) -> Image:
    first_three = np.dstack([values[..., :3], np.zeros_like(values[..., 0])])[..., :3]
    return replace(Image(path, values, to_bytes(first_three), None, spacing), stains=stains)


def _stains(tiff: tifffile.TiffFile, count: int) -> tuple[str, ...]:
    names = []
    if tiff.ome_metadata:
        names = [each.get("Name") for each in _ome_pixels(tiff).findall("{*}Channel")]
    if len(set(names)) == len(names) == count and all(names):
        return tuple(names)
    return tuple(f"channel {number + 1}" for number in range(count))


def _page_values(page: Any, orientation: int, path: Path) -> Array:
    """Upright, with any samples on the last axis."""
    # ImageJ's palette only tints the measured values.
    plain = (page.photometric.name in ("MINISBLACK", "RGB") or page.is_imagej) and page.bitspersample % 8 == 0
    if plain:
        return upright(
            np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray(), orientation
        )
    values = decode_with_opencv(path)
    if page.photometric.name == "MINISWHITE" and page.bitspersample > 8:  # OpenCV inverts only bytes.
        values = ~values
    return values[..., :3] if values.ndim == 3 and not any(page.extrasamples) else values


def _ome_pixels(tiff: tifffile.TiffFile) -> Any:
    return ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")


def _millimetres(unit: object) -> float:
    return _MILLIMETRES.get(str(unit).lower().strip().removesuffix("s").replace("metre", "meter"), 0)


def _sizes(tiff: tifffile.TiffFile) -> list[float]:
    """Millimetres across, down and between slices; zero where unknown."""
    page, imagej = tiff.pages.first, tiff.imagej_metadata or {}
    if tiff.ome_metadata:
        pixels, keys = _ome_pixels(tiff), [f"PhysicalSize{axis}" for axis in "XYZ"]
        return [float(pixels.get(key, 0)) * _millimetres(pixels.get(f"{key}Unit", "µm")) for key in keys]
    steps = [1 / each if each else 0 for each in page.resolution]
    if _millimetres(unit := imagej.get("unit")):
        units = (imagej.get(key, unit) for key in ("unit", "yunit", "zunit"))
        steps.append(abs(float(imagej.get("spacing", 0))))
        return [step * _millimetres(each) for step, each in zip(steps, units, strict=True)]
    if aperio := re.search(r"\|\s*MPP\s*=\s*(\d*[.,]?\d+)", page.description):
        return [float(aperio[1].replace(",", ".")) / 1000] * 2 + [0]
    sizes = [step * _RESOLUTION_UNITS.get(page.resolutionunit, 0) for step in steps]
    return [*sizes, 0] if max(sizes) < _FINEST_PRINT else [0, 0, 0]
