"""The paper's four classifiers, trained on standardised features with a weight for each row.

scikit-learn is imported on use: it is slow to import, and the default needs none of it.
"""

from itertools import pairwise
from typing import Any, Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.numerics.statistics import sigmoid

# The network's and the forest's sizes and rates are the paper's.
_HIDDEN_LAYERS = (5, 8)
_LEARNING_RATE = 0.3
_MOMENTUM = 0.2
_ITERATIONS = 500
_FOREST_SIZE = 10


def train_logistic(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(max_iter=1000).fit(standard, positive, weights * len(weights))
    return [(fitted.coef_.T, fitted.intercept_)]


def train_network(standard: Array, positive: Array, weights: Array) -> list[tuple[Array, Array]]:
    """Back-propagation with momentum.

    A validation trains hundreds of these. With scikit-learn's MLPClassifier, one of the 224 public feet
    with 15 shuffles takes 11.3 s in place of 4.0 s, for much the same AUC.
    """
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
            signals[depth + 1][:-1] = sigmoid(layer @ signals[depth])
        error = (target - signals[-1][:-1]) * rates
        for depth in reversed(range(len(layers))):
            steps[depth] = _MOMENTUM * steps[depth] + error @ signals[depth].T
            if depth:
                active = signals[depth][:-1]
                error = np.dot(layers[depth][:, :-1].T, error) * (active - active * active)
            layers[depth] += steps[depth]
    return [(layer[:, :-1].T, layer[:, -1]) for layer in layers]


def grow_trees(
    kind: Literal["tree", "forest"], standard: Array, positive: Array, weights: Array
) -> list[Any]:
    """scikit-learn's fitted trees."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    shared: dict[str, Any] = {"criterion": "entropy", "min_samples_leaf": 2, "random_state": 0}
    if kind == "tree":
        grown = [DecisionTreeClassifier(**shared).fit(standard, positive, weights)]
    else:
        forest = RandomForestClassifier(_FOREST_SIZE, class_weight="balanced_subsample", **shared)
        grown = forest.fit(standard, positive).estimators_
    return [each.tree_ for each in grown]
