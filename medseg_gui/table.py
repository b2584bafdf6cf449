"""Tables, for scripts."""

import csv
import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from shutil import rmtree
from typing import Any, Protocol

from medseg_gui.modalities.tables import MODALITY
from medseg_gui.scripting import Analysis, PathLike, UserError, analyse_source

__all__ = ["analyse"]


class NamedColumns(Protocol):
    """A dict of sequences, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def analyse(path: PathLike | NamedColumns, **options: Any) -> Analysis:
    """Find the relations in one table.

    Parameters
    ----------
    path
        A table's file, a pandas DataFrame, or a mapping from names to columns of equal length, in which
        None and NaN are missing.
    **options
        The command line's, with underscores for hyphens.

    Returns
    -------
    Analysis
        `.values` is `result.json`. `.tables` has `findings`, with a row for each relation, and `quality`,
        with a row for each note.
    """
    if isinstance(path, str | os.PathLike):
        return analyse_source(MODALITY, path, options)
    if not hasattr(path, "items"):
        raise TypeError(f"table.analyse takes a path, a DataFrame or a mapping, not {type(path).__name__}")
    # Through a file, so that the columns are read, screened for names and hashed like any other source.
    folder = tempfile.mkdtemp(prefix="medseg-")
    try:
        saved = _save_columns(path, Path(folder) / "columns.csv")
        reading = {"header_row": 1, "separator": "comma", "decimal": "point", "keep_foot": True}
        analysis = analyse_source(MODALITY, saved, reading | options)
    except BaseException:
        rmtree(folder)
        raise
    weakref.finalize(analysis, rmtree, folder, ignore_errors=True)
    return analysis


def _save_columns(columns: NamedColumns, path: Path) -> Path:
    named = [(str(name), list(values)) for name, values in columns.items()]
    if len({len(values) for _, values in named}) != 1:
        raise UserError("A table needs one or more columns, all of the same length.")
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream).writerows(zip(*([name, *values] for name, values in named), strict=True))
    return path
