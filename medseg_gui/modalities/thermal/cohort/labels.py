"""The labels table of a cohort, and the table of its subjects."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import file_stage
from medseg_gui.formats.grid import read_grids
from medseg_gui.formats.numbers import MISSING
from medseg_gui.modalities.thermal.recognition import COLUMNS
from medseg_gui.modalities.thermal.settings import Annotations, Settings

Row = dict[str, str]
MAX_ROWS = 20_000


@dataclass(frozen=True)
class SubjectLabel:
    subject: str = ""
    label: str = ""
    others: Mapping[str, str] = field(default_factory=dict)
    """The table's further columns, such as age."""


def entry_of(path: Path, settings: Settings, annotations: Annotations) -> SubjectLabel:
    """What the user typed, or else what the table says."""
    listed = read_labels(settings.labels).get(path, SubjectLabel()) if settings.labels else SubjectLabel()
    subject, label = _plain(annotations.subject), _plain(annotations.label)
    return SubjectLabel(subject or listed.subject, label or listed.label, listed.others)


def read_subjects(table: Path) -> dict[str, Row]:
    """Each subject's further columns, by the subject's name in lower case."""
    return {_plain(row.pop("subject")).casefold(): row for _, row in _rows(table, ["subject"])}


def _plain(name: str) -> str:
    """Names that look the same must be the same, or one subject would fall into two folds."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


@file_stage(keep=4)
def read_labels(table: Path) -> Mapping[Path, SubjectLabel]:
    """Each file that the table names, in its order."""
    entries: dict[Path, SubjectLabel] = {}
    for number, row in _rows(table, list(COLUMNS)):
        name, subject, label = (row.pop(column) for column in COLUMNS)
        if not (subject or label):
            continue
        if not (name and subject):
            raise UserError(f"row {number} names no {'subject' if name else 'file'}. Fill it in.", table)
        file = (table.parent / name.replace("\\", "/")).resolve()
        entry = SubjectLabel(_plain(subject), "" if label in MISSING else _plain(label), row)
        earlier = entries.setdefault(file, entry)
        if (earlier.subject, earlier.label) != (entry.subject, entry.label):
            raise UserError(f"row {number} lists {file.name} again, with another subject or label.", table)
    if not entries:
        raise UserError("it lists no files. Add a row for each thermogram.", table)
    return entries


def _rows(table: Path, required: Sequence[str]) -> list[tuple[int, Row]]:
    """The rows under the first one that names the required columns, each with its number."""
    if not table.is_file():
        raise UserError("there is no such table. Check the name, or find where it has moved.", table)
    for grid in read_grids(table, Progress()):
        used = np.flatnonzero(grid.filled).tolist()
        if len(used) > MAX_ROWS:
            raise UserError(f"this table has over {MAX_ROWS:,} rows, which is the limit.", table)
        for place, index in enumerate(used[:50]):
            header = grid.row(index)
            if names := _named(header, required):
                rows = ((below + 1, grid.row(below)) for below in used[place + 1 :])
                return [
                    (number, {name: cell for name, cell in zip(names, cells, strict=True) if name})
                    for number, cells in rows
                    if cells != header
                ]
    raise UserError(f"it needs a header row with the columns {', '.join(required)}.", table)


def _named(header: list[str], required: Sequence[str]) -> list[str] | None:
    """The header with the required columns under their standard names, if it has them all."""
    names, lowered = list(header), [cell.casefold() for cell in header]
    for column in required:
        spelling = next((name for name in COLUMNS[column] if name in lowered), None)
        if spelling is None:
            return None
        names[lowered.index(spelling)] = column
    return names
