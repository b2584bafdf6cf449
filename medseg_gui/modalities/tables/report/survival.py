"""Kaplan–Meier curves with the numbers at risk, and what is told of them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from medseg_gui.core.figure import Axis, Band, Figure, Layer, Line, Points, Text
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.automatic.follow_up import FollowUp
from medseg_gui.modalities.tables.column import number_text
from medseg_gui.modalities.tables.inference.survival import SurvivalCurve
from medseg_gui.modalities.tables.measures.survival import Survival
from medseg_gui.modalities.tables.report.charts import GROUP_COLOURS, legend_name
from medseg_gui.modalities.tables.report.evidence import effect_text, estimate_values, p_phrase, p_text
from medseg_gui.modalities.tables.report.table_one import adjusted_cells, adjusted_names

_DRAWN_STEPS = 600
_RISK_LINE = 7.5  # The height of a line of numbers at risk, in the chart's percent.


def survival_figure(
    follow_up: FollowUp, curves: Mapping[str, SurvivalCurve], grouping: str, at_risk: bool
) -> Figure:
    largest = sorted(curves, key=lambda name: -curves[name].at_risk[0])[: len(GROUP_COLOURS)]
    drawn = {name: curve for name, curve in curves.items() if name in largest}
    end = max((float(curve.times[-1]) for curve in drawn.values()), default=1.0) or 1.0
    power = 10.0 ** math.floor(math.log10(end / 6))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= end / 6)
    moments = step * np.arange(int(end / step) + 1)
    layers: list[Layer] = []
    ticks = [(float(share), str(share)) for share in range(0, 101, 25)]
    for place, ((name, curve), colour) in enumerate(zip(drawn.items(), GROUP_COLOURS, strict=False)):
        kept = np.unique(np.linspace(0, len(curve.times) - 1, _DRAWN_STEPS).astype(int))
        times = np.r_[0, curve.times[kept].repeat(2)]
        middle, low, high = (
            100 * np.r_[1, 1, each[kept].repeat(2)[:-1]] for each in (curve.survival, curve.low, curve.high)
        )
        if len(drawn) <= 3:
            layers.append(Band(times, low, high, colour, opacity=0.12))
        layers.append(
            Line(times, middle, colour, legend_name(grouping, name, drawn) if grouping else "", 1.8)
        )
        lost = kept[curve.censored[kept] > 0]
        layers.append(
            Points(curve.times[lost], 100 * curve.survival[lost], colour, size=4 if at_risk else 2.5)
        )
        if at_risk:
            height = -_RISK_LINE * (place + 2)
            counts = zip(moments.tolist(), curve.at_risk_at(moments).tolist(), strict=True)
            layers += [Text(moment, height, f"{count:,}", colour) for moment, count in counts]
            ticks.append((height, name))
    floor = -_RISK_LINE * (len(drawn) + 1.7) if at_risk else -3
    if at_risk:
        layers += [
            Line([-end, 2 * end], [-3, -3], "muted", width=0.6),
            Text(end / 2, -_RISK_LINE, "Number at risk", "muted"),
        ]
    across = Axis(
        follow_up.time.name, "", (-0.04 * end, 1.04 * end), [(t, number_text(t)) for t in moments.tolist()]
    )
    caption = f"Smaller groups not drawn: {len(curves) - len(drawn)}." if len(drawn) < len(curves) else ""
    return Figure(
        "", across, Axis("Without the event", "%", (floor, 103), ticks), layers, caption, aspect=0.6
    )


def survival_text(survival: Survival) -> str:
    follow_up = survival.follow_up
    text = (
        f"The event is {follow_up.event.name} = {follow_up.event_text}. Other rows are censored, and drawn "
        "as dots."
    )
    if math.isfinite(survival.log_rank_p):
        text = f"Log-rank test: {p_phrase(survival.log_rank_p)}. {text}"
    if follow_up.final_rows is not None:
        text += " Each patient counts once, with their last row."
    elif follow_up.patients_in(follow_up.known) is not None:
        text += " Each row is an outcome of its own; tests and intervals allow for a patient's several rows."
    return f"{text} {survival.remark}".strip()


def survival_table(survival: Survival) -> Table:
    def reached(time: float) -> str:
        return number_text(time) if math.isfinite(time) else "not reached"

    ratios = {each.group: each.before for each in survival.hazard_ratios}
    rows = []
    for name, curve in survival.curves.items():
        median = f"{reached(curve.median)} ({' to '.join(map(reached, curve.median_interval))})"
        ratio = ratios.get(name)
        tested = [effect_text(ratio), p_text(ratio.p)] if ratio else ["reference" if ratios else "", ""]
        rows.append([name, int(curve.at_risk[0]), int(curve.events.sum()), median, *tested])
    names = "n", "Events", "Median (95 % CI)", "Hazard ratio (95 % CI)", "p"
    return Table("Survival", (survival.groups.name if survival.groups else "Rows", *names), rows)


def adjusted_hazards(survival: Survival) -> Table:
    title = (
        f"Hazards before and after adjusting for {', '.join(column.name for column in survival.covariates)}"
    )
    rows = [adjusted_cells(each) for each in survival.hazard_ratios] if survival.covariates else []
    return Table(title, adjusted_names(next(iter(survival.curves), "")), rows)


def curve_table(survival: Survival) -> Table:
    rows = [
        (name, *entry)
        for name, c in survival.curves.items()
        for entry in zip(
            *(
                each.tolist()
                for each in (c.times, c.at_risk, c.events, c.censored, c.survival, c.low, c.high)
            ),
            strict=True,
        )
    ]
    return Table("", ("group", "time", "at_risk", "events", "censored", "survival", "low", "high"), rows)


def survival_values(survival: Survival) -> dict[str, Any]:
    follow_up = survival.follow_up
    return {
        "time": follow_up.time.name,
        "event": follow_up.event.name,
        "event_value": follow_up.event_text,
        "by": survival.groups.name if survival.groups else None,
        "log_rank_p": survival.log_rank_p,
        "text": survival_text(survival),
        "groups": [
            {
                "group": name,
                "n": int(curve.at_risk[0]),
                "events": int(curve.events.sum()),
                "median": curve.median,
                "interval": curve.median_interval,
            }
            for name, curve in survival.curves.items()
        ],
        "hazard_ratios": [
            {
                "group": each.group,
                **estimate_values(each.before),
                "adjusted": estimate_values(each.after) if survival.covariates else None,
            }
            for each in survival.hazard_ratios
        ],
    }
