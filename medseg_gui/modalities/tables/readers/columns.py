"""A column of cells made into numbers, categories, dates or text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.files import natural_order
from medseg_gui.core.progress import Progress
from medseg_gui.formats import numbers
from medseg_gui.formats.cells import Cells
from medseg_gui.modalities.tables import headings
from medseg_gui.modalities.tables.column import MOST_CODES, Column, Mark, Note
from medseg_gui.modalities.tables.readers import dates, marks
from medseg_gui.modalities.tables.settings import Kind

MOST_LEVELS = 40
_MOST_SPELLINGS = 2000
_PROBED_CELLS = 200
_LARGEST = 1e100
_MOST_UNREADABLE = 0.1  # The share of cells in a column of numbers.
_LEAST_MOMENTS = 0.8  # The share of cells in a column of dates or times.
_WITH_UNIT = re.compile(r"[<>≤≥]?\s*[-−]?[\d.,]+( ?[A-Za-zµμ°][\w/µμ°^]{0,9})")
_PRESSURE = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3})(?: ?mm ?Hg)?")
_BELOW = re.compile(r"low|lo|neg(ative?)?|not detected|undetect\w+|bl[oq]q?|bql|<\s*(l?lo[dq]|dl)")
_ABOVE = re.compile(r"high|hi|>\s*uloq|tntc")
_UNANSWERED = frozenset(("UNK", "NASK", "ASKU", "NAVU", "MSK"))  # HL7's codes, which REDCap uses.
_LOST = ("Not readable", "Infinite", "Sentinel")


@dataclass(frozen=True)
class Habits:
    """How the file writes things, as far as it shows or the user has said."""

    decimal: str | None = None
    """The user's choice."""
    usual_decimal: str | None = None
    separator: str = ""
    day_first: bool | None = None
    keep_sentinels: bool = False
    kind: Kind | None = None
    """The user's choice for this column."""
    missing: Mapping[str, bool] = field(default_factory=dict)
    """For values of this column: whether the user says that they are missing."""
    level_order: Sequence[str] = ()


def read_columns(name: str, cells: Cells, habits: Habits, progress: Progress) -> list[Column]:
    """None if the cells are all empty, and two if they hold blood pressures."""
    probe = _probe(cells)
    if not probe:
        return []
    kind, column = habits.kind, None
    if kind is None and _are_pressures(probe):
        return [
            replace(found, unit="mmHg")
            for part, half in zip(("systolic", "diastolic"), _halves(cells), strict=True)
            for found in read_columns(f"{name} {part}", half, replace(habits, kind="number"), progress)
        ]
    dated = kind is None and sum(map(dates.is_date, probe[:40])) > 0.1 * len(probe[:40])
    if dated or kind in ("date", "time"):
        column = _as_moments(name, cells, probe, habits, progress)
    if column is None and kind in (None, "number"):
        column = _as_numbers(name, cells, probe, habits)
    if column is None and kind is None:
        column = _as_moments(name, cells, probe, habits, progress)
    column = column or _as_words(name, cells, habits)
    notes = (*column.notes, *map(_note_on, column.marks))
    missing = int(np.isnan(column.values).sum()) - sum(note.count for note in notes if note.topic in _LOST)
    return [replace(column, notes=(Note("Missing", missing), *notes) if missing > 0 else notes)]


