"""The spillover matrix in force, in percent, to edit while the plots follow."""

import dataclasses

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from medseg_gui.core.report import Table
from medseg_gui.core.settings import Setting
from medseg_gui.formats.numbers import parse_number
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.parts import button, column, label, row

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
        self.table.horizontalHeader().setDefaultSectionSize(74)
        self.table.setFixedHeight(185)
        self._revert = button(
            "Drop edits",
            lambda: editor.change(
                "Drop the edited matrix", dataclasses.replace(editor.host.annotations, matrix=None)
            ),
        )
        hint = label("Rows spill into columns, in percent.", "muted", wrap=True)
        line = row(hint, self.slider, self._revert, button("Save CSV…", self._save))
        line.setStretch(1, 1)
        self.setLayout(column(self.table, line))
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
        self._show_cell()

    def _show_cell(self) -> None:
        down, across = self.table.currentRow(), self.table.currentColumn()
        self.slider.setEnabled(usable := 0 <= down != across >= 0)
        self.slider.show_value(100 * self._matrix.rows[down][across] if usable else 0.0, None)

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
