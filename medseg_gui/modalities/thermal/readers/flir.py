"""FLIR's FFF blocks, each a picture's counts and calibration: one in a JPEG, many in a SEQ or CSQ file."""

import math
import struct
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.radiometry import ZERO_CELSIUS, Radiometry
from medseg_gui.modalities.thermal.recognition import FFF_MAGIC
from medseg_gui.modalities.thermal.thermogram import LONGEST_SIDE, MOST_FRAMES, Frames, Stated, Thermogram

NO_TEMPERATURES = (
    "this picture holds no temperatures, only colours. "
    "Open the camera's radiometric file, or export a temperature matrix."
)

_RAW_IMAGE, _PHOTO, _CAMERA = 1, 14, 32
_START_OF_SCAN, _APP1 = 0xDA, 0xE1
_END_OF_JPEG = b"\xff\xd9"
_HEADER, _ENTRY = 64, 32
_MOST_PADDING = 2**16

Index = dict[int, tuple[int, int]]
"""Each kind of record's place and size in the file."""


def read_jpeg(path: Path) -> Thermogram:
    with reading(path, "FLIR picture"):
        stream = BytesIO(_embedded(path.read_bytes()))
        index = _index(stream, 0) if stream.getbuffer().nbytes else {}
        if _RAW_IMAGE not in index:
            raise UserError(NO_TEMPERATURES, path)
        return _picture(partial(_record, stream, index), path)


def read_sequence(path: Path, progress: Progress) -> Frames:
    indices, times, size = list[Index](), [], path.stat().st_size
    with reading(path, "FLIR sequence"), path.open("rb") as stream:
        for index in _blocks(stream, size):
            progress.update(_end(index) / size, "Reading")
            if _RAW_IMAGE in index and len(indices) <= MOST_FRAMES:
                # Some recorders write the calibration with the first frame only.
                indices.append({_CAMERA: indices[-1][_CAMERA]} | index if indices else index)
                times.append(_time(_record(stream, indices[-1], _CAMERA)))
        stream.seek(_end(indices[-1]))
        is_cut = FFF_MAGIC in stream.read(_MOST_PADDING)

    def read(number: int) -> Thermogram:
        with reading(path, "FLIR sequence"), path.open("rb") as stream:
            return _picture(partial(_record, stream, indices[number]), path)

    cut = Notice("The file is cut off in its last frame, which is left out.", "warning")
    return Frames.of(path, read, times, (cut,) if is_cut else ())


def _embedded(jpeg: bytes) -> bytes:
    """The FFF block, which is spread over APP1 segments."""
    parts, place = [], 2
    while jpeg[place] == 0xFF and jpeg[place + 1] != _START_OF_SCAN:
        end = place + 2 + struct.unpack_from(">H", jpeg, place + 2)[0]
        if jpeg[place + 1] == _APP1 and jpeg[place + 4 : place + 9] == b"FLIR\0":
            parts.append(jpeg[place + 12 : end])
        place = end
    return b"".join(parts)


def _blocks(stream: BinaryIO, size: int) -> Iterator[Index]:
    """Each begins where the last record of the one before ends, or after some padding."""
    start = 0
    while start + _HEADER < size:
        stream.seek(start)
        if stream.read(len(FFF_MAGIC)) != FFF_MAGIC:
            stream.seek(start)
            if (padding := stream.read(_MOST_PADDING).find(FFF_MAGIC)) < 0:
                return
            start += padding
        index = _index(stream, start)
        if not start < _end(index) <= size + _missing_padding(stream, size):
            return
        yield {kind: (place, min(length, size - place)) for kind, (place, length) in index.items()}
        start = _end(index)


def _missing_padding(stream: BinaryIO, size: int) -> int:
    """A CSQ file may end with its last picture, short of the bytes that would fill up the record."""
    stream.seek(size - 8)
    return 8 if _END_OF_JPEG in stream.read(8) else 0


def _index(stream: BinaryIO, start: int) -> Index:
    stream.seek(start)
    header = stream.read(_HEADER)
    order = ">" if header[20:22] == b"\0\0" else "<"  # The version that stands there is about 100.
    place, count = struct.unpack_from(f"{order}II", header, 24)
    stream.seek(start + place)
    listed = stream.read(_ENTRY * min(count, 256))
    index: Index = {}
    for kind, offset, size in struct.iter_unpack(
        f"{order}H10xII12x", listed[: len(listed) // _ENTRY * _ENTRY]
    ):
        if kind:
            index.setdefault(kind, (start + offset, size))
    return index


def _end(index: Index) -> int:
    return max(map(sum, index.values()), default=0)


def _record(stream: BinaryIO, index: Index, kind: int) -> bytes:
    place, size = index.get(kind, (0, 0))
    stream.seek(place)
    if len(record := stream.read(size)) < size:
        raise EOFError
    return record


def _picture(record: Callable[[int], bytes], path: Path) -> Thermogram:
    camera = record(_CAMERA)
    model = camera[0xD4:0xF4].split(b"\0")[0].decode("latin-1").strip(" *")
    counts, photo = _counts(record(_RAW_IMAGE)), record(_PHOTO)[32:]
    return Thermogram(
        path, counts, "counts", _radiometry(camera), _time(camera), stated=Stated(model), photo=photo
    )


def _time(camera: bytes) -> float:
    seconds, milliseconds = struct.unpack_from(f"{_order(camera)}II", camera, 0x384)
    return float(seconds + (milliseconds & 0xFFFF) / 1000)


def _order(record: bytes) -> str:
    """Each record opens with the number 2 in its own byte order."""
    return {b"\x02\0": "<", b"\0\x02": ">"}[record[:2]]


def _counts(record: bytes) -> Array:
    order, pixels = _order(record), record[32:]
    width, height = struct.unpack_from(f"{order}HH", record, 2)
    if max(width, height) > LONGEST_SIDE:
        raise ValueError
    if pixels.startswith(b"\xff\xd8\xff") and len(pixels) != 2 * width * height:
        import imagecodecs  # Only CSQ files need it.

        return np.asarray(imagecodecs.jpegls_decode(pixels), np.uint16).reshape(height, width)
    if not pixels.startswith(b"\x89PNG"):
        return np.frombuffer(pixels, f"{order}u2", width * height).reshape(height, width)
    if struct.unpack_from(">II", pixels, 16) != (width, height):
        raise ValueError
    counts = cv2.imdecode(np.frombuffer(pixels, np.uint8), cv2.IMREAD_UNCHANGED)
    if counts.dtype != np.uint16 or counts.ndim != 2:
        raise ValueError
    # Most cameras swap the PNG's bytes and none says so; the wrong order looks like noise.
    smoother: Array = min(
        counts, counts.byteswap(), key=lambda each: np.abs(np.diff(each[::4].astype(np.int32))).sum()
    )
    return smoother


def _radiometry(record: bytes) -> Radiometry:
    def numbers(layout: str, offset: int) -> tuple[float, ...]:
        values = struct.unpack_from(_order(record) + layout, record, offset)
        if not all(map(math.isfinite, values)):
            raise ValueError
        return values

    emissivity, distance, reflected, air, window, transmission, humidity = numbers("6f4xf", 0x20)
    return Radiometry(
        emissivity,
        distance,
        reflected - ZERO_CELSIUS,
        air - ZERO_CELSIUS,
        window - ZERO_CELSIUS,
        transmission or 1,
        humidity / 100 if humidity > 2 else humidity,
        (*numbers("3f", 0x58), *numbers("if", 0x308)),
        numbers("5f", 0x70),
    )
