"""Thermograms, for scripts."""

from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike | Array, **options: Any) -> Analysis:
    """Find the body in one thermogram or recording, and measure it.

    Parameters
    ----------
    path
        A thermogram's or recording's file, a folder of timed pictures, or a (height, width) or
        (frames, height, width) array, which is read like a TIFF file: floats are
        temperatures, with NaN or 0 for a removed background, and integers are counts, which need
        `kelvin_per_count`.
    **options
        The command line's, with underscores for hyphens. The main ones:

        - `method`: "auto" or "published".
        - `threshold`: the body is whatever is warmer, in °C.
        - `unit`: "celsius", "kelvin" or "fahrenheit", where the source does not state it.
        - `emissivity`, `distance` (m) and `reflected` (°C): for FLIR files.
        - `template`: "sole", "hand" or "infant"; or `template_file`, a saved one.
        - `other_side`: the file of the other limb; `limit`, in °C; `sides`: "axis" to mirror any body.
        - `frame`, counted from 1, and `interval` in seconds: for a recording.
        - `reference`: the file of a body mask to compare with.
        - `model`: the file of a saved model to score with.
        - `label`, `identifiers`, `out` and `report`: as for every tab.

    Returns
    -------
    Analysis
        `.values` is `result.json`: `min`, `mean`, `max` and `sd` in °C and `pixels`, of the picture and
        under `body`; `threshold`, `contrast` and `asymmetry` in °C; `axis` as two (x, y) points in
        pixels; `sides`, `frames`, `recovery`, `agreement` and `prediction`.

        `.arrays`, each (height, width), and for a recording of its reported frame:

        - `temperatures`: float32 °C, NaN without a reading.
        - `mask`: Boolean, true on the body.
        - `asymmetry`: float32 °C above the mirrored place, NaN unless both lie on the body.

        `.tables`:

        - `regions`: the body and a template's regions: Region, Min °C, Mean °C, Max °C, SD °C and Pixels.
        - `profile`: a row for each pixel along the axis: distance_px and celsius.
        - `sides`, where two limbs are compared: each region's two means and their difference, in °C.
        - `curves` and `recovery`, for a recording: each frame's means, and each region's times in seconds.
    """
    return analyse_source(MODALITY, path, options, _save_array)


def _save_array(values: Array, folder: Path) -> Path:
    import tifffile

    if values.ndim not in (2, 3) or values.dtype.kind not in "fiu" or not values.size:
        raise UserError(
            f"A thermogram is a (height, width) array of numbers, or a stack of them, not "
            f"{values.dtype} of shape {values.shape}."
        )
    stored = np.ma.filled(values.astype(np.float32), np.nan) if values.dtype.kind == "f" else values
    tifffile.imwrite(folder / "array.tif", stored, photometric="minisblack")
    return folder / "array.tif"
