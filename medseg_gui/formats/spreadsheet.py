"""The sheets of XLSX, XLS and ODS files as rows of text."""

import datetime
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from defusedxml import ElementTree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats import sniff

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"[^>]*(?<!/)>')
_ROW = re.compile(rb'<row [^>]*?\br="(\d+)"[^>]*?(?:/>|>.*?</row>)', re.DOTALL)
_LONGEST_GAP = 10_000  # Empty rows. What lies beyond so many is stray.


@dataclass(frozen=True)
class SheetRows:
    name: str
    rows: Iterator[list[str]]
    hidden: bool
    hidden_rows: int


def read_sheets(path: Path, progress: Progress) -> Iterator[SheetRows]:
    with reading(path, "spreadsheet"), path.open("rb") as stream:
        book, parts = CalamineWorkbook.from_filelike(stream), _sheet_parts(path)
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for entry in progress.each(listed, "Reading"):
            merges = "mimetype" not in sniff.names_in(path)  # Those of ODS files cannot be read.
            try:
                sheet = book.get_sheet_by_name(entry.name, load_merged_cells=merges)
            except CalamineError as error:
                if "limit" not in str(error):
                    raise
                sheet = _without_strays(path, entry.name, parts.get(entry.name))
            if sheet.height:
                hidden_rows = _hidden_rows(path, parts[entry.name]) if entry.name in parts else 0
                hidden = entry.visible != SheetVisibleEnum.Visible
                yield SheetRows(entry.name, _rows(sheet, merges, progress), hidden, hidden_rows)


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell / datetime.timedelta(hours=1)
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # With a fourth decimal, 1.234 cannot be taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return "" if cell is None else str(cell).replace("\0", "").strip()


def _rows(sheet: CalamineSheet, merges: bool, progress: Progress) -> Iterator[list[str]]:
    """A merged cell's text fills its range, unless it is a title or a note that stands alone in its row."""
    first_column = sheet.start[1] if sheet.start else 0
    starting: dict[int, list[tuple[int, int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        starting.setdefault(top, []).append((bottom, left - first_column, right - first_column + 1))
    filling: list[tuple[int, int, int, str]] = []
    for index, cells in enumerate(sheet.iter_rows()):
        progress.check()
        row = [cell_text(cell) for cell in cells]
        alone = len(row) - row.count("") == 1
        filling = [merge for merge in filling if merge[0] >= index]
        for bottom, left, right in starting.get(index, ()):
            if 0 <= left < len(row) and not (alone and right - left > 1):
                filling.append((bottom, left, min(right, len(row)), row[left]))
        for _, left, right, text in filling:
            row[left:right] = [text] * (right - left)
        yield row


def _sheet_parts(path: Path) -> dict[str, str]:
    """Where each sheet of an XLSX file lies in its archive."""
    if "xl/workbook.xml" not in sniff.names_in(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    targets = {link.get("Id"): "xl/" + link.get("Target").lstrip("/").removeprefix("xl/") for link in links}
    return {
        sheet.get("name"): targets[value]
        for sheet in sheets
        for key, value in sheet.attrib.items()
        if key.endswith("}id")
    }


def _hidden_rows(path: Path, part: str) -> int:
    with zipfile.ZipFile(path) as archive:
        content = archive.read(part)
    return len(_HIDDEN_ROW.findall(content)) if b" hidden=" in content else 0


def _without_strays(path: Path, name: str, part: str | None) -> CalamineSheet:
    """Calamine lays out every cell up to the last one, so a space typed in the last row is too much."""
    too_large = UserError("a sheet spans over 100 million cells. Copy the table into a new file.", path)
    if part is None:
        raise too_large
    last = 0

    def kept(row: re.Match[bytes]) -> bytes:
        nonlocal last
        if int(row[1]) - last > _LONGEST_GAP and row[0].count(b"<c ") <= 1:
            return b""
        last = int(row[1])
        return row[0]

    copy = BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as trimmed:
        for entry in archive.namelist():
            with archive.open(entry) as source, trimmed.open(entry, "w") as target:
                shutil.copyfileobj(
                    BytesIO(_ROW.sub(kept, source.read())) if entry == part else source, target
                )
    copy.seek(0)
    try:
        return CalamineWorkbook.from_filelike(copy).get_sheet_by_name(name, load_merged_cells=True)
    except CalamineError as error:
        raise too_large from error
