"""Delimited text and spreadsheets as a grid of text cells, with nothing yet decided about their meaning."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff
from medseg_gui.formats.numbers import parse_number
from medseg_gui.formats.text import decode

MAX_BYTES = 2**30
MAX_SPREADSHEET_BYTES = 100 * 2**20
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}

_SPREADSHEET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLOCK_CELLS = 40_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


class Grid:
    """Rows of text, padded to one width. Each block of a column is kept as one string, to save memory."""

    def __init__(
        self, rows: Iterable[Sequence[str]], path: Path, sheet: str = "", separator: str = ""
    ) -> None:
        self.sheet, self.separator = sheet, separator
        self.height = self.width = 0
        self._blocks: list[list[str]] = []
        self._opened: tuple[int, list[list[str]]] = (-1, [])
        starts, filled, rows = [0], [], iter(rows)
        while block := list(islice(rows, max(64, _BLOCK_CELLS // self.width) if self.width else 64)):
            self.height, self.width = self.height + len(block), max(self.width, *map(len, block))
            if self.width > MAX_COLUMNS or self.height * self.width > MAX_CELLS:
                raise UserError(
                    f"this table has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Save a part of it.",
                    path,
                )
            self._blocks.append(["\0".join(cells) for cells in zip_longest(*block, fillvalue="")])
            starts.append(self.height)
            filled += [len(row) - row.count("") for row in block]
        self._starts = np.array(starts)
        self.filled: Array = np.array(filled, np.int32)
        """How many cells of each row hold something."""
        self.nbytes = sum(map(len, chain.from_iterable(self._blocks)))

    def row(self, index: int) -> list[str]:
        """Stripped of spaces. Neighbouring rows come quickly."""
        number = int(np.searchsorted(self._starts, index, "right")) - 1
        opened, columns = self._opened
        if opened != number:
            columns = [self._cells(number, column) for column in range(self.width)]
            self._opened = number, columns
        offset = int(index - self._starts[number])
        return [cells[offset].strip() for cells in columns]

    def column(self, index: int, rows: Array | None = None) -> list[str]:
        """All of a column's cells, or those in the ascending `rows`. They may end in spaces."""
        rows = np.arange(self.height) if rows is None else rows
        bounds = np.searchsorted(rows, self._starts)
        found: list[str] = []
        for number in np.flatnonzero(np.diff(bounds)).tolist():
            cells, wanted = self._cells(number, index), rows[bounds[number] : bounds[number + 1]]
            if len(wanted) < len(cells):
                cells = [cells[offset] for offset in (wanted - self._starts[number]).tolist()]
            found += cells
        return found

    def _cells(self, number: int, column: int) -> list[str]:
        block = self._blocks[number]
        if column < len(block):
            return block[column].split("\0")
        return [""] * int(self._starts[number + 1] - self._starts[number])


def is_spreadsheet(path: Path) -> bool:
    return sniff.head(path, 4) in _SPREADSHEET


def read_grids(path: Path, progress: Progress, separator: str | None = None) -> list[Grid]:
    """One grid for a text file, or one for each sheet that holds anything. Never an empty list."""
    if path.is_dir():
        raise UserError("this folder holds no table. Open a CSV, text or Excel file.", path)
    spreadsheet = is_spreadsheet(path)
    limit = MAX_SPREADSHEET_BYTES if spreadsheet else MAX_BYTES
    if path.stat().st_size > limit:
        raise UserError(f"this file is over the limit of {limit // 2**20:,} MB. Save a part of it.", path)
    grids = _read_sheets(path, progress) if spreadsheet else [_read_text(path, progress, separator)]
    if not (grids := [grid for grid in grids if grid.filled.any()]):
        raise UserError("every cell is empty. Export the table again.", path)
    return grids


def find_separator(lines: Sequence[str]) -> str:
    """The one that cuts these lines into even rows of clean cells; "" for a single column."""
    lines = [line for line in lines if line.strip()]
    scores = {mark: _separator_score(lines, mark) for mark in SEPARATORS}
    best = max(scores, key=lambda mark: scores[mark])
    if best == "," and "," not in lines[0] and all(parse_number(line, ",") for line in lines[1:]):
        return ""  # One name over numbers with decimal commas.
    return best if scores[best] > 0 else ""


def _separator_score(lines: Sequence[str], mark: str) -> float:
    rows = list(_split(lines, mark))
    rows = rows[len(rows) // 3 :]  # Past the titles.
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths.total() < max(1, len(rows) / 3):
        return 0
    even = (widths.total() + max(widths.values())) / (2 * len(rows))
    cells = [cell for row in rows[:: len(rows) // 12 + 1] for cell in row[:40] if cell] or [""]
    if mark == " ":
        numbers = sum(parse_number(cell) is not None for cell in cells) / len(cells)
        grouped = all(parse_number(line) for line in lines[1:]) and not parse_number(lines[0])
        return 0.6 * even * (numbers >= 0.3 and even > 0.8 and not (grouped and mark not in lines[0].strip()))
    clean = sum(not re.search(r'[\t;,|"]', cell) or parse_number(cell) is not None for cell in cells)
    spaced = mark == "," and any(re.search(r"\d +-?\d+$", cell) for cell in cells[1:-1])
    spaced = spaced and all(parse_number(word) for word in lines[-1].split()) and " " in lines[-1].strip()
    return even * (0.2 + 0.8 * clean / len(cells)) * (0.5 if spaced and ", " not in lines[-1] else 1)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = map(str.strip, lines)
    elif separator in (";", "\t"):
        # A spreadsheet that opened the file as comma-separated has padded its lines with commas.
        lines = (
            bare + "\n" if (bare := line.rstrip(",\r\n")).endswith(separator) else line for line in lines
        )
    return csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True)


def _read_text(path: Path, progress: Progress, separator: str | None) -> Grid:
    content = path.read_bytes()
    text = decode(content, path).removeprefix("\ufeff").rstrip("\0\x1a")
    del content
    if "\0" in text or len(_CONTROL.findall(text[:4096])) > 8:
        raise UserError("this is a binary file, not a table. Save it as CSV or XLSX.", path)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text, separator = text[declared.end() :], declared[1] if separator is None else separator
    try:
        if separator is None:
            separator = find_separator(list(islice(_lines(text[: 2**18], Progress()), 300)))
        return Grid(_split(_lines(text, progress), separator), path, separator=separator)
    except csv.Error as error:
        raise UserError(
            'a cell has over 131,072 characters. Look for a quote (") that is never closed.', path
        ) from error


def _lines(text: str, progress: Progress) -> Iterator[str]:
    start, end_of_line = 0, re.compile(r"\r*\n|\r")
    while start < len(text):
        progress.update(start / len(text), "Reading")
        end = end_of_line.search(text, start + 2**18)
        stop = end.end() if end else len(text)
        piece = text[start:stop]
        if "\r" in piece:
            piece = piece.replace("\r\n", "\n").replace("\r", "\n")
        yield from [line + "\n" for line in piece.removesuffix("\n").split("\n")]
        start = stop


def _read_sheets(path: Path, progress: Progress) -> list[Grid]:
    def rows(cells: Iterable[Sequence[object]]) -> Iterator[list[str]]:
        for row in cells:
            progress.check()
            yield [_cell_text(cell) for cell in row]

    grids = []
    with reading(path, "spreadsheet"), path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in progress.each(names, "Reading"):
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height:
                grids.append(Grid(rows(sheet.iter_rows()), path, sheet=name))
    return grids


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # With a fourth decimal, 1.234 cannot be taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell).replace("\0", "").strip()
