"""Knows the content of a tab's files, and notices when one of them changes on disk."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from medseg_gui.core import workspace
from medseg_gui.core.contract import AnyModality, AnyStudy
from medseg_gui.core.files import Stamp
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner, Stamps
from medseg_gui.shell.document import Document
from medseg_gui.widgets.jobs import Job, Jobs

_PAUSE_SECONDS = 2
_PAUSE_PER_SECOND = 50  # So that looking at a folder of many frames takes a fiftieth of the time at most.

_Found = tuple[Path, Stamp, str]


class Watcher(QObject):
    changed = Signal(object)
    """The stamps of the files that differ from the last look."""
    hashed = Signal()
    differs = Signal(object, str)
    """A file that is not what the work was done on, and a sentence that says so."""

    def __init__(self, modality: AnyModality, document: Document, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._modality, self._document, self._jobs = modality, document, jobs
        self.hashes: dict[Path, str] = {}
        """Of the files as they are now."""
        self.generation = 0
        """How many changes have been seen."""
        self._stamps: dict[Path, Stamp] = {}
        self._watched: set[Path] = set()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.look)
        document.restored.connect(self._forget)

    def follow(self, study: AnyStudy) -> None:
        if (files := study.files()) != self._watched:
            self._watched = files
            self._stamps = {path: stamp for path, stamp in self._stamps.items() if path in files}
            self.hashes = {path: digest for path, digest in self.hashes.items() if path in files}
            self.look()

    def look(self) -> None:
        study, known = self._document.studies[self._modality.name], dict(self._stamps)
        lane = f"{self._modality.name}/watch"
        self._timer.stop()
        if not study.sources:
            self._jobs.cancel(lane)
            return

        def work(progress: Progress) -> tuple[list[_Found], float]:
            started = time.monotonic()
            stamps = Runner(self._modality, study).stamps(study.sources)
            seconds, found = time.monotonic() - started, []
            sources = {source.path for source in study.sources}
            for path in sorted(stamps, key=lambda path: path != study.sources[study.current].path):
                if path not in known or known[path] != stamps[path]:
                    progress.check()
                    digest = ""
                    with suppress(OSError):
                        digest = self._modality.fingerprint(path) if path in sources else fingerprint(path)
                    found.append((path, stamps[path], digest))
                    if len(found) == 1:  # The file on screen need not wait for the others.
                        progress.partial(lambda: (found[:1], seconds))
            return found, seconds

        def done(outcome: tuple[list[_Found], float]) -> None:
            self._timer.start(round(1000 * max(_PAUSE_SECONDS, _PAUSE_PER_SECOND * outcome[1])))
            self._take(outcome[0])

        self._jobs.submit(
            lane, Job("", work, done, lambda _: done(([], 0)), lambda first: self._take(first[0]))
        )

    def accept(self, path: Path) -> None:
        """The user has checked that the work fits the file as it is now."""
        if path in self.hashes:
            self._document.hashes[path] = self.hashes[path]

    def _take(self, found: list[_Found]) -> None:
        found = [
            each for each in found if each[0] in self._watched and self._stamps.get(each[0], ()) != each[1]
        ]
        if not found:
            return
        study = self._document.studies[self._modality.name]
        stamps: Stamps = {path: stamp for path, stamp, _ in found}
        self.generation += any(path in self._stamps for path in stamps)
        self._stamps.update(stamps)
        for path, _, digest in found:
            if digest and digest != self.hashes.get(path):
                self.hashes[path] = digest
                self._document.hashes.setdefault(path, digest)
                for sentence in workspace.changes(self._document.hashes, {path: digest}):
                    self.differs.emit(path, sentence)
                if all(path != source.path for source in study.sources):
                    self.accept(path)  # A library grows, and nothing is drawn on it.
        self.hashed.emit()
        self.changed.emit(stamps)

    def _forget(self) -> None:
        self._watched, self._stamps, self.hashes = set(), {}, {}