def _probe(cells: Cells) -> list[str]:
    """Some cells that hold a value."""
    filled = cells.take(cells.lengths > 0) if not cells.lengths.all() else cells
    some = filled.take(slice(None, None, len(filled) // _PROBED_CELLS + 1)).texts()
    probe = [cell for cell in map(str.strip, some) if cell not in numbers.MISSING]
    if len(probe) < 20 and len(some) < len(filled):
        spellings = filled.factorised()[1].take(slice(_PROBED_CELLS)).texts()
        probe = [cell for cell in map(str.strip, spellings) if cell not in numbers.MISSING]
    return probe


def _are_pressures(probe: list[str]) -> bool:
    matches = filter(None, map(_PRESSURE.fullmatch, probe))
    return sum(20 <= int(m[2]) < int(m[1]) < 300 and int(m[1]) >= 50 for m in matches) > 0.8 * len(probe)


def _halves(cells: Cells) -> list[Cells]:
    codes, spellings = cells.factorised()
    matches = [(_PRESSURE.fullmatch(text.strip()), text) for text in spellings.texts()]
    return [Cells.of([m[half] if m else text for m, text in matches]).take(codes) for half in (1, 2)]


def _as_numbers(name: str, cells: Cells, probe: list[str], habits: Habits) -> Column | None:
    forced, notes = habits.kind is not None, []
    units = {match[1] if (match := _WITH_UNIT.fullmatch(cell)) else "" for cell in probe}
    if len(units) == 1 and (unit := units.pop()) and len(set(probe)) > MOST_CODES and unit[0] not in "eE":
        cells = Cells.of([cell.strip().removesuffix(unit) for cell in cells.texts()])
        probe = [cell.removesuffix(unit) for cell in probe]
        notes.append(Note("Unit", len(cells), f"“{unit.strip()}” follows the numbers."))
    decimal, doubt = _decimal_mark(name, probe, habits)
    unknown = [cell for cell in probe if not _is_a_result(cell.lower())]
    if not forced and (not unknown or numbers.parse_numbers(unknown, decimal).unreadable.mean() > 0.5):
        return None
    parsed = numbers.parse_cells(cells, decimal)
    values = parsed.values
    if (infinite := np.abs(values) > _LARGEST).any():
        values[infinite] = np.nan
        notes.append(Note("Infinite", int(infinite.sum()), "Left out."))
    finite = values[np.isfinite(values)]
    if not (len(finite) or infinite.any() or forced):
        return None
    found = _read_words(cells, parsed, finite, habits)
    unreadable = np.flatnonzero(parsed.unreadable)
    if len(unreadable) > _MOST_UNREADABLE * (len(finite) + len(unreadable)) and not forced:
        # Words such as "haemolysed" among measurements do not make them text.
        few_words = len(cells.take(unreadable).factorised()[1]) <= 3
        if not (few_words and len(np.unique(finite)) > 10):
            return None
    notes += _unreadable(cells, unreadable)
    if not forced and len(finite) and headings.has(name, headings.DATE):
        days = dates.from_day_numbers(values)
        if np.isfinite(days).sum() == len(finite):
            notes.append(Note("Dates", len(finite), "Read as a spreadsheet's day numbers."))
            return Column(name, "date", days, notes=tuple(notes))
    found += _leave_out_codes(name, values, finite, habits)
    limit = parsed.limit if parsed.limit.any() else None
    if limit is not None:
        fate = "Ranked beyond the limit in tests, and drawn at it."
        notes.append(Note("Beyond a limit", int(np.count_nonzero(limit)), fate))
    return Column(
        name, "number", values, (), limit, True, tuple(notes), tuple(found), doubt, decimal, continuous=forced
    )


def _is_a_result(word: str) -> bool:
    return word in marks.NOTHING or bool(_BELOW.fullmatch(word) or _ABOVE.fullmatch(word))


def _read_words(cells: Cells, parsed: numbers.Numbers, finite: Array, habits: Habits) -> list[Mark]:
    """Gives "None", "Low" and "High" their values in `parsed`."""
    rows, found = np.flatnonzero(np.isnan(parsed.values) & (cells.lengths > 0)), []
    codes, spellings = cells.take(rows).factorised()
    for code, text in enumerate(map(str.strip, spellings.texts())):
        if not (len(finite) and _is_a_result(word := text.lower())):
            continue
        where = rows[codes == code]
        if word in marks.NOTHING:
            mark = _settled(Mark(text, len(where), not marks.means_zero(finite), "doubtful"), habits)
            parsed.values[where] = np.nan if mark.missing else 0
            found.append(mark)
        elif _BELOW.fullmatch(word):
            parsed.values[where], parsed.limit[where] = finite.min(), -1
        else:
            parsed.values[where], parsed.limit[where] = finite.max(), 1
        parsed.unreadable[where] = False
    return found


def _leave_out_codes(name: str, values: Array, finite: Array, habits: Habits) -> list[Mark]:
    found = {mark.text: mark for mark in marks.number_marks(name, finite)}
    if habits.keep_sentinels:
        found = {text: replace(mark, missing=False, basis="user") for text, mark in found.items()}
    for text, missing in habits.missing.items():
        if (number := numbers.parse_number(text)) and (count := np.count_nonzero(values == number[0])):
            found[marks.spelt(number[0])] = Mark(marks.spelt(number[0]), int(count), missing, "user")
    for mark in found.values():
        if mark.missing:
            values[values == float(mark.text)] = np.nan
    return list(found.values())


def _settled(mark: Mark, habits: Habits) -> Mark:
    said = habits.missing.get(mark.text)
    return mark if said is None else replace(mark, missing=said, basis="user")


def _note_on(mark: Mark) -> Note:
    number = numbers.parse_number(mark.text)
    text = mark.text.replace("-", "−") if number else f"“{mark.text}”"
    if mark.missing:
        reason = "means missing" if mark.basis == "user" else "seems to mean missing"
        return Note("Sentinel", mark.count, f"{text} {reason}, and is left out.")
    if mark.text.lower() in marks.NOTHING:
        return Note("Kept sentinel", mark.count, f"{text} is read as 0.")
    reason = (
        "may stand for a missing value, but is kept" if mark.basis == "doubtful" else "is kept as a value"
    )
    return Note("Kept sentinel", mark.count, f"{text} {reason}.")


def _decimal_mark(name: str, probe: list[str], habits: Habits) -> tuple[str, str]:
    """The mark, and the doubt about it if nothing in the file settles it."""
    if mark := habits.decimal or numbers.decimal_mark(probe) or habits.usual_decimal:
        return mark, ""
    example = min(filter(numbers.is_ambiguous, probe), default="")
    if not example or ("." in example and habits.separator != ";"):
        return ".", ""
    mark = "," if "," in example and habits.separator == ";" else "."
    value, _ = numbers.parse_number(example, mark) or (0, 0)
    return mark, f"In {name}, “{example}” was read as {value:g}. If that is wrong, set “Decimal mark”."


def _as_moments(
    name: str, cells: Cells, probe: list[str], habits: Habits, progress: Progress
) -> Column | None:
    kind: Kind
    doubt, spelt_out = "", np.array([dates.is_date(cell) for cell in probe])
    numbered = np.isfinite(dates.from_day_numbers(numbers.parse_numbers(probe).values))
    is_date = (spelt_out | numbered).mean() >= _LEAST_MOMENTS and (spelt_out.any() or habits.kind == "date")
    if not is_date and np.isfinite([dates.parse_time(cell) for cell in probe]).mean() < _LEAST_MOMENTS:
        return None
    codes, distinct = cells.factorised()
    spellings = distinct.texts()
    if is_date:
        read = dates.parse_dates(spellings, habits.day_first, progress)
        day_numbers = dates.from_day_numbers(distinct.plain_numbers("."))
        kind, values = "date", np.where(np.isnan(read.days), day_numbers, read.days)
        if read.ambiguous:
            order = "day" if read.day_first else "month"
            doubt = f"The dates in {name} were read {order} first. If that is wrong, set “Dates”."
    else:
        kind, values = "time", np.array([dates.parse_time(cell) for cell in spellings])
    failed = [code for code in np.flatnonzero(np.isnan(values)) if not numbers.is_missing(spellings[code])]
    notes = _unreadable(cells, np.flatnonzero(np.isin(codes, failed)))
    return Column(name, kind, values[codes], notes=tuple(notes), doubt=doubt)


def _as_words(name: str, cells: Cells, habits: Habits) -> Column:
    codes, distinct = cells.factorised()
    if habits.kind in ("identifier", "text") or len(distinct) > _MOST_SPELLINGS:
        short = np.flatnonzero(distinct.lengths <= max(map(len, numbers.MISSING)))
        absent = short[[text.strip() in numbers.MISSING for text in distinct.take(short).texts()]]
        kind: Kind = "identifier" if habits.kind == "identifier" else "text"
        return Column(name, kind, np.where(np.isin(codes, absent), np.nan, codes))
    spellings = [text.strip() for text in distinct.texts()]
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[spelling] += count
    absent_words, found = _absent_words(counts, habits)
    # Spellings that differ only in case or spaces are one level, under the commonest of them.
    keys = {text: " ".join(text.split()).casefold() for text in counts if text not in absent_words}
    labels: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (-counts[text], text)):
        labels.setdefault(keys[text], text)
    given = {label: place for place, label in enumerate(habits.level_order)}
    ordered = sorted(labels, key=lambda key: (given.get(labels[key], len(given)), natural_order(key), key))
    places = {key: place for place, key in enumerate(ordered)}
    values = np.array([places[keys[text]] if text in keys else np.nan for text in spellings], float)[codes]
    if habits.kind != "category" and len(labels) > min(MOST_LEVELS, max(2, np.isfinite(values).sum() // 2)):
        return Column(name, "text", values)
    respelt = sum(counts[text] for text, key in keys.items() if labels[key] != text)
    notes = (Note("Spelling", respelt, "Joined with the same word in another case."),) if respelt else ()
    return Column(name, "category", values, tuple(labels[key] for key in ordered), notes=notes, marks=found)


def _absent_words(counts: Mapping[str, int], habits: Habits) -> tuple[set[str], tuple[Mark, ...]]:
    absent = {text for text in counts if text in numbers.MISSING or text in _UNANSWERED}
    others = {text.lower() for text in counts if text not in absent}
    if "NI" in counts and (absent & _UNANSWERED or others <= {"ni", "yes", "no", "y", "n"}):
        absent.add("NI")
    doubted = marks.word_marks({text: counts[text] for text in sorted(absent)}, others)
    found = {mark.text: mark for mark in doubted}
    found |= {
        text: Mark(text, counts[text], said, "user")
        for text, said in habits.missing.items()
        if text in counts
    }
    absent = absent - found.keys() | {text for text, mark in found.items() if mark.missing}
    return absent, tuple(found.values())


def _unreadable(cells: Cells, rows: Array) -> list[Note]:
    """Only short words in lower case that recur are quoted: any other remark could name a patient."""
    if not len(rows):
        return []
    words = Counter(map(str.strip, cells.take(rows[:200]).texts()))
    safe = [word for word, count in words.items() if count > 1 and re.fullmatch(r"[a-z .]{1,12}", word)]
    examples = f" Among them: {', '.join(f'“{word}”' for word in sorted(safe)[:3])}." if safe else ""
    return [Note("Not readable", len(rows), f"Left out; the first is in data row {rows[0] + 1:,}.{examples}")]
