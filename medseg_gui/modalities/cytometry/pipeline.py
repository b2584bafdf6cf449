"""From a file and the user's choices to counted populations, and on to residual disease."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage, stage
from medseg_gui.modalities.cytometry.automatic.cleanup import automatic_gates
from medseg_gui.modalities.cytometry.automatic.time_gate import find_unstable, time_gates
from medseg_gui.modalities.cytometry.exchange.documents import Imported, OtherSamples
from medseg_gui.modalities.cytometry.exchange.pipeline import import_gates
from medseg_gui.modalities.cytometry.gating import compensation
from medseg_gui.modalities.cytometry.gating.adjustments import adjusted
from medseg_gui.modalities.cytometry.gating.gates import Matrix, Step
from medseg_gui.modalities.cytometry.gating.pipeline import members
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.gating.tree import GateTree, assembled
from medseg_gui.modalities.cytometry.measures import CountedVolume, measure
from medseg_gui.modalities.cytometry.mrd import cases, course, sign_off
from medseg_gui.modalities.cytometry.mrd.assessment import Withheld, assess, require_compensation
from medseg_gui.modalities.cytometry.mrd.gated_events import diagnosis_of, manual_gate
from medseg_gui.modalities.cytometry.mrd.phenotype import phenotype_of
from medseg_gui.modalities.cytometry.mrd.pipeline import case_table
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint, Diagnosis
from medseg_gui.modalities.cytometry.mrd.units import Matching
from medseg_gui.modalities.cytometry.readers import EventFile, load
from medseg_gui.modalities.cytometry.readers.matrix_table import read_matrix
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.templates.template import Template

read_template = file_stage(keep=4)(Template.read)
unstable_flow = stage(find_unstable)


def analyse(data: EventFile, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    if annotations.ledger.signed and (signed := annotations.ledger.holding(fingerprint(data.path))):
        return _with_medians(sign_off.thawed(data, settings, annotations, signed, progress), progress)
    settings = with_case(settings, data.path)
    result = Result(
        gated(data, settings, annotations, progress.part(0, 0.2)), settings, annotations, len(data)
    )
    volume = CountedVolume.of(result.tree, settings)
    result = replace(result, numbers=measure(result.tree, volume), volume=volume)
    result = _with_medians(result, progress.part(0.2, 0.3))
    if settings.measures_mrd:
        progress.partial(lambda: result)
        diagnosis, remarks = _diagnosis(data.path, settings, annotations, progress)
        mrd = assess(result.tree, settings, annotations, diagnosis, progress.part(0.3, 1))
        result = replace(
            result, mrd=mrd, phenotype=phenotype_of(result.tree, mrd), diagnosis=diagnosis, remarks=remarks
        )
    return sign_off.with_earlier_signatures(result)


def gated(data: EventFile, settings: Settings, annotations: Annotations, progress: Progress) -> GateTree:
    progress.check()
    sample = data.sample(settings.data_set, progress)
    imported = _imported(sample, settings)
    candidates = {
        "your edited matrix": annotations.matrix,
        f"the {imported.vendor} workspace's matrix": imported.matrix,
        "the CSV's matrix": read_matrix(settings.compensation) if settings.compensation else None,
        "the file's $COMP": compensation.comp_keyword(sample) if settings.comp_keyword else None,
    }
    panel = Panel(
        sample, compensation.choose(sample, settings.compensate, candidates), settings.other_fluorochromes
    )
    template = read_template(settings.template).fitted(sample) if settings.template else Template(())
    imported, layout = template.added_to(imported), annotations.layout or template.layout
    automatic = time_gates(sample, unstable_flow(sample)) if settings.time_gate else []
    if settings.measures_mrd or template.needs_cleanup:
        some = sample.preview if annotations.file_order else sample.steady_preview
        automatic += automatic_gates(Panel(some, panel.compensation), Matching.of(sample, settings.markers))
    given = [*automatic, *imported.gates]
    by_hand = {gate.id for gate in annotations.adjusted} & {gate.id for gate in (*given, *annotations.gates)}
    own = adjusted(assembled(given, annotations), panel, layout, by_hand)
    tree = GateTree.of(own.gates, panel, imported, progress, layout)
    return replace(tree, adjustments=own.how, doubts=tuple(own.doubts))


def with_case(settings: Settings, path: Path) -> Settings:
    row = case_table(settings.cases).row_of(path) if settings.cases else None
    return row.applied_to(settings) if row else settings


def files_of_case(settings: Settings, path: Path) -> list[Path]:
    """The samples and gates that the table of cases lists for this sample's case."""
    with suppress(UserError, OSError):
        if settings.cases:
            table = case_table(settings.cases)
            rows = table.of_case(with_case(settings, path).case)
            return [file for row in rows for file in (table.file_of(row, path.parent), row.gates) if file]
    return []


