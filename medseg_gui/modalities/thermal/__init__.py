"""Thermograms: measurements, and classifiers validated over subjects (Ornek et al. 2020)."""

from functools import partial
from pathlib import Path

from medseg_gui.core.contract import ExtraCommand, Listing, Modality
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions
from medseg_gui.core.study import Study
from medseg_gui.modalities.thermal import recognition
from medseg_gui.modalities.thermal.settings import Annotations, Settings


def _listing(path: Path) -> Listing | None:
    table = recognition.labels_table(path)
    return Listing(table, "labels", partial(_listed, table)) if table else None


def _listed(table: Path) -> list[Path]:
    from medseg_gui.modalities.thermal.cohort.labels import read_labels

    return list(read_labels(table))


def _cohort(
    values: list[str], study: Study[Settings, Annotations], options: ReportOptions, progress: Progress
) -> Report:
    from medseg_gui.modalities.thermal.cohort.command import report_table

    return report_table(MODALITY, Path(values[0]).resolve(), study, options, progress)


MODALITY = Modality(
    name="thermal",
    title="Thermal",
    package=__name__,
    purpose="Measure skin temperatures, compare left with right, follow rewarming, and classify a cohort.",
    opens="InfraTec IRB and IRBIS text, FLIR JPEG, SEQ and CSQ, CSV and Excel matrices, and TIFF",
    patterns=" ".join(f"*{suffix}" for suffix in recognition.SUFFIXES),
    recognise=recognition.recognise,
    settings=Settings,
    annotations=Annotations,
    commands=(
        ExtraCommand(
            "--cohort", "TABLE", "train and validate on a table with columns file, subject and label", _cohort
        ),
    ),
    attaches=recognition.attaches,
    listing=_listing,
)
