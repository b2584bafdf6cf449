"""Which spillover matrix applies, and a channel's values under it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from medseg_gui.core.arrays import Array
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Matrix
from medseg_gui.modalities.cytometry.gating.scales import BLOCK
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
        return Compensation(matrix, source, problem_with(matrix, sample))
    if any(name.startswith(COMPENSATED_PREFIX) for name in sample.rows):
        return Compensation(None, "already in the stored values")
    return Compensation(None, NO_MATRIX)


def problem_with(matrix: Matrix, sample: Sample) -> str:
    if missing := [name for name in matrix.detectors if name not in sample.rows]:
        return f"names channels that the sample lacks ({', '.join(missing[:4])})"
    return "is singular and cannot be inverted" if _unmixing(matrix) is None else ""


def settled(dimension: Dimension, matrix: Matrix | None) -> Dimension:
    """With this matrix if it concerns the channel, and otherwise with none."""
    names = {dimension.channel, dimension.ratio and dimension.ratio.divisor}
    return replace(dimension, matrix=matrix if matrix and names & set(matrix.dyes) else "none")


def values_of(sample: Sample, dimension: Dimension) -> Array:
    """A settled dimension's value for each event, before its scale."""
    values = _channel(sample, dimension.channel, dimension.matrix)
    if ratio := dimension.ratio:
        divisor = _channel(sample, ratio.divisor, dimension.matrix)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = ratio.factor * (values - ratio.above) / (divisor - ratio.below)
    return values


def _channel(sample: Sample, name: str, matrix: Matrix | str) -> Array:
    if isinstance(matrix, Matrix) and name in matrix.dyes:
        return _unmixed(sample, matrix, name)
    return np.asarray(sample.values[sample.rows[name]])


@stage
def _unmixed(sample: Sample, matrix: Matrix, dye: str) -> Array:
    unmixing = _unmixing(matrix)
    assert unmixing is not None
    weights = unmixing[:, matrix.dyes.index(dye)].astype(sample.values.dtype)
    rows = [sample.rows[name] for name in matrix.detectors]
    if rows == list(range(rows[0], rows[-1] + 1)):
        return np.asarray(weights @ sample.values[rows[0] : rows[-1] + 1])
    blocks = range(0, len(sample), BLOCK)
    return np.concatenate([weights @ sample.values[rows, start : start + BLOCK] for start in blocks])


@lru_cache(maxsize=32)
def _unmixing(matrix: Matrix) -> Array | None:
    rows = np.array(matrix.rows)
    if not np.isfinite(rows).all() or len(rows) > rows.shape[1] or np.linalg.cond(rows) > _WORST_CONDITION:
        return None
    return np.linalg.inv(rows) if len(rows) == rows.shape[1] else np.linalg.pinv(rows)
