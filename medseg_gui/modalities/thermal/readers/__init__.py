"""Any supported file as a `Thermogram`."""

import math
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats import sniff
from medseg_gui.formats.tiff import read_pages
from medseg_gui.modalities.thermal.readers.flir import NO_TEMPERATURES, read_flir
from medseg_gui.modalities.thermal.readers.irb import read_irb
from medseg_gui.modalities.thermal.readers.matrix import read_matrix, stated_time, stated_unit
from medseg_gui.modalities.thermal.recognition import IRB_MAGIC
from medseg_gui.modalities.thermal.thermogram import Thermogram

SHORTEST_SIDE, LONGEST_SIDE = 8, 4096
MAX_BYTES = 2**28
CELSIUS_MARK = "MedSeg temperatures in degrees Celsius"
"""The description of the TIFF files that we write."""


def load(path: Path, progress: Progress) -> Thermogram:
    if path.is_dir():
        raise UserError("this folder holds no thermogram.", path)
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"this file is over the limit of {MAX_BYTES // 2**20} MB for a thermogram.", path)
    thermogram = _read(path, progress)
    height, width = thermogram.values.shape
    if min(height, width) < SHORTEST_SIDE or max(height, width) > LONGEST_SIDE:
        raise UserError(
            f"it holds {width} × {height} values, but a thermogram has {SHORTEST_SIDE} to "
            f"{LONGEST_SIDE:,} pixels on each side.",
            path,
        )
    return thermogram


def _read(path: Path, progress: Progress) -> Thermogram:
    kind = sniff.kind_of(path)
    if kind == "jpeg":
        counts, radiometry, taken = read_flir(path.read_bytes(), path, LONGEST_SIDE)
        return Thermogram(path, counts, "counts", radiometry, taken)
    if sniff.head(path, len(IRB_MAGIC)) == IRB_MAGIC:
        kelvin, pictures = read_irb(path.read_bytes(), path)
        return Thermogram(path, kelvin, "kelvin", notices=_first_of(pictures))
    if kind == "tiff":
        return _read_tiff(path, progress)
    if kind in ("png", "bmp"):
        raise UserError(NO_TEMPERATURES, path)
    if kind not in ("", "zip") or path.suffix.lower() in (".irb", ".jpg", ".jpeg", ".tif", ".tiff"):
        raise UserError("this is damaged, or no kind of thermogram that MedSeg reads. Export it again.", path)
    values, title = read_matrix(path, progress)
    return Thermogram(path, _without_background(values), stated_unit(title), taken=stated_time(title))


def _read_tiff(path: Path, progress: Progress) -> Thermogram:
    pages = read_pages(path, 4 * MAX_BYTES, progress)
    if pages.itemsize == 1 or (pages.ndim > 2 and pages.shape[-1] in (3, 4)):
        raise UserError(NO_TEMPERATURES, path)
    first = pages.reshape(-1, *pages.shape[-2:])[0]
    if CELSIUS_MARK.encode() in sniff.head(path):
        return Thermogram(path, np.array(first, np.float32), "celsius")
    unit = "" if pages.dtype.kind == "f" else "counts"
    return Thermogram(path, _without_background(first), unit, notices=_first_of(math.prod(pages.shape[:-2])))


def _without_background(stored: Array) -> Array:
    """Zero marks a removed background, unless the scene itself passes through 0."""
    with np.errstate(over="ignore"):
        values = np.array(stored, np.float32)
    zeros = values == 0
    if count := np.count_nonzero(zeros):
        near_zero = np.count_nonzero(np.abs(values) < 2) - count
        if near_zero < count / 4:
            values[zeros] = np.nan
    values[np.isinf(values)] = np.nan
    return values


def _first_of(pictures: int) -> tuple[Notice, ...]:
    if pictures <= 1:
        return ()
    return (Notice(f"The file holds {pictures} pictures. This is the first.", "warning"),)
