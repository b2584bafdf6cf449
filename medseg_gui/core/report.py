"""A report as plain blocks, for the screen, PDF, CSV and JSON alike."""

import csv
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Figure

DISCLAIMER = "For research use. MedSeg is not a certified medical device."


@dataclass(frozen=True)
class Metric:
    label: str
    value: float | int | str | None
    unit: str = ""
    digits: int = 1
    help: str = ""

    @property
    def text(self) -> str:
        shown = format_cell(self.value, self.digits)
        return shown if shown == "–" else f"{shown} {self.unit}".strip()


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"
    in_panel: bool = True
    """False for what the tab's own page already shows. The command and reports still say it."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    digits: int = 2

    def write(self, path: Path) -> None:
        write_csv(path, self.columns, self.rows)


@dataclass(frozen=True)
class Fields:
    """Small labels over their values. A last one that is alone in its row takes the whole row."""

    metrics: Sequence[Metric]
    columns: int = 4
    title: str = ""


@dataclass(frozen=True)
class Headline:
    """The statement of a report, in large type."""

    label: str
    text: str
    note: str = ""


@dataclass(frozen=True)
class Signatures:
    """A line for each role, with the name and time of those who have signed."""

    signed: Sequence[tuple[str, str]]
    roles: Sequence[str]


class SummaryNotices:
    """Where a composed report has the notices of its summary."""


class InputAndSettings:
    """Where a composed report has its record."""


class PageBreak:
    pass


Block = (
    Metric
    | Notice
    | Heading
    | Table
    | Figure
    | Fields
    | Headline
    | Signatures
    | SummaryNotices
    | InputAndSettings
    | PageBreak
)


@dataclass(frozen=True)
class Summary:
    """The answer: the first metric is shown in large type. All become columns of `summary.csv`."""

    metrics: Sequence[Metric]
    agreement: Sequence[Metric] = ()
    """How far the user's own answer agrees, where there is one."""
    notices: Sequence[Notice] = ()
    automatic: Mapping[str, float] = field(default_factory=dict)
    """The value in use for each setting that was left automatic, to show on its control and in the PDF."""
    idle: Collection[str] = ()
    """The settings that have no bearing on this file, which the PDF leaves out."""
    lacking: Collection[str] = ()
    """The settings that would come from the file, where it has none."""


@dataclass(frozen=True)
class ReportOptions:
    label: str
    """What the sample is called in everything that travels. A file's name never is."""
    identifiers: bool = False
    """Whether names and record numbers from inside the file may appear."""
    illustrated: bool = True
    """False where no PDF is wanted, so that figures need not be made."""


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    summary: Summary
    blocks: Sequence[Block] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    """The content of `result.json`."""
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    """Each file's name, with the function that writes it to a given path."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Each is written as NAME.csv, and is one of a script's `.tables`."""
    arrays: Mapping[str, Callable[[], Array]] = field(default_factory=dict)
    """A script's `.arrays`, each made when it is asked for."""
    record: Sequence[tuple[str, str]] = ()
    """Label, input hash, version and settings. Filled in on export."""
    letterhead: str = ""
    """The laboratory's name and address, above the first page. Filled in on export."""
    composed: bool = False
    """Whether the blocks are the whole document, with no summary before them and no settings after."""
    frozen_settings: Mapping[str, Any] | None = None
    """Of a signed result, recorded in place of today's: by name, with "SHA-256 …" for a file."""


def format_cell(value: Any, digits: int = 2) -> str:
    if value is None or (_is_fraction(value) and not math.isfinite(value)):
        return "–"
    if _is_fraction(value):
        return f"{value:,.{digits}f}"
    return f"{value:,}" if type(value) is int else str(value)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    # Without the byte-order mark, Excel reads the file in the system's own code page.
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(spreadsheet_cell, columns))
        writer.writerows(map(spreadsheet_cell, row) for row in rows)


def _is_fraction(value: Any) -> bool:
    return isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", "") == "f"


def spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    if _is_fraction(value):
        return f"{value:.10g}" if math.isfinite(value) else ""
    return "" if value is None else value


def in_rows(blocks: Iterable[Block]) -> list[Block | list[Figure]]:
    """The blocks, with neighbouring figures of one size gathered into the rows that they share."""
    rows: list[Block | list[Figure]] = []
    for block in blocks:
        last = rows[-1] if rows else None
        if not isinstance(block, Figure):
            rows.append(block)
        elif isinstance(last, list) and len(last) < last[0].columns == block.columns:
            last.append(block)
        else:
            rows.append([block])
    return rows
