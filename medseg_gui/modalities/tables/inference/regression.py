"""Linear, logistic and Cox regression. Each gives the effects of its first few predictors."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import NO_INTERVAL, Effect, t_interval, t_test, z_test
from medseg_gui.numerics.statistics import Z_95, sigmoid

_MOST_STEPS, _MOST_HALVINGS = 30, 12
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


def cox(
    predictors: Array, times: Array, happened: Array, wanted: int, patients: Array | None = None
) -> list[Effect]:
    """`times` are places. With `patients`, errors allow for several rows of one (Lin and Wei 1989)."""
    design, scales = _standardised(predictors, wanted)
    model = _CoxLikelihood(design, times, happened)
    scatter = None if patients is None else partial(model.scatter, patients)
    return _ratios("Cox regression", "Hazard ratio", model.slopes, design.shape, scales, wanted, scatter)


def robust_log_rank(groups: Array, times: Array, happened: Array, patients: Array) -> float:
    """The p-value of Cox's score test, with each patient's scores summed."""
    design = (groups[:, None] == np.unique(groups)[1:]).astype(float)
    model, no_effect = _CoxLikelihood(design, times, happened), np.zeros(design.shape[1])
    gradient, scatter = model.slopes(no_effect)[0], model.scatter(patients, no_effect)
    freedom = np.linalg.matrix_rank(scatter, 1e-9)
    statistic = gradient @ np.linalg.pinv(scatter, 1e-9) @ gradient
    return float(special.chdtrc(freedom, statistic)) if freedom else math.nan


class _CoxLikelihood:
    """With Efron's handling of ties."""

    def __init__(self, design: Array, times: Array, happened: Array) -> None:
        self._design, self._times, self._happened = design, times, happened
        self._count, self._at = int(times.max()) + 1, np.sort(times[happened])
        self._deaths = deaths = np.bincount(self._at, minlength=self._count)
        self._shares = (np.arange(len(self._at)) - (np.cumsum(deaths) - deaths)[self._at]) / deaths[self._at]

    def slopes(self, coefficients: Array) -> tuple[Array, Array]:
        design, (risks, totals, means) = self._design, self._risk_sets(coefficients)
        information = (design.T * (risks * self._run_through(1 / totals))) @ design - means.T @ means
        return design[self._happened].sum(axis=0) - means.sum(axis=0), information

    def scatter(self, patients: Array, coefficients: Array) -> Array:
        """The sums of squares and products of the patients' scores."""
        risks, totals, means = self._risk_sets(coefficients)
        hazards, scores = self._run_through(1 / totals), []
        for predictor, mean in zip(self._design.T, means.T, strict=True):
            expected = (np.bincount(self._at, mean, self._count) / self._deaths.clip(1))[self._times]
            exposure = risks * (predictor * hazards - self._run_through(mean / totals))
            scores.append(np.bincount(patients, self._happened * (predictor - expected) - exposure))
        return np.asarray(np.inner(scores, scores))

    def _risk_sets(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Each row's risk; and for each event, the total risk and the predictors' means of those at risk."""
        risks = np.exp(np.clip(self._design @ coefficients, -200, 200))
        totals = self._at_risk(risks)
        return risks, totals, np.column_stack([self._at_risk(risks * x) / totals for x in self._design.T])

    def _at_risk(self, values: Array) -> Array:
        """For each event: the sum over those still at risk, less its share of those who die with it."""
        later = np.cumsum(np.bincount(self._times, values, self._count)[::-1])[::-1]
        dying = np.bincount(self._times, values * self._happened, self._count)
        return np.asarray(later[self._at] - self._shares * dying[self._at])

    def _run_through(self, values: Array) -> Array:
        """For each row: the sum over the events that it was at risk for, less its share of its own ties."""
        earlier = np.cumsum(np.bincount(self._at, values, self._count))
        tied = np.bincount(self._at, self._shares * values, self._count)
        return np.asarray(earlier[self._times] - self._happened * tied[self._times])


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
    test: str,
    measure: str,
    slopes: Slopes,
    shape: tuple[int, ...],
    scales: Array,
    wanted: int,
    scatter: Callable[[Array], Array] | None = None,
) -> list[Effect]:
    """With Wald's tests."""
    if not len(scales):
        return _none(test, measure, shape[0], wanted)
    coefficients, inverse, step = _maximised(slopes, shape[1])
    is_separated = np.sqrt(np.abs(np.diag(inverse)[:wanted])) / scales >= _ENDLESS_ERROR
    variances = np.diag(inverse @ scatter(coefficients) @ inverse if scatter else inverse)
    found = []
    for index in range(wanted):
        slope, error = (
            float(coefficients[index] / scales[index]),
            math.sqrt(abs(variances[index])) / scales[index],
        )
        if abs(step[index]) > 1e-3 or is_separated[index] or not error > 0 or abs(slope) > 100:
            found += _none(test, measure, shape[0], 1)
        else:
            interval = math.exp(slope - Z_95 * error), math.exp(slope + Z_95 * error)
            found.append(Effect(test, z_test(slope / error), measure, math.exp(slope), interval, shape[0]))
    return found


def _maximised(slopes: Slopes, count: int) -> tuple[Array, Array, Array]:
    """By Newton's method: the coefficients, the inverse of the information, and the last full step."""
    coefficients = np.zeros(count)
    gradient, information = slopes(coefficients)
    for _ in range(_MOST_STEPS):
        inverse = np.linalg.inv(information + 1e-10 * np.eye(count))
        step = inverse @ gradient
        if np.abs(step).max() < _SETTLED:
            break
        move = step * min(1, _LONGEST_STEP / np.abs(step).max())
        rising = gradient @ move
        # A rare, strong predictor would be thrown from one side of the peak to the other for ever.
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            gradient, information = slopes(coefficients + share * move)
            if gradient @ move > -rising / 2:
                break
        coefficients += share * move
    return coefficients, inverse, step


def _none(test: str, measure: str, n: int, wanted: int) -> list[Effect]:
    return [Effect(test, math.nan, measure, math.nan, NO_INTERVAL, n)] * wanted
