"""Cases: which patient, time point and tube a file is, and the order of a patient's samples."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from medseg_gui.core.errors import UserError, readable
from medseg_gui.core.files import natural_order, visible_files
from medseg_gui.core.labels import stem_of
from medseg_gui.core.progress import Progress
from medseg_gui.formats.grid import read_grids
from medseg_gui.modalities.cytometry import attaches
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint
from medseg_gui.modalities.cytometry.sample import Sample
from medseg_gui.modalities.cytometry.settings import Settings

_HEADINGS = {"filename": "file", "path": "file"}
_DAYS = {"d": 1, "w": 7, "m": 30.4, "y": 365}
_DIAGNOSIS = r"diagnos\w*|dx|initial|baseline"


@dataclass(frozen=True)
class CaseRow:
    file: str
    case: str
    time_point: str
    tube: str
    gates: Path | None

    def applied_to(self, settings: Settings) -> Settings:
        """What was set for the sample itself comes first."""
        return replace(
            settings,
            case=settings.case or self.case,
            time_point=settings.time_point or self.time_point,
            tube=settings.tube or self.tube,
            sample_gates=settings.sample_gates or self.gates,
        )


@dataclass(frozen=True)
class CaseTable:
    path: Path
    rows: Sequence[CaseRow]

    @classmethod
    def read(cls, path: Path) -> "CaseTable":
        grid = read_grids(path, Progress())[0]
        lines = (grid.row(index) for index in range(grid.height))
        for line in lines:
            names = [_HEADINGS.get(name := re.sub(r"[\W_]", "", cell.casefold()), name) for cell in line]
            if {"file", "case", "timepoint"} <= set(names):
                break
        else:
            raise UserError("a table of cases needs the headings “file”, “case” and “time point”.", path)
        rows = []
        for cells in (dict(zip(names, line, strict=True)) for line in lines):
            if cells["file"] and cells["case"]:
                file, gates = (cells.get(name, "").replace("\\", "/") for name in ("file", "gates"))
                gates_file = (path.parent / gates).resolve() if gates else None
                rows.append(
                    CaseRow(file, cells["case"], cells["timepoint"], cells.get("tube", ""), gates_file)
                )
        return cls(path, rows)

    def row_of(self, file: Path) -> CaseRow | None:
        """A row names its file from the table's folder, or else by its name or stem."""
        found = {row for row in self.rows if (self.path.parent / row.file).resolve() == file} or {
            row
            for row in self.rows
            if _is_called(file, row.file) and not (self.path.parent / row.file).is_file()
        }
        if len(found) > 1:
            raise UserError(
                "several of its rows name this file. Keep one, or write each file's folder.", self.path
            )
        return next(iter(found), None)

    def file_of(self, row: CaseRow, near: Path) -> Path | None:
        """`near` is a folder to look in besides the table's."""
        if (exact := self.path.parent / row.file).is_file():
            return exact.resolve()
        beside = (file for folder in (self.path.parent, near) for file in visible_files(folder))
        return next((file for file in beside if _is_called(file, row.file) and not attaches(file)), None)

    def of_case(self, case: str) -> list[CaseRow]:
        """In the order of their time points, or else of the table."""
        rows = [row for row in self.rows if is_same(row.case, case)]
        is_dated = all(day_of(row.time_point) is not None for row in rows)
        return sorted(
            rows, key=lambda row: day_of(row.time_point) or 0 if is_dated else day_of(row.time_point) != 0
        )


def is_same(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def day_of(time_point: str) -> float | None:
    """Days from the diagnosis, if the time point says: "Diagnosis", "d15", "Week 12", "33"."""
    text = time_point.strip().casefold()
    if re.fullmatch(_DIAGNOSIS, text):
        return 0
    found = re.fullmatch(r"(d|days?|w|wk|weeks?|m|months?|y|years?)?[ +_]*(\d+)", text)
    return int(found[2]) * _DAYS[(found[1] or "d")[0]] if found else None


def in_order(points: Iterable[CoursePoint]) -> list[CoursePoint]:
    """By their time points where all say a day, or else by the dates of acquisition."""
    points = sorted(points, key=lambda point: (natural_order(point.time_point), natural_order(point.tube)))
    if all(day_of(point.time_point) is not None for point in points):
        return sorted(points, key=lambda point: day_of(point.time_point) or 0)
    is_dated = all(re.fullmatch(r"\d{4}-\d\d-\d\d", point.date) for point in points)
    return sorted(points, key=lambda point: (day_of(point.time_point) != 0, point.date if is_dated else ""))


def acquired(sample: Sample) -> str:
    """As year-month-day, or as the file spells it if that is no spelling of the standard's."""
    text = sample.keywords.get("$DATE", "").strip()
    for spelling in ("%d-%b-%Y", "%d-%b-%y", "%Y-%b-%d"):
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date().isoformat()
    return text


def _is_called(file: Path, name: str) -> bool:
    folder, ending = readable(file.parent.as_posix()), "/" + name.removeprefix("./").casefold()
    return any(f"{folder}/{own}".casefold().endswith(ending) for own in (readable(file.name), stem_of(file)))
