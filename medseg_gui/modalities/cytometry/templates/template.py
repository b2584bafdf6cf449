"""A template: its file, how it is made from a sample, and how it is fitted to another."""

import dataclasses
import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from medseg_gui.core.errors import UserError
from medseg_gui.core.store import Store, convert
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.gating.gates import (
    ROOT,
    STEADY,
    UNSTABLE_PREFIX,
    Boolean,
    Dimension,
    Gate,
    Matrix,
    Plot,
    Scale,
    Value,
)
from medseg_gui.modalities.cytometry.gating.populations import Panel, populations_of
from medseg_gui.modalities.cytometry.gating.scales import is_valid
from medseg_gui.modalities.cytometry.gating.tree import GateTree, assembled
from medseg_gui.modalities.cytometry.layout import PanelLayout
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Annotations

STORE = Store("template", "cytometry_template", 1, most_megabytes=20, indent=1)


class Template(Value, frozen=True):
    gates: tuple[Gate, ...]
    plots: tuple[Plot, ...] | None = None
    scales: tuple[tuple[str, Scale], ...] = ()
    layout: PanelLayout = PanelLayout()
    any_instrument: bool = False
    """Its channels are markers, with "|" between alternatives, and each scale ends where the channel does."""

    @classmethod
    def read(cls, path: Path) -> "Template":
        with STORE.reading(path) as stored:
            template: Template = convert(stored[STORE.marker], cls)
            if not all(is_valid(each.scale) for gate in template.gates for each in gate.dimensions):
                raise ValueError("impossible scale")
            return template

    def write(self, path: Path) -> None:
        STORE.write(path, {STORE.marker: self})

    @property
    def needs_cleanup(self) -> bool:
        """Whether it was drawn under the automatic clean-up gates, which each sample finds anew."""
        return not {gate.parent for gate in self.gates} <= {ROOT, *(gate.id for gate in self.gates)}

    def fitted(self, sample: Sample) -> "Template":
        def fit(dimension: Dimension) -> Dimension:
            names = dimension.channel.split("|")
            if (channel := next(filter(None, map(sample.measuring, names)), None)) is None:
                return replace(dimension, channel=names[0])
            scale = (
                dimension.scale if dimension.scale == Scale() else replace(dimension.scale, top=channel.top)
            )
            return Dimension(channel.name, scale, marker=channel.marker)

        return self._mapped(lambda identity: identity, fit) if self.any_instrument else self

    def added_to(self, imported: Imported) -> Imported:
        gates = [*imported.gates, *self.gates]
        return dataclasses.replace(imported, gates=gates, plots=self.plots, scales=self.scales)

    def suits(self, panel: Panel) -> bool:
        """Whether it names markers, and the sample has them all."""
        gates = [replace(gate, parent=ROOT) for gate in self.fitted(panel.sample).gates if gate.dimensions]
        populations = populations_of(gates, Panel(panel.sample, panel.compensation, other_fluorochromes=True))
        markers = {each.marker for gate in gates for each in gate.dimensions} - {""}
        return (
            bool(markers)
            and all(map(panel.sample.measuring, markers))
            and all(each.step for each in populations.values())
        )

    def _mapped(
        self, identity: Callable[[str], str], dimension: Callable[[Dimension], Dimension]
    ) -> "Template":
        def gate(old: Gate) -> Gate:
            shape = old.shape
            if isinstance(shape, Boolean):
                shape = replace(shape, operands=tuple((identity(key), no) for key, no in shape.operands))
            axes, group = tuple(map(dimension, old.dimensions)), old.quadrants and identity(old.quadrants)
            return Gate(identity(old.id), old.name, identity(old.parent), shape, axes, old.outside, group)

        def plot(old: Plot) -> Plot:
            return Plot(identity(old.population), tuple(map(dimension, old.axes)))

        old = self.layout
        statistics = (
            replace(
                each,
                populations=tuple(map(identity, each.populations)),
                of=identity(each.of),
                channel=each.channel and dimension(each.channel),
            )
            for each in old.statistics
        )
        layout = replace(
            old,
            order=tuple(map(plot, old.order)),
            closed=tuple(map(plot, old.closed)),
            zooms=tuple((plot(each), spans) for each, spans in old.zooms),
            colours=tuple((identity(key), colour) for key, colour in old.colours),
            following=tuple(replace(each, gate=identity(each.gate)) for each in old.following),
            statistics=tuple(statistics),
        )
        plots = None if self.plots is None else tuple(map(plot, self.plots))
        return Template(tuple(map(gate, self.gates)), plots, self.scales, layout)


def template_of(tree: GateTree, annotations: Annotations) -> Template:
    """The gates that all samples share. No matrix, count or adjustment of this sample goes with them."""
    automatic = [gate for gate in tree.gates if gate.is_automatic and not gate.id.startswith(UNSTABLE_PREFIX)]
    shared = assembled([*automatic, *tree.imported.gates], dataclasses.replace(annotations, adjusted=()))
    if not (gates := tuple(gate for gate in shared if not gate.is_automatic)):
        raise UserError(
            "There are no gates to save, apart from this sample's own. Draw or import some first."
        )
    # Ids of its own, so that edits made under one template never land on the gates of another.
    prefix = hashlib.sha256(msgspec.json.encode(gates)).hexdigest()[:8]
    identities = {gate.id: f"{prefix}:{number}" for number, gate in enumerate(gates, 1)} | {STEADY: ROOT}

    def for_any_tube(dimension: Dimension) -> Dimension:
        name = dimension.channel
        if isinstance(matrix := dimension.matrix, Matrix):
            row = matrix.rows[matrix.dyes.index(name)] if name in matrix.dyes else None
            name = matrix.detectors[row.index(max(row))] if row else name
            dimension = replace(dimension, channel=name, matrix="sample")
        marker = tree.sample.channel(name).marker if name in tree.sample.rows else ""
        return replace(dimension, marker=dimension.marker or marker)

    colours = tuple(
        (key, each.colour) for key, each in tree.populations.items() if key in identities and key != STEADY
    )
    plots = tree.imported.plots if annotations.plots is None else annotations.plots
    scales = tuple((dict(tree.imported.scales) | dict(annotations.scales)).items())
    whole = Template(gates, plots, scales, replace(tree.layout, colours=colours))
    return whole._mapped(lambda identity: identities.get(identity, identity), for_any_tube)
