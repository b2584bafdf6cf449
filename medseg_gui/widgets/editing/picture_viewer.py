"""A picture with overlays and outlines. The wheel zooms and dragging pans."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import lookup_table
from medseg_gui.core.figure import Line, Picture, picture_figure
from medseg_gui.widgets import theme
from medseg_gui.widgets.editing.picture_overlay import PictureOverlay
from medseg_gui.widgets.parts import row
from medseg_gui.widgets.plots.figure_painter import SCALE_WIDTH, paint_scale
from medseg_gui.widgets.plots.figure_view import figure_menu
from medseg_gui.widgets.plots.layer_painter import limits_of


class _ColourScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._picture: Picture | None = None
        self.setFixedWidth(SCALE_WIDTH)

    def show_scale(self, picture: Picture | None) -> None:
        def look(each: Picture | None) -> object:
            return each and (each.colour_map, each.limits, each.scale)

        if look(picture) != look(self._picture):
            self.update()
        self._picture = picture
        self.setVisible(bool(picture and picture.scale))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture:
            area = QRectF(0, 0, self.width(), min(260, self.height() - 24))
            area.moveCenter(QRectF(self.rect()).center())
            with QPainter(self) as painter:
                paint_scale(painter, self._picture, area, theme.current())


class _Canvas(pg.GraphicsView):  # type: ignore[misc]
    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # Keys are the tab's.


class PictureViewer(QWidget):
    hovered = Signal(int, int)
    """The row and column under the pointer."""
    left = Signal()
    clicked = Signal(float, float, object)
    """x, y and the button of a click on the picture that the shape editor did not use."""

    def __init__(self) -> None:
        super().__init__()
        self.right_click_menu = True
        """Turn it off where a right click means something else; the menu key still opens it."""
        self.for_export: Callable[[Array], Array] = lambda values: values
        """Applied to a picture that is copied or saved: to blank an identifier, say."""
        self.canvas = _Canvas()
        self.canvas.setAcceptDrops(False)  # Dropped files go on to the window.
        self.canvas.setAccessibleName("Picture")
        self.view_box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0.01)
        self.canvas.setCentralItem(self.view_box)
        self.canvas.scene().sigMouseMoved.connect(self._hover)
        self.canvas.scene().sigMouseClicked.connect(self._click)
        self._shapes = PictureOverlay(self.view_box, 100)
        self.editor = self._shapes.editor
        self._scale = _ColourScale()
        self._base, self._overlay = pg.ImageItem(axisOrder="row-major"), pg.ImageItem(axisOrder="row-major")
        self._curves: list[pg.PlotCurveItem] = []
        self.view_box.addItem(self._base)
        self.view_box.addItem(self._overlay, ignoreBounds=True)
        self._picture: Picture | None = None
        self._tint: Picture | None = None
        self._lines: Sequence[Line] = ()
        self._size: object = None
        self.setLayout(row(self.canvas, self._scale, spacing=0))
        self.setFocusProxy(self.canvas)
        theme.themes().changed.connect(self._follow_theme)
        self._follow_theme()

    def show_picture(self, picture: Picture | None) -> None:
        """The zoom is kept while pictures are of one size."""
        if picture and picture.values.ndim == 2:
            picture = replace(picture, limits=limits_of(picture))
        self._picture = picture
        _fill(self._base, picture)
        self._show_scale()
        if (size := picture and picture.bounds) != self._size:
            self._size = size
            self.fit()

    def show_overlay(self, overlay: Picture | Array | None) -> None:
        """RGBA bytes over the picture, or a picture whose colour scale then replaces the first's."""
        self._tint = Picture(overlay) if isinstance(overlay, np.ndarray) else overlay
        _fill(self._overlay, self._tint)
        self._show_scale()

    def show_lines(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        while len(self._curves) < len(lines):
            self._curves.append(pg.PlotCurveItem())
            self.view_box.addItem(self._curves[-1], ignoreBounds=True)
        for index, curve in enumerate(self._curves):
            curve.setVisible(index < len(lines))
            if index < len(lines):
                line = lines[index]
                style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
                pen = pg.mkPen(
                    theme.current().colour(line.colour),
                    width=line.width * self.devicePixelRatioF(),
                    style=style,
                )
                curve.setData(np.asarray(line.x, float), np.asarray(line.y, float), pen=pen, connect="finite")

    def fit(self) -> None:
        self.view_box.enableAutoRange()

    def leaveEvent(self, event: object) -> None:
        self.left.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        used = by_mouse and (not self.right_click_menu or self.editor.drawing or self.editor.selected >= 0)
        if self._picture and not used:
            closed = [(shape.traced, shape) for shape in self.editor.shapes]
            drawn = [
                Line(points[:, 0], points[:, 1], shape.colour, dashed=shape.dashed)
                for points, shape in closed
            ]
            base = replace(self._picture, scale="") if self._tint and self._tint.scale else self._picture
            base = replace(base, values=self.for_export(base.values))
            figure = picture_figure("", base, *filter(None, [self._tint]), *self._lines, *drawn)
            menu = figure_menu(self, figure, self.size())
            menu.addAction("Fit to the window", self.fit)
            menu.popup(event.globalPos())

    def _show_scale(self) -> None:
        self._scale.show_scale(self._tint if self._tint and self._tint.scale else self._picture)

    def _inside(self, position: QPointF) -> QPointF | None:
        at: QPointF = self.view_box.mapSceneToView(position)
        left, right, top, bottom = self._picture.bounds if self._picture else (0, 0, 0, 0)
        return at if left <= at.x() < right and top <= at.y() < bottom else None

    def _hover(self, position: QPointF) -> None:
        if (at := self._inside(position)) is not None:
            self.hovered.emit(math.floor(at.y()), math.floor(at.x()))

    def _click(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        if (at := self._inside(event.scenePos())) is not None:
            self.clicked.emit(at.x(), at.y(), event.button())

    def _follow_theme(self) -> None:
        self.canvas.setBackground(theme.current().panel)


def _fill(item: pg.ImageItem, picture: Picture | None) -> None:
    if picture is None:
        item.clear()
        return
    if picture.values.ndim == 2:
        table = lookup_table(picture.colour_map)
        item.setImage(picture.values, autoLevels=False, levels=limits_of(picture), lut=table)
    else:
        item.setImage(picture.values, autoLevels=False, levels=None, lut=None)
    left, right, top, bottom = picture.bounds
    item.setRect(QRectF(left, top, right - left, bottom - top))
