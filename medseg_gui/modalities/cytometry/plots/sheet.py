"""Which plots a sample gets, and the scale of each axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.gating.gates import ROOT, STEADY, UNSTABLE_PREFIX, Dimension, Plot, Scale
from medseg_gui.modalities.cytometry.gating.populations import Misfit, Panel
from medseg_gui.modalities.cytometry.gating.scales import forward, is_valid
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Span
from medseg_gui.modalities.cytometry.plots.pipeline import spread_of
from medseg_gui.modalities.cytometry.sample import Channel, Sample
from medseg_gui.modalities.cytometry.settings import Annotations

SCALE_KINDS = {"linear": "Linear", "log": "Log", "logicle": "Logicle", "arcsinh": "Arcsinh"}
WIDEST = 2.0
WHOLE: tuple[Span, Span] = ((0, 1), (0, 1))
_MOST_FIRST_PAIRS = 2
_LINEAGES = (
    ("CD3", "CD19"), ("CD4", "CD8"), ("CD4", "CD8a"), ("Kappa", "Lambda"), ("CD19", "CD10"), ("CD3", "CD56"),
    ("CD3", "SSC-A"), ("CD19", "SSC-A"), ("CD34", "SSC-A"), ("CD14", "SSC-A"),
)  # fmt: skip


@dataclass(frozen=True)
class Placed:
    """A plot as one sample shows it."""

    plot: Plot
    axes: tuple[Dimension, ...]
    """Fitted to the sample, with the scales of the display."""
    gates: tuple[str, ...]
    spans: tuple[Span, Span] = WHOLE
    """The part of each scale that is in view."""

    @property
    def scales(self) -> list[Scale]:
        return [axis.scale for axis in self.axes]


def sheet_of(tree: GateTree, annotations: Annotations, leading: Sequence[Plot] = ()) -> list[Placed]:
    """A plot for each step of the tree, and those that the user has opened. A listed plot keeps its place."""
    listed = _fitted([*leading, *listed_plots(tree, annotations)], tree)
    steps: dict[Plot, Plot] = {}
    gates: dict[Plot, list[str]] = {}
    for each in tree.populations.values():
        if each.step and each.step.dimensions and each.gate.id != STEADY:
            key = unscaled(each.gate.parent, each.step.dimensions)
            steps.setdefault(key, unscaled(each.gate.parent, each.gate.dimensions))
            gates.setdefault(key, []).append(each.gate.id)
    plots = _fitted(leading, tree) | {key: plot for key, plot in steps.items() if key not in listed} | listed
    chosen, placed = dict(tree.imported.scales) | dict(annotations.scales), []
    layout = tree.layout
    closed, order = _fitted(layout.closed, tree), list(_fitted([*leading, *layout.order], tree))
    zooms = {key: ends for plot, ends in layout.zooms for key in _fitted([plot], tree)}
    for key in sorted(plots, key=lambda key: order.index(key) if key in order else len(order)):
        if key in closed and plots[key] not in leading:
            continue
        drawn_on = tree.populations[gates[key][0]].gate.dimensions if key in gates else key.axes
        axes = tuple(
            replace(axis, scale=chosen.get(axis_name(axis)) or _default_scale(tree.sample, axis, own.scale))
            for axis, own in zip(key.axes, drawn_on, strict=False)
        )
        spans = (_span(axis.scale, ends) for axis, ends in zip(axes, zooms.get(key, ()), strict=False))
        x, y, *_ = *spans, *WHOLE
        placed.append(Placed(plots[key], axes, tuple(gates.get(key, ())), (x, y)))
    return placed


def listed_plots(tree: GateTree, annotations: Annotations) -> tuple[Plot, ...]:
    """The user's plots; with the first plots where there are none, or none that suit this sample."""
    own = tree.imported.plots if annotations.plots is None else annotations.plots
    if own is not None and (not own or _fitted(own, tree)):
        return own
    clock = [(channel,) for channel in tree.sample.channels if channel.key == markers.TIME][:1]
    given = any(
        each.step and not (each.gate.is_drawn or _is_time_gate(each.gate.id))
        for each in tree.populations.values()
    )
    first = [*([] if given else _first_axes(tree.sample)), *clock]
    return (*(own or ()), *(plot_of(tree.panel, ROOT, [each.name for each in axes]) for axes in first))


def key_of(tree: GateTree, plot: Plot) -> Plot | None:
    """What a plot shows in this sample, however it is spelt."""
    return next(iter(_fitted([plot], tree)), None)


def is_time(sample: Sample, axis: Dimension) -> bool:
    return axis.channel in sample.rows and sample.channel(axis.channel).key == markers.TIME


def plot_of(panel: Panel, population: str, channels: Sequence[str]) -> Plot:
    return Plot(population, tuple(map(panel.dimension, channels)))


def child_plot(tree: GateTree, population: str, sheet: Sequence[Placed]) -> Plot:
    """On two markers that no plot of this population, and no gate above it, has used."""
    used = {axis.channel for each in sheet if each.plot.population == population for axis in each.axes}
    ancestor = population
    while ancestor:
        gate = tree.populations[ancestor].gate
        used, ancestor = used | {dimension.channel for dimension in gate.dimensions}, gate.parent
    channels = sorted(_stains(tree.sample) or tree.sample.channels, key=lambda channel: channel.name in used)
    return plot_of(tree.panel, population, [channel.name for channel in channels[:2]])


def axis_name(axis: Dimension) -> str:
    return f"{axis.channel} / {axis.ratio.divisor}" if axis.ratio else axis.channel


