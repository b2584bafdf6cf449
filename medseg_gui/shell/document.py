"""The work in a window: every tab's study, and one history of edits."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from medseg_gui.core.contract import AnyModality, AnyStudy
from medseg_gui.core.study import Study
from medseg_gui.core.workspace import Workspace
from medseg_gui.shell.preferences import Preferences


class Document(QObject):
    changed = Signal(str)
    """The name of the tab whose study is now another."""
    revisited = Signal(str)
    """The name of the tab in which an edit was undone or redone."""
    restored = Signal()
    """Another workspace is about to be shown."""

    def __init__(self, modalities: Sequence[AnyModality], preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._modalities, self.preferences = modalities, preferences
        self._empty = self._starting_studies()
        self.studies = dict(self._empty)
        self.hashes: dict[Path, str] = {}
        """Each file as it was when the work on it was done."""
        self.path: Path | None = None
        self.history = QUndoStack(self)
        self.history.setUndoLimit(500)

    @property
    def has_unsaved_work(self) -> bool:
        """Files that were only opened and looked at are not work."""
        if self.history.isClean():
            return False
        return self.path is not None or any(
            _is_worked_on(study, self._empty[name]) for name, study in self.studies.items()
        )

    def edit(self, tab: str, text: str, study: AnyStudy, gesture: object = None) -> None:
        if study == self.studies[tab]:
            self.show(tab, study)
        else:
            self.history.push(_Edit(self, tab, text, study, gesture))

    def commit(self, tab: str, study: AnyStudy) -> None:
        """An edit that cannot be undone. Nor can any before it, since each would put an older study back."""
        self.history.clear()
        self.note(tab, study)

    def note(self, tab: str, study: AnyStudy) -> None:
        """A change that is saved, but is no step to undo."""
        self.history.resetClean()
        self.show(tab, study)

    def show(self, tab: str, study: AnyStudy) -> None:
        self.preferences.remember(tab, self.studies[tab].settings, study.settings)
        self.studies[tab] = study
        self.changed.emit(tab)

    def files_in_use(self) -> set[Path]:
        return set().union(*(study.files() for study in self.studies.values()))

    def forget_hashes(self, paths: Iterable[Path]) -> None:
        """Of files that are opened afresh, and so have no earlier state to differ from."""
        for path in set(paths) - self.files_in_use():
            self.hashes.pop(path, None)

    def snapshot(self, tab: str) -> Workspace:
        return Workspace(dict(self.studies), dict(self.hashes), tab)

    def restore(self, workspace: Workspace, path: Path | None) -> None:
        self.path, self.hashes = path, dict(workspace.hashes)
        self.history.clear()
        self._empty = self._starting_studies()
        self.studies.update({**self._empty, **workspace.studies})
        self.restored.emit()
        for tab in self.studies:
            self.changed.emit(tab)

    def _starting_studies(self) -> dict[str, AnyStudy]:
        return {
            each.name: Study(self.preferences.starting_settings(each), each.annotations())
            for each in self._modalities
        }


class _Edit(QUndoCommand):
    def __init__(self, document: Document, tab: str, text: str, study: AnyStudy, gesture: object) -> None:
        super().__init__(text.replace("&", "&&").replace("\n", " "))
        self._document, self._tab, self._gesture = document, tab, gesture
        self._before, self._after = document.studies[tab], study
        self._fresh = True

    def id(self) -> int:
        return -1 if self._gesture is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._gesture is not self._gesture:
            return False
        self._after = other._after
        return True

    def redo(self) -> None:
        self._document.show(self._tab, self._after)
        if not self._fresh:
            self._document.revisited.emit(self._tab)
        self._fresh = False

    def undo(self) -> None:
        self._document.show(self._tab, self._before)
        self._document.revisited.emit(self._tab)


def _is_worked_on(study: AnyStudy, empty: AnyStudy) -> bool:
    if any(source.is_worked_on and not source.synthetic for source in study.closed):
        return True
    has_files = bool(study.sources or study.closed)
    return has_files and (study.only(()) != empty or any(source.is_worked_on for source in study.sources))
