"""The slice on screen, with its regions, objects, cells and rulers."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QWheelEvent

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.figure import USER, Line, Picture
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.objects.patches import Patch
from medseg_gui.modalities.images.report.pages import cell_lines
from medseg_gui.modalities.images.report.summary import colour_of, reading_metric
from medseg_gui.modalities.images.result import Result
from medseg_gui.modalities.images.settings import Bounds, ScaleLine
from medseg_gui.widgets.editing.picture_viewer import PictureViewer

_NOTCH = 120
_CLOSE_VIEW = 512  # Pixels. The network sees a smaller picture whole, at full detail.


class ImageCanvas(PictureViewer):
    resized = Signal(int)
    stepped = Signal(int)
    """Notches of the wheel, with Shift and with Ctrl."""

    def __init__(self) -> None:
        super().__init__()
        self.right_click_menu, self.editor.edges_only = False, True
        self._fill = pg.ImageItem(axisOrder="row-major")
        self._fill.setZValue(1)
        self.view_box.addItem(self._fill, ignoreBounds=True)
        self._labels: list[pg.TextItem] = []
        self._turned, self._aspect = 0, 1.0
        self.canvas.viewport().installEventFilter(self)

    def show_image(self, image: Image | None) -> None:
        self.show_picture(Picture(image.rgb) if image else None)
        if image and image.pixel_aspect != self._aspect:
            self._aspect = image.pixel_aspect
            self.view_box.setAspectLocked(True, 1 / self._aspect)

    def in_view(self, image: Image) -> Bounds | None:
        """What is on screen, if that is a small part of a large picture."""
        corners = np.clip(np.transpose(self.view_box.viewRange()), 0, image.shape[::-1])
        left, top, right, bottom = np.r_[np.floor(corners[0]), np.ceil(corners[1])].astype(int).tolist()
        is_close = 0 < 2 * (right - left) * (bottom - top) < image.shape[0] * image.shape[1]
        return (left, top, right, bottom) if is_close and max(image.shape) > _CLOSE_VIEW else None

    def show_findings(
        self, result: Result | None, frame: int, preview: Patch | None, scale: ScaleLine | None
    ) -> None:
        lines: list[Line] = []
        self._fill.clear()
        while self._labels:
            self.view_box.removeItem(self._labels.pop())
        if result:
            if frame == result.frame:
                lines += self._analysed_lines(result)
            for index, picked in enumerate(result.objects):
                if part := picked.on(frame):
                    lines.append(part.patch.line(colour_of(index)))
            for each in result.readings:
                if each.ruler.frame == frame:
                    x, y = np.transpose(each.ruler.points)
                    lines.append(Line(x, y, USER, width=2))
                    self._label(reading_metric(result, each).text, x[1], y[1])
        if scale:
            x, y = np.transpose([scale.start, scale.end])
            lines.append(Line(x, y, USER, width=3))
        if preview:
            lines.append(Line(*preview.edge, "#ffffff", width=1))
        self.show_lines(lines)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QWheelEvent):
            return False
        signals = {
            Qt.KeyboardModifier.ShiftModifier: self.resized,
            Qt.KeyboardModifier.ControlModifier: self.stepped,
        }
        if (signal := signals.get(event.modifiers())) is None:
            return False
        self._turned += event.angleDelta().x() + event.angleDelta().y()  # Some systems turn it sideways.
        if notches := int(self._turned / _NOTCH):
            self._turned = 0
            signal.emit(notches)
        return True

    def _analysed_lines(self, result: Result) -> list[Line]:
        lines = cell_lines(result.cells) if result.cells else []
        if comparison := result.comparison:
            self._fill.setImage(
                disagreement(comparison.ours, comparison.theirs), autoLevels=False, levels=None
            )
            self._fill.setRect(0, 0, *result.image.shape[::-1])
            lines.append(comparison.reference.line(USER))
        return lines

    def _label(self, text: str, x: float, y: float) -> None:
        item = pg.TextItem(text, USER, anchor=(0, 1), fill=pg.mkBrush(0, 0, 0, 170))
        item.setPos(x, y)
        self.view_box.addItem(item, ignoreBounds=True)
        self._labels.append(item)
