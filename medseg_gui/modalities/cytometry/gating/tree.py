"""A sample's gate tree: put together from its layers, counted, and edited."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from msgspec.structs import replace

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.gating.gates import (
    DRAWN_PREFIX,
    ROOT,
    STEADY,
    UNSTABLE_PREFIX,
    Boolean,
    Gate,
    Step,
)
from medseg_gui.modalities.cytometry.gating.pipeline import members
from medseg_gui.modalities.cytometry.gating.populations import (
    Panel,
    Population,
    colours_of,
    populations_of,
)
from medseg_gui.modalities.cytometry.layout import PanelLayout
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Annotations

ALL_EVENTS = "All events"


@dataclass(frozen=True, eq=False)
class GateTree:
    panel: Panel
    imported: Imported
    populations: dict[str, Population]
    counts: dict[str, int]
    """By id, with the root's. A gate that does not fit the sample has none."""
    layout: PanelLayout = field(default_factory=PanelLayout)
    adjustments: Mapping[str, str] = field(default_factory=dict)
    """How each gate that differs for this sample alone came to."""
    doubts: tuple[str, ...] = ()
    """About gates that follow their populations."""

    @classmethod
    def of(
        cls,
        gates: Sequence[Gate],
        panel: Panel,
        imported: Imported,
        progress: Progress,
        layout: PanelLayout | None = None,
    ) -> "GateTree":
        layout = layout or PanelLayout()
        colours = colours_of([*imported.gates, *(gate for gate in gates if gate.is_drawn)])
        colours = (colours or colours_of(gates)) | dict(layout.colours)
        populations, counts = populations_of(gates, panel, colours), {ROOT: len(panel.sample)}
        for each in progress.each([each for each in populations.values() if each.step], "Gating"):
            counts[each.gate.id] = int(np.count_nonzero(members(panel.sample, each.step)))
        return cls(panel, imported, populations, counts, layout)

    @property
    def sample(self) -> Sample:
        return self.panel.sample

    @property
    def gates(self) -> list[Gate]:
        return [each.gate for each in self.populations.values()]

    def members(self, identity: str) -> Array:
        return members(self.sample, self.step(identity))

    def step(self, identity: str) -> Step | None:
        return self.populations[identity].step if identity else None

    def name(self, identity: str) -> str:
        return self.populations[identity].gate.name if identity else ALL_EVENTS

    def percent(self, identity: str, of: str | None = None) -> float | None:
        """Of another population, by default its parent."""
        whole = self.counts.get(self.populations[identity].gate.parent if of is None else of)
        return 100 * self.counts[identity] / whole if whole and identity in self.counts else None

    def previewed(self, changed: Sequence[Gate]) -> "GateTree":
        """With these gates changed, on few enough events for a drag."""
        panel = Panel(self.sample.preview, self.panel.compensation, self.panel.other_fluorochromes)
        return GateTree.of(_overlaid(self.gates, changed), panel, self.imported, Progress(), self.layout)

    def adjustment_notes(self) -> list[str]:
        listed = "; ".join(f"{self.name(identity)} {how}" for identity, how in self.adjustments.items())
        return [f"Adjusted for this sample: {listed}."] if listed else []

    def notices(self) -> list[Notice]:
        unfit: dict[str, list[str]] = {}
        for each in self.populations.values():
            if each.problem:
                unfit.setdefault(each.problem, []).append(each.gate.name)
        texts = [f"No count for {', '.join(names)}: {problem}." for problem, names in unfit.items()]
        differing = [
            f"{self.name(identity)} ({self.counts[identity]:,} against {theirs:,})"
            for identity, theirs in self.imported.counts.items()
            if identity in self.counts and abs(self.counts[identity] - theirs) > max(5, 0.02 * theirs)
        ]
        notices = [Notice(text, "warning") for text in (*self.imported.warnings, *texts, *self.doubts)]
        notices += map(Notice, self.adjustment_notes())
        if deleted := [gate.name for gate in self.imported.gates if gate.id not in self.populations]:
            notices.append(Notice(f"Imported, but deleted by you: {', '.join(deleted)}."))
        if differing:
            vendor = self.imported.vendor
            notices.append(Notice(f"Over 2 % from {vendor}'s stored count: {', '.join(differing)}."))
        return notices


def assembled(given: Sequence[Gate], annotations: Annotations) -> list[Gate]:
    """The automatic and imported gates with the user's edits. An edit of a gate that is gone is ignored."""
    drawn = [
        gate
        for gate in _merged(annotations.gates, annotations.adjusted)
        if gate.is_drawn
        or (gate.id.startswith(UNSTABLE_PREFIX + DRAWN_PREFIX) and any(g.id == STEADY for g in given))
    ]
    gates = _overlaid([*given, *drawn], (*annotations.gates, *annotations.adjusted))
    gates = [replace(gate, parent=ROOT) if gate.parent == STEADY else gate for gate in gates]
    names, gone = (
        dict(annotations.names),
        _with_dependants(gates, {*annotations.removed, *annotations.kept_stretches}),
    )
    return _under_time_gate(
        [replace(gate, name=names.get(gate.id, gate.name)) for gate in gates if gate.id not in gone]
    )


