"""One sample's residual disease: from the library, from marked clusters, or from a manual gate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.compensation import NO_MATRIX, Compensation
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.gating.populations import Panel, Step, members, named
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd import blast_search, quality
from medseg_gui.modalities.cytometry.mrd.blast_search import BlastSearch
from medseg_gui.modalities.cytometry.mrd.library import Library, open_library
from medseg_gui.modalities.cytometry.mrd.markable_clusters import MarkableClusters
from medseg_gui.modalities.cytometry.mrd.statement import Statement
from medseg_gui.modalities.cytometry.mrd.units import Matching, in_units
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_FEWEST_CELLS = 200
_FEWEST_CLUSTERED = 30


class Withheld(Exception):
    """Why there is no confident number."""


@dataclass(frozen=True, eq=False)
class Answer:
    source: str
    blasts: Array
    """One Boolean for each event in the file."""
    statement: Statement


@dataclass(eq=False)
class Assessment:
    matching: Matching
    markers: Sequence[str]
    """Those that the automatic answer needs."""
    automatic: Answer
    manual: Answer | None = None
    manual_gate: str = ""
    states_manual: bool = False
    atypical: Array | None = None
    clusters: MarkableClusters | None = None
    marked: list[int] | None = None
    borderline: bool = False
    notices: list[Notice] = field(default_factory=list)

    @property
    def stated(self) -> Answer:
        return self.manual if self.manual and self.states_manual else self.automatic


def assess(tree: GateTree, settings: Settings, annotations: Annotations, progress: Progress) -> Assessment:
    library = open_library(settings.library) if settings.library else None
    matching, nothing = Matching.of(tree.sample, settings.markers), np.zeros(len(tree.sample), bool)
    counted = tree.members(_denominator(tree, settings))
    total = int(np.count_nonzero(counted))

    def answer(source: str, blasts: Array, atypical: int = 0) -> Answer:
        # Blasts that a gate holds outside the denominator are cells all the same.
        sizes = int(np.count_nonzero(blasts)), int(np.count_nonzero(blasts | counted))
        return Answer(source, blasts, Statement.of(*sizes, settings, atypical))

    def withheld(reason: object) -> Answer:
        return Answer(
            "library" if library else "marked clusters", nothing, Statement.withheld(str(reason), total)
        )

    found = Assessment(matching, library.channels if library else matching.markers(), withheld(""))
    found.notices += _cautions(tree, settings)
    try:
        found.manual_gate = manual_gate(tree, settings)
    except UserError as error:
        found.notices.append(Notice(f"There is no manual result. {error}", "warning"))
    try:
        require_compensation(tree)
        if found.manual_gate:
            found.manual = answer("manual gate", tree.members(found.manual_gate))
        if library:
            blasts = _from_library(found, tree, library, settings, progress)
            found.automatic = answer(
                "library", blasts, 0 if found.atypical is None else int(found.atypical.sum())
            )
        else:
            found.automatic = answer("marked clusters", _from_clusters(found, tree, annotations))
    except Withheld as reason:
        found.automatic = withheld(reason)
    found.states_manual = settings.source == "manual" or (library is None and found.marked is None)
    if settings.source == "manual" and found.manual is None:
        found.automatic = withheld("there is no manual gate that can be counted")
    return found


def manual_gate(tree: GateTree, settings: Settings) -> str:
    """The id of the user's own gate for the target, or none."""
    if settings.target:
        return named(tree.populations, settings.target).gate.id
    every = [
        each
        for each in tree.populations.values()
        if re.fullmatch(r"(?i)blast(s|en)?", each.gate.name.strip())
    ]
    return (
        named(tree.populations, every[0].path if len(every) == 1 else every[0].gate.name).gate.id
        if every
        else ""
    )


def _denominator(tree: GateTree, settings: Settings) -> str:
    wanted = {"nucleated": cleanup.SINGLETS, "intact": cleanup.INTACT}.get(settings.denominator)
    return cleanup.innermost(tree, wanted) if wanted else ""


def _cautions(tree: GateTree, settings: Settings) -> list[Notice]:
    notices = []
    if trouble := quality.instability(tree.sample):
        notices.append(Notice(f"Unstable flow: {trouble}. Look at the time plot.", "warning"))
    needed = {cleanup.NUCLEATED: "nucleated cells", cleanup.SINGLETS: "singlets"}
    if settings.denominator != "all" and (
        lacking := [name for key, name in needed.items() if key not in tree.counts]
    ):
        notices.append(Notice(f"The denominator has no gate for {' or '.join(lacking)}.", "warning"))
    return notices


