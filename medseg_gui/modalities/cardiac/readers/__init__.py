"""Any supported file as a `Movie`."""

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats import sniff, video
from medseg_gui.formats.frame_files import FrameFiles
from medseg_gui.formats.text import decode
from medseg_gui.formats.tiff import read_pages
from medseg_gui.modalities.cardiac import sidecars
from medseg_gui.modalities.cardiac.movie import MAX_BYTES, Movie, check_size
from medseg_gui.modalities.cardiac.readers.matlab import read_matlab
from medseg_gui.modalities.cardiac.readers.micam import read_micam

_COPIED_BYTES = 2**28  # Smaller movies let go of their file, which may then be replaced or removed.
_SECONDS = {"sec": 1.0, "s": 1.0, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "min": 60.0}


def load(path: Path, progress: Progress) -> Movie:
    kind = sniff.kind_of(path)
    if path.suffix.lower() in sidecars.MICAM_SUFFIXES:
        movie = read_micam(path, progress)
    elif kind in _READERS:
        movie = _READERS[kind](path, progress)
    elif kind in ("png", "jpeg", "bmp"):
        raise UserError("this is a single frame. Open the folder that holds all the frames.", path)
    else:
        raise UserError("this is not a movie. Open a TIFF stack, MAT, npy, AVI, MP4, MiCAM or frames.", path)
    check_size(path, movie.frames.shape, movie.frames.itemsize)
    if movie.frames.nbytes < _COPIED_BYTES:
        movie.frames = np.require(movie.frames, requirements=["C", "O"])
    first = movie.read(0)
    if all((movie.read(chunk) == first).all() for chunk in progress.each(movie.chunks())):
        raise UserError("the movie is constant: all frames are the same. Check how it was exported.", path)
    movie.fps = movie.fps or _pco_rate(path)
    return movie


def _read_tiff(path: Path, progress: Progress) -> Movie:
    pages = read_pages(path, MAX_BYTES, progress)
    # ImageJ's "fps" is its playback rate; only the frame interval comes from the acquisition.
    description = sniff.head(path, 2**16).decode("latin-1")
    interval = re.search(r"\nfinterval=(\d[\d.]*(?:e-?\d+)?)", description, re.IGNORECASE)
    unit = re.search(r"\ntunit=(\w+)", description)
    seconds = float(interval[1]) * _SECONDS.get(unit[1] if unit else "s", 0) if interval else 0
    return Movie(path, _as_frames(pages, path), 1 / seconds if seconds else None)


def _read_npy(path: Path, progress: Progress) -> Movie:
    with reading(path, "NumPy file"):
        array = np.asarray(np.load(path, mmap_mode="r"))
    return _with_time_first(path, _as_frames(array, path), usual_axis=0)


def _read_mat(path: Path, progress: Progress) -> Movie:
    array, notices = read_matlab(path)
    movie = _with_time_first(path, _as_frames(array, path), usual_axis=2)
    movie.notices = [*movie.notices, *notices]
    return movie


def _read_frames(path: Path, progress: Progress) -> Movie:
    with closing(FrameFiles(path)) as files:
        first = _grey(files.read(0))
        check_size(path, (len(files), *first.shape), first.itemsize)
        frames = np.empty((len(files), *first.shape), first.dtype)
        for index in progress.each(range(len(files)), "Reading frames"):
            frame = _grey(files.read(index))
            if (frame.shape, frame.dtype) != (first.shape, first.dtype):
                raise UserError(
                    f"frames are of mixed sizes: {files.names[index]} is {_describe(frame)}, "
                    f"but {files.names[0]} is {_describe(first)}. Remove the one that does not belong.",
                    path,
                )
            frames[index] = frame
        notices = []
        if len(set(np.diff(files.numbers))) > 1:
            notices.append(
                Notice("The frame numbers have gaps. Times assume evenly spaced frames.", "warning")
            )
        if files.strays:
            notices.append(
                Notice(f"Pictures outside the numbered series were left out: {len(files.strays)}.")
            )
    return Movie(path, frames, notices=notices)


def _read_video(path: Path, progress: Progress) -> Movie:
    if video.is_cut_off(path):
        raise UserError("this video is cut off. Copy or export it again.", path)
    capture = video.open_capture(path)
    expected = max(1.0, capture.get(cv2.CAP_PROP_FRAME_COUNT))
    pixels, shape, count = bytearray(), (0, 0), 0  # Grown in place, as headers misstate the frame count.
    try:
        for count, frame in enumerate(video.frames_of(capture), 1):
            progress.update(min(1, count / expected), "Decoding video")
            shape = frame.shape[:2]
            check_size(path, (max(count, 100), *shape), 1)
            pixels += cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).data
    finally:
        capture.release()
    with reading(path, "video"):
        return Movie(path, np.frombuffer(pixels, np.uint8).reshape(count, *shape))


def _as_frames(array: Array, path: Path) -> Array:
    if array.dtype.kind not in "uifb":
        raise UserError("it does not hold real numbers. Save the movie as integers or floats.", path)
    array = np.squeeze(array)
    if array.ndim == 4 and array.shape[-1] in (3, 4):
        return np.stack([_grey(frame) for frame in array])
    if array.ndim < 3 or (array.ndim == 3 and array.shape[-1] == 3):
        raise UserError("it holds a single frame, not a movie. Open the whole recording.", path)
    if array.ndim > 3:
        size = " × ".join(map(str, array.shape))
        raise UserError(
            f"it has several channels or slices ({size}). Save one of them as its own stack.", path
        )
    return array


def _with_time_first(path: Path, array: Array, usual_axis: int) -> Movie:
    """Time is taken from the other end only if that axis is the longest and the least changeable."""
    other_axis, notices = 2 - usual_axis, []
    if array.shape[other_axis] > max(array.shape[usual_axis], array.shape[1]):
        sample = np.nan_to_num(
            array[tuple(slice(None, None, n // 64 + 1) for n in array.shape)].astype(float)
        )
        if sample.var(axis=other_axis).mean() < sample.var(axis=usual_axis).mean():
            usual_axis = other_axis
            notices.append(
                Notice(f"Time was read from the array's {'last' if other_axis else 'first'} axis.")
            )
    return Movie(path, np.moveaxis(array, usual_axis, 0), notices=notices)


def _pco_rate(path: Path) -> float | None:
    if comment := sidecars.pco_comment(path):
        rate = re.search(r"Framerate[^:]*:\s*(\d+[.,]?\d*)\s*fps", decode(comment.read_bytes(), comment))
        return float(rate[1].replace(",", ".")) or None if rate else None
    return None


def _grey(frame: Array) -> Array:
    return frame if frame.ndim == 2 else frame[..., :3].mean(axis=-1).astype(frame.dtype)


def _describe(frame: Array) -> str:
    return f"{frame.shape[1]} × {frame.shape[0]} at {8 * frame.itemsize} bits"


_READERS: dict[str, Callable[[Path, Progress], Movie]] = {
    "tiff": _read_tiff,
    "npy": _read_npy,
    "mat": _read_mat,
    "folder": _read_frames,
    "zip": _read_frames,
    **dict.fromkeys(sniff.VIDEO_KINDS, _read_video),
}
