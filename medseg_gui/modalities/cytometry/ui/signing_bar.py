"""The comment, the signatures and the amendment of the result on screen."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.signing import MOST_SIGNATURES, Signature, standing
from medseg_gui.modalities.cytometry.mrd import sign_off
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.cases import day_of, is_same
from medseg_gui.modalities.cytometry.mrd.gated_events import FEWEST_DIAGNOSED
from medseg_gui.modalities.cytometry.pipeline import course_of
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.parts import button, column, label, row, tooltip

_LONGEST_COMMENT = 600


class SigningBar(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._host = editor, editor.host
        self._typing = object()
        self.name, self.reason = (
            QLineEdit(placeholderText="Your name"),
            QLineEdit(placeholderText="Reason for amending"),
        )
        self.comment = QLineEdit(placeholderText="Comment for the report", maxLength=_LONGEST_COMMENT)
        """Placed by the review, beside its own buttons."""
        self._standing = label(role="muted", wrap=True)
        self._sign = button("Sign off", self._sign_off, primary=True)
        self._countersign = button("Countersign", self._add_signature)
        self._freeze = button("Freeze", lambda: self._apply("Freeze the signed result", _frozen))
        self._freeze.setToolTip(
            tooltip("This sign-off kept no result. Keep it now, so that nothing changes it.")
        )
        self._amend = button("Amend", self._reopen)
        self._amend.setToolTip(
            tooltip("Makes the result a proposal again. What was signed stays in the history.")
        )
        self._print = button("Print…", self._host.print_report)
        controls = row(
            self.name, self.reason, self._amend, self._freeze, self._countersign, self._sign, self._print
        )
        self.setLayout(column(self._standing, controls, spacing=4))
        self.comment.textEdited.connect(self._keep_comment)

    def show_source(self) -> None:
        self.reason.clear()
        self._typing = object()

    def refresh(self, result: Result, assessment: Assessment, final: bool) -> None:
        stated, is_signed = assessment.stated, bool(result.signatures)
        history = [each.text for each in result.annotations.ledger.amendments]
        frozen = " Frozen: no setting changes it." if result.frozen else ""
        amended = f" Amendments: {len(history)}." if history else ""
        self._standing.setText(
            f"From the {stated.source}, {stated.statement.with_count}: "
            f"{standing(result.signatures)}.{frozen}{amended}"
        )
        self._standing.setToolTip(tooltip(" ".join(history)))
        comment = result.comment if result.frozen else self._editor.annotations.comment
        if self.comment.text() != comment:
            self.comment.setText(comment)
        self.comment.setReadOnly(is_signed)
        self._sign.setVisible(not is_signed)
        self._sign.setEnabled(final and stated.statement.count is not None)
        self._freeze.setVisible(is_signed and not result.frozen)
        self._countersign.setVisible(result.frozen is not None and len(result.signatures) < MOST_SIGNATURES)
        for widget in (self.reason, self._amend):
            widget.setVisible(is_signed)

    def _keep_comment(self, text: str) -> None:
        self._host.annotate("Change the comment", replace(self._host.annotations, comment=text), self._typing)

    def _sign_off(self) -> None:
        name = self.name.text()
        self._apply("Sign off", lambda result, progress: _signed(result, Signature.now(name), progress))

    def _add_signature(self) -> None:
        name = self.name.text()

        def countersigned(result: Result, _: Progress) -> Annotations:
            return replace(
                result.annotations, ledger=result.annotations.ledger.countersigning(Signature.now(name))
            )

        self._apply("Countersign", countersigned)

    def _reopen(self) -> None:
        name, reason = self.name.text(), self.reason.text()
        self._apply("Amend", lambda result, _: sign_off.amending(result, Signature.now(name), reason))

    def _apply(self, text: str, change: Callable[[Result, Progress], Annotations]) -> None:
        """Only to the result that was on screen, and only if nothing has been edited since."""
        result, study = self._editor.result, self._host.study
        if result is None:
            return

        def done(annotations: Annotations) -> None:
            now, comment = self._host.study, self._host.annotations.comment
            if (now, now.current, self._editor.result) == (study, study.current, result) and replace(
                result.annotations, comment=comment
            ) == self._host.annotations:
                self.reason.clear()
                self._host.annotate(text, annotations)
            else:
                self._host.notify(
                    Notice(f"The result changed meanwhile. Check it, and choose {text} again.", "warning")
                )

        commented = replace(
            result, annotations=replace(result.annotations, comment=self._host.annotations.comment)
        )
        self._host.run(text, lambda progress: change(commented, progress), done)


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
