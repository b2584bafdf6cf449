"""A chart on which dragging draws a lasso."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPolygonF

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER
from medseg_gui.modalities.tables.report.charts import Chart
from medseg_gui.modalities.tables.settings import Lasso
from medseg_gui.widgets import theme
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.plots.layer_painter import pen

_LEAST_PIXELS = 6


class ChartView(FigureView):
    """With Shift held, dragging pans a zoomed chart instead."""

    lassoed = Signal(object)

    def __init__(self, zoomable: bool) -> None:
        super().__init__(zoomable=zoomable)
        self._chart: Chart | None = None
        self._trail: list[QPointF] = []

    def show_chart(self, chart: Chart | None, selected: Array | None) -> None:
        same, self._chart = chart is self._chart, chart
        self.setCursor(Qt.CursorShape.CrossCursor if chart and chart.x else Qt.CursorShape.ArrowCursor)
        self.show_figure(chart.lit(selected) if chart else None, keep_zoom=same)

    def cancel_lasso(self) -> bool:
        drawing, self._trail = bool(self._trail), []
        self.update()
        return drawing

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        panning = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.button() == Qt.MouseButton.LeftButton and self._chart and self._chart.x and not panning:
            self._trail = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._trail:
            super().mouseMoveEvent(event)
        elif (event.position() - self._trail[-1]).manhattanLength() >= 3:
            self._trail.append(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, chart = self._trail, self._chart
        self.cancel_lasso()
        if QPolygonF(trail).boundingRect().width() < _LEAST_PIXELS or not (chart and chart.x and self.frame):
            super().mouseReleaseEvent(event)
            return
        self._pressed = None  # A lasso that ends where it began is no click.
        x, y = (scale.column.name if scale and scale.column else None for scale in (chart.x, chart.y))
        logarithmic = chart.x.logarithmic, bool(chart.y and chart.y.logarithmic)
        self.lassoed.emit(Lasso((x, y), logarithmic, tuple(map(self.frame.value_at, trail))))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if len(self._trail) > 1 and self._chart and self.frame:
            outline = QPolygonF(self._trail)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(pen(theme.current(), USER, 1.5))
                painter.setBrush(theme.current().colour(USER, 0.15))
                if self._chart.y:
                    painter.drawPolygon(outline)
                else:
                    band = outline.boundingRect()
                    band.setTop(self.frame.box.top())
                    band.setBottom(self.frame.box.bottom())
                    painter.drawRect(band)
