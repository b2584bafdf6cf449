"""What the reader states about a study, and the same frozen by a signature."""

from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from medseg_gui.modalities.capsule.landmarks.organs import Landmark
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.reading.lewis import Answers

Grade = Literal["", "excellent", "good", "fair", "poor"]
TERTILES = ("First tertile", "Second tertile", "Third tertile")


@dataclass(frozen=True)
class Notes:
    indication: str = ""
    preparation: str = ""
    conclusion: str = ""
    recommendation: str = ""
    cleanliness: tuple[Grade, ...] = ("", "", "")
    """Of each tertile of the small bowel, once it is confirmed."""
    lewis: tuple[Answers, ...] = ()
    """Empty where no Lewis score is wanted."""


class FrozenReading(Struct, frozen=True):
    landmarks: tuple[Landmark, ...]
    entries: tuple[int, ...]
    findings: tuple[CapsuleFinding, ...]
    notes: Notes
    lewis_score: int | None
    times: tuple[tuple[int, float], ...]
    """Every frame that the report names, with its time."""
    method: str
    network: bool
    settings: dict[str, Any]
