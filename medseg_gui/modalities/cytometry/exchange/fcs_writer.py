"""Writes events as FCS 3.1: uncompensated, beside their matrix, so that no reader compensates twice."""

import re
from array import array
from pathlib import Path

import flowio
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.sample import SYNTHETIC_KEY, Sample

_HARMLESS = re.compile(rf"\$CYT|{SYNTHETIC_KEY}")
_IDENTIFYING = re.compile(
    r"\$(FIL|SRC|SMNO|OP|EXP|PROJ|INST|DATE|BTIM|ETIM|COM|CELLS|CYTSN|WELLID|PLATE\w+)|.*(NAME|PATIENT|SAMPLE).*"
)


def write_fcs(sample: Sample, events: Array, matrix: Matrix | None, identifiers: bool, path: Path) -> None:
    """`events` has a Boolean for each. Only keywords known to be harmless are kept, unless asked."""
    if not events.any():
        raise UserError("The population holds no events, so there is nothing to write as FCS.")
    keywords = {
        key: value
        for key, value in sample.keywords.items()
        if value and (_HARMLESS.fullmatch(key) or (identifiers and _IDENTIFYING.fullmatch(key)))
    }
    flat = array("f")
    flat.frombytes(sample.values.T[events].astype(np.float32).tobytes())
    for number, channel in enumerate(sample.channels, 1):
        keywords[f"$P{number}R"] = str(int(np.ceil(channel.top)))
        if channel.key == markers.TIME and sample.time_step:
            keywords["$TIMESTEP"] = "1"
    if matrix and len(matrix.dyes) == len(matrix.detectors):
        cells = [len(matrix.detectors), *matrix.detectors, *(value for row in matrix.rows for value in row)]
        keywords["$SPILLOVER"] = ",".join(map(str, cells))
    names, marked = zip(*((channel.name, channel.marker) for channel in sample.channels), strict=True)
    with path.open("wb") as stream:
        flowio.create_fcs(stream, flat, list(names), list(marked), keywords)
