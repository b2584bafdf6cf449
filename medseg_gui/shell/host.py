"""What the shell does at a view's request: see `Host` in widgets/view.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from medseg_gui.core.batch import Batch, Outcome
from medseg_gui.core.errors import UserError
from medseg_gui.core.export import refuse_overwriting
from medseg_gui.core.files import replacing
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, ReportOptions
from medseg_gui.core.settings import files_in, settings_of
from medseg_gui.core.study import Source, Study
from medseg_gui.shell.analyser import Analyser
from medseg_gui.shell.document import Document
from medseg_gui.shell.export_dialog import ExportChoice, ExportDialog
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Job, Jobs


class TabHost(QObject):
    pointed = Signal(str)

    def __init__(
        self, analyser: Analyser, document: Document, jobs: Jobs, notices: NoticeBar, tab: QWidget
    ) -> None:
        super().__init__(tab)
        self._analyser, self._document, self._jobs, self._notices, self._tab = (
            analyser,
            document,
            jobs,
            notices,
            tab,
        )
        self._modality = analyser.modality
        self._one_file = False

    @property
    def study(self) -> Study:
        return self._analyser.study

    def edit(self, text: str, study: Study, gesture: object = None) -> None:
        self._document.edit(self._modality.name, text, study, gesture)

    def set_settings(self, changes: Mapping[str, Any], gesture: object = None) -> None:
        if self.study.sources:
            names = ", ".join(
                each.label for each in settings_of(self._modality.settings) if each.name in changes
            )
            self.edit(f"Change {names}", self.study.with_settings(changes, self._one_file), gesture)

    def annotate(self, text: str, changes: Mapping[str, Any], gesture: object = None) -> None:
        if self.study.sources:
            self.edit(text, self.study.with_annotations(changes), gesture)

    def tune_one_file(self, only: bool) -> None:
        self._one_file = only

    def select(self, index: int) -> None:
        if 0 <= index < len(self.study.sources):
            self._document.show(self._modality.name, replace(self.study, current=index))

    def close_source(self, index: int) -> None:
        if 0 <= index < len(self.study.sources):
            source = self.study.sources[index]
            self.edit(f"Close {source.label}", self.study.closing(index))
            if source.annotations:
                self.notify(
                    Notice(f"{source.label} was closed with your drawings. Edit ▸ Undo brings both back.")
                )

    def rename_source(self, index: int, label: str) -> None:
        self.edit("Change the label", self.study.with_source(index, label=label))

    def open(self, paths: Sequence[Path], opened: Callable[[], object] = lambda: None) -> None:
        self._notices.withdraw("open")
        self._analyser.open(
            lambda: [Source.at(file) for path in paths for file in self._modality.expand(path)], opened
        )

    def missing_file(self) -> Path | None:
        source = self.study.source
        needed = [source.path, *files_in(self.study.inputs(source).settings)] if source else []
        return next((path for path in needed if not path.exists()), None)

    def find_missing(self) -> None:
        """Relink the missing file, and its missing neighbours if they have moved with it."""
        if (missing := self.missing_file()) is None:
            self._analyser.refresh()
            return
        title = f"Find {missing.name}"
        found = (
            self.choose_file(title, f"*{missing.suffix}")
            if missing.suffix
            else dialogs.folder(self._tab, title)
        )
        if found is None:
            self._analyser.refresh()
            return
        used = {source.path for source in self.study.sources} | self.study.setting_files()
        moves = {path: found.with_name(path.name) for path in used if not path.exists()}
        moves = {old: new for old, new in moves.items() if new.exists()} | {missing: found}
        hashes = self._document.hashes
        hashes.update({new: hashes[old] for old, new in moves.items() if old in hashes})
        self.edit(title, self.study.relinked(moves))

    def run(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        partial: Callable[[Any], object] | None = None,
    ) -> None:
        self._jobs.submit(f"{self._modality.name}/{title}", Job(title, work, done, self._fail, partial))

    def combine(self, done: Callable[[Sequence[Outcome], Any], object]) -> None:
        batch = Batch(self._modality, self.study)

        def work(progress: Progress) -> tuple[list[Outcome], Any]:
            outcomes = batch.analyse_all(progress.part(0, 0.7))
            return outcomes, batch.combine(outcomes, progress.part(0.7, 1))

        self.run("Analysing all files", work, lambda both: done(*both))

    def export_report(self) -> None:
        if source := self.study.source:
            ExportDialog(
                self._tab, source.label, source, len(self.study.sources), self._export_sources
            ).open()

    def export(self, label: str, build: Callable[[ReportOptions, Progress], Report]) -> None:
        def write(choice: ExportChoice) -> None:
            batch = self._batch(self.study, choice)
            options = batch.options(choice.label)
            self._write(
                choice.folder,
                lambda progress: batch.publish(build(options, progress), choice.label, progress),
            )

        ExportDialog(self._tab, label, self.study.source, 1, write).open()

    def choose_file(self, title: str, patterns: str) -> Path | None:
        return dialogs.file_to_open(self._tab, title, patterns)

    def save_file(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        inputs = {source.path for source in self.study.sources}
        if path := dialogs.file_to_save(self._tab, title, Path(name)):

            def work(progress: Progress) -> None:
                refuse_overwriting(path, inputs)
                with replacing(path) as temporary:
                    write(temporary)

            self._write(path, work)

    def notify(self, notice: Notice, actions: Mapping[str, Callable[[], object]] | None = None) -> None:
        self._notices.post(notice, actions)

    def point_at(self, text: str) -> None:
        self.pointed.emit(text)

    def _export_sources(self, choice: ExportChoice) -> None:
        if not self.study.sources:
            return
        self.rename_source(self.study.current, choice.label)  # Also reloads a file that has changed on disk.
        study, data = self.study, self._analyser.data
        source = study.sources[study.current]
        batch = self._batch(
            study if choice.every_file else replace(study, sources=(source,), current=0), choice
        )

        def work(progress: Progress) -> None:
            if data is not None and not choice.every_file:
                batch.export(source, data, choice.folder, progress)
                return
            outcomes = batch.run(progress)
            batch.conclude(outcomes, progress)
            if errors := [outcome.error for outcome in outcomes if outcome.error]:
                raise UserError(f"{len(errors)} of {len(outcomes)} files were not exported. {errors[0]}")

        self._write(choice.folder, work)

    def _batch(self, study: Study, choice: ExportChoice) -> Batch:
        from medseg_gui.widgets.pdf import (
            write_pdf,
        )  # Brings in OpenCV, which the first paint must not wait for.

        return Batch(self._modality, study, choice.folder, write_pdf, choice.identifiers)

    def _write(self, target: Path, work: Callable[[Progress], object]) -> None:
        def done(_: object) -> None:
            folder = QUrl.fromLocalFile(target if target.is_dir() else target.parent)
            actions = {"Show folder": partial(QDesktopServices.openUrl, folder)}
            self._notices.post(Notice(f"Exported to {target}"), actions, topic="export")

        self._jobs.submit(f"export/{target}", Job("Exporting", work, done, self._fail))

    def _fail(self, message: str) -> None:
        self.notify(Notice(message, "error"))
