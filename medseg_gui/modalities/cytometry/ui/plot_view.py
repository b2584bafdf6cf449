"""One plot of the sheet, in which gates are drawn and dragged. It only reports what the user did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent, QPainter, QPen, QWheelEvent

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Figure, Layer
from medseg_gui.modalities.cytometry.gating.gates import ROOT, Box, Dimension, Gate, Point, Polygon
from medseg_gui.modalities.cytometry.gating.scales import ticks
from medseg_gui.modalities.cytometry.layout import Span
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.plots.sheet import WHOLE, Placed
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
_REST_MILLISECONDS = 120
_LEAST_ZOOM = 1e-3  # Of a scale.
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
    zoomed = Signal(object)
    """The spans, once the wheel or the mouse has come to rest."""
    enlarging = Signal()
    carried = Signal(QPoint)
    """It was dragged by its title to this place on the screen."""

    def __init__(self, placed: Placed) -> None:
        super().__init__(zoomable=False)
        self.placed, self.tool, self.active = placed, "", False
        self.gates: dict[str, Gate] = {}
        self.events: Sequence[Layer] = ()
        self._outlines: Sequence[Layer] = ()
        self._selected, self.enlarged = "", False
        self._resting = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._resting.timeout.connect(lambda: self.zoomed.emit(self.placed.spans))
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

    def show_plot(self, placed: Placed, figure: Figure) -> None:
        """Its layers follow by `show_layers`. A zoom that is under way carries on."""
        old, before, self.placed = self.figure, self.placed, placed
        if old is None or (old.title, old.x, old.y) != (figure.title, figure.x, figure.y):
            self.show_figure(figure)
            self.setAccessibleName(f"{figure.title}: {figure.x.title}, {figure.y.title}")
        if before.plot != placed.plot:
            self._resting.stop()
        elif self._resting.isActive():
            self._show_spans(before.spans)

    def show_layers(self, events: Sequence[Layer], outlined: Sequence[Layer], gates: dict[str, Gate]) -> None:
        self.events, self._outlines, self.gates = events, outlined, gates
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
            **Cytometry.ZOOM.does(lambda factor: self._scale_by(factor, self.middle())),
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
        painter.setClipRect(self.frame.box.adjusted(-1, -1, 1, 1))
        for layer in (*self.events, *self._outlines):
            paint_layer(painter, layer, self.frame, colours)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.activated.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pressed:
            super().mouseMoveEvent(event)
        elif self._is_held_by_title:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        else:
            start, frame = self._pressed
            shift = np.subtract(frame.value_at(start), frame.value_at(event.position()))
            self._look_at(np.array([frame.x, frame.y]) + shift[:, None])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_held_by_title:
            self.redraw()
            self.carried.emit(event.globalPosition().toPoint())
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.editor.double_click(event.position()) and not self.tool:
            self.enlarging.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """In the sheet the wheel scrolls, unless Ctrl is held."""
        if self.enlarged or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._scale_by(0.9985 ** event.angleDelta().y(), event.position())
        else:
            event.ignore()

    @property
    def _is_held_by_title(self) -> bool:
        return self._pressed is not None and self._pressed[0].y() < self._pressed[1].box.top()

    def _scale_by(self, factor: float, around: QPointF) -> None:
        if self.frame:
            centre, spans = np.array(self.frame.value_at(around))[:, None], np.array(self.placed.spans)
            if factor > 1 or np.ptp(spans, axis=1).min() > _LEAST_ZOOM:
                self._look_at(centre + (spans - centre) * factor)

    def _look_at(self, wanted: Array) -> None:
        """At once, with the picture that there is. The events are binned again when the view rests."""
        sizes = np.minimum(np.ptp(wanted, axis=1), 1)
        starts = wanted[:, 0].clip(0, 1 - sizes)
        x, y = (
            (start, min(start + size, 1)) for start, size in zip(starts.tolist(), sizes.tolist(), strict=True)
        )
        if (spans := (x, y if len(self.placed.axes) == 2 else WHOLE[1])) != self.placed.spans:
            self._show_spans(spans)
            self._resting.start()

    def _show_spans(self, spans: tuple[Span, Span]) -> None:
        assert self.figure is not None
        self.placed = replace(self.placed, spans=spans)
        x, *y = (
            replace(axis, limits=span, ticks=ticks(scale, span))
            for axis, scale, span in zip(
                (self.figure.x, self.figure.y), self.placed.scales, spans, strict=False
            )
        )
        self.show_figure(replace(self.figure, x=x, y=y[0] if y else self.figure.y))

    def open_menu(self, at: QPoint) -> None:
        if self.figure and self.frame:
            menu = figure_menu(
                self, replace(self.figure, layers=[*self.events, *self._outlines]), self.size() * 1.5
            )
            self.menu_opening.emit(menu)
            menu.popup(at)

    @property
    def _clicks_corners(self) -> bool:
        return self.tool == "polygon" and len(self.placed.axes) == 2

    def _identity(self, index: int) -> str:
        return list(self.gates)[index] if index >= 0 else ROOT

    def _shape(self, gate: Gate) -> Shape:
        places = outlines.handles(gate, self.placed.scales).reshape(-1, 2)
        if isinstance(
            gate.shape, Box
        ):  # A range's handles have no height of their own, so they stay in view.
            places = places.clip(*np.array(self.placed.spans).T)
        handles = tuple((x, y) for x, y in places.tolist())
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
        (left, right), (bottom, top) = self.placed.spans
        corners = [(left + x * (right - left), bottom + y * (top - bottom)) for x, y in _CENTRED]
        self.drawn.emit(corners if self._clicks_corners else corners[::2])

    def _drag(self, drag: Drag) -> None:
        self.dragged.emit(drag.handle, drag.start, drag.at)

    def _nudge(self, direction: Direction) -> None:
        across, up = (_NUDGE * np.ptp(self.placed.spans, axis=1)).tolist()
        self.dragged.emit(None, (0.0, 0.0), (across * direction[0], -up * direction[1]))
        self.released.emit(True)

    def _add_corner(self, index: int, after: int, place: Point) -> None:
        gate = self.gates[self._identity(index)]
        self.reshaped.emit(outlines.with_vertex(gate, self.placed.scales, after, place))

    def _remove_corner(self, index: int, corner: int) -> None:
        self.reshaped.emit(outlines.without_vertex(self.gates[self._identity(index)], corner))
