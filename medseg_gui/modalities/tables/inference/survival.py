"""Kaplan–Meier curves and the log-rank test."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.inference.estimate import Interval
from medseg_gui.modalities.tables.inference.regression import robust_log_rank
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.statistics import Z_95


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """One entry for each distinct time."""

    times: Array
    at_risk: Array
    events: Array
    censored: Array
    survival: Array
    low: Array
    high: Array
    """Greenwood's 95 % band on the log scale, as in R."""

    @property
    def median(self) -> float:
        """NaN if it is not reached."""
        return self._halfway(self.survival)

    @property
    def median_interval(self) -> Interval:
        return self._halfway(self.low), self._halfway(self.high)

    def at_risk_at(self, times: Array) -> Array:
        return np.asarray(np.r_[self.at_risk, 0][np.searchsorted(self.times, times)])

    def _halfway(self, curve: Array) -> float:
        """The middle of the stretch, if the curve rests on one half."""
        reached, passed = (self.times[curve <= 0.5 + margin] for margin in (1e-9, -1e-9))
        if not len(reached):
            return math.nan
        return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def kaplan_meier(times: Array, happened: Array, patients: Array | None = None) -> SurvivalCurve:
    """With `patients`, the band allows for several rows of one."""
    distinct, places = np.unique(times, return_inverse=True)
    censored, events = cross_table(happened.astype(np.intp), places, (2, len(distinct)))
    at_risk = _still_there(censored + events)
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.cumsum(events / (at_risk * (at_risk - events)))
        if patients is not None:
            variance = _by_patients(places, happened / (at_risk - events)[places], variance, patients)
        reach = np.exp(Z_95 * np.sqrt(variance))
        low, high = np.where(survival > 0, [survival / reach, np.minimum(survival * reach, 1)], np.nan)
    return SurvivalCurve(distinct, at_risk, events, censored, survival, low, high)


def log_rank(groups: Array, times: Array, happened: Array, patients: Array | None) -> tuple[float, Array]:
    """The p-value, and each group's events over those expected. Groups and times are places.

    With `patients`, the test allows for several rows of one.
    """
    shape = int(groups.max()) + 1, int(times.max()) + 1
    at_risk = _still_there(cross_table(groups, times, shape))
    events = cross_table(groups[happened], times[happened], shape)
    everyone, deaths = at_risk.sum(axis=0), events.sum(axis=0)
    shares = at_risk / everyone
    weighted = shares * deaths * (everyone - deaths) / np.maximum(everyone - 1, 1)
    variance, expected = np.diag(weighted.sum(axis=1)) - weighted @ shares.T, shares @ deaths
    excess = events.sum(axis=1) - expected
    ratios = events.sum(axis=1) / np.maximum(expected, 1e-300)
    if patients is not None:
        return robust_log_rank(groups, times, happened, patients), ratios
    freedom = np.linalg.matrix_rank(variance, 1e-9 * max(variance.max(), 1e-300))
    statistic = excess @ np.linalg.pinv(variance, 1e-9) @ excess
    p = float(special.chdtrc(freedom, max(statistic, 0))) if freedom else math.nan
    return p, ratios


def excess_events(times: Array, happened: Array) -> Array:
    """Each row's event less the hazard that it has run through: its score in the log-rank test."""
    curve = kaplan_meier(times, happened)
    return np.asarray(happened - np.cumsum(curve.events / curve.at_risk)[np.searchsorted(curve.times, times)])


def _by_patients(places: Array, jumps: Array, greenwood: Array, patients: Array) -> Array:
    """The infinitesimal jackknife's variance of the log survival at each time.

    A patient's pull is `settled`, from their rows that have ended, less Greenwood's sum for each row that is
    `left`. Both change only where one of those rows ends, so the three sums of their products are cumulated.
    """
    order = np.lexsort((places, patients))
    places, patients, sizes = places[order], patients[order], np.bincount(patients)
    steps = np.nan_to_num(jumps[order] - greenwood[places], posinf=0, neginf=0)
    ends = np.cumsum(sizes)[patients]
    settled = np.cumsum(steps) - np.r_[0, np.cumsum(steps)][ends - sizes[patients]]
    left = ends - 1 - np.arange(len(order))
    before, left_before = settled - steps, left + 1
    squares, products, lefts = (
        np.cumsum(np.bincount(places, change))
        for change in (
            settled**2 - before**2,
            settled * left - before * left_before,
            left**2 - left_before**2,
        )
    )
    return np.asarray(squares - 2 * greenwood * products + greenwood**2 * (lefts + sizes @ sizes)).clip(0)


def _still_there(counts: Array) -> Array:
    return np.asarray(np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1])
