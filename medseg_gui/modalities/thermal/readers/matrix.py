"""A matrix of temperatures in text or a spreadsheet, IRBIS exports among them."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats.grid import Grid, read_grids
from medseg_gui.formats.numbers import parse_numbers
from medseg_gui.modalities.thermal.thermogram import Stated

_NO_MATRIX = "this is not a matrix of temperatures, with one number for each pixel."


def read_matrix(path: Path, progress: Progress) -> tuple[Array, str]:
    """The numbers, NaN for empty cells, and the text above them."""
    # Most files are plain, and a cohort of them is read ten times faster this way.
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        plain = np.loadtxt(path, np.float32, None, ",", encoding="utf-8-sig", ndmin=2)
        return _without_counters(plain), ""
    grid = max(read_grids(path, progress), key=lambda grid: grid.filled.sum())
    values, title = _numbers(grid, path, progress)
    values = _without_counters(values)
    promised = [re.search(rf"Image{side}=(\d+)", title) for side in ("Height", "Width")]
    if any(size and int(size[1]) != found for size, found in zip(promised, values.shape, strict=True)):
        raise UserError(
            "it has another size than its header states, and may be cut off. Export it again.", path
        )
    return values, title


def stated_unit(title: str) -> str:
    """A key of `UNITS`, or "" unless the text names exactly one."""
    patterns = {
        "celsius": r"°\s?C\b|celsius",
        "fahrenheit": r"°\s?F\b|fahrenheit",
        "kelvin": r"kelvin|[\[(]K[])]",
    }
    if irbis := re.search(r"TempUnit=\W*([CFK])", title):
        return next(unit for unit in patterns if unit[0] == irbis[1].lower())
    named = [unit for unit, pattern in patterns.items() if re.search(pattern, title, re.IGNORECASE)]
    return named[0] if len(named) == 1 else ""


def stated_time(title: str) -> float | None:
    """When an IRBIS export was recorded, in seconds."""
    with suppress(ValueError):
        if found := re.search(r"RecDate=(\S+)\s+RecTime=(\S+)", title):
            moment = datetime.strptime(" ".join(found.groups()), "%d.%m.%Y %H:%M:%S")
            return moment.replace(tzinfo=UTC).timestamp()
    return None


def stated_conditions(title: str) -> Stated:
    """As an IRBIS export gives them."""

    def number(name: str) -> float | None:
        found = re.search(rf"\b{name}=(-?\d+)[.,]?(\d*)", title)
        return float(".".join(found.groups())) if found else None

    air = number("EnvTemp") if stated_unit(title) == "celsius" else None
    return Stated(distance=number("Distance"), air=air)


def without_background(stored: Array) -> Array:
    """Zero marks a removed background, unless the scene itself passes through 0."""
    with np.errstate(over="ignore"):
        values = np.array(stored, np.float32)
    zeros = values == 0
    if count := np.count_nonzero(zeros):
        near_zero = np.count_nonzero(np.abs(values) < 2) - count
        if near_zero < count / 4:
            values[zeros] = np.nan
    values[np.isinf(values)] = np.nan
    return values


def _numbers(grid: Grid, path: Path, progress: Progress) -> tuple[Array, str]:
    used = np.flatnonzero(grid.filled)
    # No temperature has a thousands separator, so any comma in one is decimal.
    sample = (cell for index in used[len(used) // 2 :: len(used) // 8 + 1] for cell in grid.row(index))
    decimal = "," if any(re.fullmatch(r"-?\d+,\d+", cell) for cell in sample) else "."
    parsed, empty = [], []
    for index in progress.each(range(grid.width), "Reading"):
        cells = grid.column(index, used)
        parsed.append(parse_numbers(cells, decimal))
        empty.append(cells.count("") > 0.9 * len(cells))
    values = np.stack([column.values for column in parsed], 1)
    words = np.stack([column.unreadable for column in parsed], 1)
    counts = np.isfinite(values).sum(1)
    is_text = words.any(1) & (counts <= counts.max() / 2)
    runs = np.cumsum(is_text)
    totals = np.bincount(runs, counts * ~is_text)
    if not totals.any() or totals.max() < 0.95 * totals.sum():
        raise UserError(f"{_NO_MATRIX} Export one picture to each file.", path)
    rows = np.flatnonzero((runs == totals.argmax()) & ~is_text)
    kept = np.flatnonzero(np.isfinite(values[rows]).any(0) | ~(np.array(empty) | words[rows].any(0)))
    columns = slice(kept[0], kept[-1] + 1)
    if len(strays := np.argwhere(words[rows, columns])):
        row, column = used[rows[strays[0, 0]]] + 1, kept[0] + strays[0, 1] + 1
        raise UserError(f"{_NO_MATRIX} Row {row} has text in column {column}.", path)
    filled = grid.filled[used[rows]]
    if len(rows) > 2 and (filled[1:-1] == filled[1]).all() and filled[-1] < filled[1]:
        raise UserError("the last row is short, so the file is cut off. Export it again.", path)
    title = "\n".join(" ".join(filter(None, grid.row(index))) for index in used[: min(rows[0], 100)])
    if rows[0] == 0 and not words.any() and np.median(filled) < 0.8 * (kept[-1] - kept[0]):
        # The background is saved as empty cells, so empty rows and columns belong to the picture.
        whole = np.full((grid.height, grid.width), np.nan)
        whole[used] = values
        return whole, title
    return values[rows, columns], title


def _without_counters(values: Array) -> Array:
    """Some programs number the rows and the columns."""

    def counts_up(line: Array) -> bool:
        return len(line) > 4 and line[1] in (0, 1, 2) and bool((np.diff(line[1:]) == 1).all())

    if values.size and counts_up(values[0]):
        values = values[1:]
    return values[:, 1:] if values.size and counts_up(values[:, 0]) else values