def course_of(result: Result, progress: Progress) -> list[CoursePoint]:
    """Of the sample's case, up to its own time point: signed results, and the files of a table of cases."""
    settings, path = result.settings, result.tree.sample.path
    if result.frozen or not settings.case:
        return list(result.frozen.outcome.course) if result.frozen else []
    listed = []
    if settings.cases and (table := case_table(settings.cases)):
        shared, other = Annotations(diagnoses=result.annotations.diagnoses), _for_another_file(settings)
        rows = table.of_case(settings.case)
        files = [table.file_of(row, path.parent) for row in rows]
        stamped = [*other.files(), *files_of_case(settings, path)]
        for file in files:
            if file and file != path:
                with suppress(UserError, OSError):
                    listed.append(_point(file, other, shared, progress, *stamped))
    signed = [point for point in sign_off.other_points(result) if cases.is_same(point.case, settings.case)]
    own = course.point_of(result)
    points = cases.in_order({point.sha256: point for point in (*listed, *signed, own)}.values())
    last = max(place for place, point in enumerate(points) if point.time_point == own.time_point)
    return points[: last + 1]


def _imported(sample: Sample, settings: Settings) -> Imported:
    if settings.sample_gates is None:
        return import_gates(sample, settings.gates) if settings.gates else Imported()
    try:
        return import_gates(sample, settings.sample_gates)
    except OtherSamples:
        return Imported(warnings=["“This sample's gates” holds other samples only, and is not used."])


def _kept_diagnosis(path: Path, settings: Settings, annotations: Annotations) -> Diagnosis | None:
    """The case's, by preference from the same tube. A diagnosis does not guide itself."""
    own = [each for each in annotations.diagnoses if cases.is_same(each.case, settings.case)]
    if not own or any(each.sha256 == fingerprint(path) for each in own):
        return None
    return min(own, key=lambda each: not cases.is_same(each.tube, settings.tube))


def _diagnosis(
    path: Path, settings: Settings, annotations: Annotations, progress: Progress
) -> tuple[Diagnosis | None, tuple[str, ...]]:
    """The one that the user chose, or else the first time point of a table of cases; or why there is none."""
    if not settings.cases or any(cases.is_same(each.case, settings.case) for each in annotations.diagnoses):
        return _kept_diagnosis(path, settings, annotations), ()
    table = case_table(settings.cases)
    if not (rows := table.of_case(settings.case)):
        return None, () if settings.case else ("The table of cases has no row for this sample.",)
    first = [row for row in rows if cases.is_same(row.time_point, rows[0].time_point)]
    row = min(first, key=lambda row: not cases.is_same(row.tube, settings.tube))
    if table.row_of(path) in first or not (row.gates or settings.gates):
        return None, ()
    if (file := table.file_of(row, path.parent)) is None:
        return None, ("The diagnosis is not used: its file was not found.",)
    other = row.applied_to(replace(_for_another_file(settings), library=None))
    try:
        return _listed_diagnosis(file, other, progress, *other.files()), ()
    except (UserError, OSError, Withheld):
        return None, (
            "The diagnosis is not used: its file and gates give too few blasts, or cannot be read.",
        )


def _for_another_file(settings: Settings) -> Settings:
    return replace(
        settings,
        case="",
        time_point="",
        tube="",
        sample_gates=None,
        source="automatic",
        data_set=1,
        medians=False,
    )


@file_stage(keep=16)
def _listed_diagnosis(path: Path, settings: Settings, progress: Progress, *stamped: Path) -> Diagnosis:
    quietly = Progress(cancelled=progress.cancelled)
    tree = gated(load(path, quietly), settings, Annotations(), quietly)
    require_compensation(tree)
    gate = manual_gate(tree, settings)
    return diagnosis_of(tree, tree.members(gate) & bool(gate), settings)


@file_stage(keep=256)
def _point(
    path: Path, settings: Settings, annotations: Annotations, progress: Progress, *stamped: Path | None
) -> CoursePoint:
    quietly = Progress(cancelled=progress.cancelled)
    return course.point_of(analyse(load(path, quietly), settings, annotations, quietly))


def _with_medians(result: Result, progress: Progress) -> Result:
    if not result.settings.medians:
        return result
    progress.partial(lambda: result)
    return replace(result, medians=_medians(result.tree, progress))


def _medians(tree: GateTree, progress: Progress) -> dict[str, Array]:
    matrix = tree.panel.compensation.applied
    return {
        identity: _median(tree.sample, matrix, tree.step(identity))
        for identity in progress.each([key for key, count in tree.counts.items() if count], "Medians")
    }


@stage
def _median(sample: Sample, matrix: Matrix | None, step: Step | None) -> Array:
    panel, events = Panel(sample, compensation.Compensation(matrix, "")), members(sample, step)
    columns = (panel.values(channel.name)[events] for channel in sample.channels)
    return np.array([np.nan if np.isnan(values).all() else np.nanmedian(values) for values in columns])
