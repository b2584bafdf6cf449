"""The table that is analysed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.formats.cells import mixed
from medseg_gui.formats.grid import Grid
from medseg_gui.formats.layout import Layout
from medseg_gui.modalities.tables.column import Column

_SPARED_BITS = 20  # Of a number, so that a spreadsheet's rounding to 15 digits does not reorder the rows.


@dataclass(frozen=True, eq=False)
class Sheet:
    """Its rows stand in an order that their values decide, so nothing can depend on the file's order."""

    path: Path
    grid: Grid
    layout: Layout
    columns: tuple[Column, ...]
    places: tuple[int, ...]
    """Where each column stands in the grid."""
    file_rows: Array
    """Which of the layout's rows each row is."""
    description: str

    @property
    def rows(self) -> int:
        return len(self.file_rows)

    @property
    def nbytes(self) -> int:
        return 8 * self.rows * len(self.columns)

    def take(self, rows: Array) -> "Sheet":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, file_rows=self.file_rows[rows])

    def named(self, name: str | None) -> Column | None:
        """By its exact name, or else whatever the case."""
        if name is None:
            return None
        exact = (column for column in self.columns if column.name == name)
        wanted = name.strip().casefold()
        alike = (c for c in self.columns if wanted and wanted in (c.name.casefold(), c.variable.casefold()))
        return next(exact, None) or next(alike, None)

    def require(self, name: str, setting: str, private: bool = False) -> Column:
        """The column that the setting with this label names. With `private`, it may be an identifier."""
        column = self.named(name)
        if column is None:
            raise UserError(f"no column is named {name}. Change or clear “{setting}”.", self.path)
        if column.private and not private:
            raise UserError(
                f"{column.name} is an identifier or free text, so “{setting}” cannot use it. Choose another "
                "column, or name it in “Read as categories”.",
                self.path,
            )
        return column


def row_hashes(columns: Sequence[Column], rows: int, spared_bits: int = 0) -> Array:
    """Equal for rows that agree in these columns, but for the last bits, whatever the columns' order."""
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        salt = np.uint64(zlib.crc32("".join(column.name.casefold().split()).encode()))
        bits = np.where(column.present, column.values + 0.0, np.inf).view(np.uint64)
        bits = (bits + np.uint64(2**spared_bits // 2)) >> np.uint64(spared_bits)
        hashes += mixed(
            bits ^ salt if column.limit is None else mixed(bits ^ salt) ^ column.limit.view(np.uint8)
        )
    return hashes


def order_by_values(columns: Sequence[Column]) -> Array:
    """Identifiers only break ties, so that numbering the rows afresh changes nothing."""
    rows = len(columns[0].values)
    hashes = row_hashes([column for column in columns if not column.private], rows, _SPARED_BITS)
    repeating = [c for c in columns if c.private and len(c.distinct) < np.count_nonzero(c.present)]
    last_bits = np.uint64(2**20 - 1)
    return np.argsort(hashes & ~last_bits | row_hashes(repeating, rows) & last_bits)
