"""The thermal tab's side of the contract."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from medseg_gui.core.contract import Combiner, Engine, Modality
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Metric, Notice, Report, ReportOptions, Summary
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.thermal.cohort.evaluation import Evaluation, evaluate, gather
from medseg_gui.modalities.thermal.cohort.labels import read_labels
from medseg_gui.modalities.thermal.cohort.model_file import load_model
from medseg_gui.modalities.thermal.cohort.scoring import Scored, score_subjects, scores_table
from medseg_gui.modalities.thermal.example.files import write_example
from medseg_gui.modalities.thermal.measures.course import Course, course_figure, course_table, courses
from medseg_gui.modalities.thermal.pipeline import AnalysedThermogram, analyse, condense
from medseg_gui.modalities.thermal.readers import load
from medseg_gui.modalities.thermal.report.cohort import report_cohort
from medseg_gui.modalities.thermal.report.content import report, summarise
from medseg_gui.modalities.thermal.settings import Annotations, Settings

_PLOTTED_COURSES = 6


@dataclass(frozen=True, eq=False)
class StudyOverview:
    count: int
    courses: list[Course]
    scored: list[Scored]
    """Empty unless a saved model is chosen."""
    evaluation: Evaluation | None = None
    obstacle: Notice | None = None
    """Why there is no evaluation."""


def combine(analysed: Sequence[AnalysedThermogram], settings: Settings, progress: Progress) -> StudyOverview:
    with_model = [
        each for each in analysed if settings.model and each.inputs.settings.model == settings.model
    ]
    scored = score_subjects(load_model(settings.model), with_model) if settings.model else []
    combined = StudyOverview(len(analysed), courses(analysed), scored)
    try:
        return replace(combined, evaluation=evaluate(gather(analysed, settings), settings, progress))
    except UserError as error:
        labelled = any(each.result.entry.label for each in analysed)
        return replace(combined, obstacle=Notice(str(error), "warning" if labelled else "info"))


def report_combined(combined: StudyOverview, options: ReportOptions) -> Report:
    if combined.evaluation:
        whole = report_cohort(combined.evaluation, options)
    else:
        # The obstacle may name a subject or a file.
        failed = combined.obstacle is not None and combined.obstacle.level != "info"
        withheld = Notice(
            "No classifier was trained. The Cohort page, or --identifiers, says why.", "warning"
        )
        notices = [combined.obstacle if combined.obstacle and options.identifiers else withheld] * failed
        summary = Summary([Metric("Thermograms", combined.count)], notices=notices)
        whole = Report("Thermograms", summary, values={"thermograms": combined.count})
    if combined.scored:
        scores = scores_table(combined.scored, options.identifiers)
        whole = replace(
            whole, blocks=[*whole.blocks, scores], files={**whole.files, "scores.csv": scores.write}
        )
    if not combined.courses:
        return whole
    table = course_table(combined.courses, options.identifiers)
    blocks: list[Block] = []
    if len(combined.courses) <= _PLOTTED_COURSES:
        for number, course in enumerate(combined.courses, 1):
            name = (options.identifiers and course.subject) or f"subject {number}"
            blocks.append(course_figure(course, f"Course of {name}"))
        blocks.append(table)
    return replace(whole, blocks=[*whole.blocks, *blocks], files={**whole.files, "course.csv": table.write})


def report_table(
    modality: Modality[Settings, Annotations],
    table: Path,
    study: Study[Settings, Annotations],
    options: ReportOptions,
    progress: Progress,
) -> Report:
    """`--cohort`. Any file that fails stops it, as a result on the rest would pass for one on all."""
    files = [file for file, entry in read_labels(table).items() if entry.label]
    if missing := [file for file in files if not file.exists()]:
        raise UserError(
            f"{len(missing)} of its {len(files)} files cannot be found, such as {missing[0]}. "
            "Paths must be absolute, or relative to the table.",
            table,
        )
    settings = replace(study.settings, labels=table)
    cohort = Study(settings, study.annotations, tuple(map(Source.at, files)))
    analysed, errors = Runner(modality, cohort).condense_all(COMBINER, progress.part(0, 0.4))
    if errors:
        raise UserError(f"{errors[0]} ({len(errors)} of {len(files)} files failed.)")
    evaluation = evaluate(gather(analysed, settings), settings, progress.part(0.4, 1))
    hashes = {"table_sha256": fingerprint(table), "files_sha256": [fingerprint(file) for file in files]}
    whole = report_cohort(evaluation, options)
    origin = Notice(f"Labels table SHA-256: {hashes['table_sha256']}")
    return replace(whole, blocks=[*whole.blocks, origin], values={**whole.values, **hashes})


COMBINER = Combiner(condense, combine, report_combined)
ENGINE = Engine(load, analyse, summarise, report, write_example, COMBINER)
