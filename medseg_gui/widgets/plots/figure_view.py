"""A figure on screen: the wheel zooms, dragging pans, and a right click copies or saves it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QGuiApplication,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from medseg_gui.core.export_folder import refuse_overwriting
from medseg_gui.core.figure import Figure
from medseg_gui.core.files import replacing
from medseg_gui.widgets import theme
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.plots.axes import Frame, Span
from medseg_gui.widgets.plots.figure_painter import figure_image, paint_figure, save_figure


def figure_menu(
    parent: QWidget, figure: Figure, size: QSize, spans: tuple[Span, Span] | None = None
) -> QMenu:
    """Copy and save, for anything that can be given as a figure. The menu deletes itself when closed."""

    def save(suffix: str) -> None:
        if path := dialogs.file_to_save(parent, "Save the figure", Path(f"figure{suffix}")):
            refuse_overwriting(path, dialogs.files_in_use(parent))
            with replacing(path) as temporary:
                save_figure(figure, size, spans, temporary)

    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addAction("Copy", lambda: QGuiApplication.clipboard().setImage(figure_image(figure, size, spans)))
    menu.addAction("Save as PNG…", partial(save, ".png"))
    menu.addAction("Save as SVG…", partial(save, ".svg"))
    return menu


class FigureView(QWidget):
    clicked = Signal(float, float)
    hovered = Signal(float, float)
    left = Signal()

    def __init__(self, figure: Figure | None = None, zoomable: bool = True) -> None:
        """Inside a scrolling page it should not be zoomable, so that the wheel scrolls."""
        super().__init__()
        self.figure, self._zoomable = figure, zoomable
        self.frame: Frame | None = None
        """Where the data was last painted: for subclasses that draw or pick on top."""
        self._spans: tuple[Span, Span] | None = None
        self._pixmap: QPixmap | None = None
        self._cursor: float | None = None
        self._pressed: tuple[QPointF, Frame] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.themes().changed.connect(self._redraw)

    def show_figure(self, figure: Figure | None, keep_zoom: bool = False) -> None:
        self.figure = figure
        self._zoom(self._spans if keep_zoom else None)

    def show_cursor(self, x: float | None) -> None:
        """An upright line that moves without the figure being drawn again."""
        self._cursor = x
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure is None or self.size().isEmpty():
            return
        ratio = self.devicePixelRatioF()
        if self._pixmap is None or self._pixmap.size() != self.size() * ratio:
            self._pixmap = QPixmap(self.size() * ratio)
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(theme.current().colour("panel"))
            with QPainter(self._pixmap) as painter:
                self.frame = paint_figure(
                    painter, self.figure, QRectF(self.rect()), theme.current(), self._spans
                )
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._pixmap)
            if self._cursor is not None and self.frame:
                across, box = float(self.frame.across(self._cursor)), self.frame.box
                painter.setClipRect(box)
                painter.setPen(theme.current().colour("ink"))
                painter.drawLine(QLineF(across, box.top(), across, box.bottom()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not (self._zoomable and self.frame):
            event.ignore()
            return
        factor = 0.999 ** event.angleDelta().y()
        x, y = (
            (centre + (span[0] - centre) * factor, centre + (span[1] - centre) * factor)
            for centre, span in zip(
                self.frame.value_at(event.position()), (self.frame.x, self.frame.y), strict=True
            )
        )
        if x[0] != x[1] and y[0] != y[1]:
            self._zoom((x, y))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.frame:
            self._pressed = event.position(), self.frame

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed and self._spans:
            start, frame = self._pressed
            (from_x, from_y), (to_x, to_y) = frame.value_at(start), frame.value_at(event.position())
            left, down = from_x - to_x, from_y - to_y
            self._zoom(((frame.x[0] + left, frame.x[1] + left), (frame.y[0] + down, frame.y[1] + down)))
        elif self.frame and self.frame.box.contains(event.position()):
            self.hovered.emit(*self.frame.value_at(event.position()))

    def leaveEvent(self, event: object) -> None:
        self.left.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed and (event.position() - pressed[0]).manhattanLength() < 4:
            self.clicked.emit(*pressed[1].value_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoom(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.open_menu(event.globalPos())

    def open_menu(self, at: QPoint) -> None:
        if self.figure:
            menu = figure_menu(self, self.figure, self.size(), self._spans)
            if self._spans:
                menu.addAction("Show all", lambda: self._zoom(None))
            menu.popup(at)

    def _zoom(self, spans: tuple[Span, Span] | None) -> None:
        self._spans = spans
        self._redraw()

    def _redraw(self) -> None:
        self._pixmap = None
        self.frame = self.frame if self.figure else None
        self.update()
