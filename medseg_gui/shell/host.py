"""What the shell does at a view's request: see `Host` in widgets/view.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Generic

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.contract import Combiner, ResultT, WholeT
from medseg_gui.core.labels import stem_of
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.runner import Combined, Runner
from medseg_gui.core.settings import settings_of
from medseg_gui.core.study import AnnotationsT, SettingsT, Source, Study
from medseg_gui.networks.catalogue import Network
from medseg_gui.shell.analyser import Analyser
from medseg_gui.shell.attaching import owners
from medseg_gui.shell.document import Document
from medseg_gui.shell.exporter import Exporter
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Job, Jobs
from medseg_gui.widgets.view import BuildReport, Value


class TabHost(QObject, Generic[SettingsT, AnnotationsT, ResultT]):
    pointed = Signal(str)
    network_wanted = Signal(object)

    def __init__(
        self,
        analyser: Analyser[Any, SettingsT, AnnotationsT, ResultT],
        document: Document,
        jobs: Jobs,
        notices: NoticeBar,
        tab: QWidget,
    ) -> None:
        super().__init__(tab)
        self._analyser, self._modality, self._document = analyser, analyser.modality, document
        self._jobs, self._notices, self._tab = jobs, notices, tab
        self.exporter = Exporter(analyser, document, jobs, notices, tab)
        self._one_file = False

    @property
    def study(self) -> Study[SettingsT, AnnotationsT]:
        return self._analyser.study

    @property
    def settings(self) -> SettingsT:
        return self.study.inputs().settings if self.study.sources else self.study.settings

    @property
    def annotations(self) -> AnnotationsT:
        return self.study.inputs().annotations if self.study.sources else self.study.annotations

    @property
    def runner(self) -> Runner[SettingsT, AnnotationsT]:
        return self.exporter.runner(self.study)

    @property
    def revision(self) -> object:
        return self.study, self._analyser.watcher.generation, self._document.preferences.file_names

    def label(self, source: Source | None = None) -> str:
        source = source or self.study.source
        return self.runner.label(source) if source else ""

    def edit(self, text: str, study: Study[SettingsT, AnnotationsT], gesture: object = None) -> None:
        self._document.edit(self._modality.name, text, study, gesture)

    def set_settings(self, settings: SettingsT, gesture: object = None) -> None:
        if self.study.sources:
            before, each_setting = vars(self.settings), settings_of(self._modality.settings)
            names = ", ".join(
                each.label for each in each_setting if before[each.name] != getattr(settings, each.name)
            )
            self.edit(f"Change {names}", self.study.with_settings(settings, self._one_file), gesture)

    def change_settings(self, changes: Mapping[str, Any], gesture: object = None) -> None:
        """By name, for the generated controls."""
        self.set_settings(replace(self.settings, **changes), gesture)

    def attach(self, dropped: Sequence[tuple[str, Path]]) -> None:
        """Files that are the values of the named settings."""
        study, unplaced = self.study, list[Path]()
        for setting in settings_of(self._modality.settings):
            if not (files := list(dict.fromkeys(path for name, path in dropped if name == setting.name))):
                continue
            # A setting that all sources share can hold only one file.
            sources = [each.path for each in study.sources] if setting.own else []
            places = owners(files, sources, study.current)
            unplaced += [file for file in files if file not in places]
            for file, index in places.items():
                settings = replace(study.inputs(study.sources[index]).settings, **{setting.name: file})
                study = study.with_settings(settings, self._one_file, index)
        if study != self.study:
            self.edit("Use the dropped files", study)
        if unplaced:
            names = ", ".join(file.name for file in unplaced[:5])
            text = f"Not used, as it is unclear what each belongs with: {names}. Drop them one at a time."
            self.notify(Notice(text, "warning"))

    def annotate(self, text: str, annotations: AnnotationsT, gesture: object = None) -> None:
        if self.study.sources:
            self.edit(text, self.study.with_annotations(annotations), gesture)

    def note(self, annotations: AnnotationsT) -> None:
        if self.study.sources:
            self._document.note(self._modality.name, self.study.with_annotations(annotations))

    def sign(self, text: str, work: Callable[[ResultT, Progress], AnnotationsT]) -> None:
        def done(annotations: AnnotationsT) -> None:
            if (self.revision, self.study.current) == then:
                self._document.commit(self._modality.name, self.study.with_annotations(annotations))
            else:
                self.notify(
                    Notice(f"The result changed meanwhile. Check it, and choose {text} again.", "warning")
                )

        then = self.revision, self.study.current
        if (result := self._analyser.result) is None:
            self.notify(Notice(f"Wait for the result, check it, and choose {text} again.", "warning"))
        else:
            self.run(text, partial(work, result), done)

    def tune_one_file(self, only: bool) -> None:
        self._one_file = only

    def select(self, index: int) -> None:
        if 0 <= index < len(self.study.sources):
            self._document.show(self._modality.name, replace(self.study, current=index))

    def close_source(self, index: int) -> None:
        if 0 <= index < len(self.study.sources):
            source = self.study.sources[index]
            name = source.label or stem_of(source.path)
            self.edit(f"Close {name}", self.study.closing(index))
            if source in self.study.closed and not source.synthetic:
                notice = Notice(f"{name} is closed. The workspace keeps your work on it.")
                self._notices.post(notice, {"Reopen": partial(self.reopen, source)}, topic="open")

    def reopen(self, source: Source) -> None:
        """With its work, even if the file has since moved or changed."""
        self.edit(f"Open {source.label or stem_of(source.path)}", self.study.adding([source]))

    def forget_closed(self) -> None:
        self.edit("Forget the closed files", replace(self.study, closed=()))

    def rename_source(self, index: int, label: str) -> None:
        self.edit("Change the label", self.study.with_label(label, index))

    def choose_label_table(self) -> None:
        def work(_: Progress) -> list[Source]:
            from medseg_gui.formats.label_table import labelled  # Loads the readers of spreadsheets.

            assert table
            return labelled(sources, table)

        def done(found: list[Source]) -> None:
            labels = {source.path: source.label for source in found}
            renamed = (replace(each, label=labels.get(each.path, each.label)) for each in self.study.sources)
            self.edit("Take labels from a table", replace(self.study, sources=tuple(renamed)))
            self.notify(Notice(f"{sum(map(bool, labels.values()))} of {len(labels)} samples have a label."))

        sources = self.study.sources
        if sources and (table := self.choose_file("A table of files and labels", "*.csv *.tsv *.txt *.xlsx")):
            self.run("Reading the labels", work, done)

    def open(self, paths: Sequence[Path], opened: Callable[[], object] = lambda: None) -> None:
        self._notices.withdraw("open")
        self._analyser.open(
            lambda: [Source.at(file) for path in paths for file in self._modality.expand(path)], opened
        )

    def missing_file(self) -> Path | None:
        needed = [self.study.inputs().path, *self.settings.files()] if self.study.sources else []
        return next((path for path in needed if not path.exists()), None)

    def find_missing(self) -> None:
        """Relink the missing file, and its missing neighbours if they have moved with it."""
        if (missing := self.missing_file()) is None:
            self._analyser.refresh()
            return
        title = f"Find {stem_of(missing)}"
        found = (
            self.choose_file(title, f"*{missing.suffix}")
            if missing.suffix
            else dialogs.folder(self._tab, title)
        )
        if found is None:
            self._analyser.refresh()
            return
        moves = {path: found.with_name(path.name) for path in self.study.files() if not path.exists()}
        moves = {old: new for old, new in moves.items() if new.exists()} | {missing: found}
        hashes = self._document.hashes
        hashes.update({new: hashes[old] for old, new in moves.items() if old in hashes})
        self.edit(title, self.study.relinked(moves))

    def run(
        self,
        title: str,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object],
        partial: Callable[[Value], object] | None = None,
    ) -> None:
        self._jobs.submit(f"{self._modality.name}/{title}", Job(title, work, done, self._fail, partial))

    def write(
        self, title: str, target: Path, work: Callable[[Progress], Value], done: Callable[[Value], object]
    ) -> None:
        self.exporter.write(title, target, work, done)

    def combine(
        self,
        combiner: Combiner[SettingsT, AnnotationsT, ResultT, Any, WholeT],
        done: Callable[[Combined[WholeT]], object],
    ) -> None:
        self.run("Analysing all files", partial(self.runner.combine, combiner), done)

    def export(self, title: str, build: BuildReport, combined: Combined[Any] | None = None) -> None:
        self.exporter.export_study(title, build, combined.stamps if combined else {})

    def export_sample(self, build: BuildReport) -> None:
        self.exporter.export_sample(build)

    def export_report(self) -> None:
        self.exporter.export_sample()

    def print_report(self) -> None:
        self.exporter.print_sample()

    def install_network(self, network: Network) -> None:
        self.network_wanted.emit(network)

    def choose_file(self, title: str, patterns: str) -> Path | None:
        return dialogs.file_to_open(self._tab, title, patterns)

    def save_file(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        self.exporter.save_file(title, name, write)

    def notify(self, notice: Notice, actions: Mapping[str, Callable[[], object]] | None = None) -> None:
        self._notices.post(notice, actions)

    def point_at(self, text: str) -> None:
        self.pointed.emit(text)

    def _fail(self, message: str) -> None:
        self.notify(Notice(message, "error"))