def axis_title(sample: Sample, axis: Dimension) -> str:
    if axis.ratio or axis.channel not in sample.rows:
        return axis_name(axis)
    channel = sample.channel(axis.channel)
    return f"{channel.name} (s)" if channel.key == markers.TIME and sample.time_step else channel.title


def scale_of_kind(sample: Sample, axis: Dimension, kind: str, width: float | None = None) -> Scale:
    """`width` is the decades around zero that are close to linear; by default they hold the negatives."""
    channel, low, high, negative = spread_of(sample.preview, replace(axis, scale=Scale()))
    top = channel.top if channel and channel.key != markers.TIME and high <= 2 * channel.top else high
    if kind == "linear":
        top = 1.3 * high if 0 < high < top / 2 else top
        late_start = channel is not None and channel.key == markers.TIME and low < top
        return Scale("linear", top, extra=-low if low < -0.02 * top or late_start else 0.0)
    decades = max(4.5, round(2 * math.log10(top)) / 2 - 1)
    if kind == "log":
        return Scale("log", top, decades=(channel and channel.decades) or decades)
    if width is None:
        width = round(min(max((decades - math.log10(top / max(negative, 1e-9))) / 2, 0.4), 1.6), 2)
    if kind == "logicle":
        return Scale("logicle", top, width, decades)
    return Scale("arcsinh", top, 0, decades - 1.5 * width, 0.3 + width / 2)


def reaching(scale: Scale, low: float, high: float) -> Scale:
    """Lengthened, if need be, to hold these values."""
    start, end = forward(scale, [low, high]).tolist()
    scale = replace(scale, top=high) if end > 1.001 else scale
    if start > -0.001:
        return scale
    if scale.kind == "linear":
        return replace(scale, extra=-low)
    if scale.kind == "log":
        return replace(scale, decades=min(math.log10(scale.top / low), 12)) if low > 0 else scale
    longer = (replace(scale, extra=scale.extra + tenths / 10) for tenths in range(1, 45))
    return next((each for each in longer if is_valid(each) and forward(each, low) >= 0), scale)


def width_of(scale: Scale) -> float | None:
    """As `scale_of_kind` takes it, for the scales that have one."""
    widths = {"logicle": scale.width, "biex": scale.width / 2, "arcsinh": 2 * (scale.extra - 0.3)}
    return min(max(widths[scale.kind], 0), WIDEST) if scale.kind in widths else None


def automatic_scale(sample: Sample, axis: Dimension) -> Scale:
    channel, low, high, _ = spread_of(sample.preview, replace(axis, scale=Scale()))
    # Some instruments store logarithms in a channel whose range is that of the values.
    if axis.ratio or (channel and (channel.linear or (0 <= low <= high < 8 and not channel.decades))):
        return scale_of_kind(sample, axis, "linear")
    return scale_of_kind(sample, axis, "log" if channel and channel.decades and low > 0 else "logicle")


def _default_scale(sample: Sample, axis: Dimension, drawn_on: Scale) -> Scale:
    return automatic_scale(sample, axis) if drawn_on == Scale() else replace(drawn_on, bounds=(None, None))


def _span(scale: Scale, ends: Span) -> Span:
    low, high = forward(scale, ends).clip(0, 1).round(9).tolist()
    return (low, high) if high - low > 1e-6 else (0, 1)


def _is_time_gate(identity: str) -> bool:
    return identity == STEADY or identity.startswith(UNSTABLE_PREFIX)


def _stains(sample: Sample) -> list[Channel]:
    stains = [channel for channel in sample.channels if channel.is_fluorescence]
    stains = [channel for channel in stains if channel.name.endswith("-A")] or stains
    marked = [channel for channel in stains if channel.marker]
    return marked if len(marked) > 1 else stains


def _first_axes(sample: Sample) -> list[tuple[Channel, ...]]:
    size, height, width, side, side_height, leucocytes = map(
        sample.measuring, ("FSC-A", "FSC-H", "FSC-W", "SSC-A", "SSC-H", "CD45")
    )
    side = side or side_height
    pairs = [(size or height, side), (size, height or width), (leucocytes, side)]
    found: list[tuple[Channel, ...]] = [(x, y) for x, y in pairs if x and y]
    stains = _stains(sample) or list(sample.channels)
    lineages: list[tuple[Channel, ...]] = []
    for x, y in (map(sample.measuring, pair) for pair in _LINEAGES):
        if x and y and not any(x in pair and (y in pair or y is side) for pair in lineages):
            lineages.append((x, y))
    others = [tuple(stains[at : at + 2]) for at in range(0, len(stains), 2)]
    return [*found, *(lineages or others)[:_MOST_FIRST_PAIRS]]


def unscaled(population: str, dimensions: Sequence[Dimension]) -> Plot:
    return Plot(population, tuple(replace(dimension, scale=Scale()) for dimension in dimensions[:2]))


def _fitted(plots: Sequence[Plot], tree: GateTree) -> dict[Plot, Plot]:
    """Those that suit the sample, by what they show in it."""
    found = {}
    for plot in plots:
        try:
            if plot.population == STEADY and STEADY not in tree.counts:
                plot = replace(plot, population=ROOT)
            if plot.population in tree.counts:
                axes, population = [tree.panel.fit(axis) for axis in plot.axes], plot.population
                if not population and STEADY in tree.counts and not is_time(tree.sample, axes[0]):
                    population = STEADY  # Where the gates that were drawn on it now hang.
                found[unscaled(population, axes)] = replace(plot, population=population)
        except Misfit:
            continue
    return found
