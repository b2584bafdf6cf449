"""A spillover matrix as CSV: channels across the top, optionally down the side too."""

from pathlib import Path

import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage
from medseg_gui.formats.grid import read_grids
from medseg_gui.formats.layout import find_layout, number_matrix
from medseg_gui.modalities.cytometry.gating.gates import Matrix


@file_stage(keep=4)
def read_matrix(path: Path) -> Matrix:
    grid = read_grids(path, Progress())[0]
    layout = find_layout(grid)
    cells = number_matrix(grid, layout)
    columns = np.flatnonzero(np.isfinite(cells).any(axis=0))
    rows = cells[:, columns]
    if layout.header is None or not 0 < len(rows) == len(columns) or not np.isfinite(rows).all():
        raise UserError(
            "a spillover matrix needs channel names across the top, and a full row of numbers for each.", path
        )
    names = [_channel(layout.names[column]) for column in columns]
    sides = [_channel(name) for name in grid.column(0, layout.rows)]
    if sorted(sides) == sorted(names):
        rows = rows[[sides.index(name) for name in names]]
    if np.allclose(np.diag(rows), 100):
        rows = rows / 100
    if not np.allclose(np.diag(rows), 1, atol=0.01):
        raise UserError("a spillover matrix has 1 or 100 all along its diagonal. This one does not.", path)
    return Matrix(tuple(names), tuple(names), tuple(map(tuple, rows.tolist())))


def _channel(heading: str) -> str:
    """FlowJo writes "FITC-A :: CD3"."""
    return heading.partition("::")[0].strip("# ")
