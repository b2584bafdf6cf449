"""A table that gives samples their labels: a column of files, and a column of labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from medseg_gui.core.errors import UserError, readable
from medseg_gui.core.labels import stem_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.study import Source
from medseg_gui.formats.grid import read_grids

_FILE_HEADINGS = ("file", "filename", "file name", "path", "sample")


def labelled(sources: Sequence[Source], table: Path) -> list[Source]:
    """A row names its file by stem, by name, or with as many of its folders as tell it from the others."""
    labels: dict[Path, str] = {}
    by_ending: dict[str, list[Path]] = {}
    for source in sources:
        for ending in _endings(source.path):
            by_ending.setdefault(ending, []).append(source.path)
    for name, label in _rows(table):
        spelt = name.replace("\\", "/").removeprefix("./").casefold()
        meant = by_ending.get((table.parent / name).resolve().as_posix().casefold()) or by_ending.get(
            spelt, []
        )
        if len(meant) > 1:
            raise UserError(f"“{name}” fits {len(meant)} of the files. Write its folder before it.", table)
        if meant and labels.setdefault(meant[0], label) != label:
            raise UserError(f"it gives “{name}” two labels. Keep one row for each file.", table)
    if not labels:
        raise UserError("it names none of these files. Check its file column.", table)
    return [replace(source, label=labels.get(source.path, source.label)) for source in sources]


def _endings(path: Path) -> set[str]:
    folders = readable(path.parent.as_posix()).rstrip("/").split("/")
    return {
        "/".join([*folders[start:], name]).casefold()
        for name in (readable(path.name), stem_of(path))
        for start in range(len(folders) + 1)
    }


def _rows(table: Path) -> list[tuple[str, str]]:
    if not table.is_file():
        raise UserError("there is no such table. Check the name, or find where it has moved.", table)
    grid = read_grids(table, Progress())[0]
    rows = [grid.row(index) for index in range(grid.height)]
    for number, row in enumerate(rows):
        headings = [cell.casefold() for cell in row]
        files = [headings.index(name) for name in _FILE_HEADINGS if name in headings]
        if files and "label" in headings:
            columns = files[0], headings.index("label")
            pairs = ((r[columns[0]], r[columns[1]]) for r in rows[number + 1 :])
            return [(name, " ".join(label.split())) for name, label in pairs if name and label]
    raise UserError("a table of labels needs the headings “file” and “label”.", table)
