"""A count of blasts put into the words of a report."""

import math
from dataclasses import dataclass
from enum import StrEnum

from medseg_gui.modalities.cytometry.settings import Settings
from medseg_gui.numerics.statistics import wilson_interval

_NOTABLE_SHARE = 0.4  # Of the blasts. A smaller atypical population gets a notice only.


class Status(StrEnum):
    """The most doubtful first."""

    WITHHELD = "no result"
    ATYPICAL = "atypical population: review"
    INSUFFICIENT = "insufficient cells"
    UNQUANTIFIABLE = "detected, not quantifiable"
    QUANTIFIED = "detected"
    UNDETECTED = "not detected"


@dataclass(frozen=True)
class Statement:
    status: Status
    count: int | None
    denominator: int
    text: str

    @classmethod
    def of(cls, count: int, denominator: int, settings: Settings, atypical: int = 0) -> "Statement":
        """`atypical` events are not counted. The statement says so where they would add much."""
        if count >= settings.detection_limit:
            status, text = Status.UNQUANTIFIABLE, str(Status.UNQUANTIFIABLE)
            if count >= settings.quantification_limit:
                status, text = Status.QUANTIFIED, percentage(100 * count / denominator)
            return cls(
                status,
                count,
                denominator,
                f"{text}; {Status.ATYPICAL}" if atypical > _NOTABLE_SHARE * count else text,
            )
        if atypical:
            status = Status.ATYPICAL
        elif denominator < max(settings.required_cells, settings.detection_limit):
            status = Status.INSUFFICIENT
        else:
            sensitivity = percentage(100 * settings.detection_limit / denominator)
            return cls(
                Status.UNDETECTED, count, denominator, f"not detected at a sensitivity of {sensitivity}"
            )
        return cls(status, count, denominator, status.value)

    @classmethod
    def withheld(cls, reason: str, denominator: int) -> "Statement":
        return cls(Status.WITHHELD, None, denominator, f"no result: {reason}")

    @property
    def with_count(self) -> str:
        return self.text if self.count is None else f"{self.text} ({self.count:,} of {self.denominator:,})"

    @property
    def detected(self) -> bool:
        return self.status in (Status.QUANTIFIED, Status.UNQUANTIFIABLE)

    @property
    def percent(self) -> float | None:
        """None below detection, which is never 0 %."""
        return 100 * self.count / self.denominator if self.detected and self.count else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95 % interval in percent. It covers counting error only."""
        if not (self.detected and self.count):
            return None
        low, high = wilson_interval(self.count, self.denominator)
        return 100 * low, 100 * high


def percentage(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f} %"
