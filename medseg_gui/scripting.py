"""What every tab's `analyse` returns to a script, and how it gets there."""

import difflib
import numbers
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from medseg_gui.core.arrays import Array
from medseg_gui.core.contract import AnyModality
from medseg_gui.core.errors import UserError
from medseg_gui.core.export import ExportOptions, to_json
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Table
from medseg_gui.core.runner import Runner
from medseg_gui.core.settings import Setting, settings_of
from medseg_gui.core.study import Source, Study
from medseg_gui.shell import preflight

__all__ = ["Analysis", "UserError"]

PathLike = str | os.PathLike[str]
SaveArray = Callable[[Array, Path], Path]
"""Writes an array into a folder as a file that the tab reads, and returns that file."""

_OUTPUT_OPTIONS = ("label", "identifiers", "file_names", "letterhead", "out", "report")


class _Session:
    """The loaded data and its result. Dropping it closes the data, and frees all that was cached from it."""

    def __init__(self, runner: Runner[Any, Any], resources: ExitStack) -> None:
        weakref.finalize(self, resources.close)
        self.runner, self.source = runner, runner.study.sources[0]
        self.stamps = runner.stamps([self.source])
        engine = runner.modality.engine  # Loads its libraries, so that the limit below finds them.
        # One thread, as in the window and the command, gives the same numbers to the last digit.
        with threadpool_limits(1, "blas"):
            self.data = resources.enter_context(runner.loaded(self.source, Progress()))
            inputs = runner.study.inputs()
            self.result = engine.analyse(self.data, inputs.settings, inputs.annotations, Progress())
            self.report = runner.report(self.source, self.data, self.result)
        runner.refuse_changes(self.stamps)


class _Arrays(Mapping[str, Array]):
    def __init__(self, session: _Session) -> None:
        self._session = session

    def __getitem__(self, name: str) -> Array:
        return np.array(self._session.report.arrays[name]())  # A copy: the original may be cached.

    def __contains__(self, name: object) -> bool:
        return name in self._session.report.arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._session.report.arrays)

    def __len__(self) -> int:
        return len(self._session.report.arrays)

    def __repr__(self) -> str:
        return f"<arrays: {', '.join(self)}>"


class Analysis:
    """One sample's result. It keeps the sample in memory until it is dropped."""

    def __init__(self, session: _Session) -> None:
        self._session = session

    @cached_property
    def values(self) -> dict[str, Any]:
        """The content of `result.json`, with None where a number is missing."""
        return msgspec.json.decode(to_json(self._session.report.values), type=dict[str, Any])

    @property
    def arrays(self) -> Mapping[str, Array]:
        """NumPy arrays by name. Each is made when it is read, and is yours to change."""
        return _Arrays(self._session)

    @cached_property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The rows of each exported CSV file, by its name without `.csv`. `pandas.DataFrame` takes them."""
        return {name: _rows(table) for name, table in self._session.report.tables.items()}

    def export(self, folder: PathLike, report: bool = False) -> Path:
        """Write `result.json` and the tab's files as `--out` does, and with `report` also `report.pdf`.

        Only the PDF loads Qt. Returns the folder.
        """
        session, folder = self._session, Path(folder)
        runner, written = session.runner, session.report
        runner.refuse_changes(session.stamps)
        if report:
            runner = replace(runner, options=replace(runner.options, pdf=preflight.offscreen_pdf_writer()))
            written = runner.report(session.source, session.data, session.result)
        runner.write(written, folder, session.stamps, Progress(), session.source)
        return folder

    def __repr__(self) -> str:
        report = self._session.report
        metrics = "; ".join(f"{metric.label}: {metric.text}" for metric in report.summary.metrics[:3])
        return f"<Analysis of {report.values['label']}. {metrics}>"


def analyse_source(
    modality: AnyModality,
    given: PathLike | Array,
    options: Mapping[str, Any],
    save_array: SaveArray | None = None,
) -> Analysis:
    """An array goes through a temporary file, so that it is read and hashed like any other source."""
    settings = _settings(modality, options)
    if options.get("report") and options.get("out") is None:
        raise UserError("report=True needs out=FOLDER.")
    resources = ExitStack()
    if isinstance(given, str | os.PathLike):
        path = _one_source(modality, Path(given).expanduser())
    elif save_array and isinstance(given, np.ndarray):
        path = save_array(given, Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="medseg-"))))
    else:
        kinds = "a path or a NumPy array" if save_array else "a path"
        raise TypeError(f"{modality.name}.analyse takes {kinds}, not {type(given).__name__}")
    source = replace(Source.at(path), label=str(options.get("label") or "").strip())
    identifiers, file_names = bool(options.get("identifiers")), bool(options.get("file_names"))
    export = ExportOptions(None, identifiers, file_names, options.get("letterhead", ""))
    runner = Runner(modality, Study(settings, modality.annotations(), (source,)), export)
    analysis = Analysis(_Session(runner, resources))
    if options.get("out") is not None:
        analysis.export(options["out"], bool(options.get("report")))
    return analysis


def _settings(modality: AnyModality, options: Mapping[str, Any]) -> Any:
    known = {each.name: each for each in settings_of(modality.settings)}
    for name in options.keys() - {*known, *_OUTPUT_OPTIONS}:
        near = difflib.get_close_matches(name, [*known, *_OUTPUT_OPTIONS], 1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"{modality.name}.analyse has no option {name!r}.{hint}")
    chosen = {name: _plain(value, known[name]) for name, value in options.items() if name in known}
    try:
        return modality.settings(**chosen)
    except UserError as error:
        message = str(error)
        for each in known.values():
            message = message.replace(each.quoted, each.name)
        raise UserError(message) from None


def _plain(value: Any, setting: Setting) -> Any:
    """NumPy's numbers, and text for a path, as the types that a setting has."""
    value = value.item() if isinstance(value, np.generic) else value
    if setting.kind is Path and isinstance(value, str | os.PathLike):
        return Path(value).expanduser().resolve()
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and (setting.kind is float or (setting.kind is int and float(value).is_integer())):
        return setting.kind(value)
    return value


def _one_source(modality: AnyModality, path: Path) -> Path:
    found = modality.expand(path)
    if len(found) != 1:
        raise UserError(f"it holds {len(found)} samples. Call analyse for each of them.", path)
    return found[0]


def _rows(table: Table) -> list[dict[str, Any]]:
    return [
        {
            name: cell.item() if isinstance(cell, np.generic) else cell
            for name, cell in zip(table.columns, row, strict=True)
        }
        for row in table.rows
    ]
