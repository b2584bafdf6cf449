"""The one header finder: which rows of a grid are titles, the header, data and foot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.formats.grid import Grid
from medseg_gui.formats.numbers import decimal_mark, is_missing, parse_cells, parse_number, parse_numbers

_EMPTY, _MARK, _VALUE, _TEXT = range(4)
_TOP_ROWS = 400
_JUDGED_COLUMNS = 80
_FOOT_ROWS = 24
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.:]\d{1,2}[-/.:]\d|:\d\d|[- ][A-Za-z]{3,9}[- ]\d\d)")
_LEGEND = re.compile(r"[^\s=]{1,6} ?= ?[^\W\d].*")  # As in "1 = Male".
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|sd|std\.? ?dev|min|max)\s*:?", re.IGNORECASE
)
_UNIT = re.compile(
    r"[\[(].*[\])]|\S{1,6}/\S{1,6}|[-%$£€]|°?[CFK]|[kmµunc]?[gmlLsV]|mm ?Hg|bpm|years?|days?|min|h"
)


@dataclass(frozen=True, eq=False)
class Layout:
    header: int | None
    """The row that holds the names, counted from 0."""
    names: tuple[str, ...]
    """One for each column of the grid, and all different. A nameless one is "Column 3"."""
    rows: Array
    """The rows of data, without blank ones and repeats of the header."""
    title_rows: int
    foot_rows: int
    decimal: str | None
    """The decimal mark, if the numbers show it."""
    renamed: tuple[str, ...] = ()
    """Names that the header gives more than once."""


def find_layout(grid: Grid, header_row: int | None = None, keep_foot: bool = False) -> Layout:
    """`header_row` overrules the search: it counts from 1, and 0 means that there is no header."""
    used = np.flatnonzero(grid.filled)
    top = [grid.row(index) for index in used[:_TOP_ROWS]]
    kinds = _kinds(top)
    body = kinds[len(kinds) // 2 :] if len(kinds) > 3 else kinds[-1:]
    values, texts = (body == _VALUE).sum(0), (body == _TEXT).sum(0)
    typed = values > texts
    if header_row is None:
        header, first = _find_header(top, kinds, body, typed)
    else:
        first = int(np.searchsorted(used, header_row))
        header = first - 1 if 0 < header_row <= grid.height and grid.filled[header_row - 1] else None
    cells = [""] * grid.width if header is None else grid.row(used[header])
    rows = used[first:]
    foot = 0 if keep_foot else _foot_rows(grid, rows, typed)
    rows = rows[: len(rows) - foot]
    if header is not None:
        rows = _without_repeats(grid, rows, int(used[header]))
        if first == header + 2:
            units = (unit.strip("[]()").removeprefix("-") for unit in top[header + 1])
            cells = [f"{name} ({unit})" if unit else name for name, unit in zip(cells, units, strict=True)]
    titles = first if header is None else header
    if header and used[header - 1] == used[header] - 1:
        joined = _under_groups(cells, grid.row(used[header - 1]), (body != _EMPTY).any(0))
        cells, titles = joined or cells, titles - bool(joined)
    names, renamed = _names(cells)
    decimal = decimal_mark(cell for row in top[first:][:100] for cell in row[:_JUDGED_COLUMNS])
    return Layout(None if header is None else int(used[header]), names, rows, titles, foot, decimal, renamed)


def number_matrix(grid: Grid, layout: Layout) -> Array:
    """The data as (rows, columns of the grid), with NaN for whatever is not a number."""
    matrix = np.empty((len(layout.rows), grid.width))
    for index in range(grid.width):
        matrix[:, index] = parse_cells(grid.cells(index, layout.rows), layout.decimal or ".").values
    return matrix


@lru_cache(maxsize=4096)
def _kind(cell: str) -> int:
    if not cell:
        return _EMPTY
    if cell.replace(".", "", 1).isdigit() or parse_number(cell) or _DATE_OR_TIME.match(cell):
        return _VALUE
    return _MARK if is_missing(cell) else _TEXT


def _kinds(rows: Sequence[Sequence[str]]) -> Array:
    return np.array([[_kind(cell) for cell in row[:_JUDGED_COLUMNS]] for row in rows])


def _find_header(top: list[list[str]], kinds: Array, body: Array, typed: Array) -> tuple[int | None, int]:
    """The header and the first row of data, as places in `top`.

    The header is the last row that looks like one before the data has got going.
    """
    filled, in_use = kinds != _EMPTY, (body != _EMPTY).any(0)
    covered = (filled & in_use).sum(1)
    typical = np.median((body != _EMPTY).sum(1))
    if not typed.any():
        start = int(np.argmax(covered >= 0.8 * typical))
        recurring = sum(any(row[i] == cell for row in top[start + 1 :]) for i, cell in enumerate(top[start]))
        return (None, start) if recurring > len(top[start]) / 2 else (start, start + 1)
    words, values = ((kinds == _TEXT) & typed).sum(1), ((kinds == _VALUE) & typed).sum(1)
    # An instrument's own first line: numbers where the data has words, and nothing where it has numbers.
    foreign = ((kinds == _VALUE) & (body == _TEXT).all(0)).sum(1) > 1
    foreign &= (~filled & (body == _VALUE).all(0)).any(1)
    header: int | None = None
    first: int | None = None
    run = 0.0
    for index, row in enumerate(top):
        wide = covered[index] >= max(0.5 * typical, min(typical - 0.5, 1.5))
        named = words[index] > values[index] or (words[index] == values[index] > 0 and run == 0)
        if wide and run == 0 and not named and index + 1 < len(top):
            named = _is_scale(row) and not _is_scale(top[index + 1])
        if header == index - 1 and not values[index] and _is_units(row):
            first = index + 1
            break
        if wide and named:
            if header is None or (row != top[header] and covered[index] >= 0.8 * covered[header]):
                if header is not None and run and covered[index] <= covered[header] and words[index] < 2:
                    break
                header, first, run = index, None, 0
        elif wide and not foreign[index] and not (row[0].startswith("#") or row[0].endswith((":", "="))):
            run += 1 if covered[index] >= 0.8 * typical else 0.25
            if run >= 3:
                break
    if header is not None:
        return header, first or header + 1
    data = (covered >= 0.5 * typical) & (values > words) & ~foreign
    return None, int(np.argmax(data))


def _under_groups(names: list[str], above: list[str], in_use: Array) -> list[str] | None:
    """Names such as SBP, HR, SBP, HR, joined with the row above if that tells them apart."""

    def unclear(cells: Sequence[str]) -> int:
        given = [cell for cell, used in zip(cells, in_use, strict=False) if used]
        return len(given) - len(set(given) - {""})

    joined, group = [], ""
    for name, upper in zip(names, above, strict=True):
        group = upper or group
        joined.append(f"{group} {name}".strip() if name and name != group else upper or name)
        if not name or name == upper:
            group = ""
    is_title = len(set(above) - {""}) < 2 or any(c.endswith(":") or _kind(c) == _VALUE for c in above)
    repeated = len(set(names) - {""}) < sum(map(bool, names))
    merged = any(upper and upper == following for upper, following in pairwise(above))
    completed = bool(unclear(names)) and not unclear(joined) and (repeated or not names[0])
    return joined if (merged or completed) and not is_title else None


def _is_scale(row: Sequence[str]) -> bool:
    """Whether a row ends in numbers that rise evenly, as years or wavelengths do when they are names."""
    cells = [cell for cell in row if cell]
    steps = np.diff(parse_numbers(cells[-max(3, len(cells) * 2 // 3) :]).values)
    lettered = any(_kind(cell) == _TEXT for cell in cells[:3]) or not row[0] or len(cells) > 12
    return lettered and len(steps) > 1 and bool(0 < steps[0] < np.inf and np.allclose(steps, steps[0]))


def _is_units(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    return sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > 0.6 * len(cells)


def _foot_rows(grid: Grid, rows: Array, typed: Array) -> int:
    """Notes, totals, and sparse rows that a blank row sets apart from the data."""
    if len(rows) < 3:
        return 0
    typical, count = np.median(grid.filled[rows]), 0
    last = rows[-min(_FOOT_ROWS, len(rows) // 2) - 1 :]
    for gap in np.flatnonzero(np.diff(last) > 1)[::-1]:
        after = grid.filled[last[gap + 1 :]]
        if after.max() <= 0.6 * typical and np.mean(np.diff(rows) > 1) < 0.3:
            count = len(after)
    count = max(count, _legend_rows(grid, last[1:], typical))
    for index in last[:0:-1][count:]:
        row = grid.row(index)
        place, first = next(((place, cell) for place, cell in enumerate(row) if cell), (0, ""))
        misplaced = place < len(typed) and typed[place]
        lone = grid.filled[index] == 1 and typical > 1 and _kind(first) == _TEXT
        note = first.startswith("#") or (lone and (misplaced or " " in first or first == "```"))
        total = _SUMMARY.fullmatch(first) and grid.column(place, rows[:1000]).count(first) <= 1
        if not (note or total) or (note and grid.row(rows[0])[0].startswith("#")):
            break
        count += 1
    return count


def _legend_rows(grid: Grid, last: Array, typical: float) -> int:
    """A key to the codes, typed under their columns: last rows that hold words only, and some "1 = Male"."""
    count = keys = 0
    for index in last[::-1]:
        cells = [cell for cell in grid.row(index) if cell]
        explained = sum(bool(_LEGEND.fullmatch(cell)) for cell in cells)
        if any(_kind(cell) != _TEXT for cell in cells) or len(cells) >= typical:
            break
        count, keys = count + 1, keys + explained
    return count if keys > 1 else 0


def _without_repeats(grid: Grid, rows: Array, header: int) -> Array:
    """Files that were joined end to end have their header again further down."""
    cells = grid.row(header)
    place = next((place for place, cell in enumerate(cells) if cell), 0)
    column, name = grid.cells(place, rows), cells[place].encode() or b" "
    alike = np.flatnonzero((column.lengths == len(name)) & (column.content[column.starts] == name[0]))
    texts = zip(alike.tolist(), column.take(alike).texts(), strict=True)
    again = [i for i, cell in texts if cell == cells[place] and grid.row(rows[i]) == cells]
    return np.delete(rows, again)


def _names(cells: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    given = [re.sub(r"^'(.*)'$", r"\1", " ".join(cell.split())) for cell in cells]
    names: dict[str, None] = {}
    for index, name in enumerate(given):
        unique, copy = name or f"Column {index + 1}", 1
        while unique in names:
            copy += 1
            unique = f"{name or 'Column'} ({copy})"
        names[unique] = None
    return tuple(names), tuple(name for name, count in Counter(given).items() if name and count > 1)
