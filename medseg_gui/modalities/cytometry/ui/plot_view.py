"""One plot of the sheet, in which gates are drawn and dragged. It only reports what the user did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent, QPainter, QPen

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Figure, Layer, Text
from medseg_gui.modalities.cytometry.gating.gates import ROOT, Dimension, Gate, Point, Polygon
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.plots.sheet import Placed
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Cytometry, Direction, Drawing, Keys, Selection
from medseg_gui.widgets.editing.editable_figure import EditableFigure
from medseg_gui.widgets.editing.shape_editor import Drag
from medseg_gui.widgets.editing.shapes import Shape
from medseg_gui.widgets.plots.figure_painter import font
from medseg_gui.widgets.plots.figure_view import figure_menu
from medseg_gui.widgets.plots.layer_painter import paint_layer

_NUDGE = 0.01  # Of an axis, for each arrow key.
_LEAST_SPAN = 4  # Screen pixels. A shorter drag makes no gate.
_CENTRED = ((0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7))


class PlotView(EditableFigure):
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
        self.placed, self.tool, self.active = placed, "", False
        self.gates: dict[str, Gate] = {}
        self.layers: Sequence[Layer] = ()
        self._selected = ""
        self.editor.picked.connect(lambda index: self.picked.emit(self._identity(index)))
        self.editor.opened.connect(lambda index: self.opened.emit(self._identity(index)))
        self.editor.drawn.connect(self._finish)
        self.editor.dragged.connect(self._drag)
        self.editor.dropped.connect(self.released)
        self.editor.corner_added.connect(self._add_corner)
        self.editor.corner_removed.connect(self._remove_corner)

    @property
    def selected(self) -> str:
        return self._selected

    @selected.setter
    def selected(self, identity: str) -> None:
        self._selected = identity
        self.editor.select(list(self.gates).index(identity) if identity in self.gates else -1)

    def show_plot(self, placed: Placed, figure: Figure, gates: dict[str, Gate]) -> None:
        old, self.placed = self.figure, placed
        if old is None or (old.title, old.x, old.y) != (figure.title, figure.x, figure.y):
            self.show_figure(replace(figure, layers=()))
            self.setAccessibleName(f"{figure.title}: {figure.x.title}, {figure.y.title}")
        self.show_layers(figure.layers, gates)

    def show_layers(self, layers: Sequence[Layer], gates: dict[str, Gate]) -> None:
        self.layers, self.gates = layers, gates
        self.editor.show_shapes([self._shape(gate) for gate in gates.values()])
        self.selected = self._selected

    def use(self, tool: str) -> None:
        self.tool = tool
        if not tool:
            self.editor.stop_drawing()
        elif self._clicks_corners:
            self.editor.start_drawing("corners")
        else:
            self.editor.start_drawing("span", self._preview)

    def keys(self) -> Keys:
        """The view puts a tool away and deletes a gate, since both concern every plot."""
        own = super().keys()
        for key in Selection.REMOVE.keys if not self.editor.sketched else ():
            own.pop(key, None)
        for key in Selection.CANCEL.keys if self.tool else ():
            own.pop(key, None)
        return {
            **Cytometry.MOVE_GATE.does(self._nudge, when=self.selected in self.gates),
            **own,
            **Drawing.FINISH.does(self._place_in_middle, when=self.tool and not self.editor.sketched),
        }

    def paint_under_shapes(self, painter: QPainter) -> None:
        assert self.frame
        colours = theme.current()
        painter.setFont(font(10))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.active:
            painter.setPen(QPen(colours.colour("accent", 1 if self.hasFocus() else 0.4), 1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        painter.setClipRect(self.frame.box.adjusted(-3, -3, 3, 3))
        for layer in self.layers:
            if isinstance(layer, Text):
                box = QRectF(painter.fontMetrics().boundingRect(layer.text)).adjusted(-2, 1, 2, -1)
                box.moveCenter(self.frame.place(layer.x, layer.y))
                painter.fillRect(box, colours.colour("panel", 0.7))
            paint_layer(painter, layer, self.frame, colours)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.activated.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()
        super().mousePressEvent(event)

    def open_menu(self, at: QPoint) -> None:
        if self.figure and self.frame:
            menu = figure_menu(self, replace(self.figure, layers=self.layers), self.size() * 1.5)
            self.menu_opening.emit(menu)
            menu.popup(at)

    @property
    def _clicks_corners(self) -> bool:
        return self.tool == "polygon" and len(self.placed.axes) == 2

    def _identity(self, index: int) -> str:
        return list(self.gates)[index] if index >= 0 else ROOT

    def _shape(self, gate: Gate) -> Shape:
        handles = tuple((x, y) for x, y in outlines.handles(gate, self.placed.scales).tolist())
        outline = outlines.outline(gate, self.placed.scales)
        return Shape(handles, outline=outline, is_polygon=isinstance(gate.shape, Polygon))

    def _preview(self, points: Sequence[Point]) -> list[Array]:
        axes = tuple(Dimension("", scale) for scale in self.placed.scales)
        shapes = outlines.sketched(self.tool, points, len(axes))
        return [outlines.outline(Gate("", "", ROOT, shape, axes), self.placed.scales) for shape in shapes]

    def _finish(self, points: Sequence[Point]) -> None:
        size = np.ptp(self.to_screen(np.array(points)), axis=0).max()
        if size > _LEAST_SPAN or self.tool == "quadrant":
            self.drawn.emit(list(points))

    def _place_in_middle(self) -> None:
        self.drawn.emit(list(_CENTRED if self._clicks_corners else _CENTRED[::2]))

    def _drag(self, drag: Drag) -> None:
        self.dragged.emit(drag.handle, drag.start, drag.at)

    def _nudge(self, direction: Direction) -> None:
        self.dragged.emit(None, (0.0, 0.0), (_NUDGE * direction[0], -_NUDGE * direction[1]))
        self.released.emit(True)

    def _add_corner(self, index: int, after: int, place: Point) -> None:
        gate = self.gates[self._identity(index)]
        self.reshaped.emit(outlines.with_vertex(gate, self.placed.scales, after, place))

    def _remove_corner(self, index: int, corner: int) -> None:
        self.reshaped.emit(outlines.without_vertex(self.gates[self._identity(index)], corner))
