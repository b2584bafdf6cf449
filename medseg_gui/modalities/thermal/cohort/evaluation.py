"""Labelled thermograms gathered by subject, and a classifier validated and trained on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.automatic import regional
from medseg_gui.modalities.thermal.cohort.classifiers import Classifier
from medseg_gui.modalities.thermal.cohort.covariates import Covariate, covariates_alone
from medseg_gui.modalities.thermal.cohort.labels import Row, read_subjects
from medseg_gui.modalities.thermal.cohort.model_file import CohortModel, Description, Experience
from medseg_gui.modalities.thermal.cohort.performance import Performance, auc_estimate, performance
from medseg_gui.modalities.thermal.cohort.validation import (
    Recipe,
    held_out_scores,
    picture_scores,
    shuffled_aucs,
    train,
)
from medseg_gui.modalities.thermal.result import AnalysedThermogram
from medseg_gui.modalities.thermal.settings import CLASSIFIERS, STAGES, Settings

FEWEST_SUBJECTS = 5
"""In each class."""
_PAIRED_SHARE = 0.8
"""Of each class's subjects. Its origin is not recorded."""
_LISTED_CLASSES = 6
_NEGATIVE_WORDS = {"control", "controls", "healthy", "normal", "negative", "neg", "no", "false", "0", "well"}


@dataclass(frozen=True, eq=False)
class Cohort:
    pictures: tuple[Description, ...]
    subjects: Array
    """For each picture, its subject's number."""
    names: tuple[str, ...]
    positive: Array
    others: tuple[Row, ...]
    """These three have an entry for each subject."""
    classes: tuple[str, str]
    """The names of the positive and the negative class."""
    synthetic: bool
    notices: tuple[Notice, ...]

    def features(self, recipe: Recipe) -> Array:
        """A row for each picture. A subject without a pair has NaN for the differences."""
        own = np.array([picture.features[recipe.stage] for picture in self.pictures])
        if not recipe.paired:
            return own
        rows = np.full((len(own), len(regional.PAIR_NAMES)), np.nan)
        rows[:, : own.shape[1]] = own
        for subject in np.flatnonzero(np.bincount(self.subjects) == 2):
            rows[self.subjects == subject] = regional.paired_features(*own[self.subjects == subject])
        return rows

    def recipe(self, settings: Settings) -> Recipe:
        """The default uses pairs where nearly all subjects of both classes have two pictures."""
        recipe, pairs = Recipe.of(settings), np.bincount(self.subjects) == 2
        share = min(pairs[self.positive].mean(), pairs[~self.positive].mean())
        return replace(recipe, paired=bool(share >= _PAIRED_SHARE and not recipe.published))


@dataclass(frozen=True, eq=False)
class Evaluation:
    cohort: Cohort
    recipe: Recipe
    scores: Array
    performance: Performance
    shuffled: Array
    covariates: list[Covariate]
    comparison: dict[Recipe, Performance]
    """The paper's Table 2, or nothing."""
    model: CohortModel

    @property
    def classifier(self) -> Classifier:
        """The validated procedure, trained on all subjects."""
        return self.model.pair_classifier or self.model.classifier


def gather(analysed: Sequence[AnalysedThermogram], settings: Settings) -> Cohort:
    labelled = [each for each in analysed if each.result.entry.label]
    if not labelled:
        raise UserError(
            "No thermogram has a label yet. Drop a table with the columns file, subject and label, "
            "or type each file's Subject and Class on the left."
        )
    by_subject: dict[str, list[AnalysedThermogram]] = {}
    for each in labelled:
        _check(each, settings)
        by_subject.setdefault(each.result.entry.subject.casefold(), []).append(each)
    # The order of the files must not matter.
    groups = [sorted(by_subject[name], key=lambda each: each.source.path) for name in sorted(by_subject)]
    labels = [_label_of(group) for group in groups]
    classes, notices = _classes(labels, settings.positive)
    positive = np.array([label.casefold() == classes[0].casefold() for label in labels])
    if min(counts := (positive.sum(), (~positive).sum())) < FEWEST_SUBJECTS:
        raise UserError(
            f"Too few subjects: {counts[0]} “{classes[0]}” and {counts[1]} “{classes[1]}”. "
            f"Validation needs at least {FEWEST_SUBJECTS} in each class."
        )
    known = _subjects_table(settings)
    entries = [group[0].result.entry for group in groups]
    return Cohort(
        tuple(picture for group in groups for picture in _descriptions(group)),
        np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        tuple(entry.subject for entry in entries),
        positive,
        tuple({**known.get(entry.subject.casefold(), {}), **entry.others} for entry in entries),
        classes,
        any(each.source.synthetic for each in labelled),
        (*notices, *_doubts(groups, len(analysed) - len(labelled))),
    )


