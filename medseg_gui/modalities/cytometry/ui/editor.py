"""What the sheet, the tree and the bars share: the result on screen, the selection, and every edit."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from itertools import count

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.gating import tree
from medseg_gui.modalities.cytometry.gating.adjustments import anchoring
from medseg_gui.modalities.cytometry.gating.gates import (
    ON_AXIS,
    ROOT,
    STEADY,
    UNSTABLE_PREFIX,
    Boolean,
    Box,
    Gate,
    Plot,
    Point,
    Scale,
    Shape,
)
from medseg_gui.modalities.cytometry.gating.populations import lineage
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import PanelLayout, Span
from medseg_gui.modalities.cytometry.markers import short_name
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.plots import outlines, sheet
from medseg_gui.modalities.cytometry.plots.sheet import Placed
from medseg_gui.modalities.cytometry.report import content
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.ui import CytometryHost


class Editor(QObject):
    selection_changed = Signal()
    previewed = Signal(object)
    """A tree with a gate in mid-drag, on a part of the events."""
    plot_wanted = Signal(object)

    def __init__(self, host: CytometryHost, parent: QObject) -> None:
        super().__init__(parent)
        self.host = host
        self.settings, self.annotations = Settings(), Annotations()
        self.result: Result | None = None
        self.selected = ROOT
        self.assessment: Assessment | None = None
        """The last one for this sample, which stays on screen while the next is worked out."""
        self.this_sample_only = False
        self.reviewing = False
        """What is drawn or corrected in a review is about one patient, and stays with that sample."""

    @property
    def tree(self) -> GateTree:
        assert self.result is not None
        return self.result.tree

    @property
    def layout(self) -> PanelLayout:
        return self.host.annotations.layout or self.tree.layout

    @property
    def _manual_gate(self) -> str:
        return self.assessment.manual_gate if self.assessment else ""

    def may_change(self) -> bool:
        """Whether the sample's gates and matrix may. If not, it says why and puts the screen back."""
        if self.result and self.result.frozen:
            self.host.notify(Notice("This result is signed. Choose Amend in Review to change it.", "warning"))
            self.selection_changed.emit()
            return False
        return True

    def change(self, text: str, annotations: Annotations, gesture: object = None) -> None:
        if self.may_change():
            self.host.annotate(text, annotations, gesture)

    def select(self, identity: str) -> None:
        if identity != self.selected:
            self.selected = identity
            self.selection_changed.emit()

    def draw(self, placed: Placed, tool: str, points: Sequence[Point]) -> None:
        shapes = outlines.sketched(tool, points, len(placed.axes))
        if tool == "range" and STEADY in self.tree.counts and sheet.is_time(self.tree.sample, placed.axes[0]):
            self._drop_stretch(placed, shapes[0])
            return
        identities = self.new_identities(len(shapes))
        dimensions = tuple(
            replace(axis, scale=replace(scale, bounds=ON_AXIS))
            for axis, scale in zip(placed.plot.axes, placed.scales, strict=True)
        )
        gates = []
        for identity, shape in zip(identities, shapes, strict=True):
            name, group = self._free_name(), identities[0] if len(shapes) > 1 else ""
            if group and isinstance(shape, Box):
                name = " ".join(
                    f"{short_name(dimension.marker or dimension.channel)}{'−' if low is None else '+'}"
                    for dimension, (low, _) in zip(dimensions, shape.intervals, strict=True)
                )
            gates.append(Gate(identity, name, placed.plot.population, shape, dimensions, quadrants=group))
        self.add("Draw a gate", gates)

    def _drop_stretch(self, placed: Placed, shape: Shape) -> None:
        """While there is a time gate, a range of time is one more stretch for it to leave out."""
        identity = UNSTABLE_PREFIX + self.new_identities(1)[0]
        axes = tuple(
            replace(a, scale=scale) for a, scale in zip(placed.plot.axes, placed.scales, strict=True)
        )
        gate = Gate(identity, "Dropped by hand", ROOT, shape, axes)
        self.change("Drop a stretch of time", tree.adding(self.annotations, [gate], this_sample_only=True))
        self.select(identity)

    def add(self, text: str, gates: Sequence[Gate]) -> None:
        if self.may_change():
            self.host.annotate(
                text, tree.adding(self.annotations, gates, self.this_sample_only or self.reviewing)
            )
            self.select(gates[-1].id)

    def combine(self, operator: str, identities: Sequence[str]) -> None:
        """ "and", "or" or "not" of populations, beside them if they are siblings."""
        parents = {self.tree.populations[identity].gate.parent for identity in identities}
        shape = Boolean(
            "or" if operator == "or" else "and", tuple((key, operator == "not") for key in identities)
        )
        names = map(self.tree.name, identities)
        name = f"not {' nor '.join(names)}" if operator == "not" else f" {operator} ".join(names)
        (identity,) = self.new_identities(1)
        self.add("Combine gates", [Gate(identity, name, parents.pop() if len(parents) == 1 else ROOT, shape)])

    def reshape(self, gates: Sequence[Gate]) -> None:
        """A correction of the manual gate, or of one above it, becomes the stated result."""
        if not self.may_change():
            return
        changes = tree.reshaping(self.annotations, self.tree, gates, self.this_sample_only or self.reviewing)
        is_shared = changes.gates != self.annotations.gates
        if is_shared and any(each.gate == gates[0].id for each in self.layout.following):
            layout = anchoring(self.layout, self.tree, gates[0]) or self.layout
            changes = dataclasses.replace(changes, layout=layout)
        study = self.host.study.with_annotations(changes)
        if (
            self._manual_gate
            and not gates[0].is_automatic
            and gates[0].id in lineage(self.tree.populations, self._manual_gate)
        ):
            study = study.with_settings(dataclasses.replace(self.host.settings, source="manual"))
        self.host.edit(f"Change {gates[0].name}", study)

    def follow(self, identity: str, wanted: bool) -> None:
        others = tuple(each for each in self.layout.following if each.gate != identity)
        layout: PanelLayout | None = replace(self.layout, following=others)
        if wanted:
            layout = anchoring(self.layout, self.tree, self.tree.populations[identity].gate)
        if layout is None:
            self.host.notify(Notice("This gate holds too few events here to follow them.", "warning"))
        elif self.may_change():
            shared = dataclasses.replace(self.annotations, layout=layout)
            if wanted:
                shared = tree.sharing(shared, tree.with_siblings(self.tree, identity))
            self.host.annotate("Follow the population" if wanted else "Stop following", shared)

    def lay_out(self, text: str, gesture: object = None, **changes: object) -> None:
        layout = replace(self.layout, **changes)
        self.host.annotate(text, dataclasses.replace(self.host.annotations, layout=layout), gesture)

    def zoom(self, placed: Placed, ends: Sequence[Span] | None, gesture: object = None) -> None:
        """To these values on each axis, or with None to the whole scales."""
        zooms = [each for each in self.layout.zooms if not self._is_same(each[0], placed.plot)]
        own = [(placed.plot, tuple(ends))] if ends else []
        self.lay_out("Zoom a plot", gesture, zooms=(*zooms, *own))

    def close_plot(self, plot: Plot) -> None:
        self.lay_out("Close a plot", closed=(*self.layout.closed, plot))

    def _is_same(self, first: Plot, second: Plot) -> bool:
        return sheet.key_of(self.tree, first) == sheet.key_of(self.tree, second)

    def new_identities(self, number: int) -> list[str]:
        study = self.host.study
        return tree.new_identities([study.inputs(source).annotations for source in study.sources], number)

    def rename(self, identity: str, name: str) -> None:
        if not self.may_change():
            return
        study = self.host.study.with_annotations(tree.renaming(self.annotations, identity, name))
        if self._manual_gate == identity:
            study = study.with_settings(
                dataclasses.replace(self.settings, target=name)
            )  # The manual gate is known by its name.
        self.host.edit("Rename a gate", study)

    def remove(self, identities: Sequence[str]) -> None:
        known = [key for key in identities if key in self.tree.populations]
        if gates := [gate for key in known for gate in tree.with_siblings(self.tree, key)]:
            self.select(ROOT)
            self.change(f"Delete {gates[0].name}", tree.removing(self.annotations, {g.id for g in gates}))

    def revert(self, identity: str) -> None:
        identities = {gate.id for gate in tree.with_siblings(self.tree, identity)}
        self.change("Drop the adjustment", tree.reverting(self.annotations, identities))

    def share(self, identity: str) -> None:
        gates = tree.with_siblings(self.tree, identity)
        self.change("Use for all samples", tree.sharing(self.annotations, gates))

    def open_child_plot(self, identity: str) -> None:
        """Or turn to the population's plot, if it has one."""
        plots = sheet.sheet_of(self.tree, self.annotations)
        own = [each.plot for each in plots if each.plot.population == identity]
        if own:
            self.plot_wanted.emit(own[0])
        else:
            self.add_plot(identity)

    def add_plot(self, identity: str) -> None:
        if identity in self.tree.counts:
            self.change_plot(
                None, sheet.child_plot(self.tree, identity, sheet.sheet_of(self.tree, self.annotations))
            )

    def change_plot(self, old: Plot | None, new: Plot | None) -> None:
        plots = list(sheet.listed_plots(self.tree, self.annotations))
        place = plots.index(old) if old in plots else len(plots)
        plots[place : place + 1] = [new] if new else []
        layout = replace(
            self.layout,
            closed=tuple(each for each in self.layout.closed if not (new and self._is_same(each, new))),
            order=tuple(new if new and each == old else each for each in self.layout.order),
        )
        changes = dataclasses.replace(self.host.annotations, plots=tuple(plots), layout=layout)
        self.host.annotate("Change the plots", changes)
        if new:
            self.plot_wanted.emit(new)

    def rescale(self, name: str, scale: Scale | None, gesture: object = None) -> None:
        scales = {**dict(self.annotations.scales), name: scale}
        self.host.annotate(
            "Change an axis",
            dataclasses.replace(
                self.host.annotations, scales=tuple((key, each) for key, each in scales.items() if each)
            ),
            gesture,
        )

    def export_population(self, identity: str) -> None:
        write = partial(content.write_population, self.tree, identity, False)
        self.host.save_file("Export the population, without identifiers", "population.fcs", write)

    def _free_name(self) -> str:
        taken = {gate.name for gate in (*self.tree.gates, *tree.assembled([], self.annotations))}
        return next(name for number in count(1) if (name := f"P{number}") not in taken)
