"""A clinic's own classifier, trained on its confirmed studies and tested on each one left out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Notice, Report, Summary, Table
from medseg_gui.core.runner import Runner
from medseg_gui.modalities.capsule.automatic import classifier
from medseg_gui.modalities.capsule.automatic.pipeline import descriptions
from medseg_gui.modalities.capsule.landmarks.cuts import best_cut, bounds_from, nearest_of
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.settings import Annotations, Settings

FEWEST_STUDIES = 3
_FROM_EACH_ORGAN = 120  # Evenly spaced frames.


@dataclass(frozen=True, eq=False)
class _ConfirmedStudy:
    label: str
    frames: Array
    descriptions: Array
    duodenal: int

    @property
    def examples(self) -> tuple[Array, Array]:
        return self.descriptions, self.frames >= self.duodenal

    def error_of(self, model: classifier.BowelClassifier) -> int:
        """In frames too late, to the nearest described one."""
        count = int(self.frames[-1]) + 1
        nearest = nearest_of(self.frames, count)
        entry = best_cut(model.evidence(self.descriptions)[nearest], int(self.frames[0]), count)
        return int(np.append(self.frames, count)[np.searchsorted(self.frames, entry)]) - self.duodenal


def train(runner: Runner[Settings, Annotations], target: Path, progress: Progress) -> Report:
    """Write the classifier to `target`, and report its errors."""
    classifier.STORE.refuse_other_file(target)
    confirmed = [each for each in runner.study.sources if _teaches(runner.study.inputs(each).annotations)]
    sources = list({runner.modality.fingerprint(each.path): each for each in confirmed}.values())
    if len(sources) < FEWEST_STUDIES:
        raise UserError(
            f"Training needs {FEWEST_STUDIES} different studies with a stomach and a small bowel, "
            f"and with all three landmarks confirmed. There are {len(sources)}."
        )
    studies = []
    for place, source in enumerate(sources):
        part = progress.part(place / len(sources), (place + 1) / len(sources))
        with runner.loaded(source, part) as footage:
            studies.append(
                _described(footage, runner.study.inputs(source).annotations, runner.label(source), part)
            )
    shipped = classifier.read_classifier(classifier.SHIPPED)
    rows = []
    for study in studies:
        without = classifier.fit([other.examples for other in studies if other is not study])
        rows.append((study.label, study.duodenal, study.error_of(without), study.error_of(shipped)))
    model = classifier.fit([study.examples for study in studies])
    classifier.write_classifier(target, model, f"{len(studies)} confirmed studies")
    return _report(rows)


def _teaches(annotations: Annotations) -> bool:
    frames = {each.landmark: each.frame for each in annotations.confirmations}
    return frames.keys() == set(LANDMARKS) and bool(frames["duodenal"])


def _described(footage: Footage, annotations: Annotations, label: str, progress: Progress) -> _ConfirmedStudy:
    while not footage.finished:
        progress.update(0.5 * min(1, footage.measure_more() / max(1, footage.expected)), "Reading the study")
    gastric, duodenal, caecal = (low for low, _ in bounds_from(annotations, len(footage)))
    usable, frames = np.flatnonzero(footage.features()["usable"]), []
    for start, stop in ((gastric, duodenal), (duodenal, caecal)):
        if not len(pool := usable[(usable >= start) & (usable < stop)]):
            raise UserError(
                "it has no picture of the stomach, or none of the small bowel. Close it.", footage.path
            )
        frames += np.unique(pool[np.linspace(0, len(pool) - 1, _FROM_EACH_ORGAN).astype(int)]).tolist()
    return _ConfirmedStudy(
        label, np.array(frames), descriptions(footage, frames, progress.part(0.5, 1)), duodenal
    )


def _report(rows: list[tuple[str, int, int, int]]) -> Report:
    own, shipped = np.abs([row[2:] for row in rows]).T
    metrics = [
        Metric("Median error, each study left out", float(np.median(own)), "frames", 0),
        Metric("Worst error", int(own.max()), "frames"),
        Metric("Shipped classifier's median error", float(np.median(shipped)), "frames", 0),
        Metric("Its worst error", int(shipped.max()), "frames"),
        Metric("Studies", len(rows)),
    ]
    note = Notice(
        f"Errors are of the first duodenal image, found among {_FROM_EACH_ORGAN} frames of each organ. "
        "Two studies of one patient make them look smaller than they are."
    )
    columns = "study", "duodenal", "error_left_out", "error_shipped"
    shown = Table(
        "Frames too late", ("Study", "Yours, left out", "Shipped"), [(row[0], *row[2:]) for row in rows]
    )
    values = {"studies": [dict(zip(columns, row, strict=True)) for row in rows]}
    tables = {"left_out": Table("", columns, rows)}
    return Report("Capsule classifier", Summary(metrics, notices=[note]), [shown], values, tables=tables)
