"""The report's texts, cleanliness and Lewis score, and its signature."""

from dataclasses import replace
from typing import Any, get_args

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QPlainTextEdit, QWidget

from medseg_gui.core.signing import Signature, standing
from medseg_gui.modalities.capsule.measures.cleanliness import proposed_grades
from medseg_gui.modalities.capsule.reading import lewis, sign_off
from medseg_gui.modalities.capsule.reading.notes import TERTILES, Grade
from medseg_gui.modalities.capsule.ui.choice_box import ChoiceBox
from medseg_gui.modalities.capsule.ui.editor import ReadingEditor
from medseg_gui.widgets.forms.signature_form import SignatureForm
from medseg_gui.widgets.parts import STRETCH, button, column, holder, label, row, scrolling

_TEXT_LINES = {"indication": 2, "preparation": 2, "conclusion": 4, "recommendation": 2}


class ReportPage(QWidget):
    def __init__(self, editor: ReadingEditor) -> None:
        super().__init__()
        self._editor, self._typing = editor, {name: object() for name in _TEXT_LINES}
        self._proposed: list[Grade] = ["", "", ""]
        self.texts = {name: self._text_box(name, lines) for name, lines in _TEXT_LINES.items()}
        self.grades = [ChoiceBox(f"Cleanliness, {each.lower()}", get_args(Grade)) for each in TERTILES]
        for box in self.grades:
            box.activated.connect(
                lambda: self._change(cleanliness=tuple(b.currentData() for b in self.grades))
            )
        self.accept = button("Confirm", self._accept_grades)
        self.scored, self.score = QCheckBox("Lewis score"), label(role="heading")
        self.scored.clicked.connect(
            lambda on: self._change(lewis=(lewis.UNANSWERED,) * len(lewis.ROWS) if on else ())
        )
        self.answers: list[list[ChoiceBox]] = []
        self._lewis = holder(self._lewis_form())
        texts = QFormLayout()
        for name, text_box in self.texts.items():
            texts.addRow(name.capitalize(), text_box)
        cleanliness = row(label("Cleanliness of each tertile of the small bowel"), STRETCH, self.accept)
        self._scores = holder(
            column(cleanliness, row(*self.grades), row(self.scored, STRETCH, self.score), self._lewis)
        )
        self.signature = SignatureForm(editor.host.print_report)
        self.signature.signed.connect(self._sign)
        self.signature.countersigned.connect(self._countersign)
        self.signature.amended.connect(self._amend)
        self.setLayout(column(scrolling(column(texts, self._scores, STRETCH, margin=4)), self.signature))

    def refresh(self) -> None:
        result, marks = self._editor.result, self._editor.annotations
        notes = marks.notes
        for name, text_box in self.texts.items():
            if text_box.toPlainText() != getattr(notes, name):
                with QSignalBlocker(text_box):
                    text_box.setPlainText(getattr(notes, name))
        self._proposed = (
            proposed_grades(result.features, result.small_bowel, result.times) if result else ["", "", ""]
        )
        for box, yours, ours in zip(self.grades, notes.cleanliness, self._proposed, strict=True):
            box.setItemText(0, f"Proposed: {ours}" if ours else "–")
            box.show_word(yours)
        self.accept.setEnabled(any(self._proposed) and not all(notes.cleanliness))
        self.scored.setChecked(bool(notes.lewis))
        self._lewis.setVisible(bool(notes.lewis))
        for boxes, answers in zip(self.answers, notes.lewis, strict=False):
            for place, (box, answer) in enumerate(zip(boxes, answers, strict=True)):
                box.show_word(answer)
                box.setEnabled(place == 0 or bool(answers[0]))
        score = lewis.lewis_score(notes.lewis)
        self.score.setText(
            lewis.lewis_text(score) if score is not None else "Unfinished" if notes.lewis else ""
        )
        self._scores.setEnabled(not self._editor.is_frozen)
        for text_box in self.texts.values():
            text_box.setReadOnly(self._editor.is_frozen)  # Still easy to read, and to copy.
        signatures = marks.ledger.signed.signatures if marks.ledger.signed and self._editor.is_frozen else ()
        obstacle = self._obstacle()
        state = f"Frozen, and {standing(signatures)}." if signatures else obstacle or "Ready to sign."
        self.signature.show_standing(state, signatures, marks.ledger, not obstacle)

    def _obstacle(self) -> str:
        result = self._editor.result
        if result is None or not self._editor.final:
            return "The analysis has not finished."
        return f"Before signing, {'; '.join(tasks)}." if (tasks := sign_off.missing(result)) else ""

    def _text_box(self, name: str, lines: int) -> QPlainTextEdit:
        box = QPlainTextEdit(tabChangesFocus=True, undoRedoEnabled=False)
        box.setAccessibleName(name.capitalize())
        box.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 14)
        box.textChanged.connect(lambda: self._change(self._typing[name], **{name: box.toPlainText()}))
        return box

    def _lewis_form(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        for line, parameter in enumerate(lewis.ROWS):
            title = (
                f"{parameter.title}, tertile {line // 2 + 1}"
                if parameter is not lewis.STENOSIS
                else parameter.title
            )
            grid.addWidget(label(title), line, 0)
            self.answers.append([])
            for place, (question, weights) in enumerate(parameter.questions.items()):
                box = ChoiceBox(
                    f"{title}: {question.lower()}",
                    weights,
                    f"{question}…" if place else parameter.absent.capitalize(),
                )
                box.activated.connect(self._keep_answers)
                grid.addWidget(box, line, place + 1)
                grid.setColumnStretch(place + 1, 1)
                self.answers[-1].append(box)
        return grid

    def _keep_answers(self) -> None:
        self._change(lewis=tuple(tuple(box.currentData() for box in boxes) for boxes in self.answers))

    def _accept_grades(self) -> None:
        yours = self._editor.annotations.notes.cleanliness
        self._change(cleanliness=tuple(own or ours for own, ours in zip(yours, self._proposed, strict=True)))

    def _change(self, gesture: object = None, **values: Any) -> None:
        marks = self._editor.annotations
        self._editor.annotate(
            "Edit the report", replace(marks, notes=replace(marks.notes, **values)), gesture
        )

    def _sign(self, name: str) -> None:
        host = self._editor.host
        settings, path = host.settings, host.study.inputs().path
        host.sign("Sign off", lambda result, _: sign_off.signing(result, settings, path, Signature.now(name)))

    def _countersign(self, name: str) -> None:
        marks = self._editor.annotations
        self._editor.host.sign(
            "Countersign", lambda *_: replace(marks, ledger=marks.ledger.countersigning(Signature.now(name)))
        )

    def _amend(self, name: str, reason: str) -> None:
        marks = self._editor.annotations
        self._editor.host.sign(
            "Amend", lambda *_: replace(marks, ledger=marks.ledger.amending(Signature.now(name), reason))
        )
