"""The picture or stack, the tools that outline and measure it, and the page of areas over time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import Picture
from medseg_gui.core.regions import Point
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.display import Look, look_that_shows
from medseg_gui.modalities.images.image import Image, Window
from medseg_gui.modalities.images.objects.edits import Boxed, Click, Drawn
from medseg_gui.modalities.images.report.summary import object_metrics
from medseg_gui.modalities.images.result import Result
from medseg_gui.modalities.images.settings import Annotations, ClickMark, ScaleLine, Settings, Stroke
from medseg_gui.modalities.images.stack import Stack
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.modalities.images.ui.canvas import ImageCanvas
from medseg_gui.modalities.images.ui.controls import ScaleLength, train_model
from medseg_gui.modalities.images.ui.course_page import AreaCoursePage
from medseg_gui.modalities.images.ui.display_controls import ChannelControls, WindowChooser
from medseg_gui.modalities.images.ui.object_editing import ObjectEditing
from medseg_gui.modalities.images.ui.object_list import ObjectList
from medseg_gui.modalities.images.ui.region_styles import RegionStyles
from medseg_gui.modalities.images.ui.stroke_tool import StrokeTool
from medseg_gui.modalities.images.ui.tools import BY_HAND, TOOLS, spanned
from medseg_gui.networks.catalogue import SAM
from medseg_gui.widgets.commands import Images, Keys, Playing, Selection
from medseg_gui.widgets.editing.region_tools import REFERENCE, RegionTools
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.forms.answer_panel import MetricList
from medseg_gui.widgets.forms.network_button import NetworkButton
from medseg_gui.widgets.parts import STRETCH, IconButton, column, holder, label, page_bar, row, tooltip
from medseg_gui.widgets.view import ModalityView

_SETTLE_MS = 300
_WINDOW_DRAG = 200  # Screen pixels that double the window, or move the level by its width.


class View(ModalityView[Stack, Settings, Annotations, Result]):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__(host)
        self._stack: Stack | None = None
        self._image: Image | None = None
        self._result: Result | None = None
        self._scale: ScaleLine | None = None
        self._scene: object = None
        self._window: Window | None = None
        self._tool, self._brush, self._look = "Pick", 8.0, Look()
        self.viewer, self.timeline = ImageCanvas(), Timeline((5, 10, 30, 60), 10, "slice")
        self.editing, self.strokes = ObjectEditing(host, self), StrokeTool(self.viewer.view_box)
        self.objects, self.measures, self.scale = (
            ObjectList(host),
            MetricList("Selected object"),
            ScaleLength(host),
        )
        self.regions = RegionTools(
            host,
            self.viewer,
            (REFERENCE,),
            frame=lambda: self.timeline.frame,
            go_to=self.timeline.go_to,
            title="Your outlines",
        )
        self.windows, self.channels, self.course = (
            WindowChooser(host),
            ChannelControls(host),
            AreaCoursePage(host),
        )
        self.network = NetworkButton(SAM, host.install_network)
        self.styles = RegionStyles()
        self._settle = QTimer(self, interval=_SETTLE_MS, singleShot=True)
        self._make_buttons()
        self._lay_out()
        self._connect()

    def _make_buttons(self) -> None:
        self.tools = {
            name: IconButton(each.icon, f"{name}. {each.hint}", "", True) for name, each in TOOLS.items()
        }
        self.erase = IconButton("eraser", "Make Polygon, Ellipse and Brush remove from the object.", "", True)
        self.series = QComboBox()
        self.series.setAccessibleName("Series")
        self.series.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.as_shown = QCheckBox("Pick exactly the regions shown")
        self.as_shown.setToolTip(
            tooltip("Otherwise a click takes the structure under it, whatever the detail.")
        )
        self.train = IconButton("school-outline", "Train a model on your own pictures and masks.", "Train…")
        self.carry = IconButton("layers-plus", "Follow the object from this slice, both ways (C).", "Carry")
        self.clear = IconButton("layers-remove", "Remove the object from this slice only.", "Clear slice")

    def _lay_out(self) -> None:
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self.pages, self._stacked = page_bar(("Picture", "Over time")), QStackedWidget()
        buttons = list(self.tools.values())
        buttons.insert(list(TOOLS).index(BY_HAND[-1]) + 1, self.erase)
        self._slices = holder(row(self.series, self.carry, self.clear, STRETCH, spacing=2))
        picture = column(
            row(*buttons, self.regions.toolbar, STRETCH, spacing=0),
            self.viewer,
            self.legend,
            self._slices,
            self.timeline,
            spacing=4,
        )
        picture.setStretch(1, 1)
        self._stacked.addWidget(holder(picture))
        self._stacked.addWidget(self.course)
        self._looks = holder(row(self.windows, self.styles, spacing=2))
        self.setLayout(column(row(self.pages, STRETCH, self._looks), self._stacked, spacing=4))
        self.side = holder(column(self.objects, self.regions.side, self.train))
        self.controls = holder(column(self.measures, self.scale, self.network, self.channels, self.as_shown))
        self.setFocusProxy(self.viewer)

    def _connect(self) -> None:
        for name, button in self.tools.items():
            button.clicked.connect(partial(self.choose_tool, name))
        self.regions.buttons[REFERENCE.title].toggled.connect(
            lambda on: self.choose_tool("" if on else "Pick")
        )
        self.pages.currentChanged.connect(self._turn_page)
        self.viewer.clicked.connect(self._click)
        self.viewer.hovered.connect(self._point_at)
        self.viewer.left.connect(lambda: self.editing.hover(0, None))
        self.viewer.resized.connect(self._resize)
        self.viewer.stepped.connect(lambda notches: self.timeline.step(-notches))
        self.strokes.stroked.connect(self._dragged)
        self.strokes.dragging.connect(self._drag_window)
        self.strokes.keyed.connect(self._pick)
        self.editing.previewed.connect(self._draw)
        self.styles.changed.connect(self._draw_regions)
        self.objects.list.currentRowChanged.connect(self._select)
        self.timeline.moved.connect(self._show_slice)
        self.series.activated.connect(lambda _: self.timeline.go_to(self.series.currentData()))
        self._settle.timeout.connect(self._count_here)
        self.carry.clicked.connect(lambda: self.editing.carry(self.objects.target))
        self.clear.clicked.connect(lambda: self.editing.clear_slice(self.objects.target))
        self.train.clicked.connect(lambda: train_model(self, self.host))

    def choose_tool(self, name: str, *_: object) -> None:
        """With no name, the outline to compare with is being drawn."""
        if name:
            self.viewer.editor.stop_drawing()
        self._tool = name
        for title, button in self.tools.items():
            button.setChecked(title == name)
        self.erase.setEnabled(name in BY_HAND)
        self.strokes.arm(TOOLS[name].gesture if name else None, self._sketch, 3 if name == "Angle" else None)
        self.editing.hover(0, None)
        self._draw_regions()

    def show_data(self, data: Stack | None) -> None:
        self._stack, self._image, self._result, self._scene, self._look = None, None, None, None, Look()
        self.styles.merging.stop()
        self.channels.forget()
        self.editing.show_stack(data)
        self.timeline.set_frames(len(data) if data else 1)
        self.timeline.step(-self.timeline.frame)
        self.series.clear()
        for number, each in enumerate(data.series if data else (), 1):
            self.series.addItem(f"Series {number} ({len(each.frames)})", each.frames.start)
        self.series.setVisible(self.series.count() > 1)
        for part in (self.timeline, self._slices):
            part.setVisible(bool(data and len(data) > 1))
        self._stack = data
        self._show_slice()
        self.choose_tool("Pick")

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._scale, self._look = annotations.scale, Look.of(settings, annotations)
        self.objects.show_objects(annotations)
        self.regions.show_regions(annotations.regions)
        self.scale.show_line(annotations.scale)
        self.network.refresh()
        self.styles.merging.stop()
        if settings.frame and settings.frame != (self._result and self._result.settings.frame):
            self.timeline.go_to(settings.frame - 1)
        if (scene := (self._look, settings.method, settings.megapixels, settings.model)) != self._scene:
            self._scene = scene
            self._show_slice()
        self.course.refresh()

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result = result
        self._show_measures()
        self._draw()
        self._settle.start()
        if final and result and result.migrated:  # Clicks would depend on tomorrow's libraries.
            self.host.note(replace(self.host.annotations, objects=result.migrated))

    def keys(self) -> Keys:
        if self.pages.currentIndex():
            return {}
        return {
            **Playing.PLAY.does(self.styles.play_merging),
            **(self.timeline.keys() if self.timeline.isVisible() else {}),
            **Selection.CANCEL.does(partial(self.choose_tool, "Pick")),
            **Selection.REMOVE.does(self.objects.remove_selected),
            **Images.NEW_OBJECT.does(self.objects.start_object),
            **Images.RESIZE.does(self._resize),
            **Images.CARRY.does(self.carry.click, when=self.carry.isVisible()),
            **self.strokes.keys(),
            **Selection.CANCEL.does(
                partial(self.choose_tool, "Pick"), when=self._tool in ("Polygon", "Angle")
            ),
            **self.regions.keys(),
        }

    def _turn_page(self, index: int) -> None:
        self._stacked.setCurrentIndex(index)
        self._looks.setVisible(not index)
        self.course.refresh()

    def _show_slice(self) -> None:
        frame = self.timeline.frame
        try:
            self._image = self._stack.shown(frame, self._look) if self._stack else None
        except UserError as error:
            self._image = None
            self.host.notify(Notice(str(error), "error"))
        self.viewer.show_image(self._image)
        if self._image and self._stack:
            self.windows.show_image(self._image, self._look)
            self.channels.show_image(self._image, self._look)
            self.tools["Window"].setEnabled(not self._image.channels)
            self.series.setCurrentIndex(self.series.findData(self._stack.series_of(frame).frames.start))
        self.editing.show_frame(frame)
        self._show_measures()
        self._draw()
        self._settle.start()

    def _count_here(self) -> None:
        """Counting follows the slice on screen."""
        result, frame = self._result, self.timeline.frame
        if result and result.cells and result.frame != frame and not self.timeline.play.isChecked():
            self.host.set_settings(replace(self.host.settings, frame=frame + 1), self._settle)

    def _select(self) -> None:
        result, index = self._result, self.objects.target
        if result and index < len(result.objects):
            picked = result.objects[index]
            if picked.largest and not picked.on(self.timeline.frame):
                self.timeline.go_to(picked.largest.frame)
        self._show_measures()

    def _show_measures(self) -> None:
        """The answer above gives a single object's measures itself, on its largest slice."""
        result, index, frame = self._result, self.objects.target, self.timeline.frame
        picked = result.objects[index] if result and index < len(result.objects) else None
        metrics = (
            object_metrics(result, picked, frame) if result and picked and len(result.objects) > 1 else []
        )
        self.measures.show_metrics(metrics)
        runs = [range(part.frame, part.frame + 1) for part in picked.parts] if picked else []
        self.timeline.mark(runs, "The marks are the slices that hold the selected object.")

    def _click(self, x: float, y: float, button: Qt.MouseButton) -> None:
        if self._tool == "Pick" and button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self._pick((x, y), button == Qt.MouseButton.LeftButton)

    def _pick(self, point: Point, inside: bool) -> None:
        image, host = self._image, self.host
        if not (image and 0 <= point[0] < image.shape[1] and 0 <= point[1] < image.shape[0]):
            return
        if host.settings.count:
            marks = (*host.annotations.cell_marks, ClickMark(point, inside, self.timeline.frame))
            host.annotate(
                "Add a cell" if inside else "Remove a cell", replace(host.annotations, cell_marks=marks)
            )
        elif self.as_shown.isChecked():
            self._scribble((point,), inside)
        else:
            if inside and (look := look_that_shows(image, self._look, point)) != self._look:
                host.set_settings(replace(host.settings, level=look.level, window=look.window))
            middle = math.floor(point[0]) + 0.5, math.floor(point[1]) + 0.5
            self.editing.apply(self.objects.target, Click(middle, inside, view=self.viewer.in_view(image)))

    def _scribble(self, points: tuple[Point, ...], inside: bool) -> None:
        threshold = self._result.threshold if self._result and self.as_shown.isChecked() else None
        self.editing.apply(self.objects.target, Stroke(points, inside, threshold))

    def _resize(self, steps: int) -> None:
        if self._tool == "Brush":
            self._brush = float(np.clip(self._brush * 1.25**steps, 1, 100))
            self.strokes.update()
        elif self._tool == "Pick":
            self.editing.resize(steps)

    def _sketch(self, points: Sequence[Point]) -> Sequence[Sequence[Point]]:
        if self._tool in ("Box", "Ellipse"):
            return [spanned(points, "box" if self._tool == "Box" else "ellipse")]
        if self._tool == "Brush":
            (x, y), (across, down) = points[-1], self.strokes.radius(self._brush)
            return [points, spanned([(x - across, y - down), (x + across, y + down)], "ellipse")]
        return [] if self._tool == "Window" else [points]

    def _dragged(self, points: tuple[Point, ...]) -> None:
        tool, target, adds = self._tool, self.objects.target, not self.erase.isChecked()
        if tool in ("Inside", "Outside"):
            self._scribble(points, tool == "Inside")
        elif tool in BY_HAND:
            radius = self.strokes.radius(self._brush) if tool == "Brush" else None
            self.editing.apply(
                target, Drawn(spanned(points, "ellipse") if tool == "Ellipse" else points, adds, radius)
            )
        elif tool == "Window":
            look, self._window = self._window and Look.through(self._window), None
            if look:
                self.host.set_settings(replace(self.host.settings, level=look.level, window=look.window))
        elif tool == "Angle":
            self.choose_tool(tool)
            if len(points) >= 3:
                self.objects.add_ruler((points[0], points[len(points) // 2], points[-1]), self.timeline.frame)
        elif math.dist(points[0], points[-1]) < 1:
            return
        elif tool == "Box":
            self.editing.apply(target, Boxed(points[0], points[-1]))
            self.choose_tool("Pick")
        elif tool == "Ruler":
            self.objects.add_ruler((points[0], points[-1]), self.timeline.frame)
        else:
            self.choose_tool("Pick")
            self.scale.ask(points[0], points[-1])

    def _drag_window(self, across: float, down: float) -> None:
        if self._tool == "Window" and (image := self._image) and image.limits:
            low, high = image.limits
            level = float(f"{(low + high) / 2 + (high - low) * down / _WINDOW_DRAG:.4g}")
            half = float(f"{(high - low) * 2 ** (across / _WINDOW_DRAG):.3g}") / 2
            self._window = Window("", level - half, level + half)
            limits = (level + half, level - half) if image.inverted else (level - half, level + half)
            self.viewer.show_overlay(None)
            self.viewer.show_picture(Picture(image.values, limits=limits))
            self.host.point_at(f"Level {level:g}, window {2 * half:g}")

    def _draw(self) -> None:
        self.viewer.show_findings(self._result, self.timeline.frame, self.editing.preview, self._scale)
        self._draw_regions()

    def _draw_regions(self) -> None:
        result = self._result
        legend = f"{self._tool}: {TOOLS[self._tool].hint}" if self._tool else ""
        is_current = result and (result.frame, result.look) == (self.timeline.frame, self._look)
        found = result.found if result and is_current else self.editing.regions
        if self._tool == "Pick" and result and result.cells:
            legend = "Click to add or split a cell, right-click to remove one."
        elif self._tool == "Pick" and result and result.comparison:
            legend = "Blue areas are automatic only, orange ones yours only."
        overlay, merging = self.styles.overlay(found, result)
        self.viewer.show_overlay(overlay)
        self.legend.setText(merging or legend)

    def _point_at(self, row: int, column: int) -> None:
        if (image := self._image) and not self.viewer.editor.drawing and not self._window:
            values = ", ".join(f"{value:g}" for value in np.atleast_1d(image.values[row, column]))
            self.host.point_at(f"x {column}, y {row}: {values} {image.unit}")
            if self._tool == "Pick" and not (self.host.settings.count or self.as_shown.isChecked()):
                self.editing.hover(
                    self.objects.target, Click((column + 0.5, row + 0.5), view=self.viewer.in_view(image))
                )