def require_compensation(tree: GateTree) -> None:
    compensation = tree.panel.compensation
    if compensation.problem or (not compensation.enabled and (tree.sample.matrix or tree.imported.matrix)):
        raise Withheld("the sample is not compensated")


def _from_library(
    found: Assessment, tree: GateTree, library: Library, settings: Settings, progress: Progress
) -> Array:
    sample, compensation = tree.sample, tree.panel.compensation
    if library.synthetic and not sample.synthetic:
        raise Withheld("a synthetic library is never applied to a real sample")
    if not library.entries:
        raise Withheld("the library is empty")
    if lacking := [marker for marker in library.channels if not found.matching.channel(marker)]:
        raise Withheld(f"the sample lacks {', '.join(lacking)}")
    channels = [channel for marker in library.channels if (channel := found.matching.channel(marker))]
    matrix = compensation.applied
    if matrix is None or np.count_nonzero(matrix.rows) == len(matrix.rows):
        if spill := quality.visible_spillover(
            sample, [each for each in sample.channels if each.marker and not each.linear]
        ):
            raise Withheld(f"the sample is not compensated ({spill})")
        if compensation.source == NO_MATRIX and sample.keywords:
            found.notices.append(
                Notice("The file has no matrix, and is taken as already compensated.", "warning")
            )
    intact = cleanup.innermost(tree, cleanup.INTACT)
    if tree.counts[intact] < _FEWEST_CELLS:
        raise Withheld(f"insufficient cells, as fewer than {_FEWEST_CELLS} are intact")
    names = tuple(channel.name for channel in channels)
    try:
        result = _finding(sample, matrix, tree.step(intact), names, library, settings.method, progress)
    except UserError as error:
        raise Withheld(str(error).rstrip(".")) from error
    if result is None:
        raise Withheld("the sample is unlike the library")
    inside, blasts = tree.members(intact), np.zeros(len(sample), bool)
    blasts[inside] = result.probabilities > settings.threshold
    limits = settings.quantification_limit, settings.detection_limit
    if suspects := [each.events for each in result.suspects if len(each.events) >= limits[each.strong]]:
        found.atypical = np.zeros(len(sample), bool)
        found.atypical[np.flatnonzero(inside)[np.concatenate(suspects)]] = True
        found.atypical &= ~blasts
        text = f"An atypical population of {found.atypical.sum():,} events is not counted. Review it."
        found.notices.append(Notice(text, "warning"))
    found.borderline = result.borderline
    return blasts


def _from_clusters(found: Assessment, tree: GateTree, annotations: Annotations) -> Array:
    cells = cleanup.innermost(tree, cleanup.B_CELLS)
    if tree.counts[cells] < _FEWEST_CLUSTERED or not found.markers:
        raise Withheld("there are too few cells to cluster, so draw a gate called Blasts")
    names = tuple(channel.name for marker in found.markers if (channel := found.matching.channel(marker)))
    found.clusters = _clusters(
        tree.sample, tree.panel.compensation.applied, tree.step(cells), names, tuple(found.markers)
    )
    if annotations.blast_clusters is None:
        raise Withheld("mark clusters or gate the blasts")
    found.marked = found.clusters.marked(annotations.blast_clusters)
    if found.marked is None:
        raise Withheld("the clusters have changed, so mark them again")
    return np.isin(found.clusters.labels, found.marked)


def _events(sample: Sample, matrix: Matrix | None, step: Step | None, names: Sequence[str]) -> Array:
    panel = Panel(sample, Compensation(matrix, ""))
    return in_units(panel, [sample.channel(name) for name in names], np.flatnonzero(members(sample, step)))


@stage
def _finding(
    sample: Sample,
    matrix: Matrix | None,
    step: Step | None,
    names: tuple[str, ...],
    library: Library,
    method: str,
    progress: Progress,
) -> BlastSearch | None:
    events = _events(sample, matrix, step, names)
    return (
        None
        if blast_search.is_unlike(library, events)
        else blast_search.find(library, method, events, progress)
    )


@stage
def _clusters(
    sample: Sample, matrix: Matrix | None, step: Step | None, names: tuple[str, ...], markers: tuple[str, ...]
) -> MarkableClusters:
    return MarkableClusters.of(markers, _events(sample, matrix, step, names), members(sample, step))
