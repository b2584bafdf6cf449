"""A column of cells made into numbers, categories, dates or text, with a note of all that was done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.files import natural_order
from medseg_gui.core.progress import Progress
from medseg_gui.formats import numbers
from medseg_gui.modalities.tables.readers import dates
from medseg_gui.modalities.tables.readers.identifiers import (
    is_identifier,
    look_like_names,
    names_a_birth,
    words_of,
)
from medseg_gui.modalities.tables.readers.sentinels import find_sentinels
from medseg_gui.modalities.tables.settings import Kind
from medseg_gui.numerics.density.robust import usual_range

MOST_LEVELS = 40
_MOST_CODES = 6  # Numbers with no more distinct values than this are compared as groups.
_LARGEST = 1e100
_SPREADSHEET_1970 = 25569
_WITH_UNIT = re.compile(r"[<>≤≥]?\s*[-−]?[\d.,]+( ?[A-Za-zµμ°][\w/µμ°^]{0,9})")


@dataclass(frozen=True)
class Note:
    topic: str
    count: int
    detail: str = ""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Array
    """Numbers, days, hours, or codes for text and for places in `levels`. NaN where there is no value."""
    levels: tuple[str, ...] = ()
    """The groups, if the column is compared as groups: a category, or a number with few values."""
    limit: Array | None = None
    """Not 0 where a value is only a limit, as in `<0.5`."""
    numeric: bool = False
    notes: tuple[Note, ...] = ()
    doubt: str = ""
    """What could be read in two ways, and the way that was taken."""
    decimal: str = ""
    """The mark that a column of measurements was read with."""

    @property
    def private(self) -> bool:
        """Free text can hold names too."""
        return self.kind in ("identifier", "text")

    @cached_property
    def exact(self) -> Array:
        """The values that models are fitted to."""
        return self.values if self.limit is None else np.where(self.limit == 0, self.values, np.nan)

    @cached_property
    def ranked(self) -> bool:
        return not self.private and bool(np.fmin.reduce(self.exact) < np.fmax.reduce(self.exact))

    @cached_property
    def far_rows(self) -> Array:
        if not self.ranked or self.levels:
            return np.empty(0, np.intp)
        low, high = usual_range(self.values[np.isfinite(self.values)])
        return np.flatnonzero((self.values < low) | (self.values > high))

    @cached_property
    def wild_rows(self) -> Array:
        """The far rows, if too few to be a group. One of them could decide which model wins."""
        few = len(self.far_rows) <= max(2, 0.02 * np.isfinite(self.values).sum())
        return self.far_rows if few else self.far_rows[:0]


@dataclass(frozen=True)
class Habits:
    """How the file writes things, as far as it shows or the user has said."""

    decimal: str | None = None
    """The user's choice."""
    usual_decimal: str | None = None
    separator: str = ""
    day_first: bool | None = None
    keep_sentinels: bool = False


