"""The four parts of the tract, and the three landmarks between them.

Organs are numbered 0 to 3. Landmark k is the first entry into organ k + 1.
"""

from dataclasses import dataclass
from typing import Literal

ORGANS = ("oesophagus", "stomach", "small_bowel", "colon")
ORGAN_TITLES = ("Mouth and oesophagus", "Stomach", "Small bowel", "Colon")
LANDMARKS = ("gastric", "duodenal", "caecal")
LANDMARK_TITLES = tuple(f"First {name} image" for name in LANDMARKS)
OESOPHAGUS, STOMACH, SMALL_BOWEL, COLON = range(4)
GASTRIC, DUODENAL, CAECAL = range(3)

Status = Literal["found", "at_start", "not_seen", "not_reached", "recording_incomplete", "reading"]


@dataclass(frozen=True)
class Landmark:
    name: str
    frame: int | None
    status: Status
    confirmed: bool
    automatic: int | None
    """The frame that is proposed with no help from the reader."""
    candidates: tuple[int, ...]
    sure: bool
    """Whether the reader has confirmed it, or colour and the network agree on it."""

    @property
    def title(self) -> str:
        return LANDMARK_TITLES[LANDMARKS.index(self.name)]
