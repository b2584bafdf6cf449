"""Cross-validation over subjects. Selection, scaling and tuning all happen inside each fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.thermal.cohort.classifiers import Classifier, Learner, fit
from medseg_gui.modalities.thermal.published.fcbf import fcbf
from medseg_gui.modalities.thermal.settings import CLASSIFIERS, STAGES, Settings, Stage
from medseg_gui.numerics.validation import auc, stratified_folds

FOLDS = 10


@dataclass(frozen=True)
class Recipe:
    stage: Literal["regional", Stage] = "regional"
    classifier: Learner = "ridge"
    select: bool = False
    paired: bool = False
    """Whether the differences between a subject's two pictures are features too."""

    @classmethod
    def of(cls, settings: Settings) -> "Recipe":
        return cls(settings.stage, settings.classifier, settings.fcbf) if settings.method != "auto" else cls()

    @property
    def published(self) -> bool:
        return self.stage != "regional"

    @property
    def title(self) -> str:
        if self.stage == "regional" or self.classifier == "ridge":
            pairs = " and their differences in pairs" if self.paired else ""
            return f"Ridge regression on regional temperatures{pairs}"
        selection = "FCBF, " if self.select else ""
        return f"{STAGES[self.stage]}, LBP, {selection}{CLASSIFIERS[self.classifier].lower()}"

    @property
    def textures(self) -> list[Stage]:
        """The stages whose LBP features it needs."""
        return [] if self.stage == "regional" else [self.stage]


def train(recipe: Recipe, features: Array, subjects: Array, positive: Array) -> Classifier:
    """`features` and `subjects` have a row for each picture, and `positive` one for each subject."""
    if recipe.classifier == "ridge":
        features, labels = subject_means(features, subjects), positive[np.unique(subjects)]
    else:
        labels = positive[subjects]
    columns = fcbf(features, labels) if recipe.select else np.arange(features.shape[1])
    return fit(recipe.classifier, features, labels, columns)


def folds(subjects: Array, positive: Array, seed: int = 0) -> Iterator[Array]:
    """The pictures that each fold holds out. Subjects stay whole, and each class is dealt out evenly."""
    count = min(FOLDS, positive.sum(), (~positive).sum())
    fold = stratified_folds(positive, count, seed)
    return (fold[subjects] == index for index in range(count))


def held_out_scores(
    recipe: Recipe, features: Array, subjects: Array, positive: Array, progress: Progress, seed: int = 0
) -> Array:
    """Each subject's mean score."""
    scores = picture_scores(recipe, features, subjects, positive, progress, seed)
    return subject_means(scores[:, None], subjects)[:, 0]


def picture_scores(
    recipe: Recipe, features: Array, subjects: Array, positive: Array, progress: Progress, seed: int = 0
) -> Array:
    """Each picture's score from a classifier that has seen none of its subject's pictures."""
    scores = np.empty(len(subjects))
    for held in folds(subjects, positive, seed):
        progress.check()
        scores[held] = train(recipe, features[~held], subjects[~held], positive).scores(features[held])
    return scores


def shuffled_aucs(
    recipe: Recipe, features: Array, subjects: Array, positive: Array, repeats: int, progress: Progress
) -> Array:
    """What the whole procedure achieves when the labels are dealt to the subjects at random."""
    random, found = np.random.default_rng(1), []
    for _ in progress.each(range(repeats), "Validating with shuffled labels"):
        shuffled = random.permutation(positive)
        found.append(auc(held_out_scores(recipe, features, subjects, shuffled, progress), shuffled))
    return np.array(found)


def subject_means(rows: Array, subjects: Array) -> Array:
    order = np.argsort(subjects, kind="stable")
    _, starts, counts = np.unique(subjects[order], return_index=True, return_counts=True)
    means: Array = np.add.reduceat(rows[order], starts) / counts[:, None]
    return means
