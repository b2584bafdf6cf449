"""Any supported file, or a folder of timed pictures, as a `Thermogram`."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.core.files import visible_files
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import file_stage
from medseg_gui.formats import sniff
from medseg_gui.modalities.thermal.readers import flir, matrix
from medseg_gui.modalities.thermal.readers.irb import read_irb
from medseg_gui.modalities.thermal.readers.tiff import read_tiff
from medseg_gui.modalities.thermal.recognition import FFF_MAGIC, IRB_MAGIC, SUFFIXES, seconds_in_names
from medseg_gui.modalities.thermal.sides.naming import side_in_name
from medseg_gui.modalities.thermal.thermogram import LONGEST_SIDE, SHORTEST_SIDE, Frames, Thermogram

MAX_BYTES = 2**28
"""Of a file that is read whole."""
_LONGEST_PAUSE = 330  # Seconds. Rewarming protocols take a picture at least every five minutes.
_SAME_SCENE = 0.6  # The correlation of one picture with the next, each shrunk to a thumbnail.
_CAMERA_SUFFIXES = (".irb", ".jpg", ".jpeg", ".tif", ".tiff", ".seq", ".csq", ".fff")


def load(path: Path, progress: Progress) -> Thermogram:
    found = _folder(path, progress) if path.is_dir() else _file(path, progress)
    if isinstance(found, Frames):
        found = replace(
            found.read(0), path=path, notices=found.notices, frames=found if found.count > 1 else None
        )
    height, width = found.values.shape
    if min(height, width) < SHORTEST_SIDE or max(height, width) > LONGEST_SIDE:
        raise UserError(
            f"it holds {width} × {height} values, but a thermogram has {SHORTEST_SIDE} to "
            f"{LONGEST_SIDE:,} pixels on each side.",
            path,
        )
    return found


def is_recording(folder: Path) -> bool:
    with suppress(UserError, OSError):
        _timed(
            folder, visible_files(folder, SUFFIXES)[:3], Progress()
        )  # Most batches fail here, and quickly.
        return _folder(folder, Progress()).count > 2
    return False


def _file(path: Path, progress: Progress) -> Thermogram | Frames:
    kind, start = sniff.kind_of(path), sniff.head(path, 8)
    if start.startswith(FFF_MAGIC):
        return flir.read_sequence(path, progress)
    if start.startswith(IRB_MAGIC):
        return read_irb(path)
    if kind == "tiff":
        return read_tiff(path, progress)
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"this file is over the limit of {MAX_BYTES // 2**20} MB for a thermogram.", path)
    if kind == "jpeg":
        return flir.read_jpeg(path)
    if kind in ("png", "bmp"):
        raise UserError(flir.NO_TEMPERATURES, path)
    if kind not in ("", "zip") or path.suffix.lower() in _CAMERA_SUFFIXES:
        raise UserError("this is damaged, or no kind of thermogram that MedSeg reads. Export it again.", path)
    values, title = matrix.read_matrix(path, progress)
    values, stated = matrix.without_background(values), matrix.stated_conditions(title)
    return Thermogram(path, values, matrix.stated_unit(title), taken=matrix.stated_time(title), stated=stated)


@file_stage(keep=2)
def _folder(folder: Path, progress: Progress) -> Frames:
    times, files = zip(*_timed(folder, visible_files(folder, SUFFIXES), progress), strict=True)
    text = (
        f"The folder's {len(files)} pictures are read as one recording. Open its files to take them singly."
    )
    return Frames.of(folder, lambda number: load(files[number], Progress()), times, (Notice(text),))


def _timed(folder: Path, files: list[Path], progress: Progress) -> list[tuple[float, Path]]:
    """Pictures of one scene, timed by their names or, in quick succession, by the camera's clock."""
    refusal = UserError("this folder holds no thermograms that make one recording. Open its files.", folder)
    if not files or len({side_in_name(file) for file in files}) > 1:
        raise refusal
    named, timed = seconds_in_names(files), []
    for place, file in enumerate(progress.each(files, "Reading")):
        picture = load(file, Progress())
        time = named[place] if named else picture.taken
        if time is None or picture.frames:
            raise refusal
        thumbnail = cv2.resize(
            np.nan_to_num(picture.values.astype(np.float32)), (32, 24), interpolation=cv2.INTER_AREA
        )
        timed.append((time, file, picture.values.shape, np.abs(thumbnail - np.median(thumbnail)).ravel()))
    timed.sort(key=lambda each: each[0])
    for (earlier, _, shape, before), (later, _, next_shape, after) in pairwise(timed):
        with np.errstate(all="ignore"):
            follows = later - earlier <= _LONGEST_PAUSE and np.corrcoef(before, after)[0, 1] > _SAME_SCENE
        if shape != next_shape or not (named or follows):
            raise refusal
    return [(time, file) for time, file, *_ in timed]
