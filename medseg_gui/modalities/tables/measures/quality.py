"""Notes on the data itself: what is missing, unlikely or repeated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.tables.published import Finding
from medseg_gui.modalities.tables.readers.columns import Column, Note
from medseg_gui.modalities.tables.readers.workbook import Sheet


@dataclass(frozen=True)
class Remark:
    column: str
    """Empty for the whole table."""
    note: Note


@stage
def remarks(sheet: Sheet, progress: Progress) -> tuple[Remark, ...]:
    found = [Remark("", note) for note in _duplicates(sheet)]
    for name in sheet.layout.renamed:
        found.append(Remark(name, Note("Repeated name", 0, "Later columns of this name are numbered.")))
    for column in progress.each(sheet.columns, "Checking the values"):
        found += [Remark(column.name, note) for note in (*column.notes, *_unlikely(column))]
        if column.private:
            what = "An identifier" if column.kind == "identifier" else "Free text"
            found.append(Remark(column.name, Note("Not ranked", 0, f"{what}.")))
        elif not column.ranked:
            found.append(Remark(column.name, Note("Not ranked", 0, "Its values do not vary.")))
    return tuple(found)


def misfits(findings: Sequence[Finding]) -> tuple[Remark, ...]:
    return tuple(
        Remark(
            " and ".join(column.name for column in finding.columns),
            Note("Unlikely together", len(rows), f"Against their relation, in {_listed(np.array(rows))}."),
        )
        for finding in findings
        if (rows := finding.misfits)
    )


def _unlikely(column: Column) -> list[Note]:
    rows = column.far_rows
    fate = "Far from the rest, and not fitted" if len(column.wild_rows) else "Far from the rest"
    return [Note("Unlikely", len(rows), f"{fate}: {_listed(rows)}.")] if len(rows) else []


def _duplicates(sheet: Sheet) -> list[Note]:
    """Rows that agree in every column, but for a running number."""
    columns = [
        c for c in sheet.columns if not (c.private and c.numeric and np.nanmax(c.values) == sheet.rows - 1)
    ]
    if sum(column.private or not column.levels for column in columns) < 3:
        return []  # With so few measurements, rows agree by chance.
    hashes = np.zeros(sheet.rows, np.uint64)
    for column in columns:
        hashes ^= np.nan_to_num(column.values, nan=-1e-300).view(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    order = np.argsort(hashes, kind="stable")
    rows = np.sort(order[1:][np.diff(hashes[order]) == 0])
    return (
        [Note("Duplicates", len(rows), f"Kept; repeats of earlier rows, in {_listed(rows)}.")]
        if len(rows)
        else []
    )


def _listed(rows: Array) -> str:
    numbers = ", ".join(str(row + 1) for row in rows[:5].tolist())
    return f"data row{'s' * (len(rows) > 1)} {numbers}{' and more' * (len(rows) > 5)}"
