"""A line over the picture that is moved by its ends or its middle."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QSignalBlocker, Signal

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER
from medseg_gui.modalities.thermal.settings import Segment
from medseg_gui.widgets.commands import Direction, Keys, Thermal

_SHARES = ((1, 0), (0, 1), (1, 1))
"""How far each handle moves the two ends."""


class LineHandles(QObject):
    moved = Signal(object, object)
    """The new segment, and the drag that it belongs to."""

    def __init__(self, view_box: pg.ViewBox, parent: QObject) -> None:
        super().__init__(parent)
        self._ends: Array | None = None
        self._gesture = object()
        self._handles = [
            pg.TargetItem(size=13, symbol=symbol, pen=pg.mkPen("#000000"), brush=pg.mkBrush(USER))
            for symbol in "sod"
        ]
        for index, handle in enumerate(self._handles):
            handle.setZValue(200)
            handle.sigPositionChanged.connect(partial(self._drag, index))
            handle.sigPositionChangeFinished.connect(self._release)
            view_box.addItem(handle, ignoreBounds=True)
        self.show_line(None)

    def show_line(self, line: Segment | None) -> None:
        self._ends = None if line is None else np.array(line)
        for index, handle in enumerate(self._handles):
            handle.setVisible(line is not None)
            if self._ends is not None and not handle.moving:
                with QSignalBlocker(handle):
                    handle.setPos(*np.average(self._ends, 0, _SHARES[index]))

    def keys(self) -> Keys:
        keys: Keys = {}
        for index, command in enumerate((Thermal.MOVE_START, Thermal.MOVE_END, Thermal.MOVE_LINE)):
            keys |= command.does(partial(self._shift, index), when=self._ends is not None)
        return keys

    def _drag(self, index: int, handle: pg.TargetItem) -> None:
        if self._ends is not None:
            self._shift(index, np.array(tuple(handle.pos())) - np.average(self._ends, 0, _SHARES[index]))

    def _shift(self, index: int, step: Array | Direction) -> None:
        assert self._ends is not None
        (x0, y0), (x1, y1) = (self._ends + np.outer(_SHARES[index], step)).round(2).tolist()
        self.show_line(((x0, y0), (x1, y1)))
        self.moved.emit(((x0, y0), (x1, y1)), self._gesture)

    def _release(self) -> None:
        self._gesture = object()
