"""The ROC curve, and the Bland–Altman and Passing–Bablok plots, with what is told of them."""

import math
from typing import Any

import numpy as np

from medseg_gui.core.figure import AUTOMATIC, USER, Axis, Band, Figure, Layer, Line, Points, Rule
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.column import counted, number_text, sample_rows
from medseg_gui.modalities.tables.measures.laboratory import MOST_SLOPE_ROWS, MethodAgreement, Ranged, Roc
from medseg_gui.modalities.tables.report.charts import DRAWN_POINTS
from medseg_gui.modalities.tables.report.evidence import effect_text, estimate_values, interval_text, p_phrase

_SHARES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}
_WIDENING_P = 0.01


def roc_figure(roc: Roc, threshold: float) -> Figure:
    kept = np.unique(np.linspace(0, len(roc.thresholds) - 1, DRAWN_POINTS).astype(int))
    wrong, right = 100 * np.c_[[0, 0], roc.rates[:, kept]]
    shares = roc.shares_at(threshold)
    here = [100 - 100 * shares["specificity"].value], [100 * shares["sensitivity"].value]
    layers: list[Layer] = [
        Band(wrong, 0 * wrong, right, opacity=0.1),
        Line([0, 100], [0, 100], "muted", width=1, dashed=True),
        Line(wrong, right, width=2),
        Points(*here, USER, f"Threshold {number_text(threshold)}", 10),
    ]
    axes = Axis("100 − specificity", "%", (-2, 102)), Axis("Sensitivity", "%", (-2, 102))
    return Figure(f"ROC curve of {roc.marker.name}", *axes, layers, equal_scales=True, columns=2, aspect=1)


def roc_text(roc: Roc, threshold: float, chosen: bool) -> str:
    negatives, positives = roc.called[:, -1].tolist()
    text = (
        f"Area under the curve {effect_text(roc.area, '95 % CI ')}, {p_phrase(roc.area.p)}, for "
        f"{positives:,} rows "
        f"where {roc.truth.name} is {roc.truth.levels[roc.level]} against {negatives:,} others. A row "
        "is called "
        f"positive at {number_text(threshold)} or {'more' if roc.rising else 'less'}."
    )
    if roc.patients is not None:
        text += f" The intervals allow for the rows being those of {roc.patients.max() + 1:,} patients."
    return (
        text
        if chosen
        else f"{text} That threshold is the best for these rows, so it will do less well on others."
    )


def roc_table(roc: Roc, threshold: float) -> Table:
    rows = [
        (_SHARES[name], f"{share.value:.1%}", " to ".join(f"{end:.1%}" for end in share.interval))
        if math.isfinite(share.value)
        else (_SHARES[name], "–", "")
        for name, share in roc.shares_at(threshold).items()
    ]
    names = "True positives", "False positives", "False negatives", "True negatives"
    rows += [
        (name, f"{count:,}", "") for name, count in zip(names, roc.counts_at(threshold).values(), strict=True)
    ]
    return Table("At the threshold", ("Measure", "Value", "95 % CI"), rows)


def roc_points(roc: Roc) -> Table:
    rows = zip(roc.thresholds.tolist(), roc.rates[1].tolist(), (1 - roc.rates[0]).tolist(), strict=True)
    return Table("", ("threshold", "sensitivity", "specificity"), list(rows))


def roc_values(roc: Roc, threshold: float) -> dict[str, Any]:
    return {
        "marker": roc.marker.name,
        "truth": roc.truth.name,
        "truth_value": roc.truth.levels[roc.level],
        "auc": roc.area.effect,
        "interval": roc.area.interval,
        "p": roc.area.p,
        "positive_if": ">=" if roc.rising else "<=",
        "threshold": threshold,
        **roc.counts_at(threshold),
        **{name: vars(share) for name, share in roc.shares_at(threshold).items()},
    }


def agreement_figures(found: MethodAgreement) -> list[Figure]:
    rows = sample_rows(found.rows, DRAWN_POINTS)
    new, old, size = found.new.values[rows], found.old.values[rows], 5 if len(rows) < 150 else 3
    caption = f"A sample of {len(rows):,} rows." if len(rows) < found.bias.n else ""
    limits = [
        Rule(y=limit.value, colour="ink", label="Limits of agreement") for limit in (found.lower, found.upper)
    ]
    bias = Rule(y=found.bias.effect, colour="accent", label="Bias", dashed=False)
    differences: list[Layer] = [Points((new + old) / 2, new - old, AUTOMATIC, "", size, 0.7), bias, *limits]
    ends = np.array([min(new.min(), old.min()), max(new.max(), old.max())])
    fitted: list[Layer] = [
        Points(old, new, AUTOMATIC, "", size, 0.7),
        Line(ends, ends, "muted", "Identity", 1, dashed=True),
        Line(ends, found.intercept.value + found.slope.value * ends, "ink", "Fit", 1.6),
    ]
    mean, difference = Axis("Mean of the two"), Axis(f"{found.new.name} − {found.old.name}")
    return [
        Figure("Bland–Altman", mean, difference, differences, caption, columns=2, aspect=0.85),
        Figure(
            "Passing–Bablok",
            Axis(found.old.name),
            Axis(found.new.name),
            fitted,
            caption,
            columns=2,
            aspect=0.85,
        ),
    ]


def agreement_text(found: MethodAgreement) -> str:
    text = (
        f"In {counted(found.bias.n, 'pair')}, {found.new.name} less {found.old.name} is "
        f"{number_text(found.bias.effect, 3)} on average (paired t-test, {p_phrase(found.bias.p)}). "
        "95 % of differences "
        f"are expected from {interval_text((found.lower.value, found.upper.value))}."
    )
    if found.patients:
        text += f" The test and the limits allow for the pairs being those of {found.patients:,} patients."
        text += " The line has no intervals for repeated pairs."
    if found.widening.p < _WIDENING_P:
        text += " Their size changes with the level, so those limits do not hold across the range."
    if not math.isfinite(found.slope.value):
        return f"{text} The methods do not rise together, so no line is fitted."
    return (
        f"{text} The line is fitted to {MOST_SLOPE_ROWS:,} of the pairs."
        if found.bias.n > MOST_SLOPE_ROWS
        else text
    )


def agreement_table(found: MethodAgreement) -> Table:
    rows = [
        (name, number_text(each.value, 3), interval_text(each.interval))
        for name, each in _ranged(found).items()
    ]
    return Table("Agreement", ("Measure", "Value", "95 % CI"), rows)


def agreement_values(found: MethodAgreement) -> dict[str, Any]:
    ranged = {name.lower().replace(" ", "_"): vars(each) for name, each in _ranged(found).items()}
    tested = {key: estimate_values(found.bias)[key] for key in ("test", "p", "n")}
    return {"measured": found.new.name, "against": found.old.name, **tested, "sd": found.sd, **ranged}


def _ranged(found: MethodAgreement) -> dict[str, Ranged]:
    return {
        "Bias": Ranged(found.bias.effect, found.bias.interval),
        "Lower limit": found.lower,
        "Upper limit": found.upper,
        "Slope": found.slope,
        "Intercept": found.intercept,
    }
