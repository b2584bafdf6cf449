"""Linear, logistic and Cox regression. Each gives the effects of its first few predictors."""

import math
from collections.abc import Callable

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import NO_INTERVAL, Effect, t_interval, t_test, z_test
from medseg_gui.numerics.statistics import Z_95, sigmoid

_MOST_STEPS = 25
_SETTLED = 1e-7  # A step, for standardised predictors.
_LONGEST_STEP = 2.0
_ENDLESS_ERROR = 30  # A standard error on the log scale that only perfect separation gives.

Slopes = Callable[[Array], tuple[Array, Array]]
"""From coefficients to the gradient of the log likelihood and the information matrix."""


def linear(predictors: Array, y: Array, wanted: int) -> list[Effect]:
    design, scales = _standardised(predictors, wanted)
    names, freedom = ("Linear regression", "Difference in means"), len(y) - design.shape[1] - 1
    if freedom < 1 or not len(scales):
        return _none(*names, len(y), wanted)
    inverse = np.linalg.inv(design.T @ design)
    slopes = inverse @ (design.T @ y)
    left = y - y.mean() - design @ slopes
    errors = np.sqrt(np.diag(inverse) * (left @ left) / freedom) + 1e-300
    return [
        Effect(
            names[0],
            t_test(slope / error, freedom),
            names[1],
            slope,
            t_interval(slope, error, freedom),
            len(y),
        )
        for slope, error in zip(
            (slopes[:wanted] / scales).tolist(), (errors[:wanted] / scales).tolist(), strict=True
        )
    ]


def logistic(predictors: Array, happened: Array, wanted: int) -> list[Effect]:
    design, scales = _standardised(predictors, wanted)
    design = np.c_[design, np.ones(len(design))]

    def slopes(coefficients: Array) -> tuple[Array, Array]:
        chances = sigmoid(design @ coefficients)
        return design.T @ (happened - chances), (design.T * (chances * (1 - chances))) @ design

    return _ratios("Logistic regression", "Odds ratio", slopes, design.shape, scales, wanted)


def cox(predictors: Array, times: Array, happened: Array, wanted: int) -> list[Effect]:
    """With Efron's handling of ties. `times` are places."""
    design, scales = _standardised(predictors, wanted)
    count, at = int(times.max()) + 1, np.sort(times[happened])
    deaths = np.bincount(at, minlength=count)
    shares = (np.arange(len(at)) - (np.cumsum(deaths) - deaths)[at]) / deaths[at]

    def at_risk(values: Array) -> Array:
        """For each event: the sum over those still at risk, less its share of those who die with it."""
        later = np.cumsum(np.bincount(times, values, count)[::-1])[::-1]
        return np.asarray(later[at] - shares * np.bincount(times, values * happened, count)[at])

    def slopes(coefficients: Array) -> tuple[Array, Array]:
        risks = np.exp(np.clip(design @ coefficients, -200, 200))
        totals = at_risk(risks)
        means = np.column_stack([at_risk(risks * predictor) / totals for predictor in design.T])
        hazards = np.cumsum(np.bincount(at, 1 / totals, count))[times]
        hazards -= happened * np.bincount(at, shares / totals, count)[times]
        information = (design.T * (risks * hazards)) @ design - means.T @ means
        return design[happened].sum(axis=0) - means.sum(axis=0), information

    return _ratios("Cox regression", "Hazard ratio", slopes, design.shape, scales, wanted)


def _standardised(predictors: Array, wanted: int) -> tuple[Array, Array]:
    """Without the adjusting predictors that others imply, and the scales of the wanted ones.

    There are no scales if the others imply a wanted one, whose effect then cannot be told from theirs.
    """
    spreads = predictors.std(axis=0)
    design = (predictors - predictors.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    products = design.T @ design / len(design)
    kept: list[int] = []
    for index in (*range(wanted, len(spreads)), *range(wanted)):
        if np.linalg.eigvalsh(products[np.ix_([*kept, index], [*kept, index])])[0] > 1e-9:
            kept.append(index)
    return design[:, sorted(kept)], spreads[:wanted] if set(range(wanted)) <= set(kept) else np.empty(0)


def _ratios(
    test: str, measure: str, slopes: Slopes, shape: tuple[int, ...], scales: Array, wanted: int
) -> list[Effect]:
    """Newton's method, and Wald's tests."""
    if not len(scales):
        return _none(test, measure, shape[0], wanted)
    coefficients = np.zeros(shape[1])
    for _ in range(_MOST_STEPS):
        gradient, information = slopes(coefficients)
        inverse = np.linalg.inv(information + 1e-10 * np.eye(shape[1]))
        step = inverse @ gradient
        coefficients += step * min(1, _LONGEST_STEP / (np.abs(step).max() + 1e-300))
        if np.abs(step).max() < _SETTLED:
            break
    found = []
    for index in range(wanted):
        slope, error = (
            float(coefficients[index] / scales[index]),
            math.sqrt(abs(inverse[index, index])) / scales[index],
        )
        if abs(step[index]) > 1e-3 or not error < _ENDLESS_ERROR or abs(slope) > 100:
            found += _none(test, measure, shape[0], 1)
        else:
            interval = math.exp(slope - Z_95 * error), math.exp(slope + Z_95 * error)
            found.append(Effect(test, z_test(slope / error), measure, math.exp(slope), interval, shape[0]))
    return found


def _none(test: str, measure: str, n: int, wanted: int) -> list[Effect]:
    return [Effect(test, math.nan, measure, math.nan, NO_INTERVAL, n)] * wanted
