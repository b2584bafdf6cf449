"""Keeps a tab's loaded data and its result in step with its study."""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from medseg_gui.core import workspace
from medseg_gui.core.contract import Modality
from medseg_gui.core.errors import UserError, explain
from medseg_gui.core.files import stamp_or_none
from medseg_gui.core.progress import Progress
from medseg_gui.core.settings import files_in
from medseg_gui.core.study import Inputs, Source, Study
from medseg_gui.shell.document import Document
from medseg_gui.shell.loaded import LoadedSources
from medseg_gui.widgets.jobs import Job, Jobs


class Analyser(QObject):
    data_changed = Signal(object)
    inputs_changed = Signal(object)
    result_changed = Signal(object, bool)
    failed = Signal(str)
    """The current source has no result, for this reason."""
    warned = Signal(str)
    refused = Signal(str)
    """A file could not be opened, and was not added."""

    def __init__(self, modality: Modality, document: Document, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.modality, self._document, self._jobs = modality, document, jobs
        self.data: Any = None
        self.result: Any = None
        """The final result for the study as it is now, or None."""
        self.on_screen: Callable[[], Any] = lambda: None
        self._loaded = LoadedSources()
        self._loading: Path | None = None
        self._requested: object = None
        self._openings = 0
        jobs.idle.connect(self._loaded.close_dropped)

    @property
    def study(self) -> Study:
        return self._document.studies[self.modality.name]

    def open(self, find: Callable[[], Sequence[Source]], opened: Callable[[], object] = lambda: None) -> None:
        """Add sources once one of them has loaded, so that a bad file changes nothing."""

        def work(progress: Progress) -> tuple[Sequence[Source], list[str], tuple[object, Any]]:
            sources = find()
            errors: list[str] = []
            for index, source in enumerate(sources):
                try:
                    return sources[index:], errors, self._load(source.path, progress)
                except Exception as error:
                    errors.append(explain(error))
            raise UserError(_first_of(errors))

        def done(outcome: tuple[Sequence[Source], list[str], tuple[object, Any]]) -> None:
            sources, errors, loaded = outcome
            self._loaded.put(sources[0].path, *loaded)
            text = f"Open {sources[0].label}" if len(sources) == 1 else f"Open {len(sources)} files"
            self._document.edit(self.modality.name, text, self.study.adding(sources))
            opened()
            if errors:
                self.refused.emit(_first_of(errors))

        self._openings += 1  # A lane each: a second drop must not cancel the first.
        self._submit(f"open {self._openings}", Job("Opening", work, done, self.refused.emit))

    def warm_up(self, ready: Callable[[], object]) -> None:
        self._jobs.submit(
            "warm up", Job("", lambda _: self._import_libraries(), lambda _: ready(), self.warned.emit)
        )

    def refresh(self) -> None:
        study = self.study
        self._loaded.keep_only({source.path for source in study.sources})
        source = study.source
        data = self._loaded.get(source.path) if source else None
        if data is not self.data:
            self.data, self.result, self._requested = data, None, None
            self._cancel("analyse")
            self.data_changed.emit(data)
            self._check_hashes()
        if source and data is None:
            self._start_loading(source.path)
        else:
            self._loading = None
            self._cancel("load")
        if source:
            inputs = study.inputs(source)
            self.inputs_changed.emit(inputs)
            if data is not None:
                self._start_analysis(inputs)
        if not self._jobs.busy:
            self._loaded.close_dropped()

    def _load(self, path: Path, progress: Progress) -> tuple[object, Any]:
        read_at = stamp_or_none(path)
        data = self.modality.load(path, progress)
        self._import_libraries()
        return read_at, data

    def _import_libraries(self) -> None:
        """In a job, so that the window does not wait for them."""
        for name in (f"{self.modality.package}.engine", f"{self.modality.package}.ui.view", "qtawesome"):
            importlib.import_module(name)

    def _start_loading(self, path: Path) -> None:
        def done(loaded: tuple[object, Any]) -> None:
            self._loading = None
            self._loaded.put(path, *loaded)
            self.refresh()

        if path != self._loading:
            self._loading = path
            self._submit(
                "load", Job("Opening", partial(self._load, path), done, self._fail, stopped=self._stop)
            )

    def _start_analysis(self, inputs: Inputs) -> None:
        request = inputs, [stamp_or_none(path) for path in files_in(inputs.settings)]
        if request == self._requested:
            return
        self._requested, self.result = request, None
        work = partial(self.modality.engine.analyse, self.data, inputs.settings, inputs.annotations)

        def unfinished(result: Any) -> None:
            self.result_changed.emit(result, False)

        def done(result: Any) -> None:
            self.result = result
            self.result_changed.emit(result, True)

        self._submit(
            "analyse", Job("Analysing", work, done, self._fail, unfinished, self._stop, self.on_screen())
        )

    def _fail(self, message: str) -> None:
        self._loading = self._requested = None
        self.result_changed.emit(None, True)
        self.failed.emit(message)

    def _stop(self) -> None:
        self._fail("Cancelled, so there is no result.")

    def _check_hashes(self) -> None:
        study = self.study
        if self.data is None or study.source is None:
            return

        def done(hashes: dict[Path, str]) -> None:
            for sentence in workspace.changes(self._document.hashes, hashes):
                self.warned.emit(sentence)
            self._document.hashes.update(hashes)

        shown = Study(study.settings, study.annotations, (study.source,))
        self._submit(
            "hash", Job("", lambda _: workspace.current_hashes(self.modality, shown), done, self.warned.emit)
        )

    def _submit(self, lane: str, job: Job) -> None:
        self._jobs.submit(f"{self.modality.name}/{lane}", job)

    def _cancel(self, lane: str) -> None:
        self._jobs.cancel(f"{self.modality.name}/{lane}")


def _first_of(errors: Sequence[str]) -> str:
    return errors[0] + (f" {len(errors) - 1} more could not be opened either." if len(errors) > 1 else "")
