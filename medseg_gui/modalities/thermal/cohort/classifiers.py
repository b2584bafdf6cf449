"""The default ridge regression and the paper's four classifiers, as plain numbers that can be saved.

The two classes weigh the same in all of them, so that a score of 0.5 is the boundary whatever their sizes.
"""

from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic.ridge import train_ridge
from medseg_gui.modalities.thermal.automatic.tuning import LEAST_FEATURE_SD
from medseg_gui.modalities.thermal.published.classification import grow_trees, train_logistic, train_network
from medseg_gui.modalities.thermal.settings import ClassifierKind
from medseg_gui.numerics.statistics import sigmoid

Learner = Literal["ridge", ClassifierKind]

_SCORE_SPREAD = 1.5
"""The root mean square of a training set's log odds. Arbitrary: it changes no call."""


@dataclass(frozen=True)
class NetworkLayer:
    """Followed by a sigmoid."""

    weights: list[list[float]]
    """Inputs × outputs."""
    bias: list[float]


@dataclass(frozen=True)
class DecisionTree:
    """An entry for each node. A leaf has −1 for its children."""

    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    score: list[float]

    def leaf_score(self, row: list[float]) -> float:
        node = 0
        for _ in self.left:
            if self.left[node] < 0:
                break
            node = (self.left if row[self.feature[node]] <= self.threshold[node] else self.right)[node]
        return self.score[node]


@dataclass(frozen=True)
class Classifier:
    columns: list[int]
    centre: list[float]
    scale: list[float]
    layers: tuple[NetworkLayer, ...] = ()
    trees: tuple[DecisionTree, ...] = ()

    def scores(self, features: Array) -> Array:
        """From 0 to 1 for each row; above 0.5 is positive."""
        signal: Array = np.nan_to_num((features[:, self.columns] - self.centre) / self.scale)
        if self.trees:
            rows = signal.astype(np.float32).tolist()
            return np.array([fmean(tree.leaf_score(row) for tree in self.trees) for row in rows])
        for layer in self.layers:
            signal = sigmoid(signal @ np.array(layer.weights) + layer.bias)
        return signal[:, 0]


def fit(kind: Learner, features: Array, positive: Array, columns: Array) -> Classifier:
    """Only `columns` are used, and NaN counts as the mean."""
    chosen = features[:, columns].astype(float)
    centre, scale = np.nanmean(chosen, 0), np.nanstd(chosen, 0)
    scale = np.maximum(scale, LEAST_FEATURE_SD) if kind == "ridge" else np.where(scale > 1e-9, scale, 1)
    standard = np.nan_to_num((chosen - centre) / scale)
    weights = np.where(positive, 0.5 / positive.sum(), 0.5 / (~positive).sum())
    scaling = columns.tolist(), centre.tolist(), scale.tolist()
    if kind == "tree" or kind == "forest":
        return Classifier(*scaling, trees=tuple(map(_stored, grow_trees(kind, standard, positive, weights))))
    train = {"ridge": train_ridge, "logistic": train_logistic, "network": train_network}[kind]
    *hidden, (last, offset) = train(standard, positive, weights)
    for matrix, bias in hidden:
        standard = sigmoid(standard @ matrix + bias)
    # Every fold's scores get one spread, which changes no call. Pooled on scales of their own, they would
    # put chance near an AUC of 0.45.
    gain = _SCORE_SPREAD / max(np.sqrt(weights @ (standard @ last + offset)[:, 0] ** 2), 1e-9)
    layers = [*hidden, (gain * last, gain * offset)]
    return Classifier(
        *scaling, tuple(NetworkLayer(matrix.tolist(), bias.tolist()) for matrix, bias in layers)
    )


def _stored(tree: Any) -> DecisionTree:
    parts = tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.value[:, 0, 1]
    return DecisionTree(*(part.tolist() for part in parts))
