"""Still images, for scripts."""

from pathlib import Path
from typing import Any

import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike | Array, **options: Any) -> Analysis:
    """Segment a picture into regions.

    Parameters
    ----------
    path
        A PNG, JPEG, BMP, TIFF or DICOM file; or an array, (height, width) or (height, width, 3) in RGB.
    **options
        The command line's options, with underscores for hyphens. The main ones are `method` ("auto" or
        "published"), `threshold` (the detail, 0 to 1), `pixel_size` (µm) and `reference` (a mask file).

    Returns
    -------
    Analysis
        `.values` is `result.json`. `.arrays` are (height, width): "picture" in the file's own values, with a
        last axis of 3 for colour; "labels", each region's number from 1, and 0 where the picture is clear;
        "boundaries", each boundary's probability from 0 to 255. `.tables` has "objects", with a row for each
        object, in mm where the picture has a scale and otherwise in pixels.
    """
    return analyse_source(MODALITY, path, options, _save)


def _save(picture: Array, folder: Path) -> Path:
    if picture.ndim != 2 and picture.shape[2:] != (3,):
        raise UserError(f"A picture is (height, width) or (height, width, 3), not {picture.shape}.")
    tifffile.imwrite(folder / "array.tif", picture, photometric="rgb" if picture.ndim == 3 else "minisblack")
    return folder / "array.tif"
