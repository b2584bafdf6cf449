"""The spillover matrix in force, in per cent, to edit while the plots follow."""

import dataclasses

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QTableWidget, QTableWidgetItem, QWidget

from medseg_gui.core.figure import Figure
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Table
from medseg_gui.core.settings import Setting
from medseg_gui.formats.numbers import parse_number
from medseg_gui.modalities.cytometry.gating.gates import ROOT, Matrix
from medseg_gui.modalities.cytometry.plots import comparison, figures
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.report.content import compensation_text
from medseg_gui.modalities.cytometry.spillover import ControlTube, find_controls
from medseg_gui.modalities.cytometry.ui.controls_dialog import ControlsDialog
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.modalities.cytometry.ui.sample_chooser import SampleChooser
from medseg_gui.widgets import theme
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.parts import STRETCH, button, column, label, row
from medseg_gui.widgets.plots.figure_view import FigureView

_SPILLOVER = Setting(
    "Spillover",
    "How much of the row's dye the column's detector sees.",
    unit="%",
    limits=(-20, 150),
    step=0.1,
    kind=float,
    default=0.0,
)


class MatrixEditor(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._matrix = Matrix((), (), ())
        self.table, self.slider = QTableWidget(), NumberControl(_SPILLOVER)
        self.table.setAccessibleName("Spillover matrix")
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.verticalHeader().setDefaultSectionSize(21)
        self.table.horizontalHeader().setMinimumSectionSize(64)
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.setMinimumHeight(90)
        self.table.setMaximumHeight(175)
        self._revert = button(
            "Drop edits",
            lambda: editor.change(
                "Drop the edited matrix", dataclasses.replace(editor.host.annotations, matrix=None)
            ),
        )
        self.plot, self.every_pair = FigureView(zoomable=False), QCheckBox("Every pair")
        self.plot.setMinimumHeight(110)
        self._source = label(role="muted", wrap=True)
        actions = row(
            button("From controls…", self._read_controls),
            button("Apply to…", lambda: self._apply(self._matrix)),
            self._revert,
            button("Save CSV…", self._save),
            STRETCH,
        )
        line = row(self.every_pair, self.slider, spacing=16)
        line.setStretch(1, 1)
        layout = column(actions, self._source, self.plot, line, self.table, spacing=4)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.every_pair.toggled.connect(self._draw)
        self.plot.clicked.connect(self._pick_pair)
        self.table.itemChanged.connect(self._typed)
        self.table.currentCellChanged.connect(self._show_cell)
        self.slider.edited.connect(self._change)

    def refresh(self) -> None:
        editor = self._editor
        self.setEnabled(editor.result is not None and editor.settings.compensate)
        if editor.result is None:
            return
        sample, matrix = (
            editor.tree.sample,
            editor.annotations.matrix or editor.tree.panel.compensation.matrix,
        )
        if matrix is None or not set(matrix.detectors) <= set(sample.rows):
            names = tuple(channel.name for channel in sample.channels if channel.is_fluorescence)
            matrix = Matrix(names, names, tuple(map(tuple, np.eye(len(names)).tolist())))
        self._source.setText(
            f"Compensation: {compensation_text(editor.tree)}. Rows spill into columns, in per cent."
        )
        self._revert.setEnabled(editor.annotations.matrix is not None)
        if matrix != self._matrix:
            self._matrix = matrix
            titles = {channel.name: channel.marker or channel.name for channel in sample.channels}
            with QSignalBlocker(self.table):
                self.table.setRowCount(len(matrix.dyes))
                self.table.setColumnCount(len(matrix.detectors))
                self.table.setVerticalHeaderLabels([titles.get(name, name) for name in matrix.dyes])
                self.table.setHorizontalHeaderLabels([titles[name] for name in matrix.detectors])
                for (down, across), value in np.ndenumerate(np.array(matrix.rows)):
                    item = QTableWidgetItem(f"{100 * value:.2f}")
                    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                    if down == across:
                        item.setFlags(Qt.ItemFlag.NoItemFlags)
                    self.table.setItem(down, across, item)
                self.table.resizeColumnsToContents()
                if self.table.currentRow() < 0 and len(matrix.dyes) > 1:
                    spills = np.array(matrix.rows) - 2 * np.eye(len(matrix.dyes), len(matrix.detectors))
                    self.table.setCurrentCell(*map(int, np.unravel_index(spills.argmax(), spills.shape)))
        self._show_cell()

    def _show_cell(self) -> None:
        down, across = self.table.currentRow(), self.table.currentColumn()
        self.slider.setEnabled(usable := 0 <= down != across >= 0)
        self.slider.show_value(100 * self._matrix.rows[down][across] if usable else 0.0, None)
        self._draw()

    def _draw(self) -> None:
        """The selected population on the selected cell's two channels, or on every pair."""
        editor, matrix, on_dark = self._editor, self._matrix, theme.is_dark()
        down, across, whole = self.table.currentRow(), self.table.currentColumn(), self.every_pair.isChecked()
        if editor.result is None or not 0 <= down != across >= 0 or editor.tree.panel.compensation.problem:
            self.plot.show_figure(None)
            return
        tree, population = editor.tree, editor.selected if editor.selected in editor.tree.counts else ROOT
        channels = matrix.detectors if len(matrix.dyes) == len(matrix.detectors) else ()

        def work(progress: Progress) -> Figure | None:
            if not channels:
                return None
            if whole:
                return comparison.every_pair(tree.previewed([]), population, channels, on_dark)
            placed = comparison.pair(tree, population, (channels[down], channels[across]))
            figure = figures.figure(placed, figures.Colouring(tree, (), style="pseudocolour"), on_dark)
            return dataclasses.replace(figure, equal_scales=True)

        editor.host.run("", work, self.plot.show_figure)

    def _pick_pair(self, across: float, down: float) -> None:
        count = len(self._matrix.dyes)
        if (
            self.every_pair.isChecked()
            and 0 <= across < count
            and 0 <= down < count
            and int(down) != int(across)
        ):
            self.table.setCurrentCell(int(down), int(across))
            self.every_pair.setChecked(False)

    def _read_controls(self) -> None:
        def work(progress: Progress) -> list[ControlTube]:
            return find_controls(
                [load(path, Progress()).sample(1, progress) for path in progress.each(paths)]
            )

        if paths := dialogs.files_to_open(self, "The single-stain tubes, and any unstained one", "*"):
            self._editor.host.run(
                "Reading the controls", work, lambda tubes: ControlsDialog(self, tubes, self._apply).open()
            )

    def _apply(self, matrix: Matrix) -> None:
        host = self._editor.host

        def give(indices: list[int]) -> None:
            study = host.study
            for index in indices:
                annotations = dataclasses.replace(
                    study.inputs(study.sources[index]).annotations, matrix=matrix
                )
                study = study.with_annotations(annotations, index)
            host.edit("Apply the matrix", study)

        SampleChooser(self, host, give).open()

    def _typed(self, item: QTableWidgetItem) -> None:
        if number := parse_number(item.text().rstrip("% ")):
            self._change(number[0], None)
        else:
            with QSignalBlocker(self.table):
                item.setText(f"{100 * self._matrix.rows[item.row()][item.column()]:.2f}")

    def _change(self, percent: float, gesture: object) -> None:
        rows = np.array(self._matrix.rows)
        rows[self.table.currentRow(), self.table.currentColumn()] = percent / 100
        matrix = replace(self._matrix, rows=tuple(map(tuple, rows.tolist())))
        self._editor.change(
            "Change the compensation",
            dataclasses.replace(self._editor.host.annotations, matrix=matrix),
            gesture,
        )

    def _save(self) -> None:
        table = Table("", self._matrix.detectors, self._matrix.rows)
        self._editor.host.save_file("Save the spillover matrix", "spillover.csv", table.write)
