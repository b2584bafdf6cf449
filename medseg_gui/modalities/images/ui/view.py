"""The picture with its regions and objects, the tools that pick them, and the merging played back."""

import math
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import USER, Line, Picture
from medseg_gui.core.regions import Point
from medseg_gui.modalities.images.image import Image
from medseg_gui.modalities.images.pipeline import Result
from medseg_gui.modalities.images.report import colour_of, object_metrics
from medseg_gui.modalities.images.settings import Annotations, ScaleLine, Settings, Stroke
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.modalities.images.ui.controls import ScaleLength, train_model
from medseg_gui.modalities.images.ui.object_list import ObjectList
from medseg_gui.modalities.images.ui.stroke_tool import StrokeTool
from medseg_gui.widgets.commands import (
    Images,
    Keys,
    Selection,
)
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.region_tools import REFERENCE, RegionTools
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.forms.answer_panel import MetricList
from medseg_gui.widgets.parts import STRETCH, IconButton, column, holder, label, row, tooltip
from medseg_gui.widgets.view import ModalityView

_LAST_FRAME = 99
_TOOLS = {
    "Pick": ("cursor-default-click-outline", "Click to add to the object, right-click to remove."),
    "Inside": ("brush", "Scribble over what belongs to the object."),
    "Outside": ("eraser", "Scribble over what does not belong to the object."),
    "Scale": ("ruler", "Drag along something of known length, then type that length."),
}
_STYLES = {
    "lines": "Boundaries",
    "colours": "Mean colours",
    "probability": "Boundary probability",
    "none": "Picture only",
}


