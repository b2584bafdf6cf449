"""The one number parser: decimal commas, thousands separators, missing-value marks and `<0.5`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.cells import Cells

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "n.a.", "NaN", "nan", "NULL", "null", "?", ".", "-", "--", "–", "—", "#N/A")
) | {"<NA>", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "\\N"}
"""Marks for a missing value in any column."""

_MISSING_NUMBER = {mark.lower() for mark in MISSING} | {"none", "missing", "unknown", "nd", "n.d."}
_MISSING_NUMBER |= {"unk", "nask", "ni", "asku", "navu", "nav", "msk", "nat"}  # HL7's, as in REDCap; pandas'.
_AS_NAN = dict.fromkeys(MISSING, "nan")
_GROUPING = " '’\u00a0\u202f\u2009"
_NUMBER = re.compile(
    rf"""(?P<limit>[<>]=?|[≤≥])?\s*(?P<sign>[-+−–(])?\s*[$£€]?\s*(?P<late_sign>-)?
    (?P<digits>\d{{1,3}}(?:[{_GROUPING}]\d{{3}})+(?:[.,]\d*)? | [.,]?\d[\d.,]*)
    (?P<power>[eE][-+]?\d+)?\s*[%$£€]?(?P<close>\))?""",
    re.VERBOSE | re.ASCII,
)
_WRITTEN_WITH = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}
_UNGROUPED = str.maketrans("", "", _GROUPING)
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width forms, from Asian keyboards.
_CHUNK = 16384  # Cells converted in one call, during which no other thread runs.


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Array
    """NaN where a cell is missing or is not a number. `<0.5` stands at 0.5."""
    limit: Array
    """−1 where the true value lies below the one given, 1 where it lies above, otherwise 0."""
    unreadable: Array
    """True where a cell is neither a number nor a mark for a missing one."""


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells prove, or None if none does: `1,234` proves nothing. Pass a sample."""
    votes = {".": 0, ",": 0}
    for cell in set(cells):
        if ("." in cell or "," in cell) and len(marks := _possible_marks(cell)) == 1:
            votes[marks[0]] += 1
    return None if not any(votes.values()) else "," if votes[","] > votes["."] else "."


def is_ambiguous(cell: str) -> bool:
    """Whether the cell is another number with a decimal comma than with a point."""
    return ("." in cell or "," in cell) and len(_possible_marks(cell)) == 2


def is_missing(cell: str) -> bool:
    """In a column of numbers, where more marks count than in one of text."""
    return cell.strip().lower() in _MISSING_NUMBER


def parse_number(cell: str, decimal: str = ".") -> tuple[float, int] | None:
    """A cell's value and limit, or None. `decimal` settles only the cells that could be read both ways."""
    cell = (cell if cell.isascii() else cell.translate(_NARROW)).strip()
    match = _NUMBER.fullmatch(cell)
    if not match or (match["sign"] == "(") != bool(match["close"]):
        infinite = cell.lower().lstrip("+-−") in ("inf", "infinity", "∞")
        return (-math.inf if cell[0] in "-−" else math.inf, 0) if infinite else None
    digits = match["digits"].translate(_UNGROUPED)
    for mark, other in (".,", ",.") if decimal == "." else (",.", ".,"):
        if _WRITTEN_WITH[mark].fullmatch(digits):
            value = float(digits.replace(other, "").replace(",", ".") + (match["power"] or ""))
            negative = match["sign"] not in (None, "+") or match["late_sign"]
            limit = 0 if not match["limit"] else -1 if match["limit"][0] in "<≤" else 1
            return -value if negative else value, limit
    return None


def parse_numbers(cells: Sequence[str], decimal: str = ".") -> Numbers:
    """Many cells at once; plain numbers take under 0.1 µs each."""
    numbers = Numbers(np.empty(len(cells)), np.zeros(len(cells), np.int8), np.zeros(len(cells), bool))
    for start in range(0, len(cells), _CHUNK):
        chunk, place = cells[start : start + _CHUNK], slice(start, start + _CHUNK)
        try:
            numbers.values[place] = _plain(chunk, decimal)
        except ValueError:
            known = {
                cell: (*parsed, 0) if (parsed := parse_number(cell, decimal)) else _no_number(cell)
                for cell in set(chunk)
            }
            parts = np.array([known[cell] for cell in chunk]).T
            numbers.values[place], numbers.limit[place], numbers.unreadable[place] = parts
    return numbers


def parse_cells(cells: Cells, decimal: str = ".") -> Numbers:
    """The same for a column of a grid, several times faster."""
    numbers = Numbers(cells.plain_numbers(decimal), np.zeros(len(cells), np.int8), np.zeros(len(cells), bool))
    others = np.flatnonzero(np.isnan(numbers.values) & (cells.lengths > 0))
    parsed = parse_numbers(cells.take(others).texts(), decimal)
    numbers.values[others], numbers.limit[others] = parsed.values, parsed.limit
    numbers.unreadable[others] = parsed.unreadable
    return numbers


def _no_number(cell: str) -> tuple[float, int, bool]:
    return math.nan, 0, not is_missing(cell)


def _plain(cells: Sequence[str], decimal: str) -> Array:
    """Raises ValueError unless `float` reads every cell as `parse_number` would."""
    joined = "\0".join(cells)
    if "_" in joined or (decimal == "," and "." in joined):
        raise ValueError
    if decimal == ",":
        cells = joined.replace(",", ".").split("\0")
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), float, len(cells))


def _possible_marks(cell: str) -> list[str]:
    match = _NUMBER.fullmatch(cell.strip())
    digits = match["digits"].translate(_UNGROUPED) if match else "none"
    return [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(digits)]
