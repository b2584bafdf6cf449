"""TIFF files with one page or many."""

from pathlib import Path

import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.stored_frames import StoredFrames


def read_pages(path: Path, max_bytes: int, progress: Progress) -> Array:
    """(…, height, width), or with a last axis of colours."""
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        pages = open_pages(tiff, path, max_bytes, progress)[:]
        series = tiff.series[0]
        return pages.reshape(series.shape) if series.size == pages.size else pages


def open_pages(
    tiff: tifffile.TiffFile, path: Path, max_bytes: int, progress: Progress
) -> StoredFrames | Array:
    """This file's own pages, one after another. Those that are not compressed stay on disk."""
    series = tiff.series[0]
    first = series.keyframe
    whole = len(tiff.series) == 1 and not series.is_multifile
    count = series.size // first.size if whole else len(tiff.pages)
    _check_complete(tiff, count)
    if count * first.nbytes > max_bytes:
        raise UserError(f"it holds more than {max_bytes / 2**30:g} GB of pixels, which is the limit.", path)
    stored = series.dtype.newbyteorder(tiff.byteorder)
    if whole and series.dataoffset is not None and first.is_final and first.bitspersample >= 8:
        return StoredFrames.in_a_row(path, series.dataoffset, (count, *first.shape), stored)
    pages = [tiff.pages[index] for index in progress.part(0, 0.2).each(range(count), "Reading pages")]
    for number, page in enumerate(pages, 1):
        if page.shape != first.shape:
            raise UserError(f"page {number} differs in size from page 1. All must be one size.", path)
    if first.bitspersample >= 8 and all(page.is_final and page.dtype == first.dtype for page in pages):
        return StoredFrames.at(path, np.array([page.dataoffsets[0] for page in pages]), first.shape, stored)
    decoded = np.empty((count, *first.shape), series.dtype)
    for index, page in enumerate(progress.part(0.2, 1).each(pages, "Reading pages")):
        decoded[index] = page.asarray()
    return decoded


def _check_complete(tiff: tifffile.TiffFile, count: int) -> None:
    """tifffile returns the pages that survive a cut without raising."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    link_onwards = tiff.filehandle.read(tiff.tiff.offsetsize)
    promised = (tiff.imagej_metadata or {}).get("images", count)
    if link_onwards != bytes(tiff.tiff.offsetsize) or promised > count:
        raise EOFError
