"""The base of the tools that draw over a pyqtgraph view."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt

from medseg_gui.core.regions import Point

ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_STEP = 8  # Screen pixels.


class ViewOverlay(pg.GraphicsObject):  # type: ignore[misc]
    """Covers all that is in view, so that it is offered every click."""

    def __init__(self, view_box: pg.ViewBox, level: int) -> None:
        super().__init__()
        self._view_box = view_box
        self.setZValue(level)
        view_box.addItem(self, ignoreBounds=True)

    def boundingRect(self) -> QRectF:
        return QRectF(self._view_box.viewRect())

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()

    def arrow_step(self, key: int) -> Point:
        """How far an arrow key moves a point, in the view's units."""
        (across, down), (width, height) = ARROWS[Qt.Key(key)], self._view_box.viewPixelSize()
        return _STEP * across * width, _STEP * down * height * (1 if self._view_box.yInverted() else -1)
