"""A signed result, frozen as its outcome, with its signatures and the history of its amendments.

The outcome is a tab's own frozen struct. A `Ledger` is an annotation, so workspaces store it as it is.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from medseg_gui import __version__
from medseg_gui.core.errors import UserError

Outcome = TypeVar("Outcome")

MOST_SIGNATURES = 2
UNSIGNED = "proposal, not signed off"


class Signature(Struct, frozen=True):
    name: str
    time: str

    @classmethod
    def now(cls, name: str) -> Self:
        if not name.strip():
            raise UserError("Type your name first.")
        return cls(" ".join(name.split()), datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"))

    @property
    def text(self) -> str:
        return f"{self.name}, {self.time}"


class Signed(Struct, Generic[Outcome], frozen=True):
    outcome: Outcome
    headline: str
    """The outcome in a few words, for the history."""
    sha256: str
    """Of the source that was signed."""
    signatures: tuple[Signature, ...]
    version: str


class Amendment(Struct, Generic[Outcome], frozen=True):
    withdrawn: Signed[Outcome]
    by: Signature
    reason: str

    @property
    def text(self) -> str:
        signers = " and ".join(each.text for each in self.withdrawn.signatures)
        return (
            f"“{self.withdrawn.headline}”, signed by {signers}, was amended by {self.by.text}: {self.reason}"
        )


class Ledger(Struct, Generic[Outcome], frozen=True, omit_defaults=True):
    """One source's signed result, and those that it had before, the oldest first."""

    signed: Signed[Outcome] | None = None
    amendments: tuple[Amendment[Outcome], ...] = ()

    def holding(self, sha256: str) -> Signed[Outcome] | None:
        """The signed result, if it is that of a source with this content."""
        return self.signed if self.signed and self.signed.sha256 == sha256 else None

    def signing(
        self, outcome: Outcome, headline: str, sha256: str, by: Signature, version: str = __version__
    ) -> Self:
        if self.holding(sha256):
            raise UserError("This result is signed already. Amend it to change it.")
        ledger = self.amending(by, "the file was replaced") if self.signed else self
        return replace(ledger, signed=Signed(outcome, headline, sha256, (by,), version))

    def countersigning(self, by: Signature) -> Self:
        if self.signed is None or len(self.signed.signatures) >= MOST_SIGNATURES:
            raise UserError("Only a result with one signature can be countersigned.")
        if any(each.name.casefold() == by.name.casefold() for each in self.signed.signatures):
            raise UserError("The second signature must be another person's.")
        return replace(self, signed=replace(self.signed, signatures=(*self.signed.signatures, by)))

    def amending(self, by: Signature, reason: str) -> Self:
        """The result becomes a proposal again, and what was signed joins the history."""
        if self.signed is None:
            raise UserError("Only a signed result can be amended.")
        if not reason.strip():
            raise UserError("Give the reason for the amendment.")
        return replace(
            self, signed=None, amendments=(*self.amendments, Amendment(self.signed, by, reason.strip()))
        )

    def history(self) -> list[dict[str, Any]]:
        """The amendments, for `result.json`."""
        return [
            {
                "result": each.withdrawn.headline,
                "signatures": signature_values(each.withdrawn.signatures),
                "version": each.withdrawn.version,
                "amended_by": each.by.name,
                "time": each.by.time,
                "reason": each.reason,
            }
            for each in self.amendments
        ]


def standing(signatures: Sequence[Signature]) -> str:
    return f"signed off by {' and '.join(each.text for each in signatures)}" if signatures else UNSIGNED


def signature_values(signatures: Sequence[Signature]) -> list[dict[str, str]]:
    return [{"name": each.name, "time": each.time} for each in signatures]
