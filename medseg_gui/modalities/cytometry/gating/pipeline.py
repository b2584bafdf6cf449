"""The cached steps of gating: a channel's compensated values, and a population's events."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.gating.compensation import unmixing_of
from medseg_gui.modalities.cytometry.gating.following import Move, follow
from medseg_gui.modalities.cytometry.gating.gates import Boolean, Dimension, Matrix, Step
from medseg_gui.modalities.cytometry.gating.scales import BLOCK, bounded, quick_forward
from medseg_gui.modalities.cytometry.gating.shapes import contains
from medseg_gui.modalities.cytometry.sample import Sample

_ENOUGH_EVENTS = 1500  # For a median that is steady to a thousandth of an axis.
_SCRAMBLE = np.uint32(0x9E3779B9)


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
    unmixing = unmixing_of(matrix)
    assert unmixing is not None
    weights = unmixing[:, matrix.dyes.index(dye)].astype(sample.values.dtype)
    rows = [sample.rows[name] for name in matrix.detectors]
    if rows == list(range(rows[0], rows[-1] + 1)):
        return np.asarray(weights @ sample.values[rows[0] : rows[-1] + 1])
    blocks = range(0, len(sample), BLOCK)
    return np.concatenate([weights @ sample.values[rows, start : start + BLOCK] for start in blocks])


def members(sample: Sample, step: Step | None) -> Array:
    """One Boolean for each event. None stands for all events."""
    return np.ones(len(sample), bool) if step is None else _members(sample, step)


@stage
def _members(sample: Sample, step: Step) -> Array:
    parent = members(sample, step.parent)
    if isinstance(step.shape, Boolean):
        parts = (
            members(sample, operand) ^ negated
            for operand, (_, negated) in zip(step.operands, step.shape.operands, strict=True)
        )
        joined: Array = (np.all if step.shape.operator == "and" else np.any)(list(parts), axis=0)
        return np.asarray((joined ^ step.outside) & parent)
    scales = [dimension.scale for dimension in step.dimensions]
    columns = [values_of(sample, dimension) for dimension in step.dimensions]
    if np.count_nonzero(parent) > len(sample) / 2:
        return np.asarray((contains(step.shape, scales, columns) ^ step.outside) & parent)
    events, inside = np.flatnonzero(parent), np.zeros(len(sample), bool)
    inside[events] = contains(step.shape, scales, [values.take(events) for values in columns]) ^ step.outside
    return inside


def places_of(sample: Sample, step: Step) -> Array:
    """(dimensions, events): the parent's events on a gate's scales; a fair part, if it holds many."""
    share = _ENOUGH_EVENTS / max(int(np.count_nonzero(members(sample, step))), _ENOUGH_EVENTS)
    events = np.flatnonzero(members(sample, step.parent) & (_lots(sample) <= int(share * (2**32 - 1))))
    return np.stack(
        [bounded(d.scale, quick_forward(d.scale, values_of(sample, d).take(events))) for d in step.dimensions]
    )


@stage
def _lots(sample: Sample) -> Array:
    """A number for each event that looks random, but depends only on its values."""
    lots = np.zeros(len(sample), np.uint32)
    for row in sample.values[:3]:
        lots = (lots ^ (lots >> 15) ^ row.astype(np.float32).view(np.uint32)) * _SCRAMBLE
    return lots


@stage
def move_of(sample: Sample, step: Step, centre: tuple[float, ...]) -> Move:
    assert not isinstance(step.shape, Boolean)
    return follow(step.shape, centre, places_of(sample, step))
