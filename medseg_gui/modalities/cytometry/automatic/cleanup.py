"""Nucleated cells, singlets and intact cells, found as ordinary gates that the user can edit."""

from collections.abc import Sequence

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.automatic import constants as tuned
from medseg_gui.modalities.cytometry.gating.gates import (
    AUTOMATIC_PREFIX,
    ON_AXIS,
    ROOT,
    STEADY,
    Box,
    Dimension,
    Gate,
    Polygon,
    Scale,
)
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.gating.scales import forward
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd.units import Matching, scale_of
from medseg_gui.modalities.cytometry.sample import Channel

NUCLEATED, SINGLETS, INTACT, B_CELLS = (
    AUTOMATIC_PREFIX + name for name in ("nucleated", "singlets", "intact", "b")
)
_NAMES = {
    NUCLEATED: "Nucleated (auto)",
    SINGLETS: "Singlets (auto)",
    INTACT: "Intact (auto)",
    B_CELLS: "CD19+ (auto)",
}
_LOW, _HIGH = -0.01, 1.01


def automatic_gates(preview: Panel, matching: Matching) -> list[Gate]:
    """Each inside the one before. A gate whose channels the sample lacks is left out."""
    size, side = (matching.channel(f"{name}-A") or matching.channel(f"{name}-H") for name in ("FSC", "SSC"))
    if size is None or side is None:
        return []
    gates: list[Gate] = []

    def places(channel: Channel) -> Array:
        return np.nan_to_num(forward(scale_of(channel), preview.values(channel.name)))

    def add(identity: str, shape: Box | Polygon, *channels: Channel) -> None:
        dimensions = tuple(Dimension(channel.name, _bounded(scale_of(channel))) for channel in channels)
        gates.append(Gate(identity, _NAMES[identity], gates[-1].id if gates else ROOT, shape, dimensions))

    sizes, sides = places(size), places(side)
    cells = sizes > tuned.DEBRIS * np.percentile(sizes, 80)
    if np.count_nonzero(cells) < tuned.FEWEST_GATED:
        return []
    if nuclear := matching.channel(markers.NUCLEAR):
        stain = places(nuclear)
        least = _lower_edge(stain[cells])
        add(NUCLEATED, Box(((least, None), (None, None))), nuclear, size)
        cells &= stain >= least
    pulses = [
        each for each in map(matching.channel, ("FSC-H", "FSC-W")) if each and each != size and size.linear
    ]
    if found := _singlets(sizes[cells], [places(each)[cells] for each in pulses]):
        add(SINGLETS, found[1], size, pulses[found[0]])
    small = cells & (sides <= np.percentile(sides[cells], 30))
    lymphocyte, granule = float(np.median(sizes[small])), float(np.median(sides[small]))
    least = tuned.DEBRIS * lymphocyte
    corners = (
        (least, _LOW),
        (least, min(3 * granule, 0.5)),
        (2.5 * least, _HIGH),
        (_HIGH, _HIGH),
        (_HIGH, _LOW),
    )
    add(INTACT, Polygon(corners), size, side)
    if lineage := matching.channel("CD19"):
        stain, granular = places(lineage), cells & (sides >= tuned.GRANULAR * granule)
        least = most = _valley(stain[small])
        if (
            np.count_nonzero(granular) >= tuned.FEWEST_GATED
        ):  # They are brighter without any CD19, so the border leans.
            low, middle = np.percentile(stain[granular], [16, 50]).tolist()
            most = max(least, min(middle + 3 * (middle - low), 0.6))
        border = (
            (least, _LOW),
            (least, min(1.5 * granule, 0.5)),
            (most, min(tuned.GRANULAR * granule, 0.9)),
            (most, _HIGH),
        )
        add(B_CELLS, Polygon((*border, (_HIGH, _HIGH), (_HIGH, _LOW))), lineage, side)
    return gates


def innermost(tree: GateTree, wanted: str) -> str:
    """This clean-up gate, or else the nearest one above it that there is."""
    order = [STEADY, *_NAMES]
    return next((each for each in reversed(order[: order.index(wanted) + 1]) if each in tree.counts), ROOT)


def _bounded(scale: Scale) -> Scale:
    return Scale(scale.kind, scale.top, scale.width, bounds=ON_AXIS)


def _lower_edge(stain: Array) -> float:
    """Of the brightest large population, so that unlysed red cells may outnumber it."""
    bright = stain[stain > np.percentile(stain, 90) - tuned.NUCLEAR_REACH]
    low, middle = np.percentile(bright, [16, 50])
    return float(middle - np.clip(tuned.NUCLEAR_DEVIATIONS * (middle - low), *tuned.NUCLEAR_MARGIN))


def _singlets(sizes: Array, pulses: Sequence[Array]) -> tuple[int, Polygon] | None:
    """A doublet's pulse is long. Height is told from width by the data, as some files exchange the two."""
    if not pulses or len(sizes) < tuned.FEWEST_GATED:
        return None
    ratios = [sizes / np.maximum(pulse, 1e-6) for pulse in pulses]
    heights = [_scatter(ratio) < _scatter(pulse) for ratio, pulse in zip(ratios, pulses, strict=True)]
    chosen = int(np.argmax(heights))
    lengths = ratios[chosen] if heights[chosen] else pulses[chosen]
    # Larger cells take longer too. The lower quartile follows the singlets even where doublets abound.
    bins = np.array_split(np.argsort(sizes), 10)
    x, y = np.array([(np.median(sizes[each]), np.percentile(lengths[each], 25)) for each in bins]).T
    first, second = np.triu_indices(len(x), 1)
    slope = max(0.0, float(np.median((y[second] - y[first]) / np.maximum(x[second] - x[first], 1e-6))))
    across = np.array([_LOW, 0.2, 0.45, _HIGH])
    start = np.median(y - slope * x)
    if start + slope * x[2] <= 0:
        return None
    low, middle = np.percentile(lengths / (start + slope * np.maximum(sizes, x[2])), [16, 50])
    longest = max(tuned.DOUBLET, middle + tuned.DOUBLET_DEVIATIONS * (middle - low)) * (
        start + slope * np.maximum(across, x[2])
    )
    edge, far = (np.minimum(across / longest, 0.99), _HIGH) if heights[chosen] else (longest, _LOW)
    return chosen, Polygon((*zip(across.tolist(), edge.tolist(), strict=True), (_HIGH, far), (_LOW, far)))


def _scatter(values: Array) -> float:
    low, middle, high = np.percentile(values, [25, 50, 75])
    return float((high - low) / max(middle, 1e-9))


def _valley(stain: Array) -> float:
    """The emptiest place in the stretch of the axis where negative cells end and positive ones begin."""
    counts, edges = np.histogram(stain, 30, tuned.CD19_VALLEY)
    return float(edges[2 + np.convolve(counts, np.ones(5), "valid").argmin()])
