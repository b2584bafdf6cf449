"""Signs of a bad acquisition: unstable flow, and spillover left in."""

from collections.abc import Sequence

import numpy as np

from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.sample import Channel, Sample

_SLICES, _FEWEST_IN_SLICE = 50, 100
_SLOWEST, _DRIFT = 3, 0.5
_SHARP = 0.85


def instability(sample: Sample) -> str:
    """What is wrong, if anything: a slice of the run far off the usual rate, or a shift in scatter."""
    sample = sample.preview
    clock, size = sample.measuring(markers.TIME), sample.measuring("FSC-A")
    if clock is None or len(sample) < _SLICES * _FEWEST_IN_SLICE:
        return ""
    times = np.sort(np.nan_to_num(sample.values[sample.rows[clock.name]]))
    # The first and last slice hold the start of the flow and its end.
    lengths = np.diff(np.percentile(times, np.linspace(0, 100, _SLICES + 1)))[1:-1]
    usual = np.median(lengths)
    if (
        len(np.unique(times)) > 4 * _SLICES
        and (odd := (lengths > _SLOWEST * usual) | (lengths < usual / _SLOWEST)).any()
    ):
        return (
            f"{100 * odd.sum() / _SLICES:.0f} % of the events came over threefold faster or slower than usual"
        )
    if size:
        sizes = np.nan_to_num(sample.values[sample.rows[size.name]])
        middles = np.array([np.median(part) for part in np.array_split(sizes, _SLICES)])
        low, middle, high = np.percentile(sizes, [25, 50, 75])
        if (np.abs(middles - middle) > _DRIFT * (high - low)).any():
            return "forward scatter shifts during the run"
    return ""


def visible_spillover(sample: Sample, stains: Sequence[Channel]) -> str:
    """Names a pair of stored channels in which one never falls below a fixed share of the other.

    Two antibodies vary from cell to cell; only spillover draws so sharp a floor under the brightest events.
    """
    values = np.nan_to_num(sample.preview.values[[sample.rows[channel.name] for channel in stains]])
    for source, row in zip(stains, values, strict=True):
        bright = (row > max(np.percentile(row, 95), source.top / 200)) & (row < 0.98 * source.top)
        if np.count_nonzero(bright) < _FEWEST_IN_SLICE:
            continue
        for target, (floor, above) in zip(
            stains, np.percentile(values[:, bright] / row[bright], [5, 30], axis=1).T, strict=True
        ):
            if target != source and 0.03 < floor < 0.9 and floor > _SHARP * above:
                return f"{source.title} spills into {target.title}"
    return ""
