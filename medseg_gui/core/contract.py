"""What a modality gives the window, the command line and scripts."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, Generic, TypeVar

from medseg_gui import __version__
from medseg_gui.core.errors import UserError
from medseg_gui.core.files import Stamp, natural_order, stamp
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.folders import user_folder
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Report, ReportOptions, Summary
from medseg_gui.core.store import Migration
from medseg_gui.core.study import AnnotationsT, Inputs, SettingsT, Source, Study

DataT = TypeVar("DataT")
ResultT = TypeVar("ResultT")
PartT = TypeVar("PartT")
WholeT = TypeVar("WholeT")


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
class Example(Generic[SettingsT, AnnotationsT]):
    """Generated files, with settings and annotations that hold for these files alone."""

    paths: Sequence[Path]
    settings: SettingsT | None = None
    annotations: Mapping[Path, AnnotationsT] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysed(Generic[SettingsT, AnnotationsT, PartT]):
    """One source's condensed result, as `combine` receives it."""

    source: Source
    label: str
    inputs: Inputs[SettingsT, AnnotationsT]
    result: PartT


@dataclass(frozen=True)
class Combiner(Generic[SettingsT, AnnotationsT, ResultT, PartT, WholeT]):
    """Makes one thing of several sources' results: a cohort, a worklist, a course."""

    condense: Callable[[ResultT], PartT]
    """The part of a result that `combine` needs, so that many files fit in memory."""
    combine: Callable[[Sequence[Analysed[SettingsT, AnnotationsT, PartT]], SettingsT, Progress], WholeT]
    report: Callable[[WholeT, ReportOptions], Report]


@dataclass(frozen=True)
class ExtraCommand(Generic[SettingsT, AnnotationsT]):
    """An extra job on the command line: `medseg TAB [INPUT…] --flag [VALUE…]`."""

    flag: str
    metavar: str
    help: str
    run: Callable[[list[str], Study[SettingsT, AnnotationsT], ReportOptions, Progress], Report]
    """Gets the flag's values, and the inputs and options as a study."""
    nargs: int | str = 1
    """As argparse counts them; 0 for a flag that stands alone."""


@dataclass(frozen=True)
class Listing:
    """A table that names sources. Opening it opens them, with the table as the value of a setting."""

    table: Path
    setting: str
    read: Callable[[], list[Path]]


@dataclass(frozen=True)
class Engine(Generic[DataT, SettingsT, AnnotationsT, ResultT]):
    """The heavy half of a modality: `ENGINE` in its `engine.py`, imported on first use."""

    load: Callable[[Path, Progress], DataT]
    analyse: Callable[[DataT, SettingsT, AnnotationsT, Progress], ResultT]
    summarise: Callable[[ResultT], Summary]
    """The answer to a result, partial or final, in a few numbers. It runs on the GUI thread."""
    report: Callable[[DataT, ResultT, ReportOptions], Report]
    write_example: Callable[[Path], Example[SettingsT, AnnotationsT]]
    combiner: Combiner[SettingsT, AnnotationsT, ResultT, Any, Any] | None = None


@dataclass(frozen=True, eq=False)
class Modality(Generic[SettingsT, AnnotationsT]):
    """The light half: `MODALITY` in the package's `__init__.py`, imported before the window shows."""

    name: str
    title: str
    package: str
    purpose: str
    opens: str
    patterns: str
    recognise: Callable[[Path], Fit]
    settings: type[SettingsT]
    annotations: type[AnnotationsT]
    commands: tuple[ExtraCommand[SettingsT, AnnotationsT], ...] = ()
    companions: Callable[[Path], list[Path]] = lambda path: []
    """Other files that belong to a source, and so to its hash."""
    attaches: Callable[[Path], str | None] = lambda path: None
    """The file setting that a dropped file is meant for, if any: gates, say."""
    listing: Callable[[Path], Listing | None] = lambda path: None
    """The table of sources that a path is, or that a folder holds."""
    named_files: Callable[[Path, SettingsT], list[Path]] = lambda path, settings: []
    """What a source's result is also made from, because one of its setting files names them."""
    circumstances: Callable[[], object] = lambda: None
    """What a result depends on beside its inputs, such as whether a network is installed."""
    migrations: Mapping[int, Migration] = field(default_factory=dict)
    """For a workspace format, the step that turns the JSON of this tab's study into the next format's."""

    @property
    def engine(self) -> Engine[Any, SettingsT, AnnotationsT, Any]:
        engine: Engine[Any, SettingsT, AnnotationsT, Any] = importlib.import_module(
            f"{self.package}.engine"
        ).ENGINE
        return engine

    def empty_study(self) -> Study[SettingsT, AnnotationsT]:
        return Study(self.settings(), self.annotations())

    def stamp(self, path: Path) -> Stamp:
        return stamp(path, self.companions(path)) if path.exists() else None

    def fingerprint(self, path: Path) -> str:
        return fingerprint(path, self.companions(path))

    def expand(self, path: Path) -> list[Path]:
        """A folder that is not itself one source stands for the sources in it."""
        if listing := self.listing(path):
            return listing.read()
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
        folder = folder or user_folder("examples", __version__, self.name)
        folder.mkdir(parents=True, exist_ok=True)
        example = self.engine.write_example(folder)
        return [
            replace(
                Source.at(path),
                synthetic=True,
                settings=_departures(example.settings),
                annotations=_departures(example.annotations.get(path)),
            )
            for path in example.paths
        ]


AnyModality = Modality[Any, Any]
AnyStudy = Study[Any, Any]


def _departures(values: object) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    if values is None:
        return {}
    defaults = type(values)()
    return {name: value for name, value in vars(values).items() if value != getattr(defaults, name)}
