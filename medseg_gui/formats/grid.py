"""Delimited text and spreadsheets as a grid of text cells, with nothing yet decided about their meaning."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff
from medseg_gui.formats.cells import PADDING, Cells
from medseg_gui.formats.numbers import parse_number
from medseg_gui.formats.text import decode

MAX_BYTES = 2**30
MAX_SPREADSHEET_BYTES = 100 * 2**20
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}

_SPREADSHEET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLOCK_ROWS = 512
_PIECE = 2**18  # Characters split at a time.
_LONE_RETURN = re.compile(r"\r(?!\n)")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True, eq=False)
class _Block:
    """Some rows. One byte follows each cell."""

    content: bytes
    ends: Array
    """(rows, columns): the place of that byte."""


class Grid:
    """Rows of text, padded to one width, and kept as one run of bytes to save time and memory."""

    def __init__(self, blocks: Iterable[_Block], path: Path, separator: str = "") -> None:
        self.separator = separator
        self.sheet, self.hidden, self.hidden_rows = "", False, 0
        self.height = self.width = 0
        kept = []
        for block in blocks:
            self.height, self.width = self.height + len(block.ends), max(self.width, block.ends.shape[1])
            if self.width > MAX_COLUMNS or self.height * self.width > MAX_CELLS:
                raise UserError(
                    f"this table has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Save a part of it.",
                    path,
                )
            kept.append(block)
        self._content = np.frombuffer(
            b"".join([*(block.content for block in kept), bytes(PADDING)]), np.uint8
        )
        self._starts = np.empty((self.width + 1, self.height), np.uint32)
        self.filled: Array = np.empty(self.height, np.int32)
        """How many cells of each row hold something."""
        top = offset = 0
        for block in kept:
            height, width = block.ends.shape
            starts = self._starts[:, top : top + height]
            starts[0] = offset + np.r_[0, block.ends[:-1, -1] + 1]
            starts[1 : width + 1] = block.ends.T + (offset + 1)
            starts[width + 1 :] = starts[width]
            self.filled[top : top + height] = (np.diff(starts, axis=0) > 1).sum(axis=0)
            top, offset = top + height, offset + len(block.content)
        self.nbytes = self._content.nbytes + self._starts.nbytes

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], path: Path) -> "Grid":
        return cls(_blocks_of(rows), path)

    def row(self, index: int) -> list[str]:
        """Stripped of spaces."""
        first, *others = self._starts[:, index].tolist()
        line, ends = self._content[first : others[-1]].tobytes(), [place - first for place in others]
        return [
            line[start : max(start, end - 1)].decode().strip()
            for start, end in zip([0, *ends], ends, strict=False)
        ]

    def cells(self, index: int, rows: Array | None = None) -> Cells:
        """All of a column's cells, or those in the ascending `rows`. They may end in spaces."""
        wanted: Array | slice = slice(None) if rows is None else rows
        if rows is not None and len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            wanted = slice(rows[0], rows[-1] + 1)
        starts = self._starts[index, wanted].astype(np.intp)
        return Cells(self._content, starts, np.maximum(self._starts[index + 1, wanted] - starts - 1, 0))

    def column(self, index: int, rows: Array | None = None) -> list[str]:
        return self.cells(index, rows).texts()


def is_spreadsheet(path: Path) -> bool:
    return sniff.head(path, 4) in _SPREADSHEET


def read_grids(
    path: Path, progress: Progress, separator: str | None = None, encoding: str | None = None
) -> list[Grid]:
    """One grid for a text file, or one for each sheet that holds anything, the hidden last. Never none."""
    if path.is_dir():
        raise UserError("this folder holds no table. Open a CSV, text or Excel file.", path)
    spreadsheet = is_spreadsheet(path)
    limit = MAX_SPREADSHEET_BYTES if spreadsheet else MAX_BYTES
    if path.stat().st_size > limit:
        raise UserError(f"this file is over the limit of {limit // 2**20:,} MB. Save a part of it.", path)
    grids = _read_sheets(path, progress) if spreadsheet else [_read_text(path, progress, separator, encoding)]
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


