"""FLIR radiometric JPEG: the raw counts in its FFF records, and their calibration."""

import math
import struct
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.modalities.thermal.radiometry import ZERO_CELSIUS, Radiometry

NO_TEMPERATURES = (
    "this picture holds no temperatures, only colours. "
    "Open the camera's radiometric file, or export a temperature matrix."
)

_RAW_IMAGE, _CAMERA = 1, 32
_START_OF_SCAN, _APP1 = 0xDA, 0xE1


def read_flir(content: bytes, path: Path, longest_side: int) -> tuple[Array, Radiometry, float]:
    """The counts, their calibration, and when they were taken, in seconds."""
    with reading(path, "FLIR picture"):
        records = _records(_embedded(content))
        if _RAW_IMAGE not in records:
            raise UserError(NO_TEMPERATURES, path)
        camera = records[_CAMERA]
        taken = struct.unpack_from(f"{_order(camera)}I", camera, 0x384)[0]
        return _counts(records[_RAW_IMAGE], longest_side), _radiometry(camera), float(taken)


def _embedded(jpeg: bytes) -> bytes:
    """The FFF file, which is spread over APP1 segments."""
    parts, place = [], 2
    while jpeg[place] == 0xFF and jpeg[place + 1] != _START_OF_SCAN:
        end = place + 2 + struct.unpack_from(">H", jpeg, place + 2)[0]
        if jpeg[place + 1] == _APP1 and jpeg[place + 4 : place + 9] == b"FLIR\0":
            parts.append(jpeg[place + 12 : end])
        place = end
    return b"".join(parts)


def _records(fff: bytes) -> dict[int, bytes]:
    if not fff:
        return {}
    order = ">" if fff[20:22] == b"\0\0" else "<"  # The version that stands there is about 100.
    start, count = struct.unpack_from(f"{order}II", fff, 24)
    records = {}
    for kind, offset, size in struct.iter_unpack(f"{order}H10xII12x", fff[start : start + 32 * count]):
        if kind in (_RAW_IMAGE, _CAMERA) and kind not in records:
            if offset + size > len(fff):
                raise EOFError
            records[kind] = fff[offset : offset + size]
    return records


def _order(record: bytes) -> str:
    """Each record opens with the number 2 in its own byte order."""
    return {b"\x02\0": "<", b"\0\x02": ">"}[record[:2]]


def _counts(record: bytes, longest_side: int) -> Array:
    order, pixels = _order(record), record[32:]
    width, height = struct.unpack_from(f"{order}HH", record, 2)
    if not pixels.startswith(b"\x89PNG"):
        return np.frombuffer(pixels, f"{order}u2", width * height).reshape(height, width)
    if struct.unpack_from(">II", pixels, 16) != (width, height) or max(width, height) > longest_side:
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
