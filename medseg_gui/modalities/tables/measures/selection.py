"""The rows inside a lasso, and the rows of the file as the user wrote them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import rasterise
from medseg_gui.core.report import write_csv
from medseg_gui.core.stages import stage
from medseg_gui.formats.numbers import parse_number
from medseg_gui.modalities.tables.readers.workbook import Sheet
from medseg_gui.modalities.tables.settings import Lasso

_RASTER = 1024


@stage
def rows_inside(sheet: Sheet, lasso: Lasso) -> Array | None:
    """Boolean. None if its columns are no longer there. With no y column, it takes a range of x."""
    corners = np.array(lasso.points)
    low, size = corners.min(axis=0), np.maximum(np.ptp(corners, axis=0), 1e-300)
    inside, places = np.ones(sheet.rows, bool), []
    for index, name in enumerate(lasso.columns[: 1 if lasso.columns[1] is None else 2]):
        column = sheet.named(name)
        if name is not None and (column is None or column.private):
            return None
        values = column.values if column else np.arange(1.0, sheet.rows + 1)
        with np.errstate(all="ignore"):
            places.append(
                ((np.log10(values) if lasso.logarithmic[index] else values) - low[index]) / size[index]
            )
        inside &= (places[-1] >= 0) & (places[-1] < 1)
    if len(places) == 2:
        covered = rasterise(((corners - low) / size * _RASTER).tolist(), (_RASTER, _RASTER))
        across, up = ((place[inside] * _RASTER).astype(int) for place in places)
        inside[inside] = covered[up, across]
    return inside


class Rows(Sequence[Any]):
    """Each row's number and cells, fetched when asked for."""

    def __init__(self, sheet: Sheet, chosen: Array | None, identifiers: bool) -> None:
        self._sheet = sheet
        self._rows = np.arange(sheet.rows) if chosen is None else np.flatnonzero(chosen)
        shown = [identifiers or not column.private for column in sheet.columns]
        self._places = [place for place, kept in zip(sheet.places, shown, strict=True) if kept]
        self.names = ["Data row", *(sheet.layout.names[place] for place in self._places)]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        row = int(self._rows[index])
        cells = self._sheet.grid.row(self._sheet.layout.rows[row])
        return [row + 1, *(cells[place] for place in self._places)]

    def write(self, path: Path) -> None:
        write_csv(path, self.names, self.with_numbers())

    def with_numbers(self) -> Iterator[list[Any]]:
        """Numbers go out with decimal points, and in full."""
        marks = dict(zip(self._sheet.places, (column.decimal for column in self._sheet.columns), strict=True))
        for number, *cells in self:
            yield [
                number,
                *(_plain(cell, marks[place]) for place, cell in zip(self._places, cells, strict=True)),
            ]


class _Exact:
    """A number that the CSV writer neither rounds nor takes for a formula."""

    def __init__(self, value: float) -> None:
        self._text = repr(value).removesuffix(".0")

    def __str__(self) -> str:
        return self._text


def _plain(cell: str, decimal: str) -> str | _Exact:
    parsed = parse_number(cell, decimal) if decimal else None
    return _Exact(parsed[0]) if parsed and not parsed[1] else cell
