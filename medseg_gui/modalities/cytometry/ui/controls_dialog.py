"""The single-stain tubes as they were found, for correction before their matrix is used."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import AUTOMATIC, USER, Axis, Band, Boxes, Figure, Layer
from medseg_gui.core.report import Table
from medseg_gui.modalities.cytometry import spillover
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Matrix, Scale
from medseg_gui.modalities.cytometry.gating.populations import UNGATED
from medseg_gui.modalities.cytometry.gating.scales import forward, inverse, quick_forward, ticks
from medseg_gui.modalities.cytometry.plots.sheet import automatic_scale
from medseg_gui.modalities.cytometry.spillover import ControlTube
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Question
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import column, label, row
from medseg_gui.widgets.plots.figure_view import FigureView

_BARS = 128


class ControlsDialog(Question):
    def __init__(
        self, parent: QWidget, tubes: Sequence[ControlTube], use: Callable[[Matrix], object]
    ) -> None:
        super().__init__(parent, "Compensation from controls", "Use this matrix…")
        self.resize(860, 540)
        self._tubes, self._left_out, self._use = list(tubes), set[int](), use
        self._matrix: Matrix | None = None
        self._detectors = spillover.detectors_of([tube.sample for tube in tubes])
        self.tubes, self.histogram, self.table = (
            QTableWidget(len(tubes), 2),
            FigureView(zoomable=False),
            TableView(),
        )
        self.tubes.setHorizontalHeaderLabels(["Tube", "Dye"])
        self.tubes.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.tubes.verticalHeader().hide()
        self.tubes.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.dyes = [ComboBox() for _ in tubes]
        for index, (tube, dye) in enumerate(zip(tubes, self.dyes, strict=True)):
            dye.addItem("Unstained", "")
            for channel in self._detectors:
                dye.addItem(channel.title, channel.name)
            dye.addItem("Leave out", None)
            dye.setCurrentIndex(dye.findData(tube.dye))
            dye.currentIndexChanged.connect(partial(self._change_dye, index))
            self.tubes.setItem(index, 0, QTableWidgetItem(tube.name))
            self.tubes.setCellWidget(index, 1, dye)
        self.limit, self.note = ComboBox(), label(role="muted", wrap=True)
        self.limit.addItems(
            ["A click sets where the positives start", "A click sets where the negatives end"]
        )
        top = row(self.tubes, column(self.histogram, self.limit))
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        layout = column(top, self.table, self.note, self.footer(), margin=MARGIN)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self.tubes.setCurrentCell(next((n for n, tube in enumerate(tubes) if tube.dye), 0), 0)
        self.tubes.currentCellChanged.connect(self._show_tube)
        self.histogram.clicked.connect(self._set_limit)
        self._compute()

    def accept(self) -> None:
        if self._matrix:
            super().accept()
            self._use(self._matrix)

    def _change_dye(self, index: int, *_: object) -> None:
        dye = self.dyes[index].currentData()
        self._left_out = self._left_out | {index} if dye is None else self._left_out - {index}
        self._tubes[index] = spillover.with_dye(self._tubes[index], dye or "")
        self.tubes.setCurrentCell(index, 0)
        self._compute()

    def _set_limit(self, place: float, _: float) -> None:
        if (tube := self._tubes[at := self.tubes.currentRow()]).dye:
            value, start, end = float(inverse(self._scale(tube), place)), tube.positive_from, tube.negative_to
            if self.limit.currentIndex() == 0:
                start, end = value, None if end is None else min(end, value)
            else:
                start, end = max(start, value), value
            self._tubes[at] = replace(tube, positive_from=start, negative_to=end)
            self._compute()

    def _compute(self) -> None:
        try:
            self._matrix, notes = spillover.matrix_of(
                [t for n, t in enumerate(self._tubes) if n not in self._left_out]
            )
        except UserError as error:
            self._matrix, notes = None, [str(error)]
        self.table.show_table(_in_per_cent(self._matrix) if self._matrix else Table("", (), ()))
        self.note.setText(" ".join(notes) or "Rows spill into columns, in per cent.")
        self.confirm.setEnabled(self._matrix is not None)
        self._show_tube()

    def _scale(self, tube: ControlTube) -> Scale:
        return automatic_scale(tube.sample, Dimension(tube.dye or self._detectors[0].name, matrix="none"))

    def _show_tube(self, *_: object) -> None:
        tube = self._tubes[self.tubes.currentRow()]
        channel, scale = tube.sample.channel(tube.dye or self._detectors[0].name), self._scale(tube)
        counts, edges = np.histogram(
            np.nan_to_num(quick_forward(scale, tube.values(channel.name))).clip(0, 1), _BARS, (0, 1)
        )
        layers: list[Layer] = [
            Band(edges.repeat(2)[1:-1], np.zeros(2 * _BARS), counts.repeat(2), UNGATED, opacity=0.8)
        ]
        top = 1.05 * float(counts.max())
        if tube.dye:
            start = float(forward(scale, tube.positive_from))
            layers.append(Boxes([start], [1], [0], [top], USER, "Positive", 0.25))
        if tube.negative_to is not None:
            layers.append(
                Boxes([0], [float(forward(scale, tube.negative_to))], [0], [top], AUTOMATIC, "Negative", 0.25)
            )
        across = Axis(channel.title, limits=(0, 1), ticks=ticks(scale))
        self.histogram.show_figure(Figure("", across, Axis("Events", limits=(0, top)), layers))


def _in_per_cent(matrix: Matrix) -> Table:
    """As the page of compensation shows it."""
    table = spillover.matrix_table(matrix)
    rows = [[dye, *(100 * share for share in shares)] for dye, *shares in table.rows]
    return replace(table, rows=rows, digits=2)
