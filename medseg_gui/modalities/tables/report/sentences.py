"""A finding in one plain sentence, which claims association and never cause.

Every number in it is of all the rows that hold both columns, and not of the sample that was fitted.
"""

import math

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic.constants import PLAIN_TREND
from medseg_gui.modalities.tables.automatic.families import Family
from medseg_gui.modalities.tables.automatic.follow_up import positive_level
from medseg_gui.modalities.tables.column import Column, counted, number_text, value_text
from medseg_gui.modalities.tables.inference.independent import expected_counts, midranks
from medseg_gui.modalities.tables.measures.association import Association
from medseg_gui.modalities.tables.report.evidence import CAUTIONS
from medseg_gui.modalities.tables.result import Finding
from medseg_gui.numerics.density.conditional import cross_table
from medseg_gui.numerics.density.constants import LEAST_GROUP
from medseg_gui.numerics.density.robust import quantiles

# Chosen by eye, on the development half of the sweep.
_MODERATE, _STRONG = 0.4, 0.7  # Strengths.
_WIDER = 1.4  # How many times wider one spread must be than another, to say so.
_SHIFT = 0.15  # The difference of two medians that is told, as a share of the wider central 80 %.
_TURN = 0.2  # The depth of a dip or a peak that is told, as a share of a curve's rise.
_WINDING = 1.3  # How many times its rise a curve must travel, to have a turn.


def title_of(finding: Finding) -> str:
    if len(finding.columns) > 2:
        return f"{len(finding.fit.best.guides)} groups in {len(finding.columns)} columns"
    found = finding.association
    x, y = (found.x, found.y) if found.x.levels or found.follow_up else finding.columns
    return (
        f"{y.name} {'over' if finding.over_time else 'by' if x.levels or found.follow_up else 'and'} {x.name}"
    )


def sentence_of(finding: Finding) -> str:
    found, strength = finding.association, min(finding.strength, 0.99)
    rows = counted(rows_of(finding), "row")
    if found.pooled is None:
        return (
            f"{found.x.name} and {found.y.name} cannot be compared: too few rows, or one value only ({rows})."
        )
    if not finding.related:
        return f"These rows show no clear relation between {found.x.name} and {found.y.name} ({rows})."
    word = "weak" if strength < _MODERATE else "moderate" if strength < _STRONG else "strong"
    caution = "" if found.estimate is None and found.follow_up else CAUTIONS[found.caution]
    return f"{_pattern(finding)} ({word}, {strength:.2f}; {rows}). {caution}".strip()


def rows_of(finding: Finding) -> int:
    if len(finding.columns) == 2:
        return finding.association.rows
    return int(np.logical_and.reduce([column.present for column in finding.columns]).sum())


def family_text(family: Family) -> str:
    first, *others = (column.name for column in family.columns)
    if family.kind == "recoding":
        return f"{_listed([first, *others])} look like recodings of one another."
    if family.kind == "repeats":
        return f"{_listed([first, *others])} look like repeats of one measurement."
    return f"{first} is a {'sum' if family.kind == 'sum' else 'product or ratio'} of {_listed(others)}."


def quantile_text(column: Column, rows: Array, share: float = 0.5) -> str:
    """NumPy's quantile of these rows, or the limit that it lies beyond."""
    value = float(np.quantile(column.values[rows], share))
    if column.limit is None:
        return value_text(column, value)
    order = np.argsort(column.ordinal[rows])
    place = share * (len(order) - 1)
    limits = column.limit[rows][order[[math.floor(place), math.ceil(place)]]]
    return {-1: "<", 0: "", 1: ">"}[int(np.sign(limits.sum()))] + value_text(column, value)


def shift_text(column: Column, before: Array, after: Array) -> str:
    """How the values in the Boolean rows `after` differ from those `before`."""
    if not (before.any() and after.any()):
        return "differs"
    (_, early, _), (_, late, _) = sides = [
        np.quantile(column.values[s], (0.1, 0.5, 0.9)) for s in (before, after)
    ]
    then, since = (np.ptp(side) for side in sides)
    if abs(late - early) > _SHIFT * max(then, since):
        medians = f"median {quantile_text(column, after)} against {quantile_text(column, before)}"
        return f"is {'higher' if late > early else 'lower'}, {medians},"
    if max(then, since) < _WIDER * min(then, since):
        return "is distributed differently"
    return "varies more" if since > then else "varies less"


