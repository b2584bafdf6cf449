"""Everything that a tab writes or prints. Only what is on screen goes out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from medseg_gui.core.batch import Batch
from medseg_gui.core.contract import AnyStudy
from medseg_gui.core.errors import SourceChanged, UserError, readable
from medseg_gui.core.export import ExportOptions
from medseg_gui.core.export_folder import refuse_overwriting
from medseg_gui.core.files import replacing
from medseg_gui.core.labels import code_of, distinct_names
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report
from medseg_gui.core.runner import Runner, Stamps
from medseg_gui.core.study import Source
from medseg_gui.shell.analyser import Analyser
from medseg_gui.shell.document import Document
from medseg_gui.shell.export_dialog import ExportChoice, ExportDialog, Naming
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Job, Jobs
from medseg_gui.widgets.view import BuildReport, Value


class Exporter:
    def __init__(
        self,
        analyser: Analyser[Any, Any, Any, Any],
        document: Document,
        jobs: Jobs,
        notices: NoticeBar,
        tab: QWidget,
    ) -> None:
        self._analyser, self._document, self._jobs = analyser, document, jobs
        self._notices, self._tab = notices, tab

    def runner(self, study: AnyStudy, identifiers: bool = False) -> Runner[Any, Any]:
        preferences = self._document.preferences
        options = ExportOptions(_write_pdf, identifiers, preferences.file_names, preferences.letterhead)
        return Runner(self._analyser.modality, study, options, dict(self._document.hashes))

    def labels(self) -> dict[Path, str]:
        """As reports will have them. A code is empty for the moment that its file is being hashed."""
        sources = self._analyser.study.sources
        names = (
            distinct_names(source.path for source in sources) if self._document.preferences.file_names else {}
        )
        return {
            source.path: source.label or names.get(source.path) or self._code(source) for source in sources
        }

    def export_sample(self, build: BuildReport | None = None) -> None:
        """The tab's own report, unless `build` makes another."""
        study, shown = self._analyser.study, dict(self._analyser.stamps)
        if source := study.source:
            name = distinct_names(each.path for each in study.sources)[source.path]
            naming = Naming(source.label, self._code(source), name, self._document.preferences.file_names)
            files = 1 if build else len(study.sources)
            ExportDialog(
                self._tab, naming, source, files, partial(self._export_chosen, source, shown, build)
            ).open()

    def export_study(self, title: str, build: BuildReport, shown: Stamps) -> None:
        study = self._analyser.study

        def chosen(choice: ExportChoice) -> None:
            runner, label = self.runner(study, choice.identifiers), choice.label or title

            def work(progress: Progress) -> None:
                runner.refuse_changes(shown)
                report = runner.recorded(build(runner.report_options(label), progress), label)
                runner.write(report, choice.folder, shown, progress)

            self._export(choice.folder, work)

        ExportDialog(self._tab, Naming(title, title, title), study.source, 1, chosen).open()

    def print_sample(self) -> None:
        from medseg_gui.widgets.printing import print_report  # Not needed for the first paint.

        if source := self._analyser.study.source:
            runner, shown, data = (
                self.runner(self._analyser.study),
                self._analyser.stamps,
                self._analyser.data,
            )
            work = _stopping_on_change(partial(_report_shown, runner, source, data, shown, None))
            job = Job("Preparing to print", work, partial(print_report, self._tab), self._fail)
            self._jobs.submit(f"{runner.modality.name}/print", job)

    def save_file(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        inputs = self._document.files_in_use()
        if path := dialogs.file_to_save(self._tab, title, Path(name)):

            def work(progress: Progress) -> None:
                refuse_overwriting(path, inputs)
                with replacing(path) as temporary:
                    write(temporary)

            self._export(path, work)

    def write(
        self, title: str, target: Path, work: Callable[[Progress], Value], done: Callable[[Value], object]
    ) -> None:
        def finished(value: Value) -> None:
            if target in self._analyser.study.setting_files():
                self._document.hashes.pop(target, None)  # The user's own change needs no warning.
                self._analyser.watcher.look()
            done(value)

        def stopped() -> None:
            self._notices.post(Notice(f"{title} was cancelled before it had finished.", "warning"))

        self._jobs.submit(
            f"write/{target.resolve()}", Job(title, work, finished, self._fail, None, stopped, writes=True)
        )

    def _code(self, source: Source) -> str:
        digest = self._analyser.watcher.hashes.get(source.path)
        return code_of(digest) if digest else ""

    def _export_chosen(
        self, asked: Source, shown: Stamps, build: BuildReport | None, choice: ExportChoice
    ) -> None:
        study = self._analyser.study
        if study.source is None or study.source.path != asked.path:
            self._fail("Nothing was exported: another file came on screen meanwhile. Export again.")
            return
        self._document.preferences.use_file_names(choice.file_names)
        self._document.edit(self._analyser.modality.name, "Change the label", study.with_label(choice.label))
        runner, data = self.runner(self._analyser.study, choice.identifiers), self._analyser.data
        source = runner.study.sources[study.current]

        def export_one(progress: Progress) -> None:
            stamps = shown or runner.stamps([source])
            if data is None:
                with runner.loaded(source, progress) as loaded:
                    report = _report_shown(runner, source, loaded, stamps, build, progress.part(0, 0.8))
                    runner.write(report, choice.folder, stamps, progress.part(0.8, 1), source)
            else:
                report = _report_shown(runner, source, data, stamps, build, progress.part(0, 0.8))
                runner.write(report, choice.folder, stamps, progress.part(0.8, 1), source)

        def export_all(progress: Progress) -> None:
            runner.refuse_changes(shown)
            outcomes = Batch(runner, choice.folder).run(progress).outcomes
            if errors := [outcome.error for outcome in outcomes if outcome.error]:
                raise UserError(f"{len(errors)} of {len(outcomes)} files were not exported. {errors[0]}")

        self._export(choice.folder, export_all if choice.every_file else export_one)

    def _export(self, target: Path, work: Callable[[Progress], object]) -> None:
        def done(_: object) -> None:
            folder = QUrl.fromLocalFile(target if target.is_dir() else target.parent)
            actions = {"Show folder": partial(QDesktopServices.openUrl, folder)}
            self._notices.post(Notice(f"Exported to {readable(str(target))}"), actions, topic="export")

        self._notices.withdraw("export")
        self.write("Exporting", target, _stopping_on_change(work), done)

    def _fail(self, message: str) -> None:
        self._notices.post(Notice(message, "error"))
        self._analyser.watcher.look()


def _report_shown(
    runner: Runner[Any, Any],
    source: Source,
    data: Any,
    shown: Stamps,
    build: BuildReport | None,
    progress: Progress,
) -> Report:
    runner.refuse_changes(shown)
    if data is None:
        raise UserError("the file is not open yet. Try again when it is on screen.", source.path)
    if build:
        label = runner.label(source)
        report = runner.recorded(build(runner.report_options(label), progress), label, source)
    else:
        report = runner.report(source, data, runner.analyse(source, data, progress))
    runner.refuse_changes(shown)
    return report


def _stopping_on_change(work: Callable[[Progress], Value]) -> Callable[[Progress], Value]:
    def guarded(progress: Progress) -> Value:
        try:
            return work(progress)
        except SourceChanged as change:
            raise UserError(
                "the file changed on disk after it was shown, so nothing was exported or printed. "
                "It is being read again: check the new result, and then try again.",
                change.path,
            ) from change

    return guarded


def _write_pdf(report: Report, path: Path) -> None:
    from medseg_gui.widgets.pdf import write_pdf  # Brings in OpenCV, which the first paint must not wait for.

    write_pdf(report, path)
