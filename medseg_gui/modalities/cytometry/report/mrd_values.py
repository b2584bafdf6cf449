"""An assessment as metrics, and as the values of `result.json`."""

from collections.abc import Sequence
from typing import Any

from medseg_gui.core.report import Metric
from medseg_gui.core.signing import Signature, signature_values, standing
from medseg_gui.modalities.cytometry.mrd import hashed_sign_off, manual_comparison
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.statement import Statement, Status, percentage
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import DENOMINATORS, Settings


def metrics(assessment: Assessment, settings: Settings, signatures: Sequence[Signature]) -> list[Metric]:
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
        Metric("Status", standing(signatures)),
    ]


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


def values(result: Result, assessment: Assessment, label: str) -> dict[str, Any]:
    settings, earlier = result.settings, result.annotations.sign_off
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
        "case": settings.case or None,
        "time_point": settings.time_point or None,
        "tube": settings.tube or None,
        "phenotype": {
            row[0]: dict(zip(result.phenotype[0][1:], row[1:], strict=True)) for row in result.phenotype[1:]
        },
        "comment": result.comment,
        "signed_off": _signed_off(result, label),
        "amendments": result.annotations.ledger.history(),
    }
    if earlier and (result.frozen or not result.signatures):
        found["earlier_sign_off"] = {
            "name": earlier.name,
            "time": earlier.time,
            "version": hashed_sign_off.VERSION,
        }
    if assessment.manual and manual_comparison.is_compared(assessment):
        scores = manual_comparison.scores(assessment.automatic.blasts, assessment.manual.blasts)
        found["comparison"] = {
            "automatic": _values(assessment.automatic.statement),
            "manual": _values(assessment.manual.statement),
            **dict(zip(("precision", "recall", "f1"), scores, strict=True)),
        }
    return found


def _signed_off(result: Result, label: str) -> dict[str, Any] | None:
    if not result.signatures:
        return None
    signatures, frozen = signature_values(result.signatures), result.frozen
    found = {
        **signatures[0],
        "label": label,
        "signatures": signatures,
        "version": frozen.version if frozen else hashed_sign_off.VERSION,
    }
    files = {name: f"SHA-256 {digest}" for name, digest in frozen.outcome.files.items()} if frozen else {}
    return found | ({"settings": frozen.outcome.settings | files} if frozen else {})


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
