"""An effect, its interval and its p-value in words."""

import math
from typing import Any

from medseg_gui.modalities.tables.column import counted, number_text
from medseg_gui.modalities.tables.inference.estimate import Effect, Interval
from medseg_gui.modalities.tables.measures.association import Association

_BOUNDED = ("Spearman's ρ", "Rank correlation", "Cramér's V", "η", "Kendall's W", "Cohen's w", "Probability")
_PLAIN_NAMES = {
    "Spearman's ρ": "Rank correlation",
    "η of the ranks": "Correlation with the group (η)",
    "Cramér's V": "Association (Cramér's V)",
    "Cramér's V of the quantiles": "Association of the quantiles (Cramér's V)",
    "Hodges–Lehmann difference": "Typical difference",
}
CAUTIONS = {
    "": "",
    "patients": "Repeated patients could explain it.",
    "reversed": "Within patients it runs the other way.",
    "drift": "Drift over time could explain it.",
    "censored": "Censoring could explain it.",
}


def p_text(p: float) -> str:
    if not math.isfinite(p):
        return "–"
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def interval_text(interval: Interval, digits: int = 3) -> str:
    return " to ".join(number_text(end, digits) for end in interval) if not math.isnan(interval[0]) else "–"


def effect_text(estimate: Effect, ci: str = "") -> str:
    """As "0.42 (0.25 to 0.57)"."""
    if not math.isfinite(estimate.effect):
        return "not estimable"
    numbers = estimate.effect, *estimate.interval
    if estimate.measure == "Difference in proportions":
        effect, low, high = (f"{100 * each:.1f}".replace("-", "−") for each in numbers)
        effect += " points"
    elif estimate.measure.startswith(_BOUNDED):
        effect, low, high = (f"{each:.2f}".replace("-", "−") for each in numbers)
    else:
        effect, low, high = (number_text(each, 3) for each in numbers)
    return f"{effect} ({ci}{low} to {high})" if math.isfinite(estimate.interval[0]) else effect


def evidence_of(found: Association) -> str:
    """What a card says under its sentence."""
    if found.estimate is None:
        return "These rows support no test."
    if not (found.within or found.between):
        stretches = (
            f" Worth {found.rows / found.inflation:,.0f} independent rows." if found.inflation > 1 else ""
        )
        return _statement(found, found.estimate, "") + stretches
    levels = [("Within patients", found.within), ("Between patients", found.between)]
    levels.sort(key=lambda level: level[1] is not found.estimate)
    return " ".join(_statement(found, estimate, title) for title, estimate in levels if estimate)


def estimate_values(estimate: Effect | None) -> dict[str, Any]:
    if estimate is None:
        return dict.fromkeys(("test", "p", "measure", "effect", "interval", "n"))
    interval = None if math.isnan(estimate.interval[0]) else list(estimate.interval)
    named = {name: getattr(estimate, name) for name in ("test", "p", "measure", "effect")}
    return {**named, "interval": interval, "n": estimate.n}


def _statement(found: Association, estimate: Effect, title: str) -> str:
    name = _PLAIN_NAMES.get(estimate.measure, estimate.measure)
    if estimate.measure == "Difference in proportions":
        name = "Difference"
    if found.contrast and estimate is found.estimate and not estimate.measure.startswith(_BOUNDED[:-1]):
        one, other = found.contrast
        if not any(letter.isalpha() for letter in one + other):
            one, other = f"group {one}", f"group {other}"
        name = (
            f"Chance that {one} exceeds {other}:"
            if name.startswith("Probability")
            else f"{name}, {one} against {other}:"
        )
    text = f"{name} {effect_text(estimate, '95 % CI ')}, {p_phrase(estimate.p)}"
    if title:
        return f"{title} ({counted(estimate.n, estimate.counts)}): {text[0].lower()}{text[1:]}."
    return f"{text}."
