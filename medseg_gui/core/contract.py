"""What a modality gives the window and the command line."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

from medseg_gui.core.errors import UserError
from medseg_gui.core.files import natural_order
from medseg_gui.core.folders import user_folder
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions, Summary
from medseg_gui.core.study import Inputs, Source, Study


class Fit(IntEnum):
    """How well a file suits a modality, judged from its first bytes."""

    NONE = 0
    NAME_ONLY = 1
    """It will probably be refused, but this modality can best say why."""
    POSSIBLE = 2
    LIKELY = 3
    CERTAIN = 4
    """A special case of what another modality finds likely, such as a table that is a thermogram."""


@dataclass(frozen=True)
class Example:
    """Generated files, with settings and annotations that hold for these files alone."""

    paths: Sequence[Path]
    settings: Mapping[str, Any] = field(default_factory=dict)
    annotations: Mapping[Path, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysed:
    """One source's result, as `combine` receives it."""

    source: Source
    inputs: Inputs
    result: Any


@dataclass(frozen=True)
class ExtraCommand:
    """An extra job on the command line: `medseg TAB [INPUT…] --flag VALUE…`."""

    flag: str
    metavar: str
    help: str
    run: Callable[[list[str], Study, ReportOptions, Progress], Report]
    """Gets the flag's values, and the inputs and options as a study."""
    nargs: int | str = 1


@dataclass(frozen=True)
class Engine:
    """The heavy half of a modality: `ENGINE` in its `engine.py`, imported on first use."""

    load: Callable[[Path, Progress], Any]
    analyse: Callable[[Any, Any, Any, Progress], Any]
    summarise: Callable[[Any], Summary]
    """The answer to a result, partial or final, in a few numbers. It runs on the GUI thread."""
    report: Callable[[Any, Any, ReportOptions], Report]
    write_example: Callable[[Path], Example]
    combine: Callable[[Sequence[Analysed], Any, Progress], Any] | None = None
    report_combined: Callable[[Any, ReportOptions], Report] | None = None
    condense: Callable[[Any], Any] = lambda result: result
    """The part of a result that `combine` needs, so that many files fit in memory."""


@dataclass(frozen=True, eq=False)
class Modality:
    """The light half: `MODALITY` in the package's `__init__.py`, imported before the window shows."""

    name: str
    title: str
    package: str
    purpose: str
    opens: str
    patterns: str
    recognise: Callable[[Path], Fit]
    settings: type
    annotations: type
    commands: tuple[ExtraCommand, ...] = ()
    companions: Callable[[Path], list[Path]] = lambda path: []
    """Other files that belong to a source, and so to its hash."""
    attaches: Callable[[Path], str | None] = lambda path: None
    """The file setting that a dropped file is meant for, if any: gates, say."""
    index: Callable[[Path], Path | None] = lambda path: None
    """The table of sources that a path is, or that a folder holds. It must also attach."""
    listed: Callable[[Path], list[Path]] = lambda table: []
    """The sources that such a table names."""
    paste_suffix: str | None = None
    """If set, pasted text is saved under this suffix and opened."""

    @property
    def engine(self) -> Engine:
        engine: Engine = importlib.import_module(f"{self.package}.engine").ENGINE
        return engine

    def empty_study(self) -> Study:
        return Study(self.settings(), self.annotations())

    def expand(self, path: Path) -> list[Path]:
        """A folder that is not itself one source stands for the sources in it."""
        if table := self.index(path):
            return self.listed(table)
        if not path.is_dir() or self.recognise(path) >= Fit.POSSIBLE:
            return [path]
        found: list[Path] = []
        belonging: set[Path] = set()
        for entry in sorted(path.iterdir(), key=lambda entry: natural_order(entry.name)):
            if entry.name[0] != "." and entry not in belonging and self.recognise(entry) > Fit.NONE:
                found.append(entry)
                belonging.update(self.companions(entry))
        return found or [path]

    def load(self, path: Path, progress: Progress) -> Any:
        if not path.exists():
            raise UserError("there is no such file. Check the name, or find where it has moved.", path)
        if path.is_file() and path.stat().st_size == 0:
            raise UserError("the file is empty. Copy or export it again.", path)
        return self.engine.load(path, progress)

    def example_sources(self, folder: Path | None = None) -> list[Source]:
        folder = folder or user_folder("examples", self.name)
        folder.mkdir(parents=True, exist_ok=True)
        example = self.engine.write_example(folder)
        return [
            replace(
                Source.at(path),
                synthetic=True,
                settings=example.settings,
                annotations=example.annotations.get(path, {}),
            )
            for path in example.paths
        ]
