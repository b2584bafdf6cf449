"""How well a marker tells who has a condition, and how well two methods agree."""

import math
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.column import Column, repeated_patients, sample_rows
from medseg_gui.modalities.tables.inference import clustered, independent
from medseg_gui.modalities.tables.inference.estimate import NO_INTERVAL, Effect, Interval, t_interval
from medseg_gui.modalities.tables.inference.location import paired_t
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.statistics import Z_95, wilson_interval

LEAST_PAIRS = 3
MOST_SLOPE_ROWS = 1500  # Passing and Bablok take the slope between every two rows.
_LIMITS = 1.96  # In SDs, as Bland and Altman give it.


@dataclass(frozen=True)
class Ranged:
    """A value with its 95 % interval."""

    value: float
    interval: Interval


@dataclass(frozen=True, eq=False)
class Roc:
    marker: Column
    truth: Column
    level: int
    rising: bool
    """Whether a row is called positive at or above a threshold, and not at or below it."""
    area: Effect
    thresholds: Array
    """The marker's values, from the strictest threshold to the laxest."""
    called: Array
    """(2, thresholds): how many negative and positive rows each calls positive."""
    patients: Array | None = None
    """Of the rows with both values, if any has several."""

    @property
    def rates(self) -> Array:
        """1 − specificity and sensitivity."""
        return np.asarray(self.called / self.called[:, -1:])

    @property
    def best_threshold(self) -> float:
        """Youden's. It was chosen on these rows, so it flatters them."""
        return float(self.thresholds[np.argmax(np.round(self.rates[1] - self.rates[0], 12))])

    def counts_at(self, threshold: float) -> dict[str, int]:
        passed = np.count_nonzero(
            self.thresholds >= threshold if self.rising else self.thresholds <= threshold
        )
        wrong, right = self.called[:, passed - 1].tolist() if passed else (0, 0)
        negatives, positives = self.called[:, -1].tolist()
        return {"tp": right, "fp": wrong, "fn": positives - right, "tn": negatives - wrong}

    def shares_at(self, threshold: float) -> dict[str, Ranged]:
        tp, fp, fn, tn = self.counts_at(threshold).values()
        parts = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
        by_patient = self._intervals_by_patient(threshold)
        return {
            name: Ranged(hits / (hits + misses), by_patient.get(name) or wilson_interval(hits, hits + misses))
            if hits + misses
            else Ranged(math.nan, NO_INTERVAL)
            for name, (hits, misses) in parts.items()
        }

    def _intervals_by_patient(self, threshold: float) -> dict[str, Interval]:
        """Only these need the rows, which the threshold's slider should otherwise not wait for."""
        if self.patients is None:
            return {}
        rows = self.marker.present & self.truth.present
        values, positive = self.marker.ordinal[rows], self.truth.places[rows] == self.level
        called = values >= threshold if self.rising else values <= threshold
        parts = {"sensitivity": positive, "specificity": ~positive, "ppv": called, "npv": ~called}
        return {
            name: clustered.share_interval((called == positive)[among], self.patients[among])
            for name, among in parts.items()
            if among.any()
        }


@dataclass(frozen=True, eq=False)
class MethodAgreement:
    """Differences are the new method less the old."""

    new: Column
    old: Column
    rows: Array
    """Those with an exact value in both."""
    bias: Effect
    sd: float
    lower: Ranged
    upper: Ranged
    slope: Ranged
    intercept: Ranged
    widening: Effect
    """The rank correlation of a difference's size with the mean. The limits hold only if there is none."""
    patients: int = 0
    """How many there are, if any has several pairs."""


