"""Video files, decoded from start to end, and written."""

import errno
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import cv2

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.formats.sniff import VIDEO_KINDS, kind_of


def opencv_name(path: Path) -> str:
    """Bytes, which OpenCV takes in place of text. It crashes on text from a name that is not UTF-8."""
    return cast(str, os.fsencode(path))


def open_capture(path: Path, threads: int = 0) -> cv2.VideoCapture:
    """With 0 threads, the decoder takes one for each core."""
    name, options = opencv_name(path), [cv2.CAP_PROP_N_THREADS, threads]
    # FFmpeg also follows playlists to other files and hosts, so it only sees known containers.
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, options) if kind_of(path) in VIDEO_KINDS else None
    if capture is None or not capture.isOpened():
        raise UserError("this video is cut off or cannot be decoded. Export it again as AVI or MP4.", path)
    return capture


def pixel_format(capture: cv2.VideoCapture) -> tuple[bool, int]:
    """Whether a video is grey, and the bits of each value, from FFmpeg's four-byte tag for its pixels."""
    tag = (int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")
    for ordered in (tag, tag[::-1]):  # A big-endian format has its tag reversed.
        if ordered[:2] in (b"Y1", b"Y3", b"Y4", b"G3", b"G4") and ordered[3] <= 16:
            return ordered[:2] == b"Y1", ordered[3]
    return tag in (b"Y800", b"GREY"), 8


def frames_of(capture: cv2.VideoCapture) -> Iterator[Array]:
    """Every remaining frame, in OpenCV's BGR order."""
    while (decoded := capture.read())[0]:
        yield decoded[1]


def is_cut_off(path: Path) -> bool:
    """Whether an AVI's or MP4's top-level chunks claim more bytes than the file has."""
    kind, size, position = kind_of(path), path.stat().st_size, 0
    with path.open("rb") as stream:
        while kind in ("avi", "mp4") and position + 16 <= size:
            stream.seek(position)
            header = stream.read(16)
            if kind == "avi":
                length = struct.unpack_from("<I", header, 4)[0] + 8 if header[:4] == b"RIFF" else 0
            else:
                short, _, long = struct.unpack(">I4sQ", header)
                length = long if short == 1 else short
            if length < 8:
                break
            position += length
    return position > size


def write_mp4(path: Path, frames: Iterable[Array], rate: float) -> None:
    """From one or more BGR frames of one size."""
    writer, count = cv2.VideoWriter(), 0
    try:
        for frame in frames:
            if not count:
                codec, size = cv2.VideoWriter.fourcc(*"mp4v"), frame.shape[1::-1]
                writer.open(opencv_name(path), cv2.CAP_FFMPEG, codec, rate, size)
            writer.write(frame)
            count += 1
    finally:
        writer.release()
    # OpenCV says nothing when it cannot write. An MP4's index comes last, so it shows whether all is there.
    if cv2.VideoCapture(opencv_name(path), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) != count:
        raise OSError(errno.EIO, "The video could not be written")
