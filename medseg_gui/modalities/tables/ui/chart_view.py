"""A chart on which dragging draws a lasso."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.modalities.tables.report.charts import Chart
from medseg_gui.modalities.tables.settings import Lasso
from medseg_gui.widgets.editing.editable_figure import EditableFigure

_LEAST_PIXELS = 6  # A narrower lasso is a click.


class ChartView(EditableFigure):
    """With Shift held, dragging pans a zoomed chart instead."""

    lassoed = Signal(object)

    def __init__(self, zoomable: bool) -> None:
        super().__init__(zoomable)
        self._chart: Chart | None = None
        self.editor.drawn.connect(self._finish)

    def show_chart(self, chart: Chart | None, selected: Array | None) -> None:
        same, self._chart = chart is self._chart, chart
        if not (chart and chart.x):
            self.editor.stop_drawing()
        elif not same:
            self.editor.start_drawing("stroke", self._preview)
        self.show_figure(chart.lit(selected) if chart else None, keep_zoom=same)

    def _preview(self, points: Sequence[Point]) -> list[list[Point]]:
        """Where the height is no column's, the lasso takes a band."""
        if self.frame is None or (self._chart and self._chart.y):
            return [[*points, points[0]]]
        left, right, (bottom, top) = min(points)[0], max(points)[0], self.frame.y
        return [[(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]]

    def _finish(self, points: tuple[Point, ...]) -> None:
        if not ((chart := self._chart) and chart.x):
            return
        if np.ptp(self.to_screen(np.array(points))[:, 0]) < _LEAST_PIXELS:
            self.clicked.emit(*points[0])
            return
        x, y = ((scale and scale.column.name) or None for scale in (chart.x, chart.y))
        logarithmic = chart.x.logarithmic, bool(chart.y and chart.y.logarithmic)
        self.lassoed.emit(Lasso((x, y), logarithmic, points, chart.x.groups))
