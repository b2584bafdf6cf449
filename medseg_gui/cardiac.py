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
        A movie's file or folder, or a (frames, height, width) array. A short fourth axis counts channels.
    **options
        The command line's, with underscores for hyphens. The main ones:

        - `fps`, and `pixel_size` in µm. Without them, times are in frames and lengths in pixels.
        - `channel`, counted from 1, and `frames`, such as "100:600".
        - `level`: the per cent of recovery that ends a duration. `beat`: one beat, counted from 1.
        - `method` and `discount`, for the mask. `reference`: the file of a mask to compare with.
        - `label`, `identifiers`, `out` and `report`: as for every tab.

    Returns
    -------
    Analysis
        `.values` is `result.json`, which names the units: `time_unit`, `frequency_unit`, `velocity_unit`
        and `amplitude_unit`.

        `.arrays`, as far as they were measured:

        - `masks`: Boolean (frames, height, width), true on tissue.
        - `wave`: float32 (frames, height, width), from 0 at rest to 1 at the peak.
        - The maps, float32 (height, width) and NaN without a value. In the unit of time: `activation`,
          `duration`, `rise`, `alternans` and `delay`. In their own units: `velocity`, `frequency` and
          `amplitude`. In per cent: `amplitude_alternans` and `capture`. In pixels: `displacement`. And `snr`.

        `.tables`, with times in the unit of time:

        - `traces`: a row for each frame, with its area_px, mean_intensity and upright signal.
        - `beats`: a row for each beat, with onset, cycle_length, amplitude, rise, duration_30, duration_50,
          duration_80, decay, diastolic_interval, captured_percent and note.
        - `regions`: a row for each map, with its unit, median, q1, q3, mean, sd and pixels.
        - `singularities`: a row for each point of each rotor's track: track, time, x_px, y_px, clockwise.
    """
    return analyse_source(MODALITY, path, options, _save_array)


def _save_array(values: Array, folder: Path) -> Path:
    if values.ndim not in (3, 4) or values.dtype.kind not in "fiu":
        raise UserError(
            f"A movie is (frames, height, width) numbers, not {values.dtype} of shape {values.shape}."
        )
    np.save(folder / "array.npy", np.ascontiguousarray(np.ma.filled(values, 0)))
    return folder / "array.npy"