def _listed(names: list[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more columns"]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _pattern(finding: Finding) -> str:
    found = finding.association
    if len(finding.columns) > 2:
        groups = (
            f"{len(finding.fit.best.guides)} groups by {_listed([each.name for each in finding.columns])}"
        )
        if abs(found.trend) >= PLAIN_TREND:
            return f"{_trend(found.x, found.y, found.trend)}, and the rows fall into {groups}"
        return f"The rows fall into {groups}"
    if found.shape == "survival":
        return _survival(found)
    if found.shape == "counts":
        return _categories(found)
    within = found.within
    ranked_within = within is found.estimate and within is not None and within.measure == "Rank correlation"
    if within and ranked_within and abs(found.trend) < within.strength / 2:
        return f"Within one patient, h{_trend(found.x, found.y, within.effect)[1:]}"
    return _groups(found) if found.x.levels else _amounts(finding)


def _trend(x: Column, y: Column, direction: float) -> str:
    later = [column.kind in ("date", "time") for column in (x, y)]
    change = ("later", "earlier") if later[1] else ("higher", "lower")
    return f"{'Later' if later[0] else 'Higher'} {x.name} goes with {change[direction < 0]} {y.name}"


def _amounts(finding: Finding) -> str:
    found, best, (x, y) = finding.association, finding.fit.best, finding.columns
    plain = abs(found.trend) >= PLAIN_TREND
    if best.name == "change":
        moment = float(best.guides[0][0, 0])
        shift = shift_text(y, found.both & (x.values < moment), found.both & (x.values >= moment))
        return f"{y.name} {shift} from {x.name} {value_text(x, moment)} on"
    turn = _turn(finding) if best.name == "curved" and best.gain > 0 else ""
    if not plain and best.gain > 0:
        if best.group_of:
            return f"The rows fall into {len(best.guides)} groups by {x.name} and {y.name}"
        if best.form == "ring":
            return f"{x.name} and {y.name} lie on a ring"
        if found.shape == "pattern" and best.form == "spread":
            return f"The spread of {y.name} varies with {x.name}"
        if turn and (found.shape == "pattern" or finding.fit.strength > 2 * abs(found.trend)):
            return f"{y.name} {turn} {x.name}"
    if found.shape == "pattern" or (found.pooled and found.pooled.p > 0.05 and found.within is None):
        return f"{x.name} and {y.name} vary together, in a pattern that no single line describes"
    if finding.over_time:
        manner = ", but not steadily" if turn else ""
        return f"{y.name} tends to {'rise' if found.trend > 0 else 'fall'} over {x.name}{manner}"
    return _trend(x, y, found.trend) + (", but not steadily" if turn else _manner(finding))


def _manner(finding: Finding) -> str:
    best, (x, y) = finding.fit.best, finding.columns
    if best.group_of:
        return f", in {len(best.guides)} groups"
    if finding.fit.strength < max(PLAIN_TREND, 0.8 * abs(finding.association.trend)):
        return ""  # The density has not caught the relation, so it cannot say what form it has.
    if best.form == "power law":
        rows = (x.exact > 0) & (y.exact > 0)
        across, up = np.log(x.values[rows]), np.log(y.values[rows])
        exponent = float(np.cov(across, up)[0, 1] / across.var(ddof=1))
        return f", as a power law with exponent {number_text(exponent, 2)}"
    if best.form == "exponential":
        return ", exponentially"
    manners = {"curved": ", along a curve", "logarithmic": ", levelling off", "linear": ", along a line"}
    return manners.get("linear" if best.name == "eigenvector" else best.name, "")


def _turn(finding: Finding) -> str:
    # The ends of a spline rest on few rows.
    places = quantiles(finding.columns[0].values[finding.fit.fitted], np.linspace(0.04, 0.96, 24))
    heights = np.interp(places, *finding.fit.best.guides[0].T)
    span, travelled, ends = np.ptp(heights), np.abs(np.diff(heights)).sum(), heights[[0, -1]]
    if travelled < _WINDING * span:
        return ""
    dips, peaks = ends.min() - heights.min() > _TURN * span, heights.max() - ends.max() > _TURN * span
    if dips == peaks:
        return "rises and falls with" if dips or travelled > 2 * span else ""
    return "is lowest at middling values of" if dips else "is highest at middling values of"


def _groups(found: Association) -> str:
    x, y, both = found.x, found.y, found.both
    codes = x.places[both]
    sizes = np.bincount(codes)
    shown = np.flatnonzero(sizes >= min(max(LEAST_GROUP, 0.01 * len(codes)), np.sort(sizes)[-2]))
    members = {int(code): both & (x.places == code) for code in shown}

    def between(measure: Array) -> tuple[int, int, str]:
        top, bottom = int(shown[measure.argmax()]), int(shown[measure.argmin()])
        return top, bottom, f"where {x.name} is {x.levels[top]} than where it is {x.levels[bottom]}"

    if found.shape == "pattern":
        spreads = np.array([np.ptp(np.quantile(y.values[rows], (0.1, 0.9))) for rows in members.values()])
        if spreads.max() > _WIDER * spreads.min():
            return f"{y.name} varies more {between(spreads)[2]}"
        return f"The distribution of {y.name} differs in shape with {x.name}"
    ranks = np.bincount(codes, midranks(y.places[both]))[shown] / sizes[shown]
    if not np.ptp(ranks):
        return f"{y.name} differs with {x.name}"
    if found.shape == "trend":
        ends = np.zeros(len(shown))
        ends[[0, -1]] = -found.trend, found.trend
        ranks = ends if (ranks[-1] - ranks[0]) * found.trend > 0 else ranks
    top, bottom, where = between(ranks)
    high, low = (y.values[members[code]] for code in (top, bottom))
    if np.median(high) > np.median(low) or (y.limit is not None and np.median(high) == np.median(low)):
        numbers = f": median {quantile_text(y, members[top])} against {quantile_text(y, members[bottom])}"
    elif (
        high.mean() > low.mean()
    ):  # Values heaped on one number share a median even where their levels differ.
        numbers = f": mean {value_text(y, high.mean())} against {value_text(y, low.mean())}"
    else:
        numbers = ""
    more = "later" if y.kind in ("date", "time") else "higher"
    told = f"{y.name} is {more} {where}{numbers}"
    return f"{_trend(x, y, found.trend)}. {told}" if found.shape == "trend" else told


def _categories(found: Association) -> str:
    x, y, both = found.x, found.y, found.both
    counts = cross_table(x.places[both], y.places[both], (len(x.levels), len(y.levels)))
    expected = expected_counts(counts)
    excess = (counts - expected) / np.sqrt(expected + 1)
    told = y.levels.index(found.outcome) if found.outcome in y.levels else positive_level(y)
    place = told if told is not None and len(y.levels) == 2 else int(excess.max(axis=0).argmax())
    row = int(excess[:, place].argmax())
    inside = counts[row, place] / max(counts[row].sum(), 1)
    outside = (counts[:, place].sum() - counts[row, place]) / max(counts.sum() - counts[row].sum(), 1)
    return (
        f"{y.name} is {y.levels[place]} in {inside:.0%} of rows where {x.name} is {x.levels[row]}, "
        f"against {outside:.0%} elsewhere"
    )


def _survival(found: Association) -> str:
    assert found.follow_up
    x, time, event, estimate = found.x, found.y, found.follow_up.event, found.estimate
    if x is event:
        return f"{time.name} goes with {event.name}, which tells where it is censored"
    if found.follow_up.comparable(x) is None:
        return f"{time.name} goes with {x.name}, which changes within patients and so has no hazard ratio"
    if estimate is None:
        return f"{time.name} goes with {x.name}, but {event.name} censors it. Survival can compare it"
    what = f"The event ({event.name} = {found.follow_up.event_text})"
    if found.caution:
        return f"{time.name} goes with {x.name}, but t{what[1:]} is not clearly sooner or later"
    if found.contrast is None:
        return f"{what} comes {'sooner' if estimate.effect > 1 else 'later'} with higher {x.name}"
    if not math.isfinite(estimate.effect):
        return f"The time to t{what[1:]} differs with {x.name}"
    sooner, later = found.contrast if estimate.effect > 1 else found.contrast[::-1]
    return f"{what} comes sooner where {x.name} is {sooner} than where it is {later}"