def _under_time_gate(gates: list[Gate]) -> list[Gate]:
    """While there is a time gate it holds every top gate, and leaves out the stretches that remain."""
    top = STEADY if any(gate.id == STEADY for gate in gates) else ROOT
    stretches = tuple((gate.id, True) for gate in gates if gate.id.startswith(UNSTABLE_PREFIX))

    def placed(gate: Gate) -> Gate:
        if gate.id == STEADY:
            return replace(gate, shape=Boolean("and", stretches), dimensions=()) if stretches else gate
        is_top = gate.parent in (ROOT, STEADY) and not gate.id.startswith(UNSTABLE_PREFIX)
        return replace(gate, parent=top) if is_top else gate

    return list(map(placed, gates))


def new_identities(every: Sequence[Annotations], number: int) -> list[str]:
    """Ids that no sample has, or has had."""
    used = {
        gate.id.removeprefix(UNSTABLE_PREFIX) for each in every for gate in (*each.gates, *each.adjusted)
    }.union(*(each.removed for each in every))
    free = (identity for n in count(1) if (identity := f"{DRAWN_PREFIX}{n}") not in used)
    return [next(free) for _ in range(number)]


def adding(annotations: Annotations, gates: Sequence[Gate], this_sample_only: bool) -> Annotations:
    """A gate under one that only this sample has stays with this sample too."""
    parent = gates[0].parent
    unshared = parent.startswith(DRAWN_PREFIX) and all(gate.id != parent for gate in annotations.gates)
    if this_sample_only or unshared:
        return dataclasses.replace(annotations, adjusted=(*annotations.adjusted, *gates))
    return dataclasses.replace(annotations, gates=(*annotations.gates, *gates))


def reshaping(
    annotations: Annotations, tree: GateTree, gates: Sequence[Gate], this_sample_only: bool
) -> Annotations:
    """A gate that came with this sample, or is already adjusted for it, changes for it alone."""
    first = gates[0]
    came_with_it = first.is_automatic or (tree.imported.per_sample and not first.is_drawn)
    if this_sample_only or came_with_it or any(gate.id == first.id for gate in annotations.adjusted):
        return dataclasses.replace(annotations, adjusted=_merged(annotations.adjusted, gates))
    return dataclasses.replace(annotations, gates=_merged(annotations.gates, gates))


def reverting(annotations: Annotations, identities: set[str]) -> Annotations:
    """Without this sample's adjustment of these gates."""
    return dataclasses.replace(
        annotations, adjusted=tuple(gate for gate in annotations.adjusted if gate.id not in identities)
    )


def sharing(annotations: Annotations, gates: Sequence[Gate]) -> Annotations:
    return dataclasses.replace(
        reverting(annotations, {gate.id for gate in gates}), gates=_merged(annotations.gates, gates)
    )


def renaming(annotations: Annotations, identity: str, name: str) -> Annotations:
    return dataclasses.replace(annotations, names=tuple({**dict(annotations.names), identity: name}.items()))


def removing(annotations: Annotations, identities: set[str]) -> Annotations:
    """A stretch of time is one sample's, so it is deleted for that sample alone."""
    stretches = {identity for identity in identities if identity.startswith(UNSTABLE_PREFIX)}
    return dataclasses.replace(
        annotations,
        removed=tuple(sorted({*annotations.removed, *identities} - stretches)),
        kept_stretches=tuple(sorted({*annotations.kept_stretches, *stretches})),
    )


def restoring(annotations: Annotations) -> Annotations:
    """With the imported and automatic gates back."""
    return dataclasses.replace(
        annotations,
        removed=tuple(each for each in annotations.removed if each.startswith(DRAWN_PREFIX)),
        kept_stretches=(),
    )


def with_siblings(tree: GateTree, identity: str) -> list[Gate]:
    """A gate, followed by the other boxes of its quadrant gate."""
    gate = tree.populations[identity].gate
    return [gate, *(g for g in tree.gates if gate.quadrants and g.quadrants == gate.quadrants and g != gate)]


def _merged(gates: Sequence[Gate], changed: Sequence[Gate]) -> tuple[Gate, ...]:
    return tuple({gate.id: gate for gate in (*gates, *changed)}.values())


def _overlaid(gates: Sequence[Gate], changed: Sequence[Gate]) -> list[Gate]:
    by_id = {gate.id: gate for gate in changed}
    return [by_id.get(gate.id, gate) for gate in gates]


def _with_dependants(gates: Sequence[Gate], identities: set[str]) -> set[str]:
    def needs(gate: Gate) -> set[str]:
        return {gate.parent, *(dict(gate.shape.operands) if isinstance(gate.shape, Boolean) else ())}

    while more := {gate.id for gate in gates if needs(gate) & identities} - identities:
        identities = identities | more
    return identities