def read_column(
    name: str, cells: list[str], habits: Habits, kind: Kind | None, progress: Progress
) -> Column | None:
    """None if it is wholly empty. `kind` is the user's choice."""
    probe = [cell.strip() for cell in cells[:: len(cells) // 100 + 1] if cell.strip() not in numbers.MISSING]
    if len(probe) < 20:
        present = (cell for cell in map(str.strip, cells) if cell not in numbers.MISSING)
        probe = list(islice(present, 100))
    if not probe:
        return None
    column = None
    if kind in (None, "number"):
        column = _as_numbers(name, cells, probe, habits, forced=kind is not None)
    if column is None and kind in (None, "date", "time") and (kind or not names_a_birth(name)):
        column = _as_moments(name, cells, probe, habits, progress)
    column = column or _as_words(name, cells, kind)
    lost = sum(note.count for note in column.notes if note.topic in ("Not readable", "Infinite", "Sentinel"))
    missing = int(np.isnan(column.values).sum()) - lost
    return replace(column, notes=(Note("Missing", missing), *column.notes)) if missing > 0 else column


def _as_numbers(name: str, cells: list[str], probe: list[str], habits: Habits, forced: bool) -> Column | None:
    notes = []
    units = {match[1] if (match := _WITH_UNIT.fullmatch(cell)) else "" for cell in probe}
    if len(units) == 1 and (unit := units.pop()) and len(set(probe)) > _MOST_CODES and unit[0] not in "eE":
        cells, probe = ([cell.strip().removesuffix(unit) for cell in part] for part in (cells, probe))
        notes.append(Note("Unit", len(cells), f"“{unit.strip()}” follows the numbers."))
    decimal, doubt = _decimal_mark(name, probe, habits)
    if not forced and numbers.parse_numbers(probe, decimal).unreadable.mean() > 0.5:
        return None
    parsed = numbers.parse_numbers(cells, decimal)
    values, unreadable = parsed.values, np.flatnonzero(parsed.unreadable)
    infinite = np.abs(values) > _LARGEST
    values[infinite] = np.nan
    finite = values[np.isfinite(values)]
    distinct, counts = np.unique(finite, return_counts=True)
    if not (len(finite) or infinite.any() or forced):
        return None
    if len(unreadable) > 0.1 * (len(finite) + len(unreadable)) and not forced:
        # Words such as "Low" and "High" among measurements do not make them text.
        few_words = len({cells[index].strip().lower() for index in unreadable[:1000]}) <= 3
        if not (few_words and len(distinct) > 10):
            return None
    if not forced and len(finite) and is_identifier(name, finite):
        return replace(_as_words(name, cells, "identifier"), numeric=True)
    notes += _unreadable(cells, unreadable)
    if (
        not forced
        and "date" in words_of(name)
        and len(finite)
        and 20_000 < distinct[0] <= distinct[-1] < 60_000
    ):
        notes.append(Note("Dates", len(finite), "Read as a spreadsheet's day numbers."))
        return Column(name, "date", values - _SPREADSHEET_1970, notes=tuple(notes))
    if infinite.any():
        notes.append(Note("Infinite", int(infinite.sum()), "Left out."))
    for sentinel in find_sentinels(distinct, counts):
        where, text = values == sentinel, f"{sentinel + 0:g}".replace("-", "−")
        if habits.keep_sentinels:
            notes.append(Note("Kept sentinel", int(where.sum()), f"{text} may stand for a missing value."))
        else:
            notes.append(
                Note("Sentinel", int(where.sum()), f"{text} seems to mean missing, and is left out.")
            )
            values[where] = np.nan
    limit = parsed.limit if parsed.limit.any() else None
    if limit is not None:
        notes.append(Note("Beyond a limit", int(np.count_nonzero(limit)), "Drawn at the limit, not fitted."))
    levels: tuple[str, ...] = ()
    if 0 < len(distinct) <= min(_MOST_CODES, max(2, len(finite) // 5)) and limit is None and not forced:
        levels = tuple(f"{value + 0:.10g}" for value in distinct)
        values = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return Column(name, "number", values, levels, limit, True, tuple(notes), doubt, decimal)


def _decimal_mark(name: str, probe: list[str], habits: Habits) -> tuple[str, str]:
    """The mark, and the doubt about it if nothing in the file settles it."""
    if mark := habits.decimal or numbers.decimal_mark(probe) or habits.usual_decimal:
        return mark, ""
    example = next(filter(numbers.is_ambiguous, probe), "")
    if not example or ("." in example and habits.separator != ";"):
        return ".", ""
    mark = "," if "," in example and habits.separator == ";" else "."
    value, _ = numbers.parse_number(example, mark) or (0, 0)
    return (
        mark,
        f"In {name}, “{example}” was read as {value:g}. If that is wrong, set “Decimal mark”.",
    )


def _as_moments(
    name: str, cells: list[str], probe: list[str], habits: Habits, progress: Progress
) -> Column | None:
    kind: Kind
    doubt = ""
    if np.mean([dates.is_date(cell) for cell in probe]) >= 0.8:
        read = dates.parse_dates(cells, habits.day_first, progress)
        kind, values = "date", read.days
        if read.ambiguous:
            order = "day" if read.day_first else "month"
            doubt = f"The dates in {name} were read {order} first. If that is wrong, set “Dates”."
    elif np.isfinite([dates.parse_time(cell) for cell in probe]).mean() >= 0.8:
        codes, spellings = _factorise(cells)
        kind, values = "time", np.array([dates.parse_time(cell) for cell in spellings])[codes]
    else:
        return None
    failed = [index for index in np.flatnonzero(np.isnan(values)) if not numbers.is_missing(cells[index])]
    return Column(name, kind, values, notes=tuple(_unreadable(cells, np.array(failed, int))), doubt=doubt)


def _as_words(name: str, cells: list[str], kind: Kind | None) -> Column:
    codes, spellings = _factorise(cells)
    counts = np.bincount(codes)
    if kind is None and is_identifier(name, None):
        kind = "identifier"
    if kind in ("identifier", "text") or len(spellings) > 50 * MOST_LEVELS:
        absent = np.array([spelling.strip() in numbers.MISSING for spelling in spellings])
        return Column(
            name, "identifier" if kind == "identifier" else "text", np.where(absent[codes], np.nan, codes)
        )
    # Spellings that differ only in case or spaces are one level, under the commonest of them.
    keys = [" ".join(spelling.split()).casefold() for spelling in spellings]
    labels: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        if (label := spellings[index].strip()) not in numbers.MISSING:
            labels.setdefault(keys[index], label)
    places = {key: place for place, key in enumerate(sorted(labels, key=natural_order))}
    values = np.array([places.get(key, np.nan) for key in keys], float)[codes]
    most = min(MOST_LEVELS, max(2, np.isfinite(values).sum() // 2))
    if len(labels) > (50 * MOST_LEVELS if kind == "category" else most):
        return Column(name, "text", values)
    if kind is None and look_like_names(name, labels.values()):
        return Column(name, "identifier", values)
    respelt = sum(
        int(times)
        for key, spelling, times in zip(keys, spellings, counts, strict=True)
        if labels.get(key, spelling.strip()) != spelling.strip()
    )
    notes = (Note("Spelling", respelt, "Joined with the same word in another case."),) if respelt else ()
    return Column(name, "category", values, tuple(labels[key] for key in places), notes=notes)


def _factorise(cells: Sequence[str]) -> tuple[Array, list[str]]:
    """A code for each cell, and the text of each code."""
    first_seen: dict[str, int] = {}
    firsts, rows = np.empty(len(cells), np.intp), count()
    for start in range(0, len(cells), 16384):
        firsts[start : start + 16384] = list(map(first_seen.setdefault, cells[start : start + 16384], rows))
    return (np.cumsum(firsts == np.arange(len(cells))) - 1)[firsts], list(first_seen)


def _unreadable(cells: Sequence[str], rows: Array) -> list[Note]:
    """Only short words that recur are quoted: a remark could name a patient."""
    if not len(rows):
        return []
    words = [cells[index].strip() for index in rows[:200]]
    quoted = sorted({f"“{word}”" for word in words if len(word) <= 10 and words.count(word) > 1})[:3]
    examples = f" Among them: {', '.join(quoted)}." if quoted else ""
    return [Note("Not readable", len(rows), f"Left out; the first is in data row {rows[0] + 1:,}.{examples}")]
