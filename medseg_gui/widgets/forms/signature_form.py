"""Signs, countersigns and amends a result that a `Ledger` holds."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from medseg_gui.core.signing import MOST_SIGNATURES, Ledger, Signature
from medseg_gui.widgets.parts import button, column, label, row, tooltip


class SignatureForm(QWidget):
    signed = Signal(str)
    countersigned = Signal(str)
    amended = Signal(str, str)
    """The name that was typed, and the reason."""

    def __init__(self, print_report: Callable[[], object], *own_buttons: QWidget) -> None:
        super().__init__()
        self.name = QLineEdit(placeholderText="Your name")
        self.reason = QLineEdit(placeholderText="Reason for amending")
        self.standing = label(role="muted", wrap=True)
        self.sign = button("Sign off", lambda: self.signed.emit(self.name.text()), primary=True)
        self.sign.setToolTip(tooltip("Freezes the result. Undo cannot take it back: only Amend can."))
        self.countersign = button("Countersign", lambda: self.countersigned.emit(self.name.text()))
        self.amend = button("Amend", lambda: self.amended.emit(self.name.text(), self.reason.text()))
        self.amend.setToolTip(
            tooltip("Makes the result a proposal again. What was signed stays in the history.")
        )
        controls = row(self.name, self.reason, self.amend, *own_buttons, self.countersign, self.sign)
        controls.addWidget(button("Print…", print_report))
        self.setLayout(column(self.standing, controls, spacing=4))

    def show_standing(
        self, state: str, signatures: Sequence[Signature], ledger: Ledger[Any], can_sign: bool
    ) -> None:
        """`signatures` are those that hold for the source on screen."""
        history = [each.text for each in ledger.amendments]
        self.standing.setText(f"{state} Amendments: {len(history)}." if history else state)
        self.standing.setToolTip(tooltip(" ".join(history)))
        self.sign.setVisible(not signatures)
        self.sign.setEnabled(can_sign)
        self.countersign.setVisible(ledger.signed is not None and 0 < len(signatures) < MOST_SIGNATURES)
        for widget in (self.reason, self.amend):
            widget.setVisible(bool(signatures))
        if not signatures:
            self.reason.clear()
