"""Applies the current file's settings to a whole folder."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QDialog

from medseg_gui.core.batch import Batch, Outcome, summary_table
from medseg_gui.core.progress import Progress
from medseg_gui.core.settings import settings_of
from medseg_gui.core.study import Source, Study
from medseg_gui.shell.tab import Tab
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.jobs import Job, Jobs
from medseg_gui.widgets.parts import column, label
from medseg_gui.widgets.pdf import write_pdf


def apply_to_folder(tab: Tab, jobs: Jobs, inputs: Path, output: Path) -> None:
    """Files that an earlier run into `output` has finished are not analysed again."""
    study, modality = tab.host.study, tab.modality
    current = study.source
    own = {each.name for each in settings_of(modality.settings) if each.own}
    # What came with a synthetic example must never reach real files.
    tuned = (
        {}
        if current is None or current.synthetic
        else {k: v for k, v in current.settings.items() if k not in own}
    )

    def work(progress: Progress) -> list[Outcome]:
        paths = [path for path in modality.expand(inputs) if path.resolve() != output.resolve()]
        sources = tuple(replace(Source.at(path), settings=tuned) for path in paths)
        batch = Batch(modality, Study(study.settings, study.annotations, sources), output, write_pdf)
        outcomes = batch.run(progress)
        batch.conclude(outcomes, progress)
        return outcomes

    def done(outcomes: list[Outcome]) -> None:
        BatchResults(tab, outcomes, output).show()

    jobs.submit(f"export/{output}", Job("Applying to a folder", work, done, tab.analyser.refused.emit))


class BatchResults(QDialog):
    def __init__(self, tab: Tab, outcomes: list[Outcome], output: Path) -> None:
        super().__init__(tab)
        self.setWindowTitle("Results for the folder")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(900, 420)
        self._tab, self._outcomes = tab, outcomes
        self.table = TableView(summary_table(outcomes))
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        analysed = sum(not outcome.error for outcome in outcomes)
        text = (
            f"{analysed} of {len(outcomes)} files were analysed into {output}. Click a row to open its file."
        )
        self.setLayout(column(label(text, wrap=True), self.table, margin=12))

    def _open(self, index: QModelIndex) -> None:
        source = self._outcomes[index.row()].source
        self._tab.analyser.open(lambda: [source])
