"""Signing freezes a result, so that nothing done later is needed to give it again, or can change it."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.signing import Signature, Signed
from medseg_gui.modalities.cytometry.exchange.documents import Imported
from medseg_gui.modalities.cytometry.gating.compensation import Compensation
from medseg_gui.modalities.cytometry.gating.populations import Panel, colours_of, populations_of
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import PanelLayout
from medseg_gui.modalities.cytometry.mrd import course, hashed_sign_off
from medseg_gui.modalities.cytometry.mrd.assessment import Answer, Assessment
from medseg_gui.modalities.cytometry.mrd.cases import is_same
from medseg_gui.modalities.cytometry.mrd.gated_events import diagnosis_of
from medseg_gui.modalities.cytometry.mrd.library import TARGET
from medseg_gui.modalities.cytometry.mrd.statement import Statement, Status
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint, Diagnosis, FrozenAnswer, FrozenResult
from medseg_gui.modalities.cytometry.mrd.units import Matching
from medseg_gui.modalities.cytometry.readers import EventFile
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

_FROZEN_SETTINGS = (
    "compensate", "method", "threshold", "source", "case", "time_point", "tube", "denominator",
    "detection_limit", "quantification_limit", "required_cells", "target", "markers",
    "other_fluorochromes", "data_set", "time_gate", "comp_keyword",
)  # fmt: skip
_FROZEN_FILES = ("gates", "sample_gates", "template", "library", "compensation")


def signing(result: Result, by: Signature | None, points: Iterable[CoursePoint]) -> Annotations:
    """With this result frozen, and `points` as its course. By nobody, it is under its format 1 sign-off."""
    annotations, settings, assessment = result.annotations, result.settings, result.mrd
    if assessment is None or assessment.stated.statement.count is None:
        raise UserError("There is no result to sign.")
    own = course.point_of(result, signed=True)
    points = tuple(own if point.sha256 == own.sha256 else point for point in points)
    frozen = (
        _frozen(result, assessment, points),
        assessment.stated.statement.with_count,
        fingerprint(result.tree.sample.path),
    )
    if by:
        annotations = replace(annotations, ledger=annotations.ledger.signing(*frozen, by))
    else:
        ledger = annotations.ledger.signing(*frozen, result.signatures[0], hashed_sign_off.VERSION)
        annotations = replace(annotations, ledger=ledger, sign_off=None)
    if not settings.case:
        return replace(annotations, course=other_points(result))
    return replace(annotations, course=(*other_points(result), own))


def amending(result: Result, by: Signature, reason: str) -> Annotations:
    annotations = result.annotations if result.frozen else signing(result, None, ())
    ledger = annotations.ledger.amending(by, reason)
    return replace(annotations, ledger=ledger, course=other_points(result))


def as_diagnosis(result: Result) -> tuple[Diagnosis, ...]:
    """Every diagnosis, with this sample's stated blasts as that of its case and tube."""
    assert result.mrd is not None
    own = diagnosis_of(result.tree, result.mrd.stated.blasts, result.settings)
    kept = (
        each
        for each in result.annotations.diagnoses
        if each.sha256 != own.sha256 and not (is_same(each.case, own.case) and is_same(each.tube, own.tube))
    )
    return (*kept, own)


def thawed(
    data: EventFile,
    settings: Settings,
    annotations: Annotations,
    signed: Signed[FrozenResult],
    progress: Progress,
) -> Result:
    frozen = signed.outcome
    in_force = replace(settings, mrd=True, **frozen.settings)  # type: ignore[arg-type]  # Checked on construction.
    sample = data.sample(in_force.data_set, progress)
    compensation = Compensation(frozen.matrix, frozen.compensation, enabled=in_force.compensate)
    panel = Panel(sample, compensation, in_force.other_fluorochromes)
    imported = Imported(frozen.vendor, counts=frozen.vendor_counts)
    layout = annotations.layout or PanelLayout()
    populations = populations_of(frozen.gates, panel, colours_of(frozen.gates) | dict(layout.colours))
    tree = GateTree(panel, imported, populations, frozen.counts, layout)

    def answer(kept: FrozenAnswer) -> Answer:
        statement = Statement(Status[kept.status], kept.count, kept.denominator, kept.text)
        return Answer(kept.source, _unpacked(kept.blasts, len(sample)), statement)

    assessment = Assessment(
        Matching.of(sample, in_force.markers),
        frozen.markers,
        answer(frozen.automatic),
        answer(frozen.manual) if frozen.manual else None,
        frozen.manual_gate,
        frozen.states_manual,
        None if frozen.atypical is None else _unpacked(frozen.atypical, len(sample)),
        notices=[Notice(text, "warning") for text in frozen.warnings],
    )
    return Result(
        tree,
        in_force,
        annotations,
        len(data),
        mrd=assessment,
        phenotype=frozen.phenotype,
        diagnosis=frozen.diagnosis,
        frozen=signed,
        signatures=signed.signatures,
    )


