"""A modality's part of its tab, and what the shell does for it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from PySide6.QtWidgets import QWidget

from medseg_gui.core.contract import Combiner, DataT, ResultT, WholeT
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, ReportOptions
from medseg_gui.core.runner import Combined, Runner
from medseg_gui.core.study import AnnotationsT, SettingsT, Source, Study
from medseg_gui.networks.catalogue import Network
from medseg_gui.widgets.commands import Keys

Value = TypeVar("Value")
BuildReport = Callable[[ReportOptions, Progress], Report]


class Host(Protocol[SettingsT, AnnotationsT, ResultT]):
    """Edits that share a `gesture`, which is any object, are one step to undo.

    An edit gives the whole new value: `host.set_settings(replace(host.settings, level=50))`.
    """

    @property
    def study(self) -> Study[SettingsT, AnnotationsT]: ...

    @property
    def settings(self) -> SettingsT:
        """Those of the current source, as they are now."""

    @property
    def annotations(self) -> AnnotationsT: ...

    @property
    def runner(self) -> Runner[SettingsT, AnnotationsT]:
        """For a job that analyses other sources of the study as it is now."""

    @property
    def revision(self) -> object:
        """Differs once the study, one of its files, the networks or the way of labelling has changed."""

    def label(self, source: Source | None = None) -> str:
        """What a source, by default the current one, is called in reports."""

    def set_settings(self, settings: SettingsT, gesture: object = None) -> None: ...

    def annotate(self, text: str, annotations: AnnotationsT, gesture: object = None) -> None:
        """Change the current source's annotations. `text` names the step in the Edit menu."""

    def note(self, annotations: AnnotationsT) -> None:
        """The same for what is saved but never undone, such as how far the user has read."""

    def sign(self, text: str, work: Callable[[ResultT, Progress], AnnotationsT]) -> None:
        """Sign or amend the finished result, unless it changes meanwhile. Undo cannot take this back."""

    def edit(self, text: str, study: Study[SettingsT, AnnotationsT], gesture: object = None) -> None:
        """Any other change to the study."""

    def select(self, index: int) -> None:
        """Show another of the study's sources."""

    def open(self, paths: Sequence[Path]) -> None: ...

    def run(
        self,
        title: str,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object],
        partial: Callable[[Value], object] | None = None,
    ) -> None:
        """A job that only reads. It replaces an earlier one of the same title; errors become notices."""

    def write(
        self, title: str, target: Path, work: Callable[[Progress], Value], done: Callable[[Value], object]
    ) -> None:
        """A job that writes. It waits its turn for `target`, and only its own Cancel button stops it."""

    def combine(
        self,
        combiner: Combiner[SettingsT, AnnotationsT, ResultT, Any, WholeT],
        done: Callable[[Combined[WholeT]], object],
    ) -> None:
        """Analyse every source, and pass on what the combiner makes of them."""

    def export(self, title: str, build: BuildReport, combined: Combined[Any] | None = None) -> None:
        """Ask where, then write a report on the whole study, unless a file behind `combined` has changed."""

    def export_sample(self, build: BuildReport) -> None:
        """The same for another report on the source on screen, under its label."""

    def export_report(self) -> None:
        """What Export report does."""

    def print_report(self) -> None: ...

    def install_network(self, network: Network) -> None:
        """Download it, and then analyse again."""

    def choose_file(self, title: str, patterns: str) -> Path | None: ...

    def save_file(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        """Ask where, then write one file, whole or not at all and off the GUI thread."""

    def notify(self, notice: Notice, actions: Mapping[str, Callable[[], object]] | None = None) -> None: ...

    def point_at(self, text: str) -> None:
        """Show the value under the cursor in the status bar."""


class ModalityView(QWidget, Generic[DataT, SettingsT, AnnotationsT, ResultT]):
    """The middle of a tab: `View` in a modality's `ui/view.py`. It holds nothing to save."""

    side: QWidget | None = None
    """Goes under the list of files: regions, gates or columns."""
    side_width = 190
    controls: QWidget | None = None
    """Goes between the answer and the settings."""

    def __init__(self, host: Host[SettingsT, AnnotationsT, ResultT]) -> None:
        super().__init__()
        self.host = host

    def show_data(self, data: DataT | None) -> None:
        """Another source has been loaded, or with None there is none. Drop all of the last one."""
        raise NotImplementedError

    def show_inputs(self, settings: SettingsT, annotations: AnnotationsT) -> None:
        """Called at once on every edit, before the analysis starts."""

    def show_result(self, result: ResultT | None, final: bool) -> None:
        """None when the analysis has failed or was cancelled."""
        raise NotImplementedError

    def on_screen(self) -> object:
        """Becomes `Progress.focus`."""

    def keys(self) -> Keys:
        """What keys do now, if no widget in the tab has used them."""
        return {}
