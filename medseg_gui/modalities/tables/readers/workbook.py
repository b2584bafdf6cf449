"""From a file to a table of typed columns, and one line that says how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats import grid as grids
from medseg_gui.formats.grid import Grid
from medseg_gui.formats.layout import Layout, find_layout
from medseg_gui.formats.text import UnknownEncoding
from medseg_gui.modalities.tables.column import Column, counted, sample_rows
from medseg_gui.modalities.tables.readers import package_of
from medseg_gui.modalities.tables.readers.columns import Habits, read_columns
from medseg_gui.modalities.tables.readers.identifiers import private_headings, with_identifiers
from medseg_gui.modalities.tables.readers.long_form import LongForm, find_long_form
from medseg_gui.modalities.tables.readers.packages import Variable, read_package
from medseg_gui.modalities.tables.settings import SEPARATORS, Kind, Reading
from medseg_gui.modalities.tables.sheet import Sheet, order_by_values

MAX_COLUMNS = 2500


@dataclass(eq=False)
class Workbook:
    path: Path
    grids: list[Grid]
    """None at all if the text's encoding is yet to be named."""
    variables: Mapping[str, Variable] = field(default_factory=dict)
    """By heading, in the file of a statistics package."""
    latest: tuple[Reading, Sheet] | None = field(default=None, repr=False)
    """Kept here because a large table would not fit in the stage cache."""


def load(path: Path, progress: Progress) -> Workbook:
    if package := package_of(path):
        grid, variables = read_package(path, package, progress)
        return Workbook(path, [grid], variables)
    try:
        return Workbook(path, grids.read_grids(path, progress))
    except UnknownEncoding:
        return Workbook(path, [])


def read_sheet(book: Workbook, reading: Reading, progress: Progress, most_rows: int | None = None) -> Sheet:
    """With `most_rows`, only so many from all over the table."""
    grid = _choose_grid(book, reading, progress)
    if book.variables:
        layout = replace(find_layout(grid, 1, True), decimal=".")
    else:
        layout = find_layout(grid, reading.header_row, reading.keep_foot)
    if not len(layout.rows):
        raise UserError(
            "there are no rows of data under the header. If it has none, set “Header row” to 0.", book.path
        )
    if grid.filled.max() > MAX_COLUMNS:
        raise UserError(f"this table has over {MAX_COLUMNS:,} columns. Save a part of it.", book.path)
    if most_rows:
        layout = replace(layout, rows=layout.rows[sample_rows(np.ones(len(layout.rows), bool), most_rows)])
    hidden = private_headings(layout.names)
    names = (f"Column {place + 1}" if hidden[place] else name for place, name in enumerate(layout.names))
    layout = replace(layout, names=tuple(names), renamed=() if any(hidden) else layout.renamed)
    places = _read_columns(book, grid, layout, reading, progress)
    description = _describe(book, grid, layout, reading, places)
    if any(hidden):
        description += f" Withheld, as they seem to name a person: {counted(sum(hidden), 'heading')}."
    if not reading.keep_long and (long_form := find_long_form(places, grid, layout.rows)):
        grid, layout = _widened(book.path, grid, layout, places, long_form)
        units = dict(zip(long_form.tests, long_form.units, strict=True))
        found = _read_columns(book, grid, layout, reading, progress)
        places = {replace(column, unit=units.get(column.name, "")): place for column, place in found.items()}
        description += f" Turned into {counted(len(layout.rows), 'row')}, with a column for each test."
    sheet = Sheet(
        book.path,
        grid,
        layout,
        tuple(places),
        tuple(places.values()),
        np.arange(len(layout.rows)),
        description,
    )
    progress.check()
    return sheet.take(order_by_values(sheet.columns))


