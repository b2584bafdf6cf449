"""A DICOM file, a folder of slices or a DICOMDIR as one stack. No identifier is kept."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pydicom

from medseg_gui.core.errors import SourceChanged, UserError, reading
from medseg_gui.core.files import Stamp, natural_order, stamp, visible_files
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats.sniff import kind_of
from medseg_gui.modalities.images import dicom_folder
from medseg_gui.modalities.images.image import Image, check_size
from medseg_gui.modalities.images.readers.dicom import FrameHeader, read_frame
from medseg_gui.modalities.images.stack import Series, Stack

_MAX_FRAMES = 100_000
_UNEVEN = 1.5  # A gap this many times the usual one is a missing slice.


@dataclass(frozen=True)
class _Slice:
    path: Path
    stamp: Stamp
    index: int
    number: float
    position: float | None


def read_dicom(path: Path, progress: Progress) -> Stack:
    groups: dict[object, list[_Slice]] = defaultdict(list)
    patients, days, instances = set(), set(), set()
    for file in progress.each(_files(path), "Reading slices"):
        with reading(file, "DICOM file"):
            dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            slices = _slices(dataset, file) if "Rows" in dataset else []
            if (
                instance := (dataset.get("SOPInstanceUID"), *(each.position for _, each in slices))
            ) in instances:
                continue  # A second copy of a file.
            if instance[0]:
                instances.add(instance)
            for key, each in slices:
                groups[key].append(each)
            patients.add(dataset.get("PatientID"))
            with suppress(ValueError):
                days.add(date.fromisoformat(str(dataset.get("StudyDate"))).toordinal())
    if not groups:
        kind = "folder holds no picture" if path.is_dir() else "DICOM file holds no picture, or is cut off"
        raise UserError(f"this {kind}. Export the images again.", path)
    runs = sorted((run for group in groups.values() for run in _in_order(group)), key=len, reverse=True)
    ordered: list[_Slice] = []
    series = []
    for run in runs:
        positions = tuple(each.position for each in run if each.position is not None)
        series.append(Series(range(len(ordered), len(ordered) + len(run)), positions))
        ordered += run
    opened, lock = lru_cache(1)(_whole_file), Lock()

    def read(frame: int) -> Image:
        wanted = ordered[frame]
        with lock:  # pydicom parses a data set's elements as they are asked for.
            return read_frame(opened(wanted.path, wanted.stamp), wanted.index, wanted.path)

    return Stack(read, series, _notices(series, len(patients)), days.pop() if len(days) == 1 else None)


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        files = sorted(visible_files(path), key=lambda file: natural_order(file.name))
        return [file for file in files if kind_of(file) == "dicom" or file.suffix.lower() == ".dcm"]
    if not dicom_folder.is_directory_file(path):
        return [path]
    files = dicom_folder.listed_files(path)
    if missing := sum(not file.is_file() for file in files):
        raise UserError(f"{missing} of the files that it lists are missing. Copy the whole disc.", path)
    return files


def _whole_file(path: Path, known: Stamp) -> Any:
    if stamp(path) != known:
        raise SourceChanged(path)
    with reading(path, "DICOM file"):
        dataset = pydicom.dcmread(path, force=True)
        dataset.NumberOfFrames = _frame_count(dataset)
        return dataset


def _frame_count(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def _slices(dataset: Any, path: Path) -> list[tuple[object, _Slice]]:
    """Each frame, with what it shares with the others of its series."""
    check_size(dataset.Columns, dataset.Rows, path)
    if (count := _frame_count(dataset)) > _MAX_FRAMES:
        raise UserError(f"it has more than {_MAX_FRAMES:,} frames, which is the limit.", path)
    found: list[tuple[object, _Slice]] = []
    known = stamp(path)
    for index in range(count):
        header = FrameHeader(dataset, index)
        axes, place = header.numbers("ImageOrientationPatient"), header.numbers("ImagePositionPatient")
        position = None
        if count > 1 and "PerFrameFunctionalGroupsSequence" not in dataset:
            if len(offsets := header.numbers("GridFrameOffsetVector")) == count:
                position = offsets[index]
            elif "FrameTime" not in dataset and (gap := header.number("SpacingBetweenSlices", 0)):
                position = index * abs(gap)
        elif len(axes) == 6 and len(place) == 3:
            position = round(float(np.linalg.det([axes[:3], axes[3:], place])), 3)
        series = path if count > 1 else dataset.get("SeriesInstanceUID")
        key = series, dataset.Rows, dataset.Columns, position is None, *(round(each, 2) for each in axes)
        found.append((key, _Slice(path, known, index, header.number("InstanceNumber", 0), position)))
    return found


def _in_order(group: list[_Slice]) -> list[list[_Slice]]:
    """By position. Where positions repeat, as for echoes or phases, each pass is a series."""
    group = sorted(group, key=lambda each: (each.number, each.index))
    if len({each.position for each in group}) == 1:
        return [[_Slice(each.path, each.stamp, each.index, each.number, None) for each in group]]
    passes: dict[int, list[_Slice]] = defaultdict(list)
    seen: Counter[float | None] = Counter()
    for each in sorted(group, key=lambda each: each.position or 0):
        passes[seen[each.position]].append(each)
        seen[each.position] += 1
    return list(passes.values())


def _notices(series: list[Series], patients: int) -> list[Notice]:
    notices = []
    if patients > 1:
        notices.append(Notice(f"These series belong to {patients} different patients.", "warning"))
    gaps = [np.diff(each.positions) for each in series if len(each.positions) > 2]
    if any(each.max() > _UNEVEN * np.median(each) for each in gaps):
        notices.append(Notice("The slices are unevenly spaced: some may be missing.", "warning"))
    return notices
