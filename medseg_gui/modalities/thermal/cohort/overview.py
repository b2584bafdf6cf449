"""What several thermograms give together: courses, a saved model's scores and a validated classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.cohort.evaluation import Evaluation, evaluate, gather
from medseg_gui.modalities.thermal.cohort.model_file import load_model
from medseg_gui.modalities.thermal.cohort.scoring import Scored, score_subjects
from medseg_gui.modalities.thermal.measures.course import Course, courses
from medseg_gui.modalities.thermal.result import AnalysedThermogram
from medseg_gui.modalities.thermal.settings import Settings
from medseg_gui.modalities.thermal.sides.batch import ComparedPair, named_pairs


@dataclass(frozen=True, eq=False)
class StudyOverview:
    count: int
    courses: list[Course]
    scored: list[Scored]
    """Empty unless a saved model is chosen."""
    evaluation: Evaluation | None = None
    obstacle: Notice | None = None
    """Why there is no evaluation."""
    pairs: Sequence[ComparedPair] = ()


def combine_with_sides(
    analysed: Sequence[AnalysedThermogram], settings: Settings, progress: Progress
) -> StudyOverview:
    overview = combine(analysed, settings, progress.part(0, 0.7))
    return replace(overview, pairs=named_pairs(analysed, progress.part(0.7, 1)))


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