def _read_text(path: Path, progress: Progress, separator: str | None, encoding: str | None) -> Grid:
    text = decode(path.read_bytes(), path, encoding).removeprefix("\ufeff").rstrip("\0\x1a")
    if "\0" in text or len(_CONTROL.findall(text[:4096])) > 8:
        raise UserError("this is a binary file, not a table. Save it as CSV or XLSX.", path)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text, separator = text[declared.end() :], declared[1] if separator is None else separator
    try:
        if separator is None:
            separator = find_separator(_lines(next(_pieces(text, Progress()), "\n"))[:300])
        return Grid(_text_blocks(_pieces(text, progress), separator), path, separator)
    except csv.Error as error:
        raise UserError(
            'a cell has over 131,072 characters. Look for a quote (") that is never closed.', path
        ) from error


def _pieces(text: str, progress: Progress) -> Iterator[str]:
    """Whole lines, each ending in a line feed."""
    start, end_of_line = 0, re.compile(r"\r*\n|\r")
    while start < len(text):
        progress.update(start / len(text), "Reading")
        end = end_of_line.search(text, start + _PIECE)
        stop = end.end() if end else len(text)
        piece = text[start:stop]
        if "\r" in piece:
            piece = _LONE_RETURN.sub("\n", piece).replace("\r", "")
        yield piece if piece.endswith("\n") else piece + "\n"
        start = stop


def _lines(piece: str) -> list[str]:
    return [line + "\n" for line in piece[:-1].split("\n")]


def _text_blocks(pieces: Iterator[str], separator: str) -> Iterator[_Block]:
    lines: deque[str] = deque()

    def next_line() -> str | None:
        if not lines and (piece := next(pieces, None)):  # A quoted cell runs on into the next piece.
            lines.extend(_lines(piece))
        return lines.popleft() if lines else None

    def rows() -> Iterator[list[str]]:
        for row in _split(iter(next_line, None), separator):
            yield row
            if not lines:
                return

    for piece in pieces:
        if block := _even_block(piece, separator):
            yield block
        else:
            lines.extend(_lines(piece))
            yield from _blocks_of(rows())


def _even_block(piece: str, separator: str) -> _Block | None:
    """Most of a large file is even rows of simple cells. This splits them as `_split` would, far faster."""
    if separator not in ("\t", ";", ",", "|"):
        return None
    content = piece.encode()
    letters = np.frombuffer(content, np.uint8)
    is_line_end = letters == ord("\n")
    ends = np.flatnonzero(is_line_end | (letters == ord(separator)))
    height, starts = np.count_nonzero(is_line_end), np.r_[0, ends[:-1] + 1]
    width = len(ends) // height
    if len(ends) % height or not is_line_end[ends[width - 1 :: width]].all():
        return None
    padded_with_commas = separator != "," and (letters[ends[width - 1 :: width] - 1] == ord(",")).any()
    if padded_with_commas or (" " in piece and (letters[starts] == ord(" ")).any()):
        return None
    if '"' in piece:
        quoted = (letters[starts] == ord('"')) & (letters[ends - 1] == ord('"')) & (ends - starts > 1)
        if 2 * np.count_nonzero(quoted) != piece.count('"'):
            return None
        content, ends = content.replace(b'"', b""), ends - 2 * np.cumsum(quoted)
    return _Block(content, ends.astype(np.uint32).reshape(height, width))


def _blocks_of(rows: Iterable[Sequence[str]]) -> Iterator[_Block]:
    rows = iter(rows)
    while some := list(islice(rows, _BLOCK_ROWS)):
        width = max(1, *map(len, some))
        content = "".join("\0".join(row) + "\0" * (width - max(len(row), 1) + 1) for row in some).encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == 0)
        yield _Block(content, ends.astype(np.uint32).reshape(len(some), width))


def _read_sheets(path: Path, progress: Progress) -> list[Grid]:
    from medseg_gui.formats.spreadsheet import read_sheets  # Text files need none of its libraries.

    grids = []
    with reading(path, "spreadsheet"):
        for sheet in read_sheets(path, progress):
            grid = Grid.of(sheet.rows, path)
            grid.sheet, grid.hidden, grid.hidden_rows = sheet.name, sheet.hidden, sheet.hidden_rows
            grids.append(grid)
    return sorted(grids, key=lambda grid: grid.hidden)
