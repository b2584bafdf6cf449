"""Temperatures or counts in a TIFF file, with one page or many."""

from pathlib import Path

import numpy as np
import tifffile

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff
from medseg_gui.formats.tiff import open_pages
from medseg_gui.modalities.thermal.readers.flir import NO_TEMPERATURES
from medseg_gui.modalities.thermal.readers.matrix import without_background
from medseg_gui.modalities.thermal.recognition import CELSIUS_MARK
from medseg_gui.modalities.thermal.thermogram import Frames, Thermogram

_MOST_ON_DISK, _MOST_COMPRESSED = 2**36, 2**30  # Bytes of pixels. Compressed pages are held in memory.
_SECONDS = {"ms": 0.001, "min": 60, "hour": 3600}  # In ImageJ's units of time.


def read_tiff(path: Path, progress: Progress) -> Frames:
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        is_plain = tiff.pages.first.compression == tifffile.COMPRESSION.NONE
        pages = open_pages(tiff, path, _MOST_ON_DISK if is_plain else _MOST_COMPRESSED, progress)
        imagej = tiff.imagej_metadata or {}
        interval = float(imagej.get("finterval", 0)) * _SECONDS.get(imagej.get("tunit", ""), 1)
    if pages.dtype.itemsize == 1 or len(pages.shape) > 3:
        raise UserError(NO_TEMPERATURES, path)
    is_ours = CELSIUS_MARK.encode() in sniff.head(path)

    def read(number: int) -> Thermogram:
        if is_ours:
            return Thermogram(path, np.asarray(pages[number], np.float32), "celsius")
        return Thermogram(
            path, without_background(pages[number]), "" if pages.dtype.kind == "f" else "counts"
        )

    return Frames.of(path, read, [number * interval for number in range(len(pages))])
