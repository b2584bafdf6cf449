"""Notes on the data itself: what is missing, unlikely or repeated."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.column import Column, Note
from medseg_gui.modalities.tables.published import DensityFit
from medseg_gui.modalities.tables.sheet import Sheet, row_hashes

_LISTED_ROWS = 5


@dataclass(frozen=True)
class Remark:
    column: str
    """Empty for the whole table."""
    note: Note


def remarks_on(sheet: Sheet, progress: Progress) -> tuple[Remark, ...]:
    found = [Remark("", note) for note in _duplicates(sheet)]
    if hidden := sheet.grid.hidden_rows:
        found.append(Remark("", Note("Hidden rows", hidden, "Hidden in the spreadsheet, and analysed here.")))
    for name in sheet.layout.renamed:
        found.append(Remark(name, Note("Repeated name", 0, "Later columns of this name are numbered.")))
    for column in progress.each(sheet.columns, "Checking the values"):
        found += [Remark(column.name, note) for note in (*column.notes, *_unlikely(sheet, column))]
        if column.masked:
            found.append(Remark(column.name, Note("Masked", 0, "Its values may be people's names.")))
        if column.private:
            what = "An identifier" if column.kind == "identifier" else "Free text"
            found.append(Remark(column.name, Note("Not ranked", 0, f"{what}.")))
        elif not column.ranked:
            found.append(Remark(column.name, Note("Not ranked", 0, "Its values do not vary.")))
    return tuple(found)


def misfits(sheet: Sheet, fits: Iterable[DensityFit]) -> tuple[Remark, ...]:
    return tuple(
        Remark(
            " and ".join(column.name for column in fit.columns),
            Note(
                "Unlikely together",
                len(rows),
                f"Against their relation, in {_listed(sheet.file_rows[rows])}.",
            ),
        )
        for fit in fits
        if (rows := list(fit.misfits))
    )


def _unlikely(sheet: Sheet, column: Column) -> list[Note]:
    rows = sheet.file_rows[column.far_rows]
    return (
        [Note("Unlikely", len(rows), f"Far from the rest, but kept: {_listed(rows)}.")] if len(rows) else []
    )


def _duplicates(sheet: Sheet) -> list[Note]:
    """Rows that agree in every column, but for a running number."""
    columns = [column for column in sheet.columns if not (column.private and column.counts_up)]
    if sum(column.private or not column.levels for column in columns) < 3:
        return []  # With so few measurements, rows agree by chance.
    hashes = row_hashes(columns, sheet.rows)
    if np.diff(np.sort(hashes)).all():
        return []
    order = np.lexsort((sheet.file_rows, hashes))
    rows = sheet.file_rows[order[1:][np.diff(hashes[order]) == 0]]
    return [Note("Duplicates", len(rows), f"Kept; repeats of earlier rows, in {_listed(rows)}.")]


def _listed(file_rows: Array) -> str:
    numbers = ", ".join(str(row + 1) for row in np.sort(file_rows)[:_LISTED_ROWS].tolist())
    if len(file_rows) == 1:
        return f"data row {numbers}"
    return f"data rows {numbers}{' and more' if len(file_rows) > _LISTED_ROWS else ''}"
