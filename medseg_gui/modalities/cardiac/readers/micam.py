"""MiCAM recordings: ULTIMA's `.rsh`, `.rsm` and `.rsd`, and `.gsh` with `.gsd`."""

import re
import struct
from pathlib import Path, PureWindowsPath

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.sniff import head
from medseg_gui.formats.stored_frames import StoredFrames
from medseg_gui.modalities.cardiac.recording import Acquisition, check_size
from medseg_gui.modalities.cardiac.sidecars import beside, micam_stem

_GSD_BACKGROUND_OFFSETS = (972, 970)  # Other readers disagree; only one can make the sizes add up.


def read_micam(path: Path, progress: Progress) -> Acquisition:
    ultima = path.suffix.lower().startswith(".rs")
    header_path = _required(path, micam_stem(path) + (".rsh" if ultima else ".gsh"))
    header = head(header_path, 2**20).decode("latin-1")
    cameras = _read_ultima(path, header, progress) if ultima else [_read_gsd(path, header)]
    return Acquisition(path, [*cameras], _frame_rate(header))


def _frame_rate(header: str) -> float | None:
    """Older software states the sampling time, and newer the rate."""
    number = r"\s*[=:]\s*(\d+[.,]?\d*)"
    if found := re.search(rf"sampl\w+[ _]time{number}\s*ms", header, re.IGNORECASE):
        milliseconds = float(found[1].replace(",", "."))
        return 1000 / milliseconds if milliseconds else None
    found = re.search(rf"frame[ _]rate\s*(?:\((?:Hz|fps)\))?{number}", header, re.IGNORECASE)
    return float(found[1].replace(",", ".")) or None if found else None


def _read_ultima(path: Path, header: str, progress: Progress) -> list[Array]:
    layout = re.search(r"x=(\d+)/y=(\d+)/lskp=(\d+)/rskp=(\d+)/blk=(\d+)", header)
    names = [
        PureWindowsPath(line.strip()).name for line in header.partition("Data-File-List")[2].splitlines()
    ]
    names = [name for name in names if name.lower().endswith(".rsd")]
    if not layout or not names:
        raise UserError("the MiCAM header lacks its frame size or its list of files. Copy it again.", path)
    width, height, left, right, per_block = map(int, layout.groups())
    cameras = 2 if re.search(r"dual_cam=\s*[1-9]", header) else 1
    check_size(path, (len(names) * per_block, height, width - left - right), 4)

    def block(name: str, frames: int) -> Array:
        file = _required(path, name)
        if file.stat().st_size != 2 * frames * height * width:
            raise UserError(
                f"it should hold exactly {frames} frames of {width} × {height}. Copy it again.", file
            )
        return _read(file, 0, (frames, height, width))[:, :, left : width - right]

    background = block(micam_stem(path) + ".rsm", 1)[0]
    differences = np.concatenate([block(name, per_block) for name in progress.each(names)], dtype=np.int32)
    return [_add_background(differences[camera::cameras], background) for camera in range(cameras)]


def _add_background(differences: Array, background: Array) -> Array:
    first, second = np.abs(differences[:2]).mean(axis=(1, 2))
    if first > 10 * second > 0 and first > np.abs(background).mean() / 10:
        # The camera can store its own background in place of the first difference.
        background = differences[0].copy()
        differences[0] = differences[1]
    differences += background
    return differences


def _read_gsd(path: Path, header: str) -> Array:
    file = _required(path, path.stem + ".gsd")
    size, start = file.stat().st_size, head(file).ljust(332, b"\0")
    width, height, left, top, image_width, image_height = struct.unpack_from("<6h", start, 256)
    channels, oversampling = struct.unpack_from("<2h", start, 328)
    stated = re.search(r"frame(?:s| size| number)?\s*[=:]\s*(\d+)\s*$", header, re.IGNORECASE | re.MULTILINE)
    frame_bytes = 2 * width * height
    fits = 0 <= left < left + image_width <= width and 0 <= top < top + image_height <= height
    for offset in _GSD_BACKGROUND_OFFSETS if fits else ():
        count = int(stated[1]) if stated else (size - offset) // frame_bytes - 1
        analogue = 2 * channels * oversampling * count  # Recorded voltages may follow, after a spare frame.
        if size - offset - (count + 1) * frame_bytes in (0, analogue, analogue + frame_bytes):
            check_size(file, (count, image_height, image_width), 4)
            stored = _read(file, offset, (count + 1, height, width))
            images = stored[:, top : top + image_height, left : left + image_width]
            return np.asarray(np.add(images[1:], images[0], dtype=np.int32))
    raise UserError("its length does not match the sizes in its header. Copy it again, or export TIFF.", file)


def _read(file: Path, offset: int, shape: tuple[int, int, int]) -> Array:
    with reading(file, "MiCAM file"):
        return StoredFrames.in_a_row(file, offset, shape, np.dtype("<i2"))[:]


def _required(path: Path, name: str) -> Path:
    file = beside(path, name)
    if not file.is_file():
        raise UserError(f"{name} is missing. Keep all the files of a MiCAM recording in one folder.", path)
    return file
