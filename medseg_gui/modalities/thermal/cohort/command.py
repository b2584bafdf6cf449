"""A labels table trained and validated from the command line."""

from dataclasses import replace
from pathlib import Path

from medseg_gui.core.contract import Modality
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, ReportOptions
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.thermal.cohort.evaluation import evaluate, gather
from medseg_gui.modalities.thermal.cohort.labels import read_labels
from medseg_gui.modalities.thermal.engine import COMBINER
from medseg_gui.modalities.thermal.report.cohort import report_cohort
from medseg_gui.modalities.thermal.settings import Annotations, Settings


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
