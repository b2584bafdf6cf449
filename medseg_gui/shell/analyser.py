"""Keeps a tab's loaded data and its result in step with its study."""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Generic

from PySide6.QtCore import QObject, Signal

from medseg_gui.core import workspace
from medseg_gui.core.contract import DataT, Engine, Modality, ResultT
from medseg_gui.core.errors import UserError, explain
from medseg_gui.core.files import Stamp, stamp
from medseg_gui.core.labels import stem_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Stamps
from medseg_gui.core.study import AnnotationsT, Inputs, SettingsT, Source, Study
from medseg_gui.shell.document import Document
from medseg_gui.shell.loaded import Loaded, LoadedSources
from medseg_gui.shell.watcher import Watcher
from medseg_gui.widgets.jobs import Job, Jobs


class Analyser(QObject, Generic[DataT, SettingsT, AnnotationsT, ResultT]):
    data_changed = Signal(object)
    inputs_changed = Signal(object)
    result_changed = Signal(object, bool)
    failed = Signal(str)
    """The current source has no result, for this reason."""
    warned = Signal(str)
    refused = Signal(str)
    """A file could not be opened, and was not added."""

    def __init__(
        self, modality: Modality[SettingsT, AnnotationsT], document: Document, jobs: Jobs, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.modality, self._document, self._jobs = modality, document, jobs
        self.watcher = Watcher(modality, document, jobs, self)
        self.data: DataT | None = None
        self.result: ResultT | None = None
        """The final result for the study as it is now, or None."""
        self.stamps: dict[Path, Stamp] = {}
        """The files behind what is on screen, as they were when they were read."""
        self.on_screen: Callable[[], object] = lambda: None
        self._loaded = LoadedSources[DataT]()
        self._loading: Path | None = None
        self._requested: object = None
        self._openings = 0
        jobs.idle.connect(self._loaded.close_dropped)
        self.watcher.changed.connect(self._reload)
        # Another workspace starts afresh even on the same file, so that a view carries nothing over.
        document.restored.connect(lambda: self._loaded.keep_only(set()))

    @property
    def study(self) -> Study[SettingsT, AnnotationsT]:
        return self._document.studies[self.modality.name]

    @property
    def engine(self) -> Engine[DataT, SettingsT, AnnotationsT, ResultT]:
        return self.modality.engine

    def open(self, find: Callable[[], Sequence[Source]], opened: Callable[[], object] = lambda: None) -> None:
        """Add sources once one of them has loaded, so that a bad file changes nothing."""
        study, hashes = self.study, dict(self._document.hashes)

        def work(progress: Progress) -> tuple[Sequence[Source], list[str], Loaded[DataT]]:
            sources = workspace.with_earlier_work(find(), self.modality, study, hashes)
            errors: list[str] = []
            for index, source in enumerate(sources):
                try:
                    return sources[index:], errors, self._load(source.path, progress)
                except Exception as error:
                    errors.append(explain(error))
            raise UserError(_first_of(errors))

        def done(outcome: tuple[Sequence[Source], list[str], Loaded[DataT]]) -> None:
            sources, errors, loaded = outcome
            self._loaded.put(sources[0].path, loaded)
            self._document.forget_hashes(source.path for source in sources if source not in study.closed)
            name = sources[0].label or stem_of(sources[0].path)
            text = f"Open {name}" if len(sources) == 1 else f"Open {len(sources)} files"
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
        if source and not source.path.is_dir():  # A folder takes too long to look at on every edit.
            self._loaded.drop_if_changed(source.path, self.modality.stamp(source.path))
        loaded = self._loaded.get(source.path) if source else None
        data = loaded.data if loaded else None
        if data is not self.data:
            self.data, self.result, self._requested, self.stamps = data, None, None, {}
            self._cancel("analyse")
            self.data_changed.emit(data)
        if source and loaded is None:
            self._start_loading(source.path)
        else:
            self._loading = None
            self._cancel("load")
        if source:
            inputs = study.inputs(source)
            self.inputs_changed.emit(inputs)
            if loaded:
                self._start_analysis(loaded, inputs)
        self.watcher.follow(study)
        if not self._jobs.busy:
            self._loaded.close_dropped()

    def analyse_again(self) -> None:
        """Something beside the study and its files has changed, such as the installed networks."""
        self._requested = None
        self.watcher.generation += 1
        self.refresh()

    def _reload(self, now: Stamps) -> None:
        dropped = [self._loaded.drop_if_changed(path, stamp) for path, stamp in now.items()]
        if any(dropped) or self.watcher.generation:
            self.refresh()

    def _load(self, path: Path, progress: Progress) -> Loaded[DataT]:
        read_at = self.modality.stamp(path)
        data = self.modality.load(path, progress)
        self._import_libraries()
        return Loaded(data, read_at)

    def _import_libraries(self) -> None:
        """In a job, so that the window does not wait for them."""
        for name in (f"{self.modality.package}.engine", f"{self.modality.package}.ui.view", "qtawesome"):
            importlib.import_module(name)

    def _start_loading(self, path: Path) -> None:
        def done(loaded: Loaded[DataT]) -> None:
            self._loading = None
            self._loaded.put(path, loaded)
            self.refresh()
            self.watcher.look()

        if path != self._loading:
            self._loading = path
            self._submit(
                "load", Job("Opening", partial(self._load, path), done, self._fail, stopped=self._stop)
            )

    def _start_analysis(self, loaded: Loaded[DataT], inputs: Inputs[SettingsT, AnnotationsT]) -> None:
        self.stamps = {path: stamp(path) for path in inputs.settings.files()} | {inputs.path: loaded.stamp}
        if (inputs, self.stamps) == self._requested:
            return
        self._requested, self.result = (inputs, self.stamps), None
        work = partial(self.engine.analyse, loaded.data, inputs.settings, inputs.annotations)

        def unfinished(result: ResultT) -> None:
            self.result_changed.emit(result, False)

        def done(result: ResultT) -> None:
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

    def _submit(self, lane: str, job: Job) -> None:
        self._jobs.submit(f"{self.modality.name}/{lane}", job)

    def _cancel(self, lane: str) -> None:
        self._jobs.cancel(f"{self.modality.name}/{lane}")


def _first_of(errors: Sequence[str]) -> str:
    return errors[0] + (f" {len(errors) - 1} more could not be opened either." if len(errors) > 1 else "")
