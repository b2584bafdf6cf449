"""Every open sample in one table. Activating a row shows that sample."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.labels import distinct_names
from medseg_gui.core.report import Table
from medseg_gui.core.runner import Combined
from medseg_gui.modalities.cytometry.ui import CytometryHost
from medseg_gui.modalities.cytometry.worklist import COMBINER, Worklist, chart_of, report_combined
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import button, column, label, row
from medseg_gui.widgets.plots.figure_view import FigureView

_CHART_HEIGHT = 240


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
        self.chart = FigureView(zoomable=False)
        self.chart.setFixedHeight(_CHART_HEIGHT)
        self.chart.hide()
        self.setLayout(column(line, self.table, self.chart))
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._show_course(index.row()))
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
        if cohort is None:
            self.table.show_table(Table("", (), ()))
            self.chart.hide()
            return
        paths, table, current = (
            [source.path for source in cohort.sources],
            cohort.table,
            self._host.study.source,
        )
        names = distinct_names(paths, whole=True)
        rows = [[cells[0], names[path], *cells[1:]] for path, cells in zip(paths, table.rows, strict=True)]
        self.table.show_table(
            replace(table, columns=[table.columns[0], "File", *table.columns[1:]], rows=rows)
        )
        self._show_course(paths.index(current.path) if current and current.path in paths else 0)

    def _show_course(self, row: int) -> None:
        points = self._cohort.courses[row] if self._cohort and row >= 0 else []
        self.chart.setVisible(bool(points))
        if points:
            self.chart.show_figure(chart_of(points))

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
