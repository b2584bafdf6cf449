"""Signs, countersigns and amends a result that a `Ledger` holds."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from medseg_gui.core.signing import MOST_SIGNATURES, Ledger, Signed, standing
from medseg_gui.widgets.parts import button, column, label, row, tooltip


class SignatureForm(QWidget):
    signed = Signal(str)
    countersigned = Signal(str)
    amended = Signal(str, str)
    """The name that was typed, and the reason."""

    def __init__(self, print_report: Callable[[], object]) -> None:
        super().__init__()
        self.name = QLineEdit(placeholderText="Your name")
        self.reason = QLineEdit(placeholderText="Reason for amending")
        self.standing = label(role="muted", wrap=True)
        self.sign = button("Sign off", lambda: self.signed.emit(self.name.text()), primary=True)
        self.countersign = button("Countersign", lambda: self.countersigned.emit(self.name.text()))
        self.amend = button("Amend", lambda: self.amended.emit(self.name.text(), self.reason.text()))
        self.amend.setToolTip(
            tooltip("Makes the result a proposal again. What was signed stays in the history.")
        )
        controls = row(
            self.name, self.reason, self.amend, self.countersign, self.sign, button("Print…", print_report)
        )
        self.setLayout(column(self.standing, controls, spacing=4))

    def show_ledger(self, ledger: Ledger[Any], signed: Signed[Any] | None, obstacle: str) -> None:
        """`signed` is what holds for the source on screen. `obstacle` says why it cannot be signed yet."""
        history = [each.text for each in ledger.amendments]
        state = f"Frozen, and {standing(signed.signatures)}." if signed else obstacle or "Ready to sign."
        self.standing.setText(f"{state} Amendments: {len(history)}." if history else state)
        self.standing.setToolTip(tooltip(" ".join(history)))
        self.sign.setVisible(signed is None)
        self.sign.setEnabled(not obstacle)
        self.countersign.setVisible(signed is not None and len(signed.signatures) < MOST_SIGNATURES)
        for widget in (self.reason, self.amend):
            widget.setVisible(signed is not None)
        if signed is None:
            self.reason.clear()
