"""The rows of the file as the user wrote them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Table
from medseg_gui.formats.numbers import parse_number
from medseg_gui.modalities.tables.sheet import Sheet


class Rows(Sequence[Any]):
    """Each row's number and cells, in the file's order, fetched when asked for."""

    def __init__(
        self, sheet: Sheet, chosen: Array | None, identifiers: bool, as_numbers: bool = False
    ) -> None:
        self._sheet = sheet
        self._rows = np.sort(sheet.file_rows if chosen is None else sheet.file_rows[chosen])
        self._marks = {
            place: column.decimal if as_numbers else ""
            for place, column in zip(sheet.places, sheet.columns, strict=True)
            if identifiers or not (column.private or column.masked)
        }
        self.names = ["Data row", *(sheet.layout.names[place] for place in self._marks)]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        row = int(self._rows[index])
        cells = self._sheet.grid.row(self._sheet.layout.rows[row])
        return [row + 1, *(_plain(cells[place], mark) for place, mark in self._marks.items())]


def exported_rows(sheet: Sheet, chosen: Array | None, identifiers: bool) -> Table:
    """Numbers go out with decimal points, and in full."""
    rows = Rows(sheet, chosen, identifiers, as_numbers=True)
    return Table("", rows.names, rows)


class _Exact(float):
    """A number that the CSV writer does not round."""

    def __format__(self, style: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _plain(cell: str, decimal: str) -> str | float:
    parsed = parse_number(cell, decimal) if decimal else None
    return _Exact(parsed[0]) if parsed and not parsed[1] else cell
