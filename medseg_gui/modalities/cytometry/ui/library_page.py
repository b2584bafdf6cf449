"""The library: its samples, the match of its markers, and its evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QLineEdit, QStackedWidget, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice, Report, Table
from medseg_gui.core.study import Source, Study
from medseg_gui.modalities.cytometry import MODALITY
from medseg_gui.modalities.cytometry.mrd import curation, evaluation
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.library import STORE, Library, open_library
from medseg_gui.modalities.cytometry.mrd.units import UNMATCHED
from medseg_gui.modalities.cytometry.settings import Annotations
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import STRETCH, button, clear, column, label, row, tooltip

_MATCH_COLUMNS = 3
_NO_SAMPLES = Table("", (), ())


class LibraryPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._host = editor, editor.host
        self._evaluated: Report | None = None
        self._shown = Library()
        self.table, self.evaluation, self._stack = TableView(), BlocksView(), QStackedWidget()
        self._note, self._matches = label(role="muted", wrap=True), QGridLayout()
        self.case = QLineEdit(placeholderText="Case code, if not the sample's own")
        self.case.setToolTip(tooltip("The same code for all of one patient's samples. Not a name."))
        self._export = button("Export evaluation…", self._export_evaluation)
        self._add = button("Add to library", self._add_sample, primary=True)
        self._add.setToolTip(
            tooltip("Adds this sample by its signed-off result, or else by its manual gate.")
        )
        self._changes = [
            button("Add folder…", self._add_folder),
            button("Remove", self._remove),
            button("Evaluate", self._evaluate),
        ]
        for page in (self.table, self.evaluation):
            self._stack.addWidget(page)
        files = row(button("New…", self._create), button("Open…", self._open), *self._changes, STRETCH)
        self.setLayout(
            column(
                files,
                row(self.case, self._add, self._export),
                self._note,
                self._stack,
                label("Markers", "heading"),
                self._matches,
            )
        )

    def refresh(self, assessment: Assessment | None) -> None:
        path, result = self._editor.settings.library, self._editor.result
        for each in self._changes:
            each.setEnabled(path is not None)
        self._add.setEnabled(
            bool(path and result and result.mrd and (result.signatures or result.mrd.manual))
        )
        self._stack.setCurrentWidget(self.table)
        self._export.hide()
        self._show_matches(assessment)
        if path is None or not path.exists():
            self._note.setText("A library is your laboratory's own gated samples. Create or open one.")
            self.table.show_table(_NO_SAMPLES)
        else:
            self._host.run("Reading the library", lambda _: self._read(path), self._show_library)

    @staticmethod
    def _read(path: Path) -> tuple[Library, Table]:
        library = open_library(path)
        return library, library.table()

    def _show_library(self, read: tuple[Library, Table]) -> None:
        library, table = read
        self._shown, synthetic = library, "synthetic " if library.synthetic else ""
        cases = len({entry.case for entry in library.entries})
        self._note.setText(f"{len(table.rows):,} {synthetic}samples of {cases:,} cases.")
        self.table.show_table(table)

    def _show_matches(self, assessment: Assessment | None) -> None:
        clear(self._matches)
        for index, marker in enumerate(assessment.markers if assessment else ()):
            assert assessment is not None
            choice, channel = ComboBox(), assessment.matching.channel(marker)
            choice.setMinimumContentsLength(4)
            choice.setAccessibleName(f"The channel for {marker}")
            choice.addItem("None", UNMATCHED)
            for each in assessment.matching.sample.channels:
                choice.addItem(each.title, each.name)
            choice.setCurrentIndex(choice.findData(channel.name if channel else UNMATCHED))
            choice.activated.connect(partial(self._match, assessment, marker, choice))
            down, across = divmod(index, _MATCH_COLUMNS)
            self._matches.addWidget(label(marker, "" if channel else "error"), down, 2 * across)
            self._matches.addWidget(choice, down, 2 * across + 1)
            self._matches.setColumnStretch(2 * across + 1, 1)

    def _match(self, assessment: Assessment, marker: str, choice: ComboBox, _: int) -> None:
        corrections = assessment.matching.corrections | {marker: choice.currentData()}
        self._host.set_settings(
            replace(self._host.settings, markers=", ".join(map("=".join, corrections.items())))
        )

    def _create(self) -> None:
        if path := dialogs.file_to_save(self, "Create a library", Path("library.json.gz")):
            path = path.resolve()
            self._host.write(
                "Creating the library",
                path,
                partial(_create, path),
                lambda _: self._host.set_settings(replace(self._host.settings, library=path)),
            )

    def _open(self) -> None:
        if path := self._host.choose_file("Open a library", "*.json.gz *.json"):
            self._host.set_settings(replace(self._host.settings, library=path))

    def _add_sample(self) -> None:
        result, path, case = self._editor.result, self._editor.settings.library, self.case.text().strip()
        if (
            result
            and result.mrd
            and path
            and (answer := result.mrd.stated if result.signatures else result.mrd.manual)
        ):

            def work(progress: Progress) -> None:
                library = curation.existing(path)
                entry = curation.entry_for(result.tree, answer.blasts, result.settings, library, case)
                curation.add(path, [entry], result.tree.sample.synthetic, progress)

            self._host.write(
                "Changing the library", path, work, lambda _: self._changed("The sample was added.")
            )

    def _add_folder(self) -> None:
        path, settings = self._editor.settings.library, replace(self._host.study.settings, gates=None)
        if path and (folder := dialogs.folder(self, "A folder of FCS files with their gates")):

            def work(progress: Progress) -> Report:
                sources = tuple(map(Source.at, MODALITY.expand(folder)))
                return curation.add_gated(path, Study(settings, Annotations(), sources), progress)

            def done(report: Report) -> None:
                problems = " ".join(notice.text for notice in report.summary.notices)
                self._changed(f"Samples added: {report.summary.metrics[1].text}. {problems}")

            self._host.write("Changing the library", path, work, done)

    def _remove(self) -> None:
        shown = self._shown
        unwanted = [shown.entries[index.row()] for index in self.table.selectionModel().selectedRows()]
        if not (unwanted and (path := self._editor.settings.library)):
            self._host.notify(Notice("Select the samples to remove first."))
            return

        def undo() -> None:
            restore = partial(curation.add, path, unwanted, shown.synthetic)
            self._host.write("Changing the library", path, restore, lambda _: self._changed("They are back."))

        def done(_: Library) -> None:
            self._changed(f"Samples removed: {len(unwanted)}.", {"Put them back": undo})

        self._host.write("Changing the library", path, partial(curation.remove, path, unwanted), done)

    def _changed(self, text: str, actions: Mapping[str, Callable[[], object]] | None = None) -> None:
        self._host.notify(Notice(text), actions)
        self._host.select(
            self._host.study.current
        )  # Has the sample analysed again, as its library has changed.

    def _evaluate(self) -> None:
        settings = self._editor.settings
        if path := settings.library:

            def work(progress: Progress) -> Report:
                return evaluation.report_on(
                    evaluation.trials(open_library(path), settings, evaluation.SPLITS, progress), settings
                )

            self._host.run("Evaluating", work, self._show_evaluation)

    def _show_evaluation(self, report: Report) -> None:
        self._evaluated = report
        self._stack.setCurrentWidget(self.evaluation)
        self.evaluation.show_blocks([*report.summary.notices, *report.blocks])
        self._export.show()

    def _export_evaluation(self) -> None:
        if report := self._evaluated:
            self._host.export("Evaluation", lambda *_: report)


def _create(path: Path, progress: Progress) -> None:
    with STORE.changing(path, progress):
        if path.exists():
            raise UserError(
                "this file exists, and a library is never written over one. Open it, or choose another name.",
                path,
            )
        Library().save(path)
