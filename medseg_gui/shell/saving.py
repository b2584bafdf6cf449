"""Opening, saving, autosaving and recovering workspaces."""

import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from medseg_gui.core import workspace
from medseg_gui.core.errors import explain
from medseg_gui.core.export_folder import refuse_overwriting
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.folders import user_folder
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities import MODALITIES
from medseg_gui.shell.document import Document
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Job, Jobs

AUTOSAVE_MILLISECONDS = 2000


class Saving(QObject):
    opened = Signal(str)
    """The name of the tab that was showing."""
    used = Signal(object)
    """The path of a workspace that was opened or saved."""

    def __init__(
        self, document: Document, jobs: Jobs, notices: NoticeBar, tab: Callable[[], str], window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._jobs, self._notices = document, jobs, notices
        self._tab, self._window = tab, window
        self.autosave_path = user_folder("autosave") / f"{secrets.token_hex(8)}{workspace.SUFFIX}"
        # Tells another copy of the program that this one is alive.
        self._lock = _lock_for(self.autosave_path)
        self._lock.tryLock(0)
        self._saved_as: object = None
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self.autosave)
        document.changed.connect(self._autosave_soon)

    def save(self, ask: bool = False) -> bool:
        document = self._document
        path = document.path
        if ask or path is None:
            suggestion = path or Path(f"work{workspace.SUFFIX}")
            path = dialogs.file_to_save(self._window, "Save the workspace", suggestion)
        elif path.exists() and fingerprint(path) != self._saved_as:
            text = f"Not saved: {path.name} was changed by another program or window since you opened it."
            self._notices.post(Notice(text, "error"), {"Save as…": partial(self.save, True)}, "workspace")
            return False
        if path is None:
            return False
        try:
            refuse_overwriting(path, document.files_in_use())
            document.hashes = self._missing_hashes() | document.hashes
            # Saving twice must not push the version before out of the backup.
            is_new_version = path != document.path or not document.history.isClean()
            workspace.save(document.snapshot(self._tab()), path, backup=is_new_version)
        except Exception as error:
            self._fail(f"Not saved. {explain(error)}")
            return False
        document.path, self._saved_as = path, fingerprint(path)
        document.history.setClean()
        self._notices.withdraw("workspace")
        self._autosave_soon()
        self.used.emit(path)
        return True

    def open(self, path: Path, recovering: bool = False) -> None:
        def done(loaded: workspace.Workspace) -> None:
            if not self.may_discard():
                return
            is_copy = recovering or path.name.lower().endswith(workspace.BACKUP_SUFFIX)
            self._document.restore(loaded, None if is_copy else path)
            self._saved_as = fingerprint(path)
            self.opened.emit(loaded.tab)
            if recovering:
                path.replace(self.autosave_path)
                self._document.history.resetClean()
            else:
                self.used.emit(path)

        self._jobs.submit(
            "workspace", Job("Opening", lambda _: workspace.load(path, MODALITIES), done, self._fail)
        )

    def start_new(self) -> None:
        if self.may_discard():
            self._document.restore(workspace.Workspace({}), None)
            self.opened.emit(self._tab())

    def may_discard(self) -> bool:
        if not self._document.has_unsaved_work:
            return True
        choice = QMessageBox.StandardButton
        buttons = choice.Save | choice.Discard | choice.Cancel
        answer = QMessageBox.question(self._window, "MedSeg", "Save your work first?", buttons, choice.Save)
        return self.save() if answer == choice.Save else answer == choice.Discard

    def autosave(self) -> None:
        snapshot = self._document.snapshot(self._tab()) if self._document.has_unsaved_work else None

        def work(progress: Progress) -> None:
            if snapshot:
                workspace.save(snapshot, self.autosave_path)
            else:
                self.autosave_path.unlink(missing_ok=True)

        self._jobs.submit(
            "autosave", Job("", work, lambda _: None, lambda text: self._fail(f"Autosave failed. {text}"))
        )

    def offer_recovery(self) -> None:
        for path in sorted(self.autosave_path.parent.glob(f"[!.]*{workspace.SUFFIX}")):
            if path != self.autosave_path and _lock_for(path).tryLock(0):
                when = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
                actions = {"Recover": partial(self.open, path, True), "Discard": partial(path.unlink, True)}
                self._notices.post(
                    Notice(f"MedSeg closed with unsaved work on {when}."), actions, topic=path.name
                )

    def finish(self) -> None:
        """After the jobs have stopped."""
        self._timer.stop()
        self.autosave_path.unlink(missing_ok=True)
        self._lock.unlock()

    def _missing_hashes(self) -> dict[Path, str]:
        hashes: dict[Path, str] = {}
        for modality in MODALITIES:
            study = self._document.studies[modality.name]
            sources = tuple(s for s in study.sources if s.settings or s.path not in self._document.hashes)
            hashes |= workspace.current_hashes(modality, study.only(sources))
        return hashes

    def _autosave_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _fail(self, message: str) -> None:
        self._notices.post(Notice(message, "error"), topic="workspace")


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Stale only when its process is gone, however old it is.
    return lock
