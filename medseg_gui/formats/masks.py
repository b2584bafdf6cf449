"""A user's own mask, from a picture, a stack, an array or a matrix of cells."""

from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats.frame_files import decode_picture
from medseg_gui.formats.grid import read_grids
from medseg_gui.formats.layout import find_layout, number_matrix
from medseg_gui.formats.sniff import kind_of
from medseg_gui.formats.stored_frames import open_npy
from medseg_gui.formats.tiff import read_pages

_MAX_BYTES = 4 * 2**30
_MAX_TEXT_BYTES = 200 * 2**20


def read_mask(path: Path, shape: tuple[int, ...], frames: int = 1) -> Array:
    """Boolean (1 or `frames`, height, width), for a source with that many pictures of `shape`.

    Zero is background. A movie's mask has one page, or one for each frame. A single picture's may have
    several, one for each object say, and they are taken together.
    """
    if not path.is_file():
        raise UserError("there is no such mask. Check the name, or find where it has moved.", path)
    values = _read_values(path)
    if values.shape[-3:-1] == shape[:2] and values.shape[-1] in (3, 4) and values.shape[-2:] != shape[:2]:
        values = values[..., :3].max(axis=-1)
    if values.shape[-2:] != shape[:2]:
        found = " × ".join(map(str, values.shape[-2:][::-1]))
        raise UserError(f"the mask is {found} pixels, but the picture is {shape[1]} × {shape[0]}.", path)
    # JPEG leaves a faint halo of small values around every edge.
    mask: Array = values > (values.max() / 2 if kind_of(path) == "jpeg" else 0)
    pages = mask.reshape(-1, *shape[:2])
    if frames > 1 and len(pages) not in (1, frames):
        raise UserError(f"it has {len(pages)} pages. Give one, or one for each of the {frames} frames.", path)
    return pages if frames > 1 else np.asarray(pages.any(axis=0, keepdims=True))


def _read_values(path: Path) -> Array:
    kind = kind_of(path)
    if kind == "tiff":
        return read_pages(path, _MAX_BYTES, Progress())
    if kind == "npy":
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"a mask may take at most {_MAX_BYTES // 2**30} GB.", path)
        return open_npy(path)[:]
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise UserError(f"a mask in this form may take at most {_MAX_TEXT_BYTES // 2**20} MB.", path)
    if kind in ("png", "jpeg", "bmp"):
        return decode_picture(path.read_bytes(), path)
    grid = read_grids(path, Progress())[0]
    matrix = number_matrix(grid, find_layout(grid))
    return np.nan_to_num(matrix[:, ~np.isnan(matrix).all(axis=0)])
