"""Tests within patients, each of whom is a place from 0. A patient, not a row, is the unit of evidence."""

import math
from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import (
    Effect,
    from_chi_square,
    t_interval,
    t_test,
)
from medseg_gui.modalities.tables.inference.independent import renumbered

LEAST_PATIENTS = 3


def patient_means(patients: Array, values: Array) -> Array:
    return np.asarray(np.bincount(patients, values) / np.maximum(np.bincount(patients), 1))


def within_patients(patients: Array, values: Array) -> Array:
    return np.asarray(values - patient_means(patients, values)[patients])


def matched(patients: Array, groups: Array, values: Array) -> Array:
    """(patients, groups): each one's mean in each group, for those who have a value in all."""
    shape = patients.max() + 1, groups.max() + 1
    cells = patients.astype(np.intp) * shape[1] + groups
    sums, counts = (
        np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape) for weights in (values, None)
    )
    complete = counts.all(axis=1)
    return np.asarray(sums[complete] / counts[complete])


def within_correlation(patients: Array, x: Array, y: Array) -> Effect | None:
    """Of ranks about each patient's own mean, with a jackknife over the patients."""
    x, y = within_patients(patients, x), within_patients(patients, y)
    sums = np.array([np.bincount(patients, product) for product in (x * y, x * x, y * y)])
    sums = sums[:, (sums[1] > 1e-9) | (sums[2] > 1e-9)]
    totals, count = sums.sum(axis=1, keepdims=True), sums.shape[1]
    if np.count_nonzero((sums[1] > 1e-9) & (sums[2] > 1e-9)) < LEAST_PATIENTS:
        return None

    def fisher(parts: Array) -> Array:
        return np.asarray(np.arctanh(np.clip(parts[0] / np.sqrt(parts[1] * parts[2]), -0.999999, 0.999999)))

    centre = float(fisher(totals)[0])
    # Never surer than if every row were independent.
    error = max(math.sqrt((count - 1) * fisher(totals - sums).var()), 1 / math.sqrt(len(x)))
    low, high = map(math.tanh, t_interval(centre, error, count - 1))
    p, rho = t_test(centre / error, count - 1), math.tanh(centre)
    return Effect(
        "Jackknife over patients", p, "Rank correlation", rho, (low, high), count, abs(rho), "patient"
    )


def friedman(means: Array) -> Effect:
    """For `matched` values in three or more groups."""
    from scipy import stats

    n, freedom = len(means), means.shape[1] - 1
    statistic = float(stats.friedmanchisquare(*means.T).statistic) if np.ptp(means, axis=1).any() else 0.0
    found = from_chi_square("Friedman", "Kendall's W", statistic, freedom, n * freedom, n)
    low, high = found.interval
    return replace(found, effect=found.effect**2, interval=(low**2, high**2), counts="patient")


def marginal_homogeneity(patients: Array, groups: Array, outcomes: Array) -> Effect | None:
    """The score test that outcomes do not shift with the group within a patient.

    With one row in each of two groups it is Stuart and Maxwell's, and with two outcomes McNemar's.
    """
    patients, groups, outcomes = map(renumbered, (patients, groups, outcomes))
    shape = patients.max() + 1, groups.max() + 1, outcomes.max() + 1
    if math.prod(shape) > 2e7 or shape[1] * shape[2] > 400:
        return None
    counts = np.bincount(np.ravel_multi_index((patients, groups, outcomes), shape), None, math.prod(shape))
    counts = counts.reshape(shape)
    expected = counts.sum(2, keepdims=True) * counts.sum(1, keepdims=True) / counts.sum((1, 2), keepdims=True)
    scores = (counts - expected)[:, 1:, 1:].reshape(shape[0], -1)
    spread, total = scores.T @ scores, scores.sum(axis=0)
    n = int(np.count_nonzero(counts.any(axis=2).sum(axis=1) > 1))
    if n < LEAST_PATIENTS or not spread.any():
        return None
    statistic, freedom = float(total @ np.linalg.pinv(spread) @ total), int(np.linalg.matrix_rank(spread))
    paired = shape[1] == 2 and counts.sum(axis=2).max() == 1
    test = ("McNemar" if shape[2] == 2 else "Stuart–Maxwell") if paired else "Score test within patients"
    found = replace(from_chi_square(test, "Cohen's w", statistic, freedom, n, n), counts="patient")
    if shape[1:] != (2, 2) or len(shares := matched(patients, groups, outcomes.astype(float))) < 2:
        return found
    changes = shares[:, 1] - shares[:, 0]
    low, high = t_interval(float(changes.mean()), float(changes.std(ddof=1)) / math.sqrt(n), n - 1)
    interval = max(low, -1), min(high, 1)
    return replace(
        found, measure="Difference in proportions", effect=float(changes.mean()), interval=interval
    )
