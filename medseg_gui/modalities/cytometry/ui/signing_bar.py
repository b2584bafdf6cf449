"""The comment, the signatures and the amendment of the result on screen."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.signing import Signature, standing
from medseg_gui.modalities.cytometry.mrd import sign_off
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.cases import day_of, is_same
from medseg_gui.modalities.cytometry.mrd.gated_events import FEWEST_DIAGNOSED
from medseg_gui.modalities.cytometry.pipeline import course_of
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.forms.signature_form import SignatureForm
from medseg_gui.widgets.parts import button, column, tooltip

_LONGEST_COMMENT = 600


class SigningBar(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._host = editor, editor.host
        self._typing = object()
        self.comment = QLineEdit(placeholderText="Comment for the report", maxLength=_LONGEST_COMMENT)
        """Placed by the review, beside its own buttons."""
        self._freeze = button("Freeze", lambda: self._host.sign("Freeze the signed result", _frozen))
        self._freeze.setToolTip(
            tooltip("This sign-off kept no result. Keep it now, so that nothing changes it.")
        )
        self.form = SignatureForm(self._host.print_report, self._freeze)
        self.form.signed.connect(self._sign_off)
        self.form.countersigned.connect(self._add_signature)
        self.form.amended.connect(self._reopen)
        self.setLayout(column(self.form))
        self.comment.textEdited.connect(self._keep_comment)

    def show_source(self) -> None:
        self.form.reason.clear()
        self._typing = object()

    def refresh(self, result: Result, assessment: Assessment, final: bool) -> None:
        stated, is_signed = assessment.stated, bool(result.signatures)
        frozen = " Frozen: no setting changes it." if result.frozen else ""
        self.form.show_standing(
            f"From the {stated.source}, {stated.statement.with_count}: "
            f"{standing(result.signatures)}.{frozen}",
            result.signatures,
            result.annotations.ledger,
            final and stated.statement.count is not None,
        )
        comment = result.comment if result.frozen else self._editor.annotations.comment
        if self.comment.text() != comment:
            self.comment.setText(comment)
        self.comment.setReadOnly(is_signed)
        self._freeze.setVisible(is_signed and not result.frozen)

    def _keep_comment(self, text: str) -> None:
        self._host.annotate("Change the comment", replace(self._host.annotations, comment=text), self._typing)

    def _sign_off(self, name: str) -> None:
        self._host.sign("Sign off", lambda result, progress: _signed(result, Signature.now(name), progress))

    def _add_signature(self, name: str) -> None:
        def countersigned(result: Result, _: Progress) -> Annotations:
            return replace(
                result.annotations, ledger=result.annotations.ledger.countersigning(Signature.now(name))
            )

        self._host.sign("Countersign", countersigned)

    def _reopen(self, name: str, reason: str) -> None:
        self._host.sign("Amend", lambda result, _: sign_off.amending(result, Signature.now(name), reason))


def _signed(result: Result, by: Signature, progress: Progress) -> Annotations:
    """A signed diagnosis starts to guide its case, unless another sample already does."""
    annotations, settings = sign_off.signing(result, by, course_of(result, progress)), result.settings
    guided = any(
        is_same(each.case, settings.case) and is_same(each.tube, settings.tube)
        for each in annotations.diagnoses
    )
    blasts = result.mrd.stated.statement.count or 0 if result.mrd else 0
    if (
        settings.case
        and day_of(settings.time_point) == 0
        and blasts >= FEWEST_DIAGNOSED
        and not (guided and result.diagnosis)
    ):
        return replace(annotations, diagnoses=sign_off.as_diagnosis(result))
    return annotations


def _frozen(result: Result, progress: Progress) -> Annotations:
    return sign_off.signing(result, None, course_of(result, progress))
