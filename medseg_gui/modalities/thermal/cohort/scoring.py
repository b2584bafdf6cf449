"""A saved model's call on each subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from medseg_gui.core.report import Table
from medseg_gui.modalities.thermal.cohort.model_file import CohortModel, Verdict
from medseg_gui.modalities.thermal.result import AnalysedThermogram


@dataclass(frozen=True)
class Scored:
    subject: str
    sample: str
    """The label of the first thermogram, which stands for a subject without a name."""
    label: str
    paths: list[Path]
    """For the screen only."""
    verdict: Verdict


def score_subjects(model: CohortModel, analysed: Sequence[AnalysedThermogram]) -> list[Scored]:
    """A thermogram without a subject stands alone."""
    groups: dict[object, list[AnalysedThermogram]] = {}
    for each in analysed:
        groups.setdefault(each.result.entry.subject.casefold() or each.source.path, []).append(each)
    return [
        Scored(
            group[0].result.entry.subject,
            group[0].label,
            group[0].result.entry.label,
            [each.source.path for each in group],
            model.judge(*(each.result.judged for each in group)),
        )
        for group in groups.values()
    ]


def scores_table(scored: Sequence[Scored], identifiers: bool) -> Table:
    rows = [
        [
            (each.subject if identifiers else number) if each.subject else each.sample,
            len(each.paths),
            each.label,
            each.verdict.score,
            each.verdict.label or f"Declined: {each.verdict.declined}",
        ]
        for number, each in enumerate(scored, 1)
    ]
    title = "The saved model's scores, which flatter any subject that it was trained on"
    return Table(title, ["subject", "thermograms", "label", "score", "called"], rows)