def with_earlier_signatures(result: Result) -> Result:
    """For a result that is not frozen: what has become of a signature that the sample had."""
    ledger, sign_off = result.annotations.ledger, result.annotations.sign_off
    if ledger.signed:
        text = (
            f"The file has changed since “{ledger.signed.headline}” was signed by "
            f"{ledger.signed.signatures[0].text}. This is its result now, which needs signing again."
        )
        return replace(result, remarks=(*result.remarks, text))
    if sign_off is None or ledger.amendments:
        return result
    then = hashed_sign_off.signed_statement(result, sign_off) if result.mrd else None
    signature = Signature(sign_off.name, sign_off.time)
    if result.mrd and then == result.mrd.stated.statement:
        return replace(result, signatures=(signature,))
    what = f"“{then.with_count}”" if then else "A result"
    text = (
        f"{what} was signed by {signature.text}, in MedSeg {hashed_sign_off.VERSION}. "
        "The result now differs, and needs signing again."
    )
    return replace(result, remarks=(*result.remarks, text))


def other_points(result: Result) -> tuple[CoursePoint, ...]:
    """The signed results of other samples: not this one's, nor that of the file which it has replaced."""
    signed = result.annotations.ledger.signed
    own = {course.identity_of(result), signed and f"{signed.sha256}:{signed.outcome.settings['data_set']}"}
    return tuple(point for point in result.annotations.course if point.sha256 not in own)


def _frozen(result: Result, assessment: Assessment, points: tuple[CoursePoint, ...]) -> FrozenResult:
    tree, settings = result.tree, vars(result.settings)
    return FrozenResult(
        settings={name: settings[name] for name in _FROZEN_SETTINGS},
        files={name: fingerprint(path) for name in _FROZEN_FILES if isinstance(path := settings[name], Path)},
        gates=tuple(tree.gates),
        counts=tree.counts,
        vendor=tree.imported.vendor,
        vendor_counts=tree.imported.counts,
        matrix=tree.panel.compensation.applied,
        compensation=tree.panel.compensation.description,
        markers=tuple(assessment.markers),
        automatic=_frozen_answer(assessment.automatic),
        manual=_frozen_answer(assessment.manual) if assessment.manual else None,
        manual_gate=assessment.manual_gate,
        states_manual=assessment.states_manual,
        atypical=None if assessment.atypical is None else _packed(assessment.atypical),
        warnings=(
            *(notice.text for notice in assessment.notices),
            *tree.imported.warnings,
            *tree.doubts,
            *tree.adjustment_notes(),
        ),
        phenotype=result.phenotype,
        comment=result.comment,
        diagnosis=_blasts_of(result.diagnosis) if result.diagnosis else None,
        course=points,
    )


def _blasts_of(diagnosis: Diagnosis) -> Diagnosis:
    return structs.replace(diagnosis, groups=tuple(group for group in diagnosis.groups if group[0] == TARGET))


def _frozen_answer(answer: Answer) -> FrozenAnswer:
    said = answer.statement
    return FrozenAnswer(
        answer.source, _packed(answer.blasts), said.status.name, said.count, said.denominator, said.text
    )


def _packed(events: Array) -> bytes:
    return zlib.compress(np.packbits(events).tobytes())


def _unpacked(packed: bytes, count: int) -> Array:
    bits = zlib.decompressobj().decompress(packed, count // 8 + 1)
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(bool)
