"""Applies a tab's settings to a whole folder, with the work that was done on any of its files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex

from medseg_gui.core import workspace
from medseg_gui.core.batch import Batch, BatchResult, inputs_among
from medseg_gui.core.contract import AnyStudy
from medseg_gui.core.errors import readable
from medseg_gui.core.labels import distinct_names
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Table
from medseg_gui.core.settings import Setting, settings_of
from medseg_gui.core.study import Source
from medseg_gui.shell.tab import Tab
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Dialog, Question
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import column, label


def apply_to_folder(tab: Tab, inputs: Path, output: Path) -> None:
    """Shows what will be applied first. Files that an earlier run has finished are not analysed again."""
    runner = tab.host.runner

    def find(progress: Progress) -> AnyStudy:
        found = map(Source.at, inputs_among(runner.modality.expand(inputs), output))
        sources = workspace.with_earlier_work(list(found), runner.modality, runner.study, runner.worked_on)
        return runner.study.only(sources)

    tab.host.run("Looking through the folder", find, lambda study: BatchPlan(tab, study, output).open())


class BatchPlan(Question):
    def __init__(self, tab: Tab, study: AnyStudy, output: Path) -> None:
        super().__init__(tab, "Apply to a folder", "Apply")
        self.resize(680, 460)
        self._tab, self._study, self._output = tab, study, output
        self.table, self._shared, self._problem = (
            TableView(),
            label(wrap=True),
            label(role="error", wrap=True),
        )
        self.table.horizontalHeader().setStretchLastSection(True)
        self.calibrations = {
            each.name: NumberControl(each)
            for each in settings_of(type(study.settings))
            if each.is_calibration and each.matters(study.settings)
        }
        for name, control in self.calibrations.items():
            control.edited.connect(partial(self._calibrate, name))
            control.refused.connect(self._refuse)
        for each in (self.confirm, self.cancel):  # Enter ends a typed number, and must not start the batch.
            each.setDefault(False)
            each.setAutoDefault(False)
        layout = column(
            label(f"The results go to {readable(str(output))}", wrap=True), spacing=8, margin=MARGIN
        )
        for widget in (label("For every file", "heading"), self._shared, self.table):
            layout.addWidget(widget)
        if self.calibrations:
            layout.addWidget(label("For every file that you have not given its own", "heading"))
        layout.addLayout(column(*self.calibrations.values(), self._problem))
        layout.addLayout(self.footer())
        self.setLayout(layout)
        self._show_plan()

    def accept(self) -> None:
        tab, output = self._tab, self._output
        runner = tab.host.exporter.runner(self._study)
        # A file that has no earlier work cannot have changed since.
        known = tab.host.study.files() | {
            source.path for source in self._study.sources if source.is_worked_on
        }
        runner = replace(
            runner, worked_on={path: digest for path, digest in runner.worked_on.items() if path in known}
        )
        batch, study = Batch(runner, output), self._study
        super().accept()
        tab.host.write(
            "Applying to a folder",
            output,
            batch.run,
            lambda result: BatchResults(tab, study, result, output).show(),
        )

    def _calibrate(self, name: str, value: Any, _gesture: object) -> None:
        self._study = replace(self._study, settings=replace(self._study.settings, **{name: value}))
        self._show_plan()

    def _refuse(self, message: str) -> None:
        self._problem.setText(message)
        self._problem.show()

    def _show_plan(self) -> None:
        study, settings = self._study, settings_of(type(self._study.settings))
        changed = {
            each.name: value
            for each in settings
            if (value := getattr(study.settings, each.name)) != each.default
        }
        shared = _described(changed, settings) or "The default settings"
        has_drawings = study.annotations != type(study.annotations)()
        self._shared.setText(
            f"{shared}, and the gates that the open files share." if has_drawings else f"{shared}."
        )
        names = distinct_names((source.path for source in study.sources), whole=True)
        rows = [[names[source.path], source.label, _own_work(source, settings)] for source in study.sources]
        self.table.show_table(Table("Files", [f"{len(rows):,} files", "Label", "Its own"], rows))
        for name, control in self.calibrations.items():
            control.show_value(getattr(study.settings, name), None)
        self._problem.hide()


class BatchResults(Dialog):
    def __init__(self, tab: Tab, study: AnyStudy, result: BatchResult, output: Path) -> None:
        super().__init__(tab, "Results for the folder")
        self.resize(900, 420)
        self._tab, self._study = tab, study
        self.table = TableView(result.index)
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        analysed, place = sum(not outcome.error for outcome in result.outcomes), readable(str(output))
        text = f"{analysed} of {len(result.outcomes)} files were analysed into {place}."
        self.setLayout(
            column(label(f"{text} Click a row to open its file.", wrap=True), self.table, margin=MARGIN)
        )

    def _open(self, index: QModelIndex) -> None:
        """With the frame rate or pixel size that the batch gave it."""
        source, settings = self._study.sources[index.row()], self._study.settings
        given = {
            each.name: value
            for each in settings_of(type(settings))
            if each.is_calibration and (value := getattr(settings, each.name)) != each.default
        }
        self._tab.analyser.open(lambda: [replace(source, settings={**given, **source.settings})])


def _own_work(source: Source, settings: tuple[Setting, ...]) -> str:
    parts = [
        _described(source.settings, settings),
        "Your drawings and decisions" if source.annotations else "",
    ]
    return "; ".join(filter(None, parts))


def _described(values: Any, settings: tuple[Setting, ...]) -> str:
    def shown(setting: Setting, value: Any) -> str:
        return readable(value.name) if isinstance(value, Path) else setting.describe(value)

    return "; ".join(
        f"{each.label}: {shown(each, values[each.name])}" for each in settings if each.name in values
    )
