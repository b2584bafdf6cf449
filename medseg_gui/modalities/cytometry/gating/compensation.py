"""Which spillover matrix applies, and a channel's values under it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Matrix
from medseg_gui.modalities.cytometry.sample import Sample

COMPENSATED_PREFIX = "Comp-"
"""FlowJo's mark on a channel whose stored values are already compensated."""
NO_MATRIX = "none, as the file has no matrix"
_WORST_CONDITION = 1e8


@dataclass(frozen=True)
class Compensation:
    matrix: Matrix | None
    source: str
    """Completes "Compensation: …"."""
    problem: str = ""
    """Why the matrix cannot be used."""
    enabled: bool = True

    @property
    def applied(self) -> Matrix | None:
        return None if self.problem else self.matrix

    @property
    def description(self) -> str:
        return f"none, as {self.source} {self.problem}" if self.problem else self.source


def choose(sample: Sample, enabled: bool, candidates: dict[str, Matrix | None]) -> Compensation:
    """The first of the candidates that exists, or else the file's own. One matrix, applied to raw values."""
    if not enabled:
        return Compensation(None, "switched off", enabled=False)
    for source, matrix in {**candidates, "the file's matrix": sample.matrix}.items():
        if matrix is None:
            continue
        if all(n not in sample.rows and COMPENSATED_PREFIX + n in sample.rows for n in matrix.detectors):
            return Compensation(None, "already in the stored values")
        if np.array_equal(matrix.rows, np.eye(len(matrix.dyes))):
            source = f"none: the sample is uncompensated, as {source} has no spillover"
        return Compensation(matrix, source, problem_with(matrix, sample))
    if any(name.startswith(COMPENSATED_PREFIX) for name in sample.rows):
        return Compensation(None, "already in the stored values")
    return Compensation(None, NO_MATRIX)


def comp_keyword(sample: Sample) -> Matrix | None:
    """FCS 3.0's $COMP, which names no channels, and does not say whether it has been applied."""
    stains = tuple(channel.name for channel in sample.channels if channel.is_fluorescence)
    with suppress(ValueError):
        count, *cells = map(float, sample.keywords.get("$COMP", "").split(","))
        names = stains if count == len(stains) else tuple(sample.rows)
        rows = np.reshape(cells, (len(names), len(names)))
        if sample.matrix is None and rows[0, 0] in (1, 100) and np.count_nonzero(rows) > len(rows):
            rows = rows / rows[0, 0]
            # Some instruments store what is subtracted: the inverse, with negative entries.
            rows = np.linalg.inv(rows) if rows.sum() < len(rows) else rows
            return Matrix(names, names, tuple(map(tuple, rows.tolist())))
    return None


def problem_with(matrix: Matrix, sample: Sample) -> str:
    if missing := [name for name in matrix.detectors if name not in sample.rows]:
        return f"names channels that the sample lacks ({', '.join(missing[:4])})"
    return "is singular and cannot be inverted" if unmixing_of(matrix) is None else ""


def settled(dimension: Dimension, matrix: Matrix | None) -> Dimension:
    """With this matrix if it concerns the channel, and otherwise with none."""
    names = {dimension.channel, dimension.ratio and dimension.ratio.divisor}
    return replace(dimension, matrix=matrix if matrix and names & set(matrix.dyes) else "none")


@lru_cache(maxsize=32)
def unmixing_of(matrix: Matrix) -> Array | None:
    rows = np.array(matrix.rows)
    if not np.isfinite(rows).all() or len(rows) > rows.shape[1] or np.linalg.cond(rows) > _WORST_CONDITION:
        return None
    return np.linalg.inv(rows) if len(rows) == rows.shape[1] else np.linalg.pinv(rows)
