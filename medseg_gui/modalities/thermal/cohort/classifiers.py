"""The default ridge regression and the paper's four classifiers, as plain numbers that can be saved.

The two classes weigh the same in all of them, so that a score of 0.5 is the boundary whatever their sizes.
"""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.thermal.automatic import regional

_PENALTIES = np.logspace(-2, 1, 10)
_HIDDEN_LAYERS, _LEARNING_RATE, _MOMENTUM, _ITERATIONS = (5, 8), 0.3, 0.2, 500
_FOREST_SIZE = 10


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
            signal = _sigmoid(signal @ np.array(layer.weights) + layer.bias)
        return signal[:, 0]


def fit(kind: str, features: Array, positive: Array, columns: Array) -> Classifier:
    """`kind` is "ridge" or a key of `CLASSIFIERS`. Only `columns` are used, and NaN counts as the mean."""
    chosen = features[:, columns].astype(float)
    centre, scale = np.nanmean(chosen, 0), np.nanstd(chosen, 0)
    # The default features are °C and shares. One that barely varies must not be blown up into a signal.
    scale = np.maximum(scale, 0.05) if kind == "ridge" else np.where(scale > 1e-9, scale, 1)
    standard = np.nan_to_num((chosen - centre) / scale)
    weights = np.where(positive, 0.5 / positive.sum(), 0.5 / (~positive).sum())
    scaling = columns.tolist(), centre.tolist(), scale.tolist()
    if kind in ("tree", "forest"):
        return Classifier(*scaling, trees=_trees(kind, standard, positive, weights))
    train = {"ridge": _ridge, "logistic": _logistic, "network": _network}[kind]
    *hidden, (last, offset) = train(standard, positive, weights)
    for matrix, bias in hidden:
        standard = _sigmoid(standard @ matrix + bias)
    # Every fold's scores get one spread, which changes no call. Pooled on scales of their own, they would
    # put chance near an AUC of 0.45.
    gain = 1.5 / max(np.sqrt(weights @ (standard @ last + offset)[:, 0] ** 2), 1e-9)
    layers = [*hidden, (gain * last, gain * offset)]
    return Classifier(
        *scaling, tuple(NetworkLayer(matrix.tolist(), bias.tolist()) for matrix, bias in layers)
    )


def _sigmoid(signal: Array) -> Array:
    squashed: Array = 0.5 + 0.5 * np.tanh(0.5 * signal)
    return squashed


def _ridge(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    """Each row is a subject. The penalty and the emphasis are those that err least as each is left out."""
    middle, root = weights @ standard, np.sqrt(weights)
    target, candidates = np.where(positive, root, -root), []
    for emphasis in regional.EMPHASES[:, : len(middle)]:
        design = (standard - middle) * emphasis * root[:, None]
        left, singular, right = np.linalg.svd(design, full_matrices=False)
        shrinkage = singular**2 / (singular**2 + _PENALTIES[:, None])
        projected = left.T @ target
        leverage = weights + shrinkage @ (left**2).T
        errors = (((target - (shrinkage * projected) @ left.T) / (1 - leverage)) ** 2).sum(1)
        slopes = right.T @ (singular / (singular**2 + _PENALTIES[errors.argmin()]) * projected)
        candidates.append((errors.min(), emphasis * slopes))
    slopes = min(candidates, key=lambda candidate: candidate[0])[1]
    return [(slopes[:, None], np.array([-middle @ slopes]))]


def _logistic(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    from sklearn.linear_model import LogisticRegression  # Slow to import, and the default needs none of it.

    fitted = LogisticRegression(max_iter=1000).fit(standard, positive, weights * len(weights))
    return [(fitted.coef_.T, fitted.intercept_)]


def _network(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    """Back-propagation with momentum, several times faster at this size than scikit-learn's."""
    random, sizes = np.random.default_rng(0), (standard.shape[1], *_HIDDEN_LAYERS, 1)
    # Each layer's last column is its bias, fed by a row of ones under its input.
    layers = [
        np.c_[
            random.normal(0, (1 if depth == 0 else 4) / np.sqrt(inputs), (outputs, inputs)), np.zeros(outputs)
        ]
        for depth, (inputs, outputs) in enumerate(pairwise(sizes))
    ]
    for layer in layers[1:]:
        layer[:, -1] = -0.5 * layer.sum(1)  # Starts each unit on the steep part of its sigmoid.
    layers = [layer.astype(np.float32) for layer in layers]
    steps = [np.zeros_like(layer) for layer in layers]
    signals = [np.ones((size + 1, len(positive)), np.float32) for size in sizes]
    signals[0][:-1] = standard.T
    target, rates = positive.astype(np.float32), (_LEARNING_RATE * weights).astype(np.float32)
    for _ in range(_ITERATIONS):
        for depth, layer in enumerate(layers):
            signals[depth + 1][:-1] = _sigmoid(layer @ signals[depth])
        error = (target - signals[-1][:-1]) * rates
        for depth in reversed(range(len(layers))):
            steps[depth] = _MOMENTUM * steps[depth] + error @ signals[depth].T
            if depth:
                active = signals[depth][:-1]
                error = np.dot(layers[depth][:, :-1].T, error) * (active - active * active)
            layers[depth] += steps[depth]
    return [(layer[:, :-1].T, layer[:, -1]) for layer in layers]


def _trees(kind: str, standard: Array, positive: Array, weights: Array) -> tuple[DecisionTree, ...]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    shared: dict[str, Any] = {"criterion": "entropy", "min_samples_leaf": 2, "random_state": 0}
    if kind == "tree":
        grown = [DecisionTreeClassifier(**shared).fit(standard, positive, weights)]
    else:
        forest = RandomForestClassifier(_FOREST_SIZE, class_weight="balanced_subsample", **shared)
        grown = forest.fit(standard, positive).estimators_
    return tuple(
        DecisionTree(
            tree.feature.tolist(),
            tree.threshold.tolist(),
            tree.children_left.tolist(),
            tree.children_right.tolist(),
            tree.value[:, 0, 1].tolist(),
        )
        for tree in (each.tree_ for each in grown)
    )