def _read_columns(
    book: Workbook, grid: Grid, layout: Layout, reading: Reading, progress: Progress
) -> dict[Column, int]:
    """Each with its place in the grid."""
    kinds: dict[str, Kind] = dict(reading.kinds)
    usual = Habits(
        {"point": ".", "comma": ","}.get(reading.decimal),
        layout.decimal,
        grid.separator,
        {"day-first": True, "month-first": False}.get(reading.dates),
        reading.keep_sentinels,
    )
    columns, places = [], []
    for place in progress.each(range(grid.width), "Reading columns"):
        name = layout.names[place]
        variable = book.variables.get(name, Variable("", ()))
        missing = {
            each.value: each.missing for each in reading.values if each.column in (name, variable.name)
        }
        habits = replace(usual, kind=kinds.get(name), missing=missing, level_order=variable.levels)
        for column in read_columns(name, grid.cells(place, layout.rows), habits, progress):
            columns.append(replace(column, variable=variable.name))
            places.append(place)
    if not columns:
        raise UserError("every value in this table is missing. Export it again.", book.path)
    return dict(zip(with_identifiers(columns, kinds), places, strict=True))


def _widened(
    path: Path, grid: Grid, layout: Layout, places: Mapping[Column, int], long_form: LongForm
) -> tuple[Grid, Layout]:
    kept = list(dict.fromkeys(places[column] for column in long_form.sample_columns))
    results = grid.cells(places[long_form.result], layout.rows)
    cells = [long_form.sample_cells(grid.cells(place, layout.rows)) for place in kept]
    cells += [long_form.test_cells(results, test) for test in range(len(long_form.tests))]
    header = [*(layout.names[place] for place in kept), *long_form.tests]
    wide = Grid.of([header, *zip(*(column.texts() for column in cells), strict=True)], path)
    wide.separator, wide.sheet = grid.separator, grid.sheet
    return wide, replace(find_layout(wide, 1, True), decimal=layout.decimal, foot_rows=layout.foot_rows)


def _choose_grid(book: Workbook, reading: Reading, progress: Progress) -> Grid:
    if book.variables:
        return book.grids[0]
    if not book.grids or not book.grids[0].sheet:
        return _text_grid(book, reading, progress)
    if reading.sheet is not None:
        for grid in book.grids:
            if grid.sheet.casefold() == reading.sheet.casefold():
                return grid
        names = ", ".join(grid.sheet for grid in book.grids)
        raise UserError(f"no sheet with cells is named {reading.sheet}. Choose from: {names}.", book.path)
    # Of the sheets with about the most cells, the tidiest: a working copy gathers titles and repeats.
    shown = [grid for grid in book.grids if not grid.hidden] or book.grids
    most = max(grid.filled.sum() for grid in shown)
    large = [grid for grid in shown if grid.filled.sum() >= 0.8 * most]
    return min(large, key=lambda grid: (layout := find_layout(grid)).title_rows + len(layout.renamed))


def _text_grid(book: Workbook, reading: Reading, progress: Progress) -> Grid:
    separator = SEPARATORS.get(reading.separator)
    if book.grids and reading.encoding is None and separator in (None, book.grids[0].separator):
        return book.grids[0]
    try:
        return grids.read_grids(book.path, progress, separator, reading.encoding)[0]
    except UnknownEncoding as error:
        tried = reading.encoding or "UTF-8, UTF-16 or Windows-1252"
        raise UserError(
            f"this is not text in {tried}. Set “Encoding”, or save it as UTF-8.", book.path
        ) from error


def _describe(
    book: Workbook, grid: Grid, layout: Layout, reading: Reading, places: Mapping[Column, int]
) -> str:
    parts = [f"{counted(len(layout.rows), 'row')} and {counted(len(places), 'column')}"]
    if len(book.grids) > 1:
        parts.append(f"from one of {len(book.grids)} sheets")
    if grid.separator:
        parts.append(f"separated by {grids.SEPARATORS.get(grid.separator, grid.separator)}")
    if reading.decimal == "comma" or (reading.decimal == "auto" and layout.decimal == ","):
        parts.append("decimal commas")
    if not book.variables:
        parts.append("no header" if layout.header is None else f"names in row {layout.header + 1}")
    unused = int((grid.filled > 0).sum()) - len(layout.rows) - layout.title_rows - layout.foot_rows
    skipped = {
        "title row": layout.title_rows,
        "foot row": layout.foot_rows,
        "further header row": unused - (layout.header is not None),
        "empty column": grid.width - len(set(places.values())),
    }
    text = ", ".join(parts) + "."
    if left_out := ", ".join(counted(number, noun) for noun, number in skipped.items() if number > 0):
        text += f" Left out: {left_out}."
    if grid.hidden_rows:
        text += f" Included: {counted(grid.hidden_rows, 'hidden row')}."
    return text
