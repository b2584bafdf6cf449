"""Findings, in the Capsule Endoscopy Structured Terminology (Korman et al. 2005)."""

import math
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "", "angioectasia", "blood", "red spot", "erythema", "oedema", "aphtha", "erosion", "ulcer", "stenosis",
    "scar", "nodule", "polyp", "tumour", "venous structure", "diverticulum", "lymphangiectasia",
    "abnormal villi", "atrophy", "parasite", "foreign body", "normal",
]  # fmt: skip
Size = Literal["", "small", "medium", "large"]
Saurin = Literal["", "P0", "P1", "P2"]
"""Potential for bleeding (Saurin et al. 2003): none, uncertain and high."""

_BARB, _BARB_ANGLE = 0.3, 0.45  # Of the arrow's length, and in radians.
_CIRCLE_SIDES = 48


@dataclass(frozen=True)
class Pointer:
    """In pixels: an arrow's tip and tail, or a circle's centre and a point on it."""

    shape: Literal["arrow", "circle"]
    at: tuple[float, float]
    to: tuple[float, float]

    def traced(self) -> tuple[list[float], list[float]]:
        """The x and the y of one line that draws it."""
        (x, y), length = self.at, math.dist(self.at, self.to)
        heading = math.atan2(self.to[1] - y, self.to[0] - x)
        if self.shape == "circle":
            polar = [(length, math.tau * side / _CIRCLE_SIDES) for side in range(_CIRCLE_SIDES + 1)]
        else:
            left, right = ((_BARB * length, heading + turn) for turn in (-_BARB_ANGLE, _BARB_ANGLE))
            polar = [(length, heading), (0, 0), left, (0, 0), right]
        return [x + r * math.cos(a) for r, a in polar], [y + r * math.sin(a) for r, a in polar]


@dataclass(frozen=True)
class CapsuleFinding:
    frame: int
    """The frame that shows it."""
    note: str = ""
    kind: Kind = ""
    size: Size = ""
    saurin: Saurin = ""
    pointer: Pointer | None = None
    before: int = 0
    after: int = 0
    """How many frames it lasts on either side."""

    @property
    def frames(self) -> range:
        return range(self.frame - self.before, self.frame + self.after + 1)

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.kind.capitalize() or "Unclassified", self.size, self.saurin]))
