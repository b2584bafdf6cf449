"""Dates and times of day, as people and instruments spell them."""

import calendar
import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_CLOCK = r"(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*([ap]m)?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )??(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/. ] ?(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
    rf"[-/., ] ?(\d{{4}}|\d\d?)(?:(?:,? +|t){_CLOCK}\s*(?:z|utc|\(?[-+]\d\d:?\d\d\)?)?)?"
)
_TIME = re.compile(_CLOCK)
_LAST_SHORT_YEAR = 35  # "36" is 1936, a likelier birth than 2036 is a visit.
_DAY_NUMBERS = (20_000, 60_000)  # A spreadsheet's, from 1954 to 2064.
_DAY_NUMBER_OF_1970 = 25569
_EPOCH = datetime.date(1970, 1, 1).toordinal()


@dataclass(frozen=True, eq=False)
class Dates:
    days: Array
    """Since 1970, by the local clock. NaN where a cell is not a date."""
    day_first: bool
    ambiguous: bool


def is_date(cell: str) -> bool:
    return any(np.isfinite(_both_readings(cell)))


def parse_dates(cells: Sequence[str], day_first: bool | None, progress: Progress) -> Dates:
    """Where both orders of day and month fit every cell, the one that leaves no wide gap wins."""
    readings = np.empty((len(cells), 2))
    for start in range(0, len(cells), 8192):
        progress.check()
        readings[start : start + 8192] = [_both_readings(cell) for cell in cells[start : start + 8192]]
    known = np.isfinite(readings)
    valid = known.sum(axis=0)
    ambiguous = (
        day_first is None
        and valid[0] == valid[1]
        and not np.array_equal(readings[:, 0], readings[:, 1], equal_nan=True)
    )
    if ambiguous:
        widest_gaps = np.diff(np.sort(readings[known.all(axis=1)], axis=0), axis=0).max(axis=0, initial=0)
        day_first = not widest_gaps[1] < 0.5 * widest_gaps[0]
    elif day_first is None:
        day_first = valid[0] >= valid[1]
    return Dates(readings[:, 0 if day_first else 1].copy(), bool(day_first), bool(ambiguous))


def from_day_numbers(values: Array) -> Array:
    """NaN for numbers that are no likely date in a spreadsheet."""
    likely = (values > _DAY_NUMBERS[0]) & (values < _DAY_NUMBERS[1])
    return np.where(likely, values - _DAY_NUMBER_OF_1970, np.nan)


def parse_time(cell: str) -> float:
    """Hours since midnight, or NaN."""
    match = _TIME.fullmatch(cell.strip().lower())
    return _hours(*match.groups()) if match and (":" in cell or match[3]) else np.nan


def date_text(days: float, clock: bool = False) -> str:
    moment = np.datetime64(round(days * 1440), "m")
    return str(moment).replace("T", " ") if clock else str(moment)[:-6]


def _both_readings(cell: str) -> tuple[float, float]:
    """With the day first, and with the month first."""
    match = _DATE.fullmatch(cell.strip().lower())
    if not match:
        return np.nan, np.nan
    one, other = _days(match[1], match[2], match[3])
    part = _hours(*match.groups()[3:]) / 24 if match[4] else 0
    return one + part, other + part


@lru_cache(maxsize=4096)
def _days(first: str, second: str, third: str) -> tuple[float, float]:
    if first.isalpha():
        return (_day(third, first, second),) * 2
    if len(first) == 4:
        return (_day(first, second, third),) * 2
    one = _day(third, second, first)
    return one, one if second.isalpha() else _day(third, first, second)


def _day(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4) or not day.isdigit() or not (month.isdigit() or month[:3] in _MONTHS):
        return np.nan
    full_year = int(year) + (0 if len(year) == 4 else 1900 if int(year) > _LAST_SHORT_YEAR else 2000)
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    if not (full_year and 1 <= number <= 12 and 1 <= int(day) <= calendar.monthrange(full_year, number)[1]):
        return np.nan
    return datetime.date(full_year, number, int(day)).toordinal() - _EPOCH


def _hours(hour: str, minute: str, second: str | None, half: str | None) -> float:
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    if hours > 24 or int(minute) > 59:
        return np.nan
    return hours + int(minute) / 60 + float((second or "0").replace(",", ".")) / 3600
