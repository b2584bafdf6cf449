"""The movie in a MATLAB file, version 5 or 7.3."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.report import Notice
from medseg_gui.formats.sniff import head
from medseg_gui.modalities.cardiac.movie import MAX_BYTES


def read_matlab(path: Path) -> tuple[Array, list[Notice]]:
    """The paper's `images1`, or else the largest 3-d variable, with MATLAB's order of axes."""
    with reading(path, "MAT file"):
        if b"7.3" in head(path, 20):
            import h5py

            with h5py.File(path) as file:
                stored = {name: item for name, item in file.items() if isinstance(item, h5py.Dataset)}
                name, notices = _choose(path, {name: item.shape for name, item in stored.items()})
                return np.asarray(stored[name]).T, notices
        import scipy.io

        name, notices = _choose(path, {name: shape for name, shape, _ in scipy.io.whosmat(path)})
        return scipy.io.loadmat(path, variable_names=[name])[name], notices


def _choose(path: Path, shapes: Mapping[str, tuple[int, ...]]) -> tuple[str, list[Notice]]:
    sizes = {name: math.prod(shape) for name, shape in shapes.items() if sum(n > 1 for n in shape) >= 3}
    if not sizes:
        raise UserError(
            "it has no movie, only single frames or other data. Save height × width × time.", path
        )
    name = "images1" if "images1" in sizes else max(sizes, key=sizes.__getitem__)
    if sizes[name] > MAX_BYTES // 2:
        raise UserError(f"the movie is over the limit of {MAX_BYTES // 2**30} GB. Crop or shorten it.", path)
    others = [Notice(f"The file holds {len(sizes)} movies; “{name}” is analysed.")] * (len(sizes) > 1)
    return name, others
