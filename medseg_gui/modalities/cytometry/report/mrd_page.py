"""An assessment as metrics, the values of `result.json`, and the blocks of its one page."""

from dataclasses import replace
from typing import Any

from medseg_gui.core.figure import AGREED, AUTOMATIC, DISPUTED, USER, Figure, Text
from medseg_gui.core.report import Block, Metric, Notice
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.mrd import manual_comparison
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.statement import Statement, Status, percentage
from medseg_gui.modalities.cytometry.plots import figures
from medseg_gui.modalities.cytometry.plots.sheet import sheet_of
from medseg_gui.modalities.cytometry.settings import DENOMINATORS, Annotations, Settings, SignOff

_PLOTS_ON_PAGE = 8
_COLOUR_NAMES = {AGREED: "Green", USER: "Orange", AUTOMATIC: "Blue", DISPUTED: "Pink"}


def metrics(assessment: Assessment, settings: Settings, signed: SignOff | None) -> list[Metric]:
    statement = assessment.stated.statement
    interval = statement.interval if statement.status is Status.QUANTIFIED else None
    limits = [
        100 * each / max(statement.denominator, 1)
        for each in (settings.detection_limit, settings.quantification_limit)
    ]
    return [
        Metric("MRD", statement.text),
        Metric("Blasts", statement.count, help=f"From the {assessment.stated.source}."),
        Metric(DENOMINATORS[settings.denominator], statement.denominator),
        Metric(
            "95 % interval", interval and " to ".join(map(percentage, interval)), help="Counting error only."
        ),
        Metric("Detection limit", percentage(limits[0])),
        Metric("Quantification limit", percentage(limits[1])),
        Metric("Source", assessment.stated.source),
        Metric("Status", standing(signed)),
    ]


def standing(signed: SignOff | None) -> str:
    return f"signed off by {signed.name}, {signed.time}" if signed else "proposal, not signed off"


def agreement(assessment: Assessment) -> list[Metric]:
    if not (assessment.manual and manual_comparison.is_compared(assessment)):
        return []
    precision, recall, f1 = manual_comparison.scores(assessment.automatic.blasts, assessment.manual.blasts)
    return [
        Metric("Automatic MRD", _with_count(assessment.automatic.statement)),
        Metric("Manual MRD", _with_count(assessment.manual.statement)),
        Metric(
            "Precision", precision, digits=3, help="The share of the automatic blasts that your gate holds."
        ),
        Metric("Recall", recall, digits=3, help="The share of your gate's events that are automatic blasts."),
        Metric("F1", f1, digits=3, help="The harmonic mean of precision and recall; 1 is perfect."),
    ]


def values(assessment: Assessment, settings: Settings, signed: SignOff | None) -> dict[str, Any]:
    statement = assessment.stated.statement
    found: dict[str, Any] = {
        **_values(statement),
        "source": assessment.stated.source,
        "denominator_name": DENOMINATORS[settings.denominator],
        "detection_limit": settings.detection_limit,
        "quantification_limit": settings.quantification_limit,
        "atypical_events": 0 if assessment.atypical is None else int(assessment.atypical.sum()),
        "markers": {
            key: (channel := assessment.matching.channel(key)) and channel.name for key in assessment.markers
        },
        "signed_off": signed and {"name": signed.name, "time": signed.time, "label": signed.label},
    }
    if assessment.manual and manual_comparison.is_compared(assessment):
        scores = manual_comparison.scores(assessment.automatic.blasts, assessment.manual.blasts)
        found["comparison"] = {
            "automatic": _values(assessment.automatic.statement),
            "manual": _values(assessment.manual.statement),
            **dict(zip(("precision", "recall", "f1"), scores, strict=True)),
        }
    return found


def page(tree: GateTree, assessment: Assessment, annotations: Annotations) -> list[Block]:
    """The clean-up gates and the review's plots."""
    leading, colouring = (
        manual_comparison.plots(tree, assessment),
        manual_comparison.colouring(tree, assessment),
    )
    sheet = sheet_of(tree, annotations, leading)
    automatic = [each for each in sheet if any(tree.populations[key].gate.is_automatic for key in each.gates)]
    shown = list(dict.fromkeys([*automatic, *sheet[: len(leading)]]))[:_PLOTS_ON_PAGE]
    key = ", ".join(
        f"{_COLOUR_NAMES[colour]}: {name.lower()}"
        for name, colour in manual_comparison.legend(assessment).items()
    )
    return [*(_small(figures.figure(each, colouring)) for each in shown), Notice(key)]


def _small(figure: Figure) -> Figure:
    """A quarter of a page wide: a lone gate's label becomes the title, and axes name only their marker."""
    labels = [layer.text for layer in figure.layers if isinstance(layer, Text)]
    x, y = (replace(axis, label=axis.label.partition(" · ")[0]) for axis in (figure.x, figure.y))
    if len(labels) == 1:
        figure = replace(
            figure, title=labels[0], layers=[each for each in figure.layers if not isinstance(each, Text)]
        )
    return replace(figure, x=x, y=y, columns=4)


def _values(statement: Statement) -> dict[str, Any]:
    return {
        "count": statement.count,
        "denominator": statement.denominator,
        "percent": statement.percent,
        "detected": statement.detected,
        "statement": statement.text,
        "status": statement.status.name.lower(),
        "interval": statement.interval,
    }


def _with_count(statement: Statement) -> str:
    text = statement.text if statement.status is Status.QUANTIFIED else statement.status.value
    return f"{text} ({statement.count:,})"
