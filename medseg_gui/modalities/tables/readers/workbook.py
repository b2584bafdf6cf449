"""From a file to a table of typed columns, and one line that says how it was read."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats import grid as grids
from medseg_gui.formats.layout import Layout, find_layout
from medseg_gui.modalities.tables.readers.columns import Column, Habits, read_column
from medseg_gui.modalities.tables.settings import SEPARATORS, Kind, Settings

MAX_COLUMNS = 2500


@dataclass(frozen=True, eq=False)
class Sheet:
    """The table that is analysed."""

    path: Path
    grid: grids.Grid
    layout: Layout
    columns: tuple[Column, ...]
    places: tuple[int, ...]
    """Where each column stands in the grid."""
    description: str

    @property
    def rows(self) -> int:
        return len(self.layout.rows)

    def named(self, name: str | None) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)


@dataclass(eq=False)
class Workbook:
    path: Path
    grids: list[grids.Grid]
    latest: tuple[object, Sheet] | None = field(default=None, repr=False)
    """Kept here because a large table would not fit in the stage cache."""


def load(path: Path, progress: Progress) -> Workbook:
    return Workbook(path, grids.read_grids(path, progress))


def read_sheet(
    book: Workbook, settings: Settings, kinds: tuple[tuple[str, Kind], ...], progress: Progress
) -> Sheet:
    shown = ("least_strength", "charts", "column", "false_discoveries", "method")
    inputs = replace(settings, **{name: getattr(Settings, name) for name in shown}), kinds
    latest = book.latest
    if latest is None or latest[0] != inputs:
        latest = book.latest = inputs, _read(book, settings, dict(kinds), progress)
    return latest[1]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _read(book: Workbook, settings: Settings, kinds: dict[str, Kind], progress: Progress) -> Sheet:
    grid = _choose_grid(book, settings, progress)
    layout = find_layout(grid, settings.header_row, settings.keep_foot)
    if not len(layout.rows):
        raise UserError(
            "there are no rows of data under the header. If it has none, set “Header row” to 0.",
            book.path,
        )
    if grid.filled.max() > MAX_COLUMNS:
        raise UserError(f"this table has over {MAX_COLUMNS:,} columns. Save a part of it.", book.path)
    habits = Habits(
        {"point": ".", "comma": ","}.get(settings.decimal),
        layout.decimal,
        grid.separator,
        {"day-first": True, "month-first": False}.get(settings.dates),
        settings.keep_sentinels,
    )
    columns = {}
    for place in progress.each(range(grid.width), "Reading columns"):
        name = layout.names[place]
        if column := read_column(name, grid.column(place, layout.rows), habits, kinds.get(name), progress):
            columns[place] = column
    if not columns:
        raise UserError("every value in this table is missing. Export it again.", book.path)
    description = _describe(grid, layout, len(columns), habits, len(book.grids))
    return Sheet(book.path, grid, layout, tuple(columns.values()), tuple(columns), description)


def _choose_grid(book: Workbook, settings: Settings, progress: Progress) -> grids.Grid:
    first = book.grids[0]
    if not first.sheet:
        separator = SEPARATORS.get(settings.separator, first.separator)
        return first if separator == first.separator else grids.read_grids(book.path, progress, separator)[0]
    if settings.sheet is not None:
        for grid in book.grids:
            if grid.sheet.casefold() == settings.sheet.casefold():
                return grid
        names = ", ".join(grid.sheet for grid in book.grids)
        raise UserError(f"no sheet with cells is named {settings.sheet}. Choose from: {names}.", book.path)
    # Of the sheets with about the most cells, the tidiest: a working copy gathers titles and repeats.
    most = max(grid.filled.sum() for grid in book.grids)
    large = [grid for grid in book.grids if grid.filled.sum() >= 0.8 * most]
    return min(large, key=lambda grid: (layout := find_layout(grid)).title_rows + len(layout.renamed))


def _describe(grid: grids.Grid, layout: Layout, columns: int, habits: Habits, sheets: int) -> str:
    parts = [f"{counted(len(layout.rows), 'row')} and {counted(columns, 'column')}"]
    if sheets > 1:
        parts.append(f"from one of {sheets} sheets")
    if grid.separator:
        parts.append(f"separated by {grids.SEPARATORS.get(grid.separator, grid.separator)}")
    if (habits.decimal or layout.decimal) == ",":
        parts.append("decimal commas")
    parts.append("no header" if layout.header is None else f"names in row {layout.header + 1}")
    unused = int((grid.filled > 0).sum()) - len(layout.rows) - layout.title_rows - layout.foot_rows
    skipped = {
        "title row": layout.title_rows,
        "foot row": layout.foot_rows,
        "further header row": unused - (layout.header is not None),
        "empty column": grid.width - columns,
    }
    left_out = ", ".join(counted(number, noun) for noun, number in skipped.items() if number > 0)
    return ", ".join(parts) + (f". Left out: {left_out}." if left_out else ".")
