"""One typed column, with a note of all that was done to read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.readers.dates import date_text
from medseg_gui.modalities.tables.settings import Kind
from medseg_gui.numerics.density.robust import usual_range

MOST_CODES = 6  # Numbers with no more distinct values than this are compared as groups.
_ROWS_FOR_A_CODE = 5
_WILD_SHARE = 0.02  # More far values than this are a group of their own.


@dataclass(frozen=True)
class Note:
    topic: str
    count: int
    detail: str = ""


@dataclass(frozen=True)
class Mark:
    """A value that may stand for a missing one, and how it was taken."""

    text: str
    count: int
    missing: bool
    basis: Literal["sure", "doubtful", "user"]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Array
    """Numbers, days, hours, or codes for text and for places in `labels`. NaN where there is no value."""
    labels: tuple[str, ...] = ()
    """A category's values."""
    limit: Array | None = None
    """−1 or 1 where the true value lies below or above the one given, as in `<0.5`."""
    numeric: bool = False
    notes: tuple[Note, ...] = ()
    marks: tuple[Mark, ...] = ()
    doubt: str = ""
    """What could be read in two ways, and the way that was taken."""
    decimal: str = ""
    """The mark that a column of measurements was read with."""
    unit: str = ""
    variable: str = ""
    """The short name that a statistics package has for it."""
    masked: tuple[str, ...] = ()
    """The values that `labels` stand in for, while they may be people's names."""
    continuous: bool = False
    """Whether the user has said that these numbers are not groups."""

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows], limit=None if self.limit is None else self.limit[rows])

    @property
    def private(self) -> bool:
        """Free text can hold names too."""
        return self.kind in ("identifier", "text")

    @cached_property
    def present(self) -> Array:
        return np.asarray(np.isfinite(self.values))

    @cached_property
    def exact(self) -> Array:
        """The values that models are fitted to."""
        return self.values if self.limit is None else np.where(self.limit == 0, self.values, np.nan)

    @cached_property
    def ordinal(self) -> Array:
        """The values that ranks are taken of: `<5` lies just under 5."""
        if self.limit is None:
            return self.values
        return np.where(self.limit == 0, self.values, np.nextafter(self.values, self.limit * 1e300))

    @cached_property
    def distinct(self) -> Array:
        return np.asarray(np.unique(self.ordinal[self.present]))

    @cached_property
    def places(self) -> Array:
        """Each row's place in `distinct`, and so in `levels`. −1 where there is no value."""
        places = np.full(len(self.values), -1, np.int32)
        if self.kind == "category":
            codes = self.values[self.present].astype(np.intp)
            places[self.present] = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        else:
            places[self.present] = np.unique(self.ordinal[self.present], return_inverse=True)[1]
        return places

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """The groups, if the column is compared as groups: a category, or a number with few values."""
        if self.kind == "category":
            return tuple(self.labels[int(code)] for code in self.distinct)
        if self.kind != "number" or self.limit is not None or self.continuous:
            return ()
        some = self.values[:: len(self.values) // 500 + 1]
        most = min(MOST_CODES, max(2, int(self.present.sum()) // _ROWS_FOR_A_CODE))
        if len(np.unique(some[np.isfinite(some)])) > most or len(self.distinct) > most:
            return ()
        return tuple(f"{value + 0:.10g}" for value in self.distinct)

    @cached_property
    def ranked(self) -> bool:
        if self.private or not len(self.values):
            return False
        return bool(np.fmin.reduce(self.ordinal) < np.fmax.reduce(self.ordinal))

    @cached_property
    def counts_up(self) -> bool:
        """Whether it is a running number."""
        values = self.values[self.present]
        return bool(
            self.numeric and len(values) and np.ptp(values) == len(values) - 1 == len(self.distinct) - 1
        )

    @cached_property
    def far_rows(self) -> Array:
        if not self.ranked or self.levels:
            return np.empty(0, np.intp)
        low, high = usual_range(self.values[self.present])
        return np.flatnonzero((self.values < low) | (self.values > high))

    @cached_property
    def wild_rows(self) -> Array:
        """The far rows, if too few to be a group. One of them could decide which model wins."""
        few = len(self.far_rows) <= max(2, _WILD_SHARE * np.count_nonzero(self.present))
        return self.far_rows if few else self.far_rows[:0]


def repeated_patients(patient: Column | None, rows: Array) -> Array | None:
    """These rows' patients, numbered from 0, if there are several and any has more than one row.

    A row without a patient stands for one of its own.
    """
    if patient is None:
        return None
    places = patient.places[rows]
    own = np.where(places < 0, -1 - np.arange(len(places)), places)
    distinct, patients = np.unique(own, return_inverse=True)
    return patients if 1 < len(distinct) < len(places) else None


def sample_rows(wanted: Array, most: int) -> Array:
    """The rows that are True, or one at random from each of `most` equal stretches of them."""
    rows = np.flatnonzero(wanted)
    if len(rows) <= most:
        return rows
    edges = np.arange(most + 1) * len(rows) // most
    return np.asarray(rows[np.random.default_rng(0).integers(edges[:-1], edges[1:])])


def value_text(column: Column, value: float) -> str:
    if column.kind == "date":
        return date_text(value, clock=np.fmax.reduce(column.values) - np.fmin.reduce(column.values) < 30)
    return date_text(value / 24, clock=True)[-5:] if column.kind == "time" else number_text(value)


def number_text(value: float, digits: int = 4) -> str:
    """To so many significant digits, or two more if that is all of it. Whole units are never rounded away."""
    if not np.isfinite(value):
        return "–"
    if digits > 3 and float(f"{value:.{digits + 2}g}") == float(f"{value:.12g}"):
        digits += 2
    if 1 <= abs(value) < 1e12:
        digits = max(digits, len(f"{abs(value):.0f}"))
    return f"{value + 0:,.{digits}g}".replace("-", "−")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
