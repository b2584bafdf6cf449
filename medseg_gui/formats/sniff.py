"""What a file is, from its first bytes. Nothing heavy is imported: this runs on every drop."""

import os
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from medseg_gui.core.files import natural_order, visible_files

PICTURE_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".pgm")
VIDEO_SUFFIXES = (".avi", ".mp4", ".m4v", ".mov", ".mpg", ".mpeg", ".mkv")
MASK_PATTERNS = "*.png *.tif *.tiff *.bmp *.jpg *.npy *.txt *.csv"

_SIGNATURES = {
    "dicom": rb".{128}DICM",  # First, as its free preamble often holds a TIFF header.
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8\xff",
    "bmp": rb"BM.{4}\0\0\0\0",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB",
    "avi": rb"RIFF.{4}AVI ",
    "mp4": rb".{4}(ftyp|moov|mdat)",
    "mpeg": rb"\0\0\x01[\xba\xb3]",
    "matroska": rb"\x1a\x45\xdf\xa3",
}
VIDEO_KINDS = ("avi", "mp4", "mpeg", "matroska")


def head(path: Path, size: int = 4096) -> bytes:
    """The first bytes, or none for a folder or a file that cannot be read."""
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(size)
    return b""


def kind_of(path: Path) -> str:
    """A key of `_SIGNATURES`, "folder", or "" for anything else."""
    if path.is_dir():
        return "folder"
    start = head(path)
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)), "")


def is_named_as_mask(path: Path) -> bool:
    return path.is_file() and bool(
        re.search(r"(?<![a-z])(masks?|segmentation|reference)(?![a-z])", path.stem, re.IGNORECASE)
    )


def is_tiff_stack(path: Path) -> bool:
    """Whether a TIFF has a second page, or says that it holds many images after its first."""
    start = head(path)
    order = "<" if start[:2] == b"II" else ">"
    big = b"+" in start[2:4]
    offset, count, entry_bytes = (f"{order}Q", f"{order}Q", 20) if big else (f"{order}I", f"{order}H", 12)
    with suppress(OSError, struct.error, ValueError, OverflowError), path.open("rb") as stream:
        stream.seek(struct.unpack_from(offset, start, 8 if big else 4)[0])
        stream.seek(struct.unpack(count, stream.read(struct.calcsize(count)))[0] * entry_bytes, 1)
        if struct.unpack(offset, stream.read(struct.calcsize(offset)))[0]:
            return True
    return bool(re.search(rb"\nimages=(\d\d|[2-9])", start))


def numbered_frames(names: Iterable[str]) -> list[str]:
    """The largest series of pictures whose names differ only in their numbers, in numeric order."""
    series = {}
    for name in names:
        file = PurePosixPath(name)
        hidden = any(part.startswith((".", "__MACOSX")) for part in file.parts)
        if file.suffix.lower() in PICTURE_SUFFIXES and re.search(r"\d", file.stem) and not hidden:
            series[name] = (file.parent, re.sub(r"\d+", "#", file.name.lower()))
    if not series:
        return []
    largest = Counter(series.values()).most_common(1)[0][0]
    return sorted((name for name, pattern in series.items() if pattern == largest), key=natural_order)


def some_names_in(path: Path) -> list[str]:
    """Enough of `names_in` to judge by, in no order: a folder of frames can take seconds to list."""
    if not path.is_dir():
        return names_in(path)
    with suppress(OSError), os.scandir(path) as entries:
        return [entry.name for entry in islice(entries, 300) if entry.name[0] != "."]
    return []


def names_in(path: Path) -> list[str]:
    """The files in a folder or a zip. None for anything else."""
    with suppress(OSError, zipfile.BadZipFile):
        if path.is_dir():
            return [file.name for file in visible_files(path)]
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    return []
