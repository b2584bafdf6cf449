"""A modality's part of its tab, and what the shell does for it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from medseg_gui.core.batch import Outcome
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, ReportOptions
from medseg_gui.core.study import Study


class Host(Protocol):
    """Edits that share a `gesture`, which is any object, are one step to undo."""

    @property
    def study(self) -> Study: ...

    def set_settings(self, changes: Mapping[str, Any], gesture: object = None) -> None: ...

    def annotate(self, text: str, changes: Mapping[str, Any], gesture: object = None) -> None:
        """Change fields of the current source's annotations. `text` names the step in the Edit menu."""

    def edit(self, text: str, study: Study, gesture: object = None) -> None:
        """Any other change to the study."""

    def select(self, index: int) -> None:
        """Show another of the study's sources."""

    def open(self, paths: Sequence[Path]) -> None: ...

    def run(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        partial: Callable[[Any], object] | None = None,
    ) -> None:
        """A job beside the analysis. It replaces an earlier one of the same title; errors become notices."""

    def combine(self, done: Callable[[Sequence[Outcome], Any], object]) -> None:
        """Analyse every source, and pass their outcomes and what the modality's `combine` makes of them."""

    def export(self, label: str, build: Callable[[ReportOptions, Progress], Report]) -> None:
        """Ask where, then write a report on the whole study."""

    def choose_file(self, title: str, patterns: str) -> Path | None: ...

    def save_file(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        """Ask where, then write one file, whole or not at all and off the GUI thread."""

    def notify(self, notice: Notice, actions: Mapping[str, Callable[[], object]] | None = None) -> None: ...

    def point_at(self, text: str) -> None:
        """Show the value under the cursor in the status bar."""


class ModalityView(QWidget):
    """The middle of a tab: `View` in a modality's `ui/view.py`. It holds nothing to save."""

    side: QWidget | None = None
    """Goes under the list of files: regions, gates or columns."""
    side_width = 190
    controls: QWidget | None = None
    """Goes between the answer and the settings."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host

    def show_data(self, data: Any) -> None:
        """Another source has been loaded, or with None there is none. Drop all of the last one."""
        raise NotImplementedError

    def show_inputs(self, settings: Any, annotations: Any) -> None:
        """Called at once on every edit, before the analysis starts."""

    def show_result(self, result: Any, final: bool) -> None:
        """None when the analysis has failed or was cancelled."""
        raise NotImplementedError

    def on_screen(self) -> Any:
        """Becomes `Progress.focus`."""

    def handle_key(self, event: QKeyEvent) -> bool:
        """A key that no widget in the tab has used. Return whether it was used here."""
        return False
