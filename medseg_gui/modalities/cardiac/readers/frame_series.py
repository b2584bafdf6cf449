"""A folder or zip of numbered pictures, or a folder of numbered stacks."""

import re
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats import sniff
from medseg_gui.formats.frame_files import FrameFiles
from medseg_gui.modalities.cardiac.readers.arrays import grey
from medseg_gui.modalities.cardiac.readers.channels import continues
from medseg_gui.modalities.cardiac.readers.tiff import read_stacks, stack_in
from medseg_gui.modalities.cardiac.recording import MAX_CHANNELS, MIN_FRAMES, Acquisition, Frames, check_size

_CHANNEL_WORD = r"(?<![a-z])(c|ch|chan|channel|cam|camera|w)[ _-]?$"


def read_series(path: Path, progress: Progress) -> Acquisition:
    with closing(FrameFiles(path)) as files:
        if sniff.kind_of(first := path / files.names[0]) == "tiff" and sniff.is_tiff_stack(first):
            recording = read_stacks(path, [path / name for name in files.names], progress)
            recording.notices.append(Notice(f"{len(files)} stacks were joined end to end."))
            series = [files.names]
        else:
            series = _series_by_number(files) or _series_by_word(files)
            recording = Acquisition(path, [_read(files, names, progress) for names in series])
        if _has_gaps(series[0]):
            text = "The frame numbers have gaps. Times assume evenly spaced frames."
            recording.notices.append(Notice(text, "warning"))
        if strays := set(files.strays).difference(*series):
            recording.notices.append(
                Notice(f"Pictures outside the numbered series were left out: {len(strays)}.")
            )
    return recording


def holds_one_recording(folder: Path) -> bool:
    """Whether a folder's numbered stacks are the pieces of one movie, and not a movie each."""
    with suppress(UserError):
        names = sniff.numbered_frames(sniff.names_in(folder))
        stacks = (stack_in(folder / name, Progress()) for name in names)
        return not _has_gaps(names) and all(continues(*pair) for pair in pairwise(stacks))
    return False


def _numbers(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", PurePosixPath(name).stem)]


def _has_gaps(names: list[str]) -> bool:
    return len(set(np.diff([_numbers(name)[-1] for name in names]))) > 1


def _series_by_number(files: FrameFiles) -> list[list[str]]:
    """Where one number in the names counts channels, as in run_Ch1_0001.png and run_Ch2_0001.png."""
    words = re.split(r"\d+", PurePosixPath(files.names[0]).stem.lower())
    for word, column in zip(words, zip(*map(_numbers, files.names), strict=True), strict=False):
        if not 2 <= len(set(column)) <= MAX_CHANNELS:
            continue
        series = [
            [name for name, number in zip(files.names, column, strict=True) if number == channel]
            for channel in sorted(set(column))
        ]
        lengths = sorted(map(len, series))
        if lengths[0] < MIN_FRAMES or lengths[-1] - lengths[0] > 1:
            continue
        if re.search(_CHANNEL_WORD, word) or not _is_one_run(files, series[0], series[1]):
            return [names[: lengths[0]] for names in series]
    return []


def _is_one_run(files: FrameFiles, before: list[str], after: list[str]) -> bool:
    """Numbers that count on, as a clock's do, or pictures that pass smoothly from one part to the next."""
    if (
        _numbers(before[0])[-1] != _numbers(after[0])[-1]
        and _numbers(before[0])[:-1] != _numbers(after[0])[:-1]
    ):
        return True
    ends = ([grey(files.read_named(name)) for name in names] for names in (before[-3:], after[:3]))
    return continues(*map(np.stack, ends))


def _series_by_word(files: FrameFiles) -> list[list[str]]:
    """The main series, and another with the same numbers, as in Vm_0001.png and Ca_0001.png."""
    other = sniff.numbered_frames(files.strays)
    if other and not re.search("mask", other[0], re.IGNORECASE):
        same_kind = PurePosixPath(other[0]).suffix == PurePosixPath(files.names[0]).suffix
        if same_kind and [_numbers(name)[-1] for name in other] == files.numbers:
            return sorted([files.names, other])
    return [files.names]


def _read(files: FrameFiles, names: list[str], progress: Progress) -> Frames:
    first = grey(files.read(0))
    check_size(files.path, (len(names), *first.shape), first.itemsize)
    frames = np.empty((len(names), *first.shape), first.dtype)
    for index, name in enumerate(progress.each(names, "Reading frames")):
        frame = grey(files.read_named(name))
        if (frame.shape, frame.dtype) != (first.shape, first.dtype):
            raise UserError(
                f"frames are of mixed sizes: {name} is {_describe(frame)}, "
                f"but {files.names[0]} is {_describe(first)}. Remove the one that does not belong.",
                files.path,
            )
        frames[index] = frame
    return frames


def _describe(frame: Array) -> str:
    return f"{frame.shape[1]} × {frame.shape[0]} at {8 * frame.itemsize} bits"
