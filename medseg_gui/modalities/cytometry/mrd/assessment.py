"""Residual disease: from a library or diagnosis, from marked clusters, or from a manual gate."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry.automatic import cleanup
from medseg_gui.modalities.cytometry.gating.compensation import NO_MATRIX
from medseg_gui.modalities.cytometry.gating.gates import STEADY
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.markers import is_antibody
from medseg_gui.modalities.cytometry.mrd import pipeline, quality
from medseg_gui.modalities.cytometry.mrd.gated_events import manual_gate
from medseg_gui.modalities.cytometry.mrd.library import Library, open_library
from medseg_gui.modalities.cytometry.mrd.markable_clusters import MarkableClusters
from medseg_gui.modalities.cytometry.mrd.statement import Statement
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis
from medseg_gui.modalities.cytometry.mrd.units import Matching
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_FEWEST_CELLS = 200
_FEWEST_CLUSTERED = 30
_FEWEST_SHARED = 4  # Antibodies that a follow-up must share with its diagnosis.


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
    notices: list[Notice] = field(default_factory=list)

    @property
    def channels(self) -> tuple[tuple[str, str], ...]:
        """Each marker that the sample has, with its channel's name."""
        return tuple(
            (marker, channel.name) for marker in self.markers if (channel := self.matching.channel(marker))
        )

    @property
    def stated(self) -> Answer:
        return self.manual if self.manual and self.states_manual else self.automatic


def assess(
    tree: GateTree,
    settings: Settings,
    annotations: Annotations,
    diagnosis: Diagnosis | None,
    progress: Progress,
) -> Assessment:
    library = open_library(settings.library) if settings.library else None
    matching, nothing = Matching.of(tree.sample, settings.markers), np.zeros(len(tree.sample), bool)
    diagnosis, markers, unguided = _guidance(diagnosis, library, matching, settings)
    source = " and ".join(name for name, used in (("library", library), ("diagnosis", diagnosis)) if used)
    counted = tree.members(_denominator(tree, settings))
    total = int(np.count_nonzero(counted))

    def answer(source: str, blasts: Array, atypical: int = 0) -> Answer:
        # Blasts that a gate holds outside the denominator are cells all the same.
        sizes = int(np.count_nonzero(blasts)), int(np.count_nonzero(blasts | counted))
        return Answer(source, blasts, Statement.of(*sizes, settings, atypical))

    def withheld(reason: object) -> Answer:
        return Answer(source or "marked clusters", nothing, Statement.withheld(str(reason), total))

    found = Assessment(matching, markers, withheld(""))
    found.notices += [*_cautions(tree, settings), *unguided]
    try:
        found.manual_gate = manual_gate(tree, settings)
    except UserError as error:
        found.notices.append(Notice(f"There is no manual result. {error}", "warning"))
    try:
        require_compensation(tree)
        if found.manual_gate:
            found.manual = answer("manual gate", tree.members(found.manual_gate))
        if source:
            blasts = _searched(found, tree, library, diagnosis, settings, progress)
            found.automatic = answer(
                source, blasts, 0 if found.atypical is None else int(found.atypical.sum())
            )
        else:
            found.automatic = answer("marked clusters", _from_clusters(found, tree, annotations))
    except Withheld as reason:
        found.automatic = withheld(reason)
    found.states_manual = settings.source == "manual" or (not source and found.marked is None)
    if settings.source == "manual" and found.manual is None:
        found.automatic = withheld("there is no manual gate that can be counted")
    return found


def _denominator(tree: GateTree, settings: Settings) -> str:
    wanted = {"nucleated": cleanup.SINGLETS, "intact": cleanup.INTACT}.get(settings.denominator)
    return cleanup.innermost(tree, wanted or STEADY)


def _cautions(tree: GateTree, settings: Settings) -> list[Notice]:
    notices = []
    if trouble := pipeline.instability(tree.sample):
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


def _guidance(
    diagnosis: Diagnosis | None, library: Library | None, matching: Matching, settings: Settings
) -> tuple[Diagnosis | None, Sequence[str], list[Notice]]:
    """The diagnosis if it can guide this sample, the markers to search on, and why it cannot."""
    markers = library.channels if library else matching.markers()
    if diagnosis is None or (library and settings.method != "adaptive"):
        return None, markers, []
    needed = library.channels if library else diagnosis.channels
    shared = [each for each in needed if each in diagnosis.channels and matching.channel(each)]
    if len(shared) == len(needed) or (not library and sum(map(is_antibody, shared)) >= _FEWEST_SHARED):
        return diagnosis, shared, []
    lacking = ", ".join(each for each in needed if each not in shared)
    return (
        None,
        markers,
        [Notice(f"The diagnosis is not used: it does not share {lacking} with this sample.", "warning")],
    )


def _searched(
    found: Assessment,
    tree: GateTree,
    library: Library | None,
    diagnosis: Diagnosis | None,
    settings: Settings,
    progress: Progress,
) -> Array:
    sample, compensation = tree.sample, tree.panel.compensation
    if library and library.synthetic and not sample.synthetic:
        raise Withheld("a synthetic library is never applied to a real sample")
    if library and not library.entries:
        raise Withheld("the library is empty")
    if lacking := [marker for marker in found.markers if not found.matching.channel(marker)]:
        raise Withheld(f"the sample lacks {', '.join(lacking)}")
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
    try:
        result = pipeline.search(
            sample, matrix, tree.step(intact), found.channels, library, settings.method, diagnosis, progress
        )
    except UserError as error:
        raise Withheld(str(error).rstrip(".")) from error
    if result is None:
        raise Withheld("the sample is unlike the library")
    blasts = result.probabilities > settings.threshold
    suspects = np.zeros_like(blasts) if result.suspects is None else result.suspects & ~blasts
    # Beside a detected population, a few more events would not change the statement.
    is_detected = np.count_nonzero(blasts) >= settings.detection_limit
    if (count := np.count_nonzero(suspects)) >= settings.detection_limit * (2 if is_detected else 1):
        found.atypical = suspects
        found.notices.append(
            Notice(f"An atypical population of {count:,} events is not counted. Review it.", "warning")
        )
    return blasts


def _from_clusters(found: Assessment, tree: GateTree, annotations: Annotations) -> Array:
    cells = cleanup.innermost(tree, cleanup.B_CELLS)
    if tree.counts[cells] < _FEWEST_CLUSTERED or not found.markers:
        raise Withheld("there are too few cells to cluster, so draw a gate called Blasts")
    found.clusters = pipeline.markable_clusters(
        tree.sample, tree.panel.compensation.applied, tree.step(cells), found.channels, annotations.file_order
    )
    if annotations.blast_clusters is None:
        raise Withheld("mark clusters or gate the blasts")
    found.marked = found.clusters.marked(annotations.blast_clusters)
    if found.marked is None:
        raise Withheld("the clusters have changed, so mark them again")
    return np.isin(found.clusters.labels, found.marked)
