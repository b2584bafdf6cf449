"""TIFF files with one page or many."""

from pathlib import Path

import cv2
import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress


def read_pages(path: Path, max_bytes: int, progress: Progress) -> Array:
    """(…, height, width), or with a last axis of colours. Mapped, not copied, where the file allows."""
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        first = series.keyframe
        whole = len(tiff.series) == 1
        count = series.size // first.size if whole else len(tiff.pages)
        _check_complete(tiff, count)
        if count * first.nbytes > max_bytes:
            raise UserError(
                f"it holds more than {max_bytes / 2**30:g} GB of pixels, which is the limit.", path
            )
        shape = series.shape if whole else (count, *first.shape)
        if whole and series.dataoffset is not None and first.bitspersample >= 8:
            stored = series.dtype.newbyteorder(tiff.byteorder)
            return np.asarray(np.memmap(path, stored, "r", series.dataoffset, shape))
        pages = np.empty((count, *first.shape), series.dtype)
        for index in progress.each(range(count), "Reading pages"):
            page = tiff.pages[index]
            if page.shape != first.shape:
                raise UserError(f"page {index + 1} differs in size from page 1. All must be one size.", path)
            if first.compression not in tifffile.TIFF.DECOMPRESSORS or first.compression == 5:
                return _read_with_opencv(path, count).reshape(shape)
            pages[index] = page.asarray()
        return pages.reshape(shape)


def _check_complete(tiff: tifffile.TiffFile, count: int) -> None:
    """tifffile returns the pages that survive a cut without raising."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    link_onwards = tiff.filehandle.read(tiff.tiff.offsetsize)
    promised = (tiff.imagej_metadata or {}).get("images", count)
    if link_onwards != bytes(tiff.tiff.offsetsize) or promised > count:
        raise EOFError


def _read_with_opencv(path: Path, count: int) -> Array:
    """LZW and JPEG pages, which tifffile leaves to a large optional package."""
    _, pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if len(pages) != count:
        raise EOFError
    return np.stack([page[..., [2, 1, 0, 3][: page.shape[2]]] if page.ndim == 3 else page for page in pages])
