"""Every open sample in one table. Activating a row shows that sample."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Table
from medseg_gui.core.runner import Combined
from medseg_gui.modalities.cytometry.ui import CytometryHost
from medseg_gui.modalities.cytometry.worklist import COMBINER, Worklist, report_combined
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import button, column, label, row


class SamplesPage(QWidget):
    sample_chosen = Signal()

    def __init__(self, host: CytometryHost) -> None:
        super().__init__()
        self._host = host
        self._asked: object = None
        self._combined: Combined[Worklist] | None = None
        self._cohort: Worklist | None = None
        self.table, self._note = TableView(), label(role="muted", wrap=True)
        self._export = button("Export…", self._export_table)
        line = row(self._note, self._export)
        line.setStretch(0, 1)
        self.setLayout(column(line, self.table))
        self.table.activated.connect(self._open)

    def refresh(self) -> None:
        asked = self._host.revision
        if self._cohort is None or asked != self._asked:
            self._asked, self._cohort = asked, None
            self._note.setText("Analysing every sample…")
            self._export.setEnabled(False)
            self._host.combine(COMBINER, self._show)

    def _show(self, combined: Combined[Worklist]) -> None:
        self._combined, cohort, errors = combined, combined.whole, combined.errors
        self._cohort = cohort
        self._note.setText(" ".join(errors[:3]) or "Double-click a sample to see it.")
        self._export.setEnabled(cohort is not None)
        self.table.show_table(cohort.table if cohort else Table("", (), ()))

    def _open(self, index: QModelIndex) -> None:
        paths = [source.path for source in self._host.study.sources]
        if self._cohort and (path := self._cohort.sources[index.row()].path) in paths:
            self.sample_chosen.emit()
            self._host.select(paths.index(path))

    def _export_table(self) -> None:
        if cohort := self._cohort:
            self._host.export(
                "All samples", lambda options, _: report_combined(cohort, options), self._combined
            )
