"""Thermograms, labels tables and models, told from other files by their first bytes."""

import re
import struct
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from medseg_gui.core.contract import Fit
from medseg_gui.core.files import visible_files
from medseg_gui.formats import sniff

SUFFIXES = (
    ".irb",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".csv",
    ".tsv",
    ".txt",
    ".asc",
    ".xlsx",
    ".xls",
    ".seq",
    ".csq",
    ".fff",
)
FFF_MAGIC = b"FFF\0"
CELSIUS_MARK = "MedSeg temperatures in degrees Celsius"
"""The description of the TIFF files that we write."""
TEMPLATE_KIND = "medseg-thermal-template"
IRB_MAGIC = b"\xffIRB\0"
MODEL_KIND = "medseg-thermal-model"
COLUMNS = {
    "file": ("file", "filename", "file name", "file_name", "path"),
    "subject": ("subject", "subject id", "subject_id", "patient", "patient id", "patient_id"),
    "label": ("label", "class", "diagnosis", "group"),
}
"""The columns of a labels table, with the names that each may have."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_NARROWEST_MATRIX = 24
_TIME_IN_NAME = r"(.*?)(\d+(?:[.,]\d+)?)[ _]?(s|secs?|seconds?|mins?|minutes?)((?![a-z]).*)"


def recognise(path: Path) -> Fit:
    kind, start = sniff.kind_of(path), sniff.head(path, 2**17)
    if kind == "folder":
        return Fit.CERTAIN if _is_timed_folder(path) else Fit.NONE
    if _is_from_camera(path):
        return Fit.CERTAIN
    if kind == "jpeg" and b"FLIR" in start[:4096]:
        return Fit.POSSIBLE  # A thermal camera's picture: the user should hear that it has no temperatures.
    if kind == "tiff" and (bits := _grey_bits(path, start)) >= 16:
        is_plain = bits > 16 and not sniff.is_tiff_stack(path)
        return Fit.CERTAIN if is_plain or CELSIUS_MARK.encode() in start else Fit.POSSIBLE
    if kind == "zip" and _is_temperatures(_sheet_rows(path)):
        return Fit.CERTAIN
    if not kind and _is_matrix(start):
        return Fit.CERTAIN
    return Fit.NAME_ONLY if path.suffix.lower() in SUFFIXES else Fit.NONE


def attaches(path: Path) -> str | None:
    if MODEL_KIND.encode() in sniff.head(path, 200):
        return "model"
    if TEMPLATE_KIND.encode() in sniff.head(path, 200):
        return "template_file"
    if _is_labels(path):
        return "labels"
    is_picture = sniff.kind_of(path) in ("png", "tiff", "bmp")
    return "reference" if is_picture and sniff.is_named_as_mask(path) else None


def labels_table(path: Path) -> Path | None:
    """The path itself if it is a labels table, or the one in it if it is a folder."""
    with suppress(OSError):
        files = visible_files(path, _TABLE_SUFFIXES) if path.is_dir() else [path]
        tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
        # A table is rarely named like the many matrices around it, so short names are tried first.
        tables.sort(key=lambda file: ("label" not in file.name.lower(), bool(re.search(r"\d", file.stem))))
        return next(filter(_is_labels, tables[:10]), None)
    return None


def seconds_in_names(files: Sequence[Path]) -> list[float] | None:
    """Where the names differ only in a time with its unit, as hand_30s.csv and hand_2min.csv do."""
    found = [re.fullmatch(_TIME_IN_NAME, file.stem, re.IGNORECASE) for file in files]
    times = [each for each in found if each]
    if len(times) < len(files) or len({(each[1].casefold(), each[4].casefold()) for each in times}) != 1:
        return None
    return [float(each[2].replace(",", ".")) * (60 if each[3][0] in "mM" else 1) for each in times]


def _is_from_camera(path: Path) -> bool:
    start = sniff.head(path, 2**17)
    is_irbis_text = re.search(rb"ImageWidth=.*\[Data\]", start[:4096], re.DOTALL) is not None
    is_flir = start.startswith(b"\xff\xd8") and b"FLIR\0\x01\0" in start
    return start.startswith((IRB_MAGIC, FFF_MAGIC)) or is_flir or is_irbis_text


def _is_timed_folder(folder: Path) -> bool:
    some = [folder / name for name in sniff.some_names_in(folder) if name.lower().endswith(SUFFIXES)]
    if len(some) < 3:
        return False
    is_named = seconds_in_names(some) is not None and recognise(some[0]) == Fit.CERTAIN
    if not (is_named or all(map(_is_from_camera, some[:3]))) or labels_table(folder):
        return False
    from medseg_gui.modalities.thermal.readers import is_recording  # Heavy, and seldom reached.

    return is_recording(folder)


def _is_labels(path: Path) -> bool:
    if sniff.kind_of(path) == "zip":
        start = _zipped(path, "xl/sharedStrings.xml") or _zipped(path, "xl/worksheets/sheet1.xml")
    else:
        start = sniff.head(path, 1024).replace(b"\0", b"")
    cells = {cell.strip() for cell in re.split(r"[^a-z_ ]+", start.decode("latin-1").lower())}
    return all(cells & set(names) for names in COLUMNS.values())


def _zipped(path: Path, name: str) -> bytes:
    with (
        suppress(OSError, KeyError, RuntimeError, EOFError, zlib.error, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
        archive.open(name) as stream,
    ):
        return stream.read(2**18)
    return b""


def _sheet_rows(path: Path) -> list[list[bytes]]:
    rows = _zipped(path, "xl/worksheets/sheet1.xml").split(b"</row>")[:-1]
    return [re.findall(rb'(?<!t="s")><v>(-?\d+\.?\d*)<', row) for row in _spread(rows)]


def _is_matrix(start: bytes) -> bool:
    rows = []
    for line in _spread(start.replace(b"\0", b"").splitlines()[:-1]):
        if re.search(rb"[;\t]|\d \d|\d\",", line):
            line = re.sub(rb"(?<=\d),(?=\d)", b".", line)
        rows.append(re.findall(rb"-?\d+\.?\d*(?:[eE][-+]\d\d)?", line[:8192])[:-1])
    return _is_temperatures(rows)


def _spread(rows: list[bytes]) -> list[bytes]:
    """A few rows, past any titles."""
    return rows[len(rows) // 3 :: len(rows) // 8 + 1]


def _is_temperatures(rows: list[list[bytes]]) -> bool:
    """Wide rows of fractions that change little from one cell to the next, as no table's columns do."""
    if not rows or max(map(len, rows)) < _NARROWEST_MATRIX:
        return False
    values = np.array([float(cell) for row in rows for cell in row])
    values = values[values != 0]
    if len(values) < _NARROWEST_MATRIX or not (values % 1).any():
        return False
    plausible = np.mean((values > -70) & (values < 400)) > 0.95 and np.median(np.abs(values)) > 3
    return bool(plausible and np.median(np.abs(np.diff(values))) < 0.6)


def _grey_bits(path: Path, start: bytes) -> int:
    """The bits per sample of a TIFF with one channel, or else 0."""
    order = "<" if start[:2] == b"II" else ">"
    with suppress(OSError, struct.error), path.open("rb") as stream:
        stream.seek(struct.unpack_from(f"{order}I", start, 4)[0])
        entries = stream.read(12 * struct.unpack(f"{order}H", stream.read(2))[0])
        for tag, _, count, bits in struct.iter_unpack(f"{order}HHIH2x", entries):
            if tag == 258 and count == 1:
                return int(bits)
    return 0
