"""Still images, for scripts."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike | Array, **options: Any) -> Analysis:
    """Outline and measure an object, count cells, or part a picture into regions.

    Parameters
    ----------
    path
        A PNG, JPEG, BMP, TIFF, NIfTI or DICOM file, or a folder of DICOM slices; or an array,
        (height, width) or (height, width, 3) in RGB.
    **options
        The command line's options, with underscores for hyphens. The main ones are `point` and
        `not_point` ((x, y), or a list of them), `box` ((x0, y0, x1, y1)), `picker` ("regions" or "network"),
        `count`, `frame` (from 1), `pixel_size` (µm) and `reference` (a mask file).

    Returns
    -------
    Analysis
        `.values` is `result.json`. `.arrays` are (height, width): "picture" in the file's own values, with a
        last axis of 3 for colour; "labels", each region's number from 1, and 0 where the picture is clear;
        "boundaries", each boundary's probability from 0 to 255; "mask", the objects and cells together, if
        there are any; "cells", each counted cell's number from 1. `.tables` has "objects", with a row for
        each object on each slice and for each cell, in mm where there is a scale and otherwise in pixels.
    """
    for name in options.keys() & {"point", "not_point", "box"}:
        if not isinstance(options[name], str):
            options[name] = ";".join(
                ",".join(f"{n:.2f}" for n in row) for row in np.atleast_2d(options[name])
            )
    return analyse_source(MODALITY, path, options, _save)


def _save(picture: Array, folder: Path) -> Path:
    if picture.ndim != 2 and picture.shape[2:] != (3,):
        raise UserError(f"A picture is (height, width) or (height, width, 3), not {picture.shape}.")
    tifffile.imwrite(folder / "array.tif", picture, photometric="rgb" if picture.ndim == 3 else "minisblack")
    return folder / "array.tif"
