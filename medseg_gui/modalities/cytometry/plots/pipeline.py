"""The cached step of plotting: how far a channel's values range."""

import numpy as np

from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.gating.gates import Dimension
from medseg_gui.modalities.cytometry.gating.pipeline import values_of
from medseg_gui.modalities.cytometry.sample import Channel, Sample

_BEYOND_BULK = 2  # Times the 90th percentile.
_CORNER = 1 / 8  # Of a channel's range.


@stage
def spread_of(sample: Sample, axis: Dimension) -> tuple[Channel | None, float, float, float]:
    """The channel, its low and high values, and the size of its far negative ones."""
    channel = None if axis.ratio or axis.channel not in sample.rows else sample.channel(axis.channel)
    values = np.sort(values_of(sample, axis))
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    margin = 0 if channel and channel.key == markers.TIME else len(values) // 500
    negatives = int(np.searchsorted(values, 0))
    far = -float(values[negatives // 20]) if negatives > 10 else 0
    high = float(values[-1 - margin])
    bulk = _BEYOND_BULK * float(values[len(values) * 9 // 10])
    if channel and markers.is_scatter(channel.name) and 0 < bulk < channel.top * _CORNER:
        high = min(high, bulk)  # A few clumps must not keep the cells in a corner.
    return channel, float(values[margin]), max(high, 1e-6), far