def evaluate(cohort: Cohort, settings: Settings, progress: Progress) -> Evaluation:
    recipe = cohort.recipe(settings)
    samples = cohort.features(recipe), cohort.subjects, cohort.positive
    progress.update(0, "Validating")
    scores = held_out_scores(recipe, *samples, progress)
    achieved = performance(scores, cohort.positive)
    shuffled = shuffled_aucs(recipe, *samples, settings.shuffles, progress.part(0.05, 0.5))
    comparison = _compare(cohort, progress.part(0.5, 1)) if recipe.published and settings.compare else {}
    model = _single_model(cohort, replace(recipe, paired=False), progress)
    if recipe.paired:
        model = replace(model, pair_classifier=train(recipe, *samples))
    covariates = covariates_alone(cohort.others, cohort.positive)
    return Evaluation(cohort, recipe, scores, achieved, shuffled, covariates, comparison, model)


def _single_model(cohort: Cohort, recipe: Recipe, progress: Progress) -> CohortModel:
    """It will be asked about one thermogram at a time, so its AUC is taken on each subject's first."""
    samples = cohort.features(recipe), cohort.subjects, cohort.positive
    firsts = picture_scores(recipe, *samples, progress)[np.unique(cohort.subjects, return_index=True)[1]]
    area, experience = auc_estimate(firsts, cohort.positive), Experience.of(cohort.pictures)
    return CohortModel(
        recipe, *cohort.classes, len(firsts), area, cohort.synthetic, experience, train(recipe, *samples)
    )


def _compare(cohort: Cohort, progress: Progress) -> dict[Recipe, Performance]:
    recipes = [Recipe(*parts) for parts in product(STAGES, CLASSIFIERS, (False, True))]
    return {
        recipe: performance(
            held_out_scores(recipe, cohort.features(recipe), cohort.subjects, cohort.positive, progress),
            cohort.positive,
        )
        for recipe in progress.each(recipes, "Comparing the published methods")
    }


def _check(each: AnalysedThermogram, settings: Settings) -> None:
    path = each.source.path
    if not each.result.entry.subject:
        raise UserError(
            "it has a label but no subject. Name one, so that folds can keep subjects apart.", path
        )
    if each.result.description is None:
        raise UserError(
            "no body was found. Set its “Threshold”, draw the body with Add, or leave it out.", path
        )
    if each.inputs.settings.method != settings.method:
        raise UserError("it has a method of its own, but a cohort needs one for all. Set it back.", path)


def _label_of(group: list[AnalysedThermogram]) -> str:
    label: str = group[0].result.entry.label
    for each in group:
        if (entry := each.result.entry).label.casefold() != label.casefold():
            raise UserError(
                f"Subject {entry.subject} is labelled both “{label}” and “{entry.label}”. Choose one."
            )
    return label


def _classes(labels: list[str], chosen: str | None) -> tuple[tuple[str, str], list[Notice]]:
    spelt = {label.casefold(): label for label in reversed(labels)}
    keys, notices = sorted(spelt), []
    listing = ", ".join(f"“{spelt[key]}”" for key in keys[:_LISTED_CLASSES])
    if len(keys) > _LISTED_CLASSES:
        listing += ", …"
    if len(keys) == 1:
        raise UserError(f"There is only one class, {listing}. A classifier needs two.")
    if chosen and chosen.strip():
        if (positive := chosen.strip().casefold()) not in spelt:
            raise UserError(f"No subject is labelled “{chosen}”. The positive class may be {listing}.")
    elif len(keys) > 2:
        raise UserError(f"There are {len(keys)} classes: {listing}. Name one as “Positive class”.")
    else:
        candidates = [key for key in keys if key not in _NEGATIVE_WORDS]
        positive = (candidates or keys)[-1]
        if len(candidates) != 1:
            notices.append(
                Notice(f"“{spelt[positive]}” was taken as positive. “Positive class” changes that.")
            )
    keys.remove(positive)
    return (spelt[positive], spelt[keys[0]] if len(keys) == 1 else f"not {spelt[positive]}"), notices


def _subjects_table(settings: Settings) -> dict[str, Row]:
    if settings.subjects:
        return read_subjects(settings.subjects)
    beside = settings.labels and settings.labels.with_name("subjects.csv")
    return read_subjects(beside) if beside and beside.is_file() and beside != settings.labels else {}


def _descriptions(group: list[AnalysedThermogram]) -> list[Description]:
    return [each.result.description for each in group if each.result.description]


def _doubts(groups: list[list[AnalysedThermogram]], unlabelled: int) -> Iterator[Notice]:
    if unlabelled:
        yield Notice(f"Thermograms without a label, left out: {unlabelled}.")
    if faint := sum(each.result.doubtful for group in groups for each in group):
        yield Notice(f"Thermograms with low contrast, whose masks need checking: {faint}.", "warning")
    seen = [{each.features["regional"].tobytes() for each in _descriptions(group)} for group in groups]
    if twins := sum(map(len, seen)) - len(set().union(*seen)):
        text = f"Thermograms that recur under another subject, which flatters the result: {twins}."
        yield Notice(text, "warning")
