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
        The command line's, with underscores for hyphens. Each of these names a column, unless it says more:

        - `by`, and `adjust` with commas between its columns: Table 1.
        - `time` and `event`: survival, in the groups of `by`.
        - `marker` and `truth`: a ROC curve.
        - `measured` and `against`: the agreement of two methods.
        - `x`, `y` and `colour`: one chart, with its test.
        - `where`: a rule for a subgroup, such as "age >= 65 and sex = f".
        - `design`: "auto", "independent", "repeated" or "series".

    Returns
    -------
    Analysis
        `.values` is `result.json`. Effects are in the unit of their column, or have none.

        `.arrays` has `strength`, from 0 to 1, and `q`, the false-discovery rate. Each is (n, n) for the n
        columns in `values["screened"]`.

        `.tables`:

        - `findings` and `quality`: a row for each relation, and for each note.
        - `table1` and `adjusted`: as printed. Their numbers are in `values["comparisons"]`.
        - `survival`: a row for each group and time: at_risk, events, censored, survival, low and high.
        - `roc`: a row for each threshold: sensitivity and specificity, from 0 to 1.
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
