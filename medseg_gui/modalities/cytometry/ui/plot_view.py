"""One plot of the sheet, in which gates are drawn and dragged. It only reports what the user did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER, Figure, Layer, Line, Points, Text
from medseg_gui.modalities.cytometry.gating.gates import ROOT, Dimension, Gate, Point, Polygon
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.plots.sheet import Placed
from medseg_gui.widgets import theme
from medseg_gui.widgets.plots.figure_painter import font
from medseg_gui.widgets.plots.figure_view import FigureView, figure_menu
from medseg_gui.widgets.plots.layer_painter import paint_layer, polygon

_REACH = 8  # Screen pixels within which the pointer is on a handle or an edge.
_FINENESS = 12
_NUDGES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_CENTRED = ((0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7))


class PlotView(FigureView):
    """The axes are painted once, and only the events and gates again during a drag."""

    activated = Signal()
    picked = Signal(str)
    opened = Signal(str)
    drawn = Signal(object)
    """The corners of a polygon, or the two ends of a drag."""
    dragged = Signal(object, object, object)
    """The handle or None, where the drag began, and where it is."""
    released = Signal(bool)
    """Whether the drag counts."""
    reshaped = Signal(object)
    menu_opening = Signal(object)

    def __init__(self, placed: Placed) -> None:
        super().__init__(zoomable=False)
        self.placed, self.tool, self.selected, self.active = placed, "", "", False
        self.gates: dict[str, Gate] = {}
        self.layers: Sequence[Layer] = ()
        self._sketch: list[Point] = []
        self._tip: Point = (0, 0)
        self._grip: tuple[int | None, Point] | None = None
        self._moved = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_plot(self, placed: Placed, figure: Figure, gates: dict[str, Gate]) -> None:
        old, self.placed = self.figure, placed
        if old is None or (old.title, old.x, old.y) != (figure.title, figure.x, figure.y):
            self.show_figure(replace(figure, layers=()))
            self.setAccessibleName(f"{figure.title}: {figure.x.title}, {figure.y.title}")
        self.show_layers(figure.layers, gates)

    def show_layers(self, layers: Sequence[Layer], gates: dict[str, Gate]) -> None:
        self.layers, self.gates = layers, gates
        self.update()

    def use(self, tool: str) -> None:
        self.tool, self._sketch = tool, []
        self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.frame is None:
            return
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setFont(font(10))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.active:
                painter.setPen(QPen(colours.colour("accent", 1 if self.hasFocus() else 0.4), 1))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            painter.setClipRect(self.frame.box.adjusted(-3, -3, 3, 3))
            for layer in (*self.layers, *self._editing_layers()):
                if isinstance(layer, Text):
                    box = QRectF(painter.fontMetrics().boundingRect(layer.text)).adjusted(-2, 1, 2, -1)
                    box.moveCenter(self.frame.place(layer.x, layer.y))
                    painter.fillRect(box, colours.colour("panel", 0.7))
                paint_layer(painter, layer, self.frame, colours)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.activated.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.frame is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self.activated.emit()
        at = self._tip = self.frame.value_at(event.position())
        if not self.tool:
            if (handle := self._handle_near(event.position())) is None:
                self.picked.emit(self._gate_at(event.position()))
            self._grip, self._moved = ((handle, at) if self.selected in self.gates else None), False
        elif (
            len(self._sketch) > 2
            and self._distances(np.array(self._sketch[:1]), event.position())[0] < _REACH
        ):
            self._finish(self._sketch)
        else:
            self._sketch.append(at)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.frame is None:
            return
        at = self._tip = self.frame.value_at(event.position())
        if self._grip:
            self._moved |= self._distances(np.array([self._grip[1]]), event.position())[0] > 2
            if self._moved:
                self.dragged.emit(*self._grip, at)
        elif self._sketch:
            freehand = self._clicks_corners and event.buttons() & Qt.MouseButton.LeftButton
            if freehand and self._distances(np.array(self._sketch[-1:]), event.position())[0] > 2 * _REACH:
                self._sketch.append(at)
            self.update()
        elif self.frame.box.contains(event.position()):
            self.hovered.emit(*at)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip:
            self._grip = None
            if self._moved:
                self.released.emit(True)
        elif self._sketch and not self._clicks_corners:
            start, self._sketch = self._sketch[0], []
            if self.tool == "quadrant" or self._distances(np.array([start]), event.position())[0] > 4:
                self._finish([start, self._tip])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        gate, at = self.gates.get(self.selected), event.position()
        if self._sketch:
            self._finish(self._sketch)
        elif (
            self.frame
            and gate
            and isinstance(gate.shape, Polygon)
            and (edge := self._edge_near(gate, at)) is not None
        ):
            if self._handle_near(at) is None:
                self.reshaped.emit(
                    outlines.with_vertex(gate, self.placed.scales, edge, self.frame.value_at(at))
                )
        elif self.frame and (identity := self._gate_at(at)):
            self.opened.emit(identity)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.figure is None or self.frame is None:
            return
        gate, handle = self.gates.get(self.selected), self._handle_near(QPointF(event.pos()))
        if gate and handle is not None and isinstance(gate.shape, Polygon) and len(gate.shape.points) > 3:
            self.reshaped.emit(outlines.without_vertex(gate, handle))
            return
        menu = figure_menu(self, replace(self.figure, layers=self.layers), self.size() * 1.5)
        self.menu_opening.emit(menu)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter closes a polygon, or places a gate in the middle. Arrows move the selected gate."""
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape and self._grip:
            self._grip = None
            self.released.emit(False)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.tool:
            corners = [_CENTRED[index] for index in ((0, 1, 3, 2) if self._clicks_corners else (0, 3))]
            self._finish(self._sketch or corners)
        elif key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and self._sketch:
            del self._sketch[-1]
            self.update()
        elif key in _NUDGES and self.selected in self.gates:
            self.dragged.emit(None, (0.0, 0.0), tuple(0.01 * step for step in _NUDGES[key]))
            self.released.emit(True)
        else:
            event.ignore()

    @property
    def _clicks_corners(self) -> bool:
        return self.tool == "polygon" and len(self.placed.axes) == 2

    def _finish(self, points: list[Point]) -> None:
        if len(set(points)) > 2 or not self._clicks_corners:
            self._sketch = []
            self.drawn.emit(points)

    def _editing_layers(self) -> list[Layer]:
        scales, lines, dots = self.placed.scales, [], np.zeros((0, 2))
        if self._sketch and self._clicks_corners:
            lines, dots = [np.array([*self._sketch, self._tip])], np.array(self._sketch)
        elif self._sketch:
            axes = tuple(Dimension("", scale) for scale in scales)
            shapes = outlines.sketched(self.tool, [self._sketch[0], self._tip], len(axes))
            lines = [outlines.outline(Gate("", "", ROOT, shape, axes), scales) for shape in shapes]
        elif gate := self.gates.get(self.selected):
            lines, dots = [outlines.outline(gate, scales, 6)], outlines.handles(gate, scales)
        return [
            *(Line(line[:, 0], line[:, 1], USER, width=1.8) for line in lines),
            Points(dots[:, 0], dots[:, 1], USER, size=7),
        ]

    def _distances(self, places: Array, to: QPointF) -> Array:
        assert self.frame
        return np.asarray(
            np.hypot(self.frame.across(places[:, 0]) - to.x(), self.frame.down(places[:, 1]) - to.y())
        )

    def _handle_near(self, position: QPointF) -> int | None:
        if self.selected not in self.gates:
            return None
        distances = self._distances(outlines.handles(self.gates[self.selected], self.placed.scales), position)
        return int(distances.argmin()) if (distances < _REACH).any() else None

    def _edge_near(self, gate: Gate, position: QPointF) -> int | None:
        distances = self._distances(outlines.outline(gate, self.placed.scales, 4 * _FINENESS)[:-1], position)
        return int(distances.argmin()) // (4 * _FINENESS) if distances.min() < _REACH / 2 else None

    def _gate_at(self, position: QPointF) -> str:
        """The smallest gate under the pointer, or none."""
        assert self.frame
        found = []
        for identity, gate in self.gates.items():
            points = outlines.outline(gate, self.placed.scales)
            shape = polygon(self.frame.across(points[:, 0]), self.frame.down(points[:, 1]))
            on_edge = isinstance(gate.shape, Polygon) and self._edge_near(gate, position) is not None
            if on_edge or shape.containsPoint(position, Qt.FillRule.OddEvenFill):
                found.append((float(np.ptp(points, axis=0).prod()), identity))
        return min(found)[1] if found else ROOT
