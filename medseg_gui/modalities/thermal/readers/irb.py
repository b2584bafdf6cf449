"""InfraTec's `.irb` files, with one picture or many."""

import struct
from functools import lru_cache
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.modalities.thermal.radiometry import ZERO_CELSIUS
from medseg_gui.modalities.thermal.thermogram import MOST_FRAMES, Frames, Stated, Thermogram

_IMAGE = 1
_CONDITIONS_AT, _TABLE_AT, _CAMERA_AT, _TIME_AT, _PIXELS_AT = 24, 60, 1226, 1624, 1728
_DAY = 86_400  # The clock counts days.


def read_irb(path: Path) -> Frames:
    with reading(path, "IRB file"), path.open("rb") as stream:
        start, count = struct.unpack_from("<II", stream.read(33), 25)
        stream.seek(start)
        entries = struct.iter_unpack("<I8xII12x", stream.read(32 * min(count, 2 * MOST_FRAMES)))
        images, times = [(offset, size) for kind, offset, size in entries if kind == _IMAGE], []
        if max(map(sum, images)) > path.stat().st_size:
            raise EOFError
        for offset, _ in images:
            stream.seek(offset)
            times.append(_time(stream.read(_PIXELS_AT)))

    def read(number: int) -> Thermogram:
        with reading(path, "IRB file"), path.open("rb") as stream:
            stream.seek(images[number][0])
            return _picture(stream.read(images[number][1]), path)

    return Frames.of(path, read, times)


def _picture(image: bytes, path: Path) -> Thermogram:
    depth, compression, width, height = struct.unpack_from("<4H", image)
    if compression or depth != 2:
        raise UserError("compressed IRB files cannot be read. Export it from IRBIS as text.", path)
    counts = np.frombuffer(image, "<u2", offset=_PIXELS_AT).reshape(height, width)
    kelvin = _kelvin_of_counts(image[_TABLE_AT : _TABLE_AT + 1024]).take(counts)
    emissivity, distance, air = struct.unpack_from("<3f", image, _CONDITIONS_AT)
    camera = image[_CAMERA_AT : _CAMERA_AT + 12].split(b"\0")[0].decode("latin-1")
    stated = Stated(camera, emissivity or None, distance or None, air - ZERO_CELSIUS if air else None)
    return Thermogram(path, kelvin, "kelvin", taken=_time(image), stated=stated)


@lru_cache(maxsize=2)
def _kelvin_of_counts(stored: bytes) -> Array:
    table = np.frombuffer(stored, "<f4")
    if not (np.abs(table) < 1e4).all():
        raise ValueError
    return np.asarray(np.interp(np.arange(2**16) / 256, np.arange(256), table), np.float32)


def _time(image: bytes) -> float | None:
    days: float = struct.unpack_from("<d", image, _TIME_AT)[0]
    return days * _DAY if 0 < days < 1e6 else None