def roc_of(marker: Column, truth: Column, level: int, patient: Column | None) -> Roc | None:
    """None without rows of both kinds."""
    rows = marker.present & truth.present
    positive, places = truth.places[rows] == level, marker.places[rows]
    if positive.all() or not positive.any():
        return None
    area = independent.mann_whitney(positive, places)
    counts = cross_table(positive.astype(np.intp), places, (2, len(marker.distinct)))
    used, rising = counts.any(axis=0), area.effect >= 0.5
    if not rising:
        area = independent.mann_whitney(~positive, places)
    if (patients := repeated_patients(patient, rows)) is not None:
        area = clustered.area(area, positive == rising, places, patients)
    order = slice(None, None, -1 if rising else 1)
    called = np.cumsum(counts[:, used][:, order], axis=1)
    return Roc(marker, truth, level, rising, area, marker.distinct[used][order], called, patients)


def agreement_of(new: Column, old: Column, patient: Column | None) -> MethodAgreement | None:
    """Bland and Altman (1999). None with too few pairs, or none that differ."""
    rows = np.isfinite(new.exact + old.exact)
    differences, n = new.values[rows] - old.values[rows], int(rows.sum())
    if n < LEAST_PAIRS or not np.ptp(differences):
        return None
    bias, sd = paired_t(differences), float(differences.std(ddof=1))
    error = sd * math.sqrt(1 / n + _LIMITS**2 / (2 * (n - 1)))
    limits = (bias.effect + sign * _LIMITS * sd for sign in (-1, 1))
    lower, upper = (Ranged(limit, t_interval(limit, error, n - 1)) for limit in limits)
    some = sample_rows(rows, MOST_SLOPE_ROWS)
    slope, intercept = passing_bablok(old.values[some], new.values[some])
    sizes, means = np.abs(differences - bias.effect), new.values[rows] + old.values[rows]
    level, size = (np.unique(each, return_inverse=True)[1] for each in (means, sizes))
    widening = independent.spearman(level, size)
    found = MethodAgreement(new, old, rows, bias, sd, lower, upper, slope, intercept, widening)
    patients = repeated_patients(patient, rows)
    return found if patients is None else _with_repeated_pairs(found, differences, patients)


def _with_repeated_pairs(found: MethodAgreement, differences: Array, patients: Array) -> MethodAgreement:
    """Passing and Bablok's intervals have no form for these, and are left out."""
    departures, n = differences - found.bias.effect, len(differences)
    sd = clustered.total_sd(differences, patients)

    def limit(sign: int) -> Ranged:
        value = found.bias.effect + sign * _LIMITS * sd
        pulls = departures + sign * _LIMITS * (departures**2 - departures.var()) / (2 * sd)
        return Ranged(value, t_interval(value, *clustered.standard_error(pulls / n, patients)))

    return replace(
        found,
        bias=clustered.tested(found.bias, departures / n, patients, 0),
        sd=sd,
        lower=limit(-1),
        upper=limit(1),
        slope=Ranged(found.slope.value, NO_INTERVAL),
        intercept=Ranged(found.intercept.value, NO_INTERVAL),
        patients=int(patients.max()) + 1,
    )


def passing_bablok(x: Array, y: Array) -> tuple[Ranged, Ranged]:
    """The slope and the intercept (Passing and Bablok 1983). NaN unless the methods rise together."""
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    first, second = np.triu_indices(len(x), 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = (y[second] - y[first]) / (x[second] - x[first])
    slopes = np.sort(slopes[~np.isnan(slopes) & (np.abs(slopes + 1) > 1e-9)])
    count, shift, n = len(slopes), int(np.count_nonzero(slopes < -1)), len(x)
    if independent.correlation(x, y) <= 0 or count // 2 + shift >= count:
        return (Ranged(math.nan, NO_INTERVAL),) * 2
    slope = float(slopes[[(count - 1) // 2 + shift, count // 2 + shift]].mean())
    if math.isinf(slope):
        return (Ranged(math.nan, NO_INTERVAL),) * 2
    outside = round((count - Z_95 * math.sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
    bounded = outside >= 1 and outside > shift
    low, high = slopes[[outside - 1 + shift, count - outside + shift]].tolist() if bounded else NO_INTERVAL
    with np.errstate(invalid="ignore"):
        middle, below, above = (float(np.median(y - each * x)) for each in (slope, high, low))
    return Ranged(slope, (low, high)), Ranged(middle, (min(below, above), max(below, above)))
