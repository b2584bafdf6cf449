"""Any supported file as a `Recording`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats import sniff
from medseg_gui.modalities.cardiac import sidecars
from medseg_gui.modalities.cardiac.readers import pco
from medseg_gui.modalities.cardiac.readers.arrays import read_npy
from medseg_gui.modalities.cardiac.readers.channels import alternates
from medseg_gui.modalities.cardiac.readers.frame_series import read_series
from medseg_gui.modalities.cardiac.readers.matlab import read_matlab
from medseg_gui.modalities.cardiac.readers.micam import read_micam
from medseg_gui.modalities.cardiac.readers.tiff import read_tiff
from medseg_gui.modalities.cardiac.readers.video import read_video
from medseg_gui.modalities.cardiac.recording import Acquisition, Frames, check_size, some_of

_HELD_BYTES = 2**28  # Smaller channels are held in memory; larger ones are read as they are needed.
_READERS: dict[str, Callable[[Path, Progress], Acquisition]] = {
    "tiff": read_tiff,
    "npy": read_npy,
    "mat": read_matlab,
    "folder": read_series,
    "zip": read_series,
    **dict.fromkeys(sniff.VIDEO_KINDS, read_video),
}


def load(path: Path, progress: Progress) -> Acquisition:
    recording = _reader_for(path)(path, progress)
    frames = recording.channels[0]
    check_size(path, frames.shape, frames.dtype.itemsize)
    first = frames[0]
    if all(np.array_equal(frames[at], first, equal_nan=True) for at in progress.each(range(len(frames)))):
        raise UserError("the movie is constant: all frames are the same. Check how it was exported.", path)
    recording.fps = recording.fps or pco.frame_rate(path)
    recording.time_stamp = pco.time_stamp(frames)
    if len(recording.channels) == 1 and alternates(frames):
        end = len(frames) // 2 * 2
        recording.channels = [some_of(frames, slice(start, end, 2)) for start in (0, 1)]
        recording.takes_turns = True
        recording.notices.append(Notice("Two channels take turns, so each has half the camera's frame rate."))
    recording.channels = [_held_if_small(channel) for channel in recording.channels]
    return recording


def _reader_for(path: Path) -> Callable[[Path, Progress], Acquisition]:
    kind = sniff.kind_of(path)
    if path.suffix.lower() in sidecars.MICAM_SUFFIXES:
        return read_micam
    if kind in ("png", "jpeg", "bmp"):
        raise UserError("this is a single frame. Open the folder that holds all the frames.", path)
    if kind not in _READERS:
        raise UserError("this is not a movie. Open a TIFF stack, MAT, npy, AVI, MP4, MiCAM or frames.", path)
    return _READERS[kind]


def _held_if_small(frames: Frames) -> Frames:
    is_small = np.prod(frames.shape) * frames.dtype.itemsize < _HELD_BYTES
    return np.ascontiguousarray(frames[:]) if is_small else frames
