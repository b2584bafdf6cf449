"""A finding in one plain sentence, which claims association and never cause."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.published import Finding
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.dates import date_text
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.density.constants import LEAST_GROUP
from medseg_gui.numerics.density.robust import quantiles, tamed


def value_text(column: Column, value: float) -> str:
    if column.kind == "date":
        return date_text(value, clock=np.fmax.reduce(column.values) - np.fmin.reduce(column.values) < 30)
    if column.kind == "time":
        return date_text(value / 24, clock=True)[-5:]
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0:.3g}").replace("-", "−")


def title_of(finding: Finding) -> str:
    if len(finding.columns) > 2:
        return f"{len(finding.best.guides)} groups in {len(finding.columns)} columns"
    x, y = finding.columns
    return f"{y.name} {'over' if finding.over_time else 'by' if x.levels else 'and'} {x.name}"


def sentence_of(finding: Finding) -> str:
    strength = min(finding.strength, 0.99)
    word = "weak" if strength < 0.4 else "moderate" if strength < 0.7 else "strong"
    return f"{_pattern(finding)} ({word}, {strength:.2f}; {finding.rows:,} rows)."


def _pattern(finding: Finding) -> str:
    best, (x, y, *others), points = finding.best, finding.columns, finding.points
    if best.group_of:
        names = [column.name for column in (x, y, *others)]
        last = names[-1] if len(names) <= 4 else f"{len(names) - 3} more columns"
        return f"The rows fall into {len(best.guides)} groups by {', '.join(names[:-1][:3])} and {last}"
    if y.levels:
        return _categories(x, y, points)
    if x.levels:
        shifted = dict(finding.rivals)["number by category (shift)"] > 0.3 * best.gain
        stretches = np.count_nonzero(np.diff(points[:, 0])) + 1
        drifting = bool(stretches <= 2 * len(x.levels)) and _drifts(points[:, 0], points[:, 1])
        return (
            _groups(x, y, points[:, 0], points[:, 1], shifted) + ", though drift could explain it" * drifting
        )
    if best.name == "change":
        moment = float(best.guides[0][0, 0])
        return f"{y.name} {shift_text(y, points, moment)} from {x.name} {value_text(x, moment)} on"
    if best.name == "radial":
        shape = "lie on a ring" if best.form else "vary together, in a pattern that no single line describes"
        return f"{x.name} and {y.name} {shape}"
    if best.form == "spread":
        return f"The spread of {y.name} varies with {x.name}"
    path = best.guides[0][np.argsort(best.guides[0][:, 0])]
    if best.name == "curved":
        # The ends of a spline rest on few rows.
        heights = np.interp(quantiles(points[:, 0], np.linspace(0.04, 0.96, 24)), *path.T)
        if turn := _turn(heights):
            return f"{y.name} {turn} {x.name}"
        path = np.c_[heights, heights]
    rising = path[-1, 1] > path[0, 1]
    if finding.over_time:
        return f"{y.name} tends to {'rise' if rising else 'fall'} over {x.name}"
    manner = {"curved": "along a curve", "logarithmic": "levelling off"}.get(best.name, "along a line")
    if best.form == "power law":
        power = np.diff(np.log(path[[0, -1]]), axis=0)[0]
        manner = f"as a power law with exponent {power[1] / power[0]:.2g}".replace("-", "−")
        manner = "in proportion" if abs(power[1] / power[0] - 1) < 0.05 else manner
    elif best.form == "exponential":
        manner = "exponentially"
    return f"Higher {x.name} goes with {'higher' if rising else 'lower'} {y.name}, {manner}"


def shift_text(column: Column, points: Array, moment: float) -> str:
    """How the values in the second column differ once the first has reached `moment`."""
    after = points[:, 0] >= moment
    if after.all() or not after.any():
        return "differs"
    (_, early, _), (_, late, _) = sides = [quantiles(points[s, 1], (0.1, 0.5, 0.9)) for s in (~after, after)]
    before, since = (np.ptp(side) for side in sides)
    if abs(late - early) > 0.15 * max(before, since):
        medians = f"median {value_text(column, late)} against {value_text(column, early)}"
        return f"is {'higher' if late > early else 'lower'}, {medians},"
    return (
        "is distributed differently"
        if 0.8 * before < since < 1.25 * before
        else ("varies more" if since > before else "varies less")
    )


def _turn(heights: Array) -> str:
    span = np.ptp(heights)
    if np.abs(np.diff(heights)).sum() < 1.3 * span:
        return ""
    ends = heights[[0, -1]]
    dips, peaks = ends.min() - heights.min() > 0.2 * span, heights.max() - ends.max() > 0.2 * span
    if dips == peaks:
        return "rises and falls with" if dips or np.abs(np.diff(heights)).sum() > 2 * span else ""
    return "is lowest at middling values of" if dips else "is highest at middling values of"


def _drifts(codes: Array, values: Array) -> bool:
    """Whether neighbouring rows are alike even within their groups."""
    groups = codes.astype(int)
    left = values - (np.bincount(groups, values) / np.bincount(groups).clip(1))[groups]
    return bool(left[1:] @ left[:-1] > 0.5 * left @ left)


def _groups(x: Column, y: Column, codes: Array, values: Array, shifted: bool) -> str:
    sizes = np.bincount(codes.astype(int))
    shown = np.flatnonzero(sizes >= max(LEAST_GROUP, 0.01 * len(codes)))
    if len(shown) < 2:
        return f"{y.name} differs with {x.name}"
    low, middle, high = np.array([quantiles(values[codes == code], (0.1, 0.5, 0.9)) for code in shown]).T
    spread, average = high - low, "median"
    if np.ptp(middle) == 0:  # Values heaped on round numbers share a median even where their levels differ.
        middle, average = np.array([tamed(values)[codes == code].mean() for code in shown]), "mean"

    def extremes(measure: Array) -> tuple[str, str]:
        return x.levels[shown[measure.argmax()]], x.levels[shown[measure.argmin()]]

    wider = spread.max() > 1.4 * spread.min()
    if np.ptp(middle) > (0.08 if shifted else 0.2) * spread.mean():
        top, bottom = extremes(middle)
        medians = f"{average} {value_text(y, middle.max())} against {value_text(y, middle.min())}"
        more = "later" if y.kind in ("date", "time") else "higher"
        return f"{y.name} is {more} where {x.name} is {top} than where it is {bottom}: {medians}"
    if wider:
        top, bottom = extremes(spread)
        return f"{y.name} varies more where {x.name} is {top} than where it is {bottom}"
    return f"The distribution of {y.name} differs in shape with {x.name}"


def _categories(x: Column, y: Column, points: Array) -> str:
    counts = cross_table(points[:, 0].astype(int), points[:, 1].astype(int))
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(points)
    row, place = np.unravel_index(np.argmax((counts - expected) / np.sqrt(expected + 1)), counts.shape)
    inside = counts[row, place] / counts[row].sum()
    outside = (counts[:, place].sum() - counts[row, place]) / max(len(points) - counts[row].sum(), 1)
    return (
        f"{y.name} is {y.levels[place]} in {inside:.0%} of rows where {x.name} is {x.levels[row]}, "
        f"against {outside:.0%} elsewhere"
    )
