"""Cardiac movies, for scripts."""

from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cardiac import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike | Array, **options: Any) -> Analysis:
    """Find the tissue in one movie, and map the waves inside it.

    Parameters
    ----------
    path
        A movie's file or folder, or a (frames, height, width) array.
    **options
        The command line's, with underscores for hyphens.

    Returns
    -------
    Analysis
        `.values` is `result.json`. `.arrays` holds `masks`, Boolean (frames, height, width), and each map
        as (height, width). `.tables` holds `traces`, with a row for each frame.
    """
    return analyse_source(MODALITY, path, options, _save_array)


def _save_array(values: Array, folder: Path) -> Path:
    if values.ndim not in (3, 4) or values.dtype.kind not in "fiu":
        raise UserError(
            f"A movie is (frames, height, width) numbers, not {values.dtype} of shape {values.shape}."
        )
    np.save(folder / "array.npy", np.ascontiguousarray(np.ma.filled(values, 0)))
    return folder / "array.npy"