class View(ModalityView[Image, Settings, Annotations, Result]):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__(host)
        self._image: Image | None = None
        self._result: Result | None = None
        self._scale: ScaleLine | None = None
        self._tool, self._frame = "Pick", _LAST_FRAME
        self.viewer, self.timeline = PictureViewer(), Timeline((10, 25, 50), 25, "step")
        self.measures = MetricList("Selected object")
        self.viewer.right_click_menu, self.viewer.editor.edges_only = False, True
        self._fill = pg.ImageItem(axisOrder="row-major")
        self.viewer.view_box.addItem(self._fill, ignoreBounds=True)
        self.strokes, self.objects = StrokeTool(self.viewer.view_box), ObjectList(host)
        self.regions, self.scale = (
            RegionTools(host, self.viewer, (REFERENCE,), title="Your outlines"),
            ScaleLength(host),
        )
        self.tools = {name: IconButton(icon, help, name, True) for name, (icon, help) in _TOOLS.items()}
        self.style_box = QComboBox()
        self.style_box.setToolTip(tooltip("How the regions are shown."))
        self.style_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, title in _STYLES.items():
            self.style_box.addItem(title, name)
        self.as_shown = QCheckBox("Pick exactly the regions shown")
        self.as_shown.setToolTip(
            tooltip("Otherwise a click takes the most distinct structure under it, whatever the detail.")
        )
        self.train = IconButton("school-outline", "Train a model on your own pictures and masks.", "Train…")
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self.timeline.set_frames(_LAST_FRAME + 1)
        self.timeline.go_to(_LAST_FRAME)
        self.timeline.setToolTip(tooltip("Plays the merging, from the finest regions to the present detail."))
        self.side = holder(column(self.objects, self.regions.side, self.train))
        self.controls = holder(column(self.measures, self.scale, self.as_shown))
        toolbar = row(*self.tools.values(), self.regions.toolbar, STRETCH, self.style_box, spacing=2)
        layout = column(toolbar, self.viewer, self.legend, self.timeline, spacing=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.viewer)
        self._connect()

    def _connect(self) -> None:
        for name, button in self.tools.items():
            button.clicked.connect(partial(self.choose_tool, name))
        self.regions.buttons[REFERENCE.title].toggled.connect(
            lambda on: self.choose_tool("" if on else "Pick")
        )
        self.viewer.clicked.connect(self._click)
        self.viewer.hovered.connect(self._point_at)
        self.strokes.stroked.connect(self._dragged)
        self.strokes.keyed.connect(lambda point, inside: self._add_stroke((point,), inside))
        self.style_box.currentIndexChanged.connect(self._draw)
        self.objects.list.currentRowChanged.connect(self._show_measures)
        self.timeline.moved.connect(self._play)
        self.train.clicked.connect(lambda: train_model(self, self.host))

    def choose_tool(self, name: str, *_: object) -> None:
        """With no name, the outline is being drawn."""
        if name:
            self.viewer.editor.stop_drawing()
        self._tool = name
        for title, button in self.tools.items():
            button.setChecked(title == name)
        self.strokes.arm(name not in ("", "Pick"), straight=name == "Scale")
        self._draw()

    def show_data(self, data: Image | None) -> None:
        self._image, self._result = data, None
        self.viewer.show_picture(Picture(data.rgb) if data else None)
        across, down = (data and data.spacing) or (1, 1)
        self.viewer.view_box.setAspectLocked(True, across / down)
        self._show_measures()
        self.choose_tool("Pick")

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._scale = annotations.scale
        self.objects.show_objects(annotations.objects)
        self.regions.show_regions(annotations.regions)
        self.scale.show_line(annotations.scale)
        self.timeline.step(_LAST_FRAME)

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result = result
        if final:
            self._show_measures()
        self._draw()

    def keys(self) -> Keys:
        return {
            **self.timeline.keys(),
            **Selection.CANCEL.does(partial(self.choose_tool, "Pick")),
            **Selection.REMOVE.does(self.objects.remove_selected),
            **Images.NEW_OBJECT.does(self.objects.start_object),
            **self.strokes.keys(),
            **self.regions.keys(),
        }

    def _show_measures(self) -> None:
        """The answer above gives a single object's measures itself."""
        result, index = self._result, self.objects.list.currentRow()
        if result and len(result.objects) > 1 and 0 <= index < len(result.objects):
            self.measures.show_metrics(object_metrics(result, result.objects[index].measures))
        else:
            self.measures.show_metrics(())

    def _click(self, x: float, y: float, button: Qt.MouseButton) -> None:
        if self._tool == "Pick" and button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self._add_stroke(((x, y),), button == Qt.MouseButton.LeftButton)

    def _dragged(self, points: tuple[Point, ...]) -> None:
        if self._tool != "Scale":
            self._add_stroke(points, self._tool == "Inside")
        elif math.dist(points[0], points[-1]) >= 1:
            self.choose_tool("Pick")
            self.scale.draw(ScaleLine(points[0], points[-1], 0.0))

    def _add_stroke(self, points: tuple[Point, ...], inside: bool) -> None:
        threshold = self._result.threshold if self._result and self.as_shown.isChecked() else None
        self.objects.add_stroke(Stroke(points, inside, threshold))

    def _play(self, frame: int) -> None:
        """The merging plays once, and stops at the result."""
        wrapped, self._frame = frame < self._frame < _LAST_FRAME, frame
        if self.timeline.play.isChecked() and (wrapped or frame == _LAST_FRAME):
            self.timeline.step(_LAST_FRAME)
        self._draw()

    def _draw(self) -> None:
        result, lines, legend = self._result, [], _TOOLS[self._tool][1] if self._tool else ""
        self._fill.clear()
        if result is None:
            self.viewer.show_overlay(None)
        elif self._frame < _LAST_FRAME:
            share = self._frame / _LAST_FRAME
            count = round(len(result.found.tree) ** (1 - share) * result.regions**share)
            legend = f"Merging: {count:,} regions"
            self.viewer.show_overlay(self._regions(result, count, merging=True))
        else:
            self.viewer.show_overlay(self._regions(result, result.regions))
            lines = self._draw_objects(result)
            if result.comparison and self._tool == "Pick":
                legend += " Blue areas are automatic only, orange ones yours only."
        if self._image and self._scale:
            x, y = np.transpose([self._scale.start, self._scale.end])
            lines.append(Line(x, y, USER, width=3))
        self.viewer.show_lines(lines)
        self.legend.setText(legend)

    def _regions(self, result: Result, count: int, merging: bool = False) -> Picture | None:
        style = self.style_box.currentData()
        if style == "colours" or (merging and style != "lines"):
            return result.found.mean_colours(count)
        if style == "probability":
            return result.found.probability
        return result.found.lines(count) if style == "lines" else None

    def _draw_objects(self, result: Result) -> list[Line]:
        comparison, found = result.comparison, result.found
        lines = [each.patch.line(colour_of(index)) for index, each in enumerate(result.objects)]
        if comparison:
            self._show_fill(found.picture(disagreement(comparison.ours, comparison.theirs)))
            return [*lines, comparison.reference.line(USER)]
        if result.objects and self.style_box.currentData() != "none":
            filled = np.zeros((*found.tree.leaves.shape, 4), np.uint8)
            for index, each in enumerate(result.objects):
                colours = tint((each.rough.mask, colour_of(index)), opacity=0.1)
                np.maximum(filled[each.rough.box], colours, out=filled[each.rough.box])
            self._show_fill(found.picture(filled))
        return lines

    def _show_fill(self, picture: Picture) -> None:
        self._fill.setImage(picture.values, autoLevels=False, levels=None)
        self._fill.setRect(0, 0, picture.bounds[1], picture.bounds[3])

    def _point_at(self, row: int, column: int) -> None:
        if self._image and not self.viewer.editor.drawing:
            values = ", ".join(f"{value:g}" for value in np.atleast_1d(self._image.values[row, column]))
            self.host.point_at(f"x {column}, y {row}: {values} {self._image.unit}")
