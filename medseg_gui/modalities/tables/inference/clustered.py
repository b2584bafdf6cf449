"""Errors for rows that come in patients. Each patient's pulls on an estimate are summed before squaring."""

import math
from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import NO_INTERVAL, Effect, Interval, t_interval, t_test
from medseg_gui.modalities.tables.inference.independent import shares_beaten
from medseg_gui.modalities.tables.inference.repeated import patient_means
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.statistics import wilson_interval


def standard_error(pulls: Array, patients: Array) -> tuple[float, int]:
    """With its degrees of freedom. A row's pull is its part in the estimate's departure from the truth."""
    count = int(np.count_nonzero(np.bincount(patients)))
    if count < 2:
        return math.nan, 0
    return math.sqrt((np.bincount(patients, pulls) ** 2).sum() * count / (count - 1)), count - 1


def tested(plain: Effect, pulls: Array, patients: Array, null: float) -> Effect:
    error, freedom = standard_error(pulls, patients)
    found = replace(plain, test=f"{plain.test}, clustered by patient", p=math.nan, interval=NO_INTERVAL)
    if not error > 1e-12:
        return found
    p = t_test((plain.effect - null) / error, freedom)
    return replace(found, p=p, interval=t_interval(plain.effect, error, freedom))


def area(plain: Effect, positive: Array, places: Array, patients: Array) -> Effect:
    """The area under a ROC curve, with DeLong's components summed by patient."""
    counts = cross_table(positive.astype(np.intp), places)
    sizes, beaten = counts.sum(axis=1), shares_beaten(counts)
    shares = np.where(positive, beaten[0, places], 1 - beaten[1, places])
    found = tested(plain, (shares - plain.effect) / sizes[positive.astype(np.intp)], patients, 0.5)
    low, high = np.clip(found.interval, 0, 1).tolist()
    return replace(found, interval=(low, high))


def share_interval(hits: Array, patients: Array) -> Interval:
    """Wilson's, on the number of independent rows that these are worth: at least one for each patient."""
    share = float(hits.mean())
    error, freedom = standard_error((hits - share) / len(hits), patients)
    worth = share * (1 - share) / error**2 if error > 0 else 0
    worth = min(max(worth, freedom + 1), len(hits))
    return wilson_interval(share * worth, worth)


def total_sd(values: Array, patients: Array) -> float:
    """Of one value from a new patient: within and between patients together (Bland and Altman 2007)."""
    sizes, n = np.bincount(patients), len(values)
    means = patient_means(patients, values)
    within = ((values - means[patients]) ** 2).sum() / (n - len(sizes))
    between = sizes @ (means - values.mean()) ** 2 / (len(sizes) - 1)
    usual_size = (n**2 - sizes @ sizes) / ((len(sizes) - 1) * n)
    return math.sqrt(within + max(between - within, 0) / usual_size)
