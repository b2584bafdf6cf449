"""The shape editor laid over a figure: gates on a plot, a lasso on a chart."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import Point
from medseg_gui.widgets.commands import Keys, TakesKeys
from medseg_gui.widgets.editing.shape_editor import ShapeEditor
from medseg_gui.widgets.plots.figure_view import FigureView

_OVERHANG = 4  # Screen pixels by which a handle may stand out of the plot.


class EditableFigure(TakesKeys, FigureView):
    """What the editor does not use, and any drag with Shift, goes to the figure, which pans when zoomed."""

    def __init__(self, zoomable: bool) -> None:
        super().__init__(zoomable=zoomable)
        self.editor = ShapeEditor(self, self, on_picture=False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def to_screen(self, points: Array) -> Array:
        if self.frame is None:
            return points
        return np.stack([self.frame.across(points[:, 0]), self.frame.down(points[:, 1])], axis=1)

    def to_data(self, position: QPointF) -> Point:
        return self.frame.value_at(position) if self.frame else (position.x(), position.y())

    def middle(self) -> QPointF:
        return self.frame.box.center() if self.frame else QPointF()

    def redraw(self) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.editor.drawing else Qt.CursorShape.ArrowCursor)
        self.update()

    def keys(self) -> Keys:
        return self.editor.keys()

    def paint_under_shapes(self, painter: QPainter) -> None:
        """For what changes too often to be part of the figure."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.frame:
            with QPainter(self) as painter:
                self.paint_under_shapes(painter)
                painter.setClipRect(self.frame.box.adjusted(-_OVERHANG, -_OVERHANG, _OVERHANG, _OVERHANG))
                self.editor.paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        panning = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if not self.frame or panning or not self.editor.press(event.position(), event.button()):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.editor.move(event.position(), bool(event.buttons() & Qt.MouseButton.LeftButton)):
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self.editor.release(event.position()):
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.editor.double_click(event.position()):
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.editor.remove_corner(QPointF(event.pos())):
            self.open_menu(event.globalPos())
