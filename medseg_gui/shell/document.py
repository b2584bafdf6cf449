"""The work in a window: every tab's study, and one history of edits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from medseg_gui.core.contract import Modality
from medseg_gui.core.study import Source, Study
from medseg_gui.core.workspace import Workspace


class Document(QObject):
    changed = Signal(str)
    """The name of the tab whose study is now another."""
    revisited = Signal(str)
    """The name of the tab in which an edit was undone or redone."""

    def __init__(self, modalities: Sequence[Modality], parent: QObject) -> None:
        super().__init__(parent)
        self._empty = {modality.name: modality.empty_study() for modality in modalities}
        self.studies = dict(self._empty)
        self.hashes: dict[Path, str] = {}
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

    def edit(self, tab: str, text: str, study: Study, gesture: object = None) -> None:
        if study == self.studies[tab]:
            self.show(tab, study)
        else:
            self.history.push(_Edit(self, tab, text, study, gesture))

    def show(self, tab: str, study: Study) -> None:
        self.studies[tab] = study
        self.changed.emit(tab)

    def snapshot(self, tab: str) -> Workspace:
        return Workspace(dict(self.studies), dict(self.hashes), tab)

    def restore(self, workspace: Workspace, path: Path | None) -> None:
        self.path, self.hashes = path, dict(workspace.hashes)
        self.history.clear()
        for tab, empty in self._empty.items():
            self.show(tab, workspace.studies.get(tab, empty))


class _Edit(QUndoCommand):
    def __init__(self, document: Document, tab: str, text: str, study: Study, gesture: object) -> None:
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


def _is_worked_on(study: Study, empty: Study) -> bool:
    edited = (s.annotations or s.settings or s.label != Source.at(s.path).label for s in study.sources)
    return bool(study.sources) and (replace(study, sources=()) != empty or any(edited))
