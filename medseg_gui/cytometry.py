"""Flow cytometry, for scripts."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import write_csv
from medseg_gui.modalities.cytometry import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike | Array, *, channels: list[str] | None = None, **options: Any) -> Analysis:
    """Gate one sample, and with a library or a case find its residual disease.

    Parameters
    ----------
    path
        An FCS, LMD or CSV file, or an (events, channels) array of scaled and compensated values.
    channels
        For an array, the name of each column, such as "FSC-A" or "CD19".
    **options
        The command line's, with underscores for hyphens. The main ones:

        - `gates`: a Gating-ML, FlowJo or FACSDiva file.
        - `template`: a saved panel. `counting`, with `beads`, `blood_count` or `dilution`: cells per µL.
        - `time_gate`: leave out unstable stretches.
        - `compensate`, and `compensation`: a spillover matrix as CSV.
        - `medians`: add each population's median in every channel.
        - `library`, `method` and `threshold`: find blasts.
        - `case`, `time_point` and `tube`; or `cases`, a table of them.
        - `detection_limit`, `quantification_limit` and `required_cells`: in events.
        - `label`, `identifiers`, `out` and `report`: as for every tab.

    Returns
    -------
    Analysis
        `.values` is `result.json`: `events`, `channels`, `populations` and, where it is measured, `mrd`.

        `.arrays`, with events in file order:

        - `events`: (events, channels), scaled and compensated, in the order of `.values["channels"]`.
        - `/PATH` for each population, such as `/Singlets/CD19`: (events,) Boolean.
        - `blasts`: (events,) Boolean, the stated blasts, where MRD is measured.

        `.tables`:

        - `populations`: a row for each: Population, Count, % of parent, % of total, and any medians.
        - `statistics`, where a template has any: Statistic, Value, Unit, Reference range, Flag.
    """
    return analyse_source(MODALITY, path, options, partial(_save_array, channels or []))


def _save_array(channels: list[str], events: Array, folder: Path) -> Path:
    if events.ndim != 2 or events.dtype.kind not in "fiu" or events.shape[1] != len(channels):
        raise UserError(
            "Give an (events, channels) array of numbers, and in `channels` a name for each column."
        )
    write_csv(folder / "events.csv", channels, events.astype(np.float64).tolist())
    return folder / "events.csv"
