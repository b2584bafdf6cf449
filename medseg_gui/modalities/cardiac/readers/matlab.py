"""The movie in a MATLAB file, version 5 or 7.3, with its frame rate if a variable holds one."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats.sniff import head
from medseg_gui.modalities.cardiac.readers.arrays import channels_in, with_time_first
from medseg_gui.modalities.cardiac.recording import MAX_BYTES, Acquisition

_RATE = r"fps|fs|frame_?rate|(sampl(e|ing)|acq|acquisition)_?(rate|freq|frequency)"
_RATE_OR_PACING = r"frequency|freq|rate"
_FASTEST_PACING = 50  # Hz. No heart follows more, so a higher "frequency" is the camera's.

Variables = Mapping[str, Any]
"""Arrays, or HDF5 datasets, by name. A struct's fields are called struct.field."""


def read_matlab(path: Path, progress: Progress) -> Acquisition:
    """The paper's `images1`, or else the largest movie. One named like it with a 2 is a second channel."""
    with reading(path, "MAT file"), ExitStack() as resources:
        is_hdf5 = b"7.3" in head(path, 20)
        variables = _hdf5_variables(path, resources) if is_hdf5 else _classic_variables(path)
        sizes = {name: math.prod(each.shape) for name, each in variables.items() if _is_movie(each.shape)}
        if not sizes:
            raise UserError(
                "it has no movie, only single frames or other data. Save height × width × time.", path
            )
        name = "images1" if "images1" in sizes else max(sorted(sizes), key=sizes.__getitem__)
        _check_size(path, sizes[name])
        second = f"{name.removesuffix('1')}2"
        names = (
            [name, second] if second in sizes and variables[second].shape == variables[name].shape else [name]
        )
        movies = [np.asarray(variables[each]).T if is_hdf5 else variables[each] for each in names]
        rate = _frame_rate(variables)
    recording = with_time_first(path, [each for movie in movies for each in channels_in(movie, path)], 2)
    recording.fps = rate
    if len(sizes) > len(names):
        # A variable's name can name a patient, and notices travel.
        which = "“images1”" if name == "images1" else "the largest"
        recording.notices.append(Notice(f"The file holds {len(sizes)} movies; {which} is analysed."))
    return recording


def _is_movie(shape: tuple[int, ...]) -> bool:
    return sum(length > 1 for length in shape) >= 3 and not (len(shape) == 3 and 3 in (shape[0], shape[2]))


def _check_size(path: Path, values: int) -> None:
    if values > MAX_BYTES // 2:
        raise UserError(f"the movie is over the limit of {MAX_BYTES // 2**30} GB. Crop or shorten it.", path)


def _hdf5_variables(path: Path, resources: ExitStack) -> Variables:
    import h5py

    found: dict[str, Any] = {}
    resources.enter_context(h5py.File(path)).visititems(lambda name, item: found.update({name: item}))
    return {name.replace("/", "."): item for name, item in found.items() if isinstance(item, h5py.Dataset)}


def _classic_variables(path: Path) -> Variables:
    import scipy.io

    _check_size(path, max((math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)), default=0))
    return dict(_flattened("", scipy.io.loadmat(path, simplify_cells=True)))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_cell = isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object)
    if isinstance(value, dict) or is_cell:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}.{key}".lstrip("."), inner)
    else:
        yield name, np.asarray(value)


def _frame_rate(variables: Variables) -> float | None:
    numbers = {
        name.rpartition(".")[2].lower(): float(np.asarray(each).item())
        for name, each in variables.items()
        if each.size == 1 and each.dtype.kind in "uif"
    }
    for pattern, least in ((_RATE, 0), (_RATE_OR_PACING, _FASTEST_PACING)):
        rates = {rate for name, rate in numbers.items() if re.fullmatch(pattern, name) and rate > least}
        if len(rates) == 1:
            return rates.pop()
    return None
