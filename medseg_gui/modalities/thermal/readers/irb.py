"""InfraTec's `.irb` files."""

import struct
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading

_IMAGE = 1
_TABLE_AT, _PIXELS_AT = 60, 1728


def read_irb(content: bytes, path: Path) -> tuple[Array, int]:
    """The first picture in kelvin, and how many pictures there are."""
    with reading(path, "IRB file"):
        start, count = struct.unpack_from("<II", content, 25)
        entries = struct.iter_unpack("<I8xII12x", content[start : start + 32 * count])
        images = [(offset, size) for kind, offset, size in entries if kind == _IMAGE]
        offset, size = images[0]
        depth, compression, width, height = struct.unpack_from("<4H", content, offset)
        if compression or depth != 2:
            raise UserError("compressed IRB files cannot be read. Export it from IRBIS as text.", path)
        if size != _PIXELS_AT + 2 * width * height:
            raise ValueError
        table = np.frombuffer(content, "<f4", 256, offset + _TABLE_AT)
        counts = np.frombuffer(content, "<u2", width * height, offset + _PIXELS_AT)
        if not (np.abs(table) < 1e4).all():
            raise ValueError
        kelvin = np.interp(np.arange(2**16) / 256, np.arange(256), table).astype(np.float32)
        return kelvin[counts].reshape(height, width), len(images)
