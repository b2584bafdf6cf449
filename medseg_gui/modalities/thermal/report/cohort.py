"""What a validated cohort says, on screen and in an export."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import AUTOMATIC, Axis, Boxes, Figure, Line, Picture, Rule, picture_figure
from medseg_gui.core.report import Block, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.thermal.automatic import regional
from medseg_gui.modalities.thermal.cohort.evaluation import Evaluation
from medseg_gui.modalities.thermal.cohort.validation import Recipe
from medseg_gui.modalities.thermal.published import lbp
from medseg_gui.modalities.thermal.settings import CLASSIFIERS, STAGES
from medseg_gui.numerics.validation import roc_curve

_LISTED_FEATURES = 12
_SIGNIFICANCE = 0.05
"""The share of shuffles that may match the true AUC, by convention."""


def summarise_cohort(evaluation: Evaluation) -> Summary:
    cohort, achieved = evaluation.cohort, evaluation.performance
    counts = cohort.positive.sum(), (~cohort.positive).sum()
    several = len(cohort.pictures) > len(cohort.names)
    single = [Metric("AUC from one thermogram", str(evaluation.model.auc))] if several else []
    metrics = [
        Metric("AUC", achieved.auc.value, digits=2, help="Over subjects, each scored while held out."),
        Metric("95 % interval", f"{achieved.auc.low:.2f}–{achieved.auc.high:.2f}"),
        *(Metric(f"AUC of “{each.name}” alone", str(each.auc)) for each in evaluation.covariates[:1]),
        *single,
        Metric("AUC with shuffled labels", float(evaluation.shuffled.mean()), digits=2),
        Metric("Balanced accuracy", achieved.balanced_accuracy, digits=2),
        Metric("Sensitivity", str(achieved.sensitivity)),
        Metric("Specificity", str(achieved.specificity)),
        Metric("Subjects", f"{counts[0]} {cohort.classes[0]} (positive), {counts[1]} {cohort.classes[1]}"),
        Metric("Thermograms", len(cohort.pictures)),
        Metric("Method", evaluation.recipe.title),
    ]
    return Summary(metrics, notices=[*_cautions(evaluation), *cohort.notices])


def report_cohort(evaluation: Evaluation, options: ReportOptions) -> Report:
    tables = {"predictions": predictions(evaluation, options.identifiers)}
    if evaluation.comparison:
        tables["table2"] = _table_2(evaluation)
    blocks = list(cohort_blocks(evaluation)) if options.illustrated else []
    files = {"model.json": evaluation.model.save}
    return Report("Thermal cohort", summarise_cohort(evaluation), blocks, _values(evaluation), files, tables)


def cohort_blocks(evaluation: Evaluation) -> Iterator[Block]:
    achieved, (positive, negative) = evaluation.performance, evaluation.cohort.classes
    yield _roc_figure(evaluation)
    yield _shuffled_figure(evaluation)
    yield _places_figure(evaluation)
    rows = [
        [f"Labelled {positive}", achieved.true_positives, achieved.false_negatives],
        [f"Labelled {negative}", achieved.false_positives, achieved.true_negatives],
    ]
    yield Table("Confusion matrix", ["Subjects", f"Called {positive}", f"Called {negative}"], rows)
    if evaluation.comparison:
        yield _table_2(evaluation)
    if evaluation.covariates:
        alone = [[each.name, each.subjects, *astuple(each.auc)] for each in evaluation.covariates]
        yield Table("Other columns alone", ["Column", "Subjects", "AUC", "95 % from", "to"], alone)
    if features := _leading_features(evaluation):
        yield Table("Leading features", ["Feature", "Weight"], features)


def predictions(evaluation: Evaluation, identifiers: bool) -> Table:
    cohort = evaluation.cohort
    names = cohort.names if identifiers else range(1, len(cohort.names) + 1)
    rows = [
        [name, cohort.classes[not positive], score, cohort.classes[score <= 0.5]]
        for name, positive, score in zip(names, cohort.positive, evaluation.scores.tolist(), strict=True)
    ]
    return Table("Held-out scores", ["subject", "label", "score", "called"], rows)


def _cautions(evaluation: Evaluation) -> Iterator[Notice]:
    area = evaluation.performance.auc
    if area.low <= 0.5 or (evaluation.shuffled >= area.value).mean() > _SIGNIFICANCE:
        yield Notice("This classifier is not clearly better than chance. Do not rely on it.", "warning")
    for each in evaluation.covariates[:1]:
        if each.auc.value >= area.low and each.auc.low > 0.5:
            yield Notice(
                f"“{each.name}” alone tells these groups apart about as well as the thermograms, or better. "
                "The classifier may have learnt that difference instead of the condition.",
                "warning",
            )


def _values(evaluation: Evaluation) -> dict[str, Any]:
    cohort, achieved = evaluation.cohort, evaluation.performance
    values: dict[str, Any] = {"balanced_accuracy": achieved.balanced_accuracy, "accuracy": achieved.accuracy}
    for name in ("auc", "sensitivity", "specificity"):
        values[name], *values[f"{name}_interval"] = astuple(getattr(achieved, name))
    cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
    return values | {
        "confusion": {name: getattr(achieved, name) for name in cells},
        "subjects": len(cohort.names),
        "thermograms": len(cohort.pictures),
        "positive": cohort.classes[0],
        "negative": cohort.classes[1],
        "paired": evaluation.recipe.paired,
        "single_thermogram_auc": evaluation.model.auc.value,
        "shuffled_auc": evaluation.shuffled.mean(),
        "shuffled_aucs": evaluation.shuffled,
        "covariates": [
            {"name": each.name, "auc": each.auc.value, "auc_interval": [each.auc.low, each.auc.high]}
            for each in evaluation.covariates
        ],
        "table2": [
            {
                "stage": recipe.stage,
                "classifier": recipe.classifier,
                "fcbf": recipe.select,
                "accuracy": each.accuracy,
                "balanced_accuracy": each.balanced_accuracy,
                "auc": each.auc.value,
            }
            for recipe, each in evaluation.comparison.items()
        ],
    }


def _table_2(evaluation: Evaluation) -> Table:
    rows = [
        [
            title,
            "With" if select else "Without",
            *(100 * evaluation.comparison[Recipe(stage, kind, select)].accuracy for kind in CLASSIFIERS),
        ]
        for stage, title in STAGES.items()
        for select in (False, True)
    ]
    share = evaluation.cohort.positive.mean()
    title = f"Table 2: accuracy in % (always naming the larger class gives {100 * max(share, 1 - share):.0f})"
    return Table(title, ["Picture", "FCBF", *CLASSIFIERS.values()], rows, 1)


def _roc_figure(evaluation: Evaluation) -> Figure:
    curve = Line(*roc_curve(evaluation.scores, evaluation.cohort.positive), width=2)
    x, y = (Axis(name, limits=(-0.02, 1.02)) for name in ("1 − specificity", "Sensitivity"))
    return Figure("ROC curve", x, y, [Line((0, 1), (0, 1), "muted", dashed=True), curve], columns=3, aspect=1)


def _shuffled_figure(evaluation: Evaluation) -> Figure:
    counts, edges = np.histogram(evaluation.shuffled, 20, (0, 1))
    layers = (
        Boxes(edges[:-1], edges[1:], 0 * counts, counts, "muted", "Shuffled"),
        Rule(evaluation.performance.auc.value, colour=AUTOMATIC, label="True", dashed=False),
    )
    return Figure(
        "Shuffled labels", Axis("AUC", limits=(0, 1.02)), Axis("Shuffles"), layers, columns=3, aspect=1
    )


def _weights(evaluation: Evaluation) -> Array:
    """For each chosen feature: its share of the splits of trees, or the size of its first-layer weights."""
    classifier = evaluation.classifier
    if not classifier.trees:
        return np.asarray(np.linalg.norm(classifier.layers[0].weights, axis=1))
    splits = [feature for tree in classifier.trees for feature in tree.feature if feature >= 0]
    return np.bincount(np.array(splits, int), minlength=len(classifier.columns)) / max(len(splits), 1)


def _leading_features(evaluation: Evaluation) -> list[list[Any]]:
    columns, weights = evaluation.classifier.columns, _weights(evaluation)
    name = lbp.feature_name if evaluation.recipe.published else regional.PAIR_NAMES.__getitem__
    leading = np.argsort(-weights, kind="stable")[:_LISTED_FEATURES]
    return [[name(columns[each]), float(weights[each])] for each in leading if weights[each]]


def _places_figure(evaluation: Evaluation) -> Figure:
    """The weights of the features that have a place, over the cohort's mean body."""
    pictures, weights = evaluation.cohort.pictures, _weights(evaluation)
    if evaluation.recipe.published:
        cover = np.mean([each.frame_cover for each in pictures], 0)
        grid = lbp.places(evaluation.classifier.columns, weights)
    else:
        cover, grid = np.mean([each.cover for each in pictures], 0), regional.places(weights)
    spread = np.kron(grid / (grid.max() or 1), np.ones(np.array(cover.shape) // grid.shape))
    height = float(np.median([each.height_over_width for each in pictures]))
    picture = Picture(
        np.where(cover > 0.35 * cover.max(), spread, np.nan),
        (0, 1, 0, height),
        "viridis",
        (0, 1),
        "Relative weight",
    )
    return replace(picture_figure("Where the features lie", picture, columns=3, axes=False), aspect=1)
