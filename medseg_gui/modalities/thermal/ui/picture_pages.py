"""The three pages that show the picture: Thermogram, Profile and Asymmetry."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER, Line, Picture, Rule
from medseg_gui.core.regions import Region, outline
from medseg_gui.core.report import Metric
from medseg_gui.modalities.thermal.measures.temperatures import Measure
from medseg_gui.modalities.thermal.report import figures, rewarming, sides
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.settings import REGION_COLOURS, Annotations, Segment, Settings
from medseg_gui.modalities.thermal.thermogram import Thermogram
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.modalities.thermal.ui.line_handles import LineHandles
from medseg_gui.modalities.thermal.ui.player import FramePlayer
from medseg_gui.modalities.thermal.ui.side_tools import SideTools
from medseg_gui.modalities.thermal.ui.wand import Wand
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.region_tools import ADD, REFERENCE, REMOVE, RegionKind, RegionTools
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import STRETCH, IconButton, column, holder, label, row
from medseg_gui.widgets.plots.figure_view import FigureView

_MEASURING = (
    RegionKind("Region", "Draw an area to measure. Two give a difference.", "thermometer", "measure"),
    RegionKind("Spot", "Measure a spot of 3 × 3 pixels.", "crosshairs", "measure", form="spot"),
    RegionKind("Ellipse", "Measure an ellipse.", "ellipse-outline", "measure", form="ellipse"),
    RegionKind("Box", "Measure a box.", "rectangle-outline", "measure", form="box"),
)
_ROOMY = 700  # Pixels of width from which the table and the plot fit side by side.


class PicturePages(QWidget):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host, self._page = host, "Thermogram"
        self._result: Result | None = None
        self._photo: Picture | None = None
        self._picture_key: object = None
        self._drawn: Sequence[Region] | None = None
        # The plot and the table follow once a slider rests, so that the mask keeps up with it.
        self._resting = QTimer(self, singleShot=True, interval=70)
        self._resting.timeout.connect(self._draw_details)
        self.viewer, self.beside, self.plot, self.table = (
            PictureViewer(),
            PictureViewer(),
            FigureView(),
            TableView(),
        )
        self.player, self.side_tools = FramePlayer(host), SideTools(host)
        self.regions = RegionTools(
            host,
            self.viewer,
            (*_MEASURING, REFERENCE, ADD, REMOVE),
            frame=lambda: self.player.frame,
            go_to=self.player.timeline.go_to,
            measure_colours=REGION_COLOURS,
        )
        self.wand = Wand(host, self.viewer, self.player)
        self.handles = LineHandles(self.viewer.view_box, self)
        self.lock = IconButton("lock-outline", "Keep this colour scale for every file.", "Lock scale", True)
        self.photo = IconButton(
            "camera-outline", "Show the camera's photograph. Exports leave it out.", "Photo", True
        )
        self.photo.setChecked(True)
        self.reset_line = IconButton(
            "restore", "Put the line back on the body's axis of symmetry.", "Reset line"
        )
        self.legend = label(role="muted", wrap=True)
        self._lay_out()
        self.lock.clicked.connect(self._lock_scale)
        self.photo.clicked.connect(self._draw)
        self.reset_line.clicked.connect(lambda: self._move_line(None, None))
        self.regions.list.currentRowChanged.connect(lambda _: self._draw())
        self.handles.moved.connect(self._move_line)
        self.viewer.hovered.connect(self._point_at)
        self.player.moved.connect(self._show_frame)

    def turn_to(self, page: str) -> None:
        self._page = page
        self.wand.put_down()
        self.player.show_result(self._result, shown=page == "Thermogram")
        if page == "Asymmetry":
            self.side_tools.propose()
        self._draw()
        self._draw_details()

    def show_data(self, data: Thermogram | None) -> None:
        self.viewer.editor.stop_drawing()
        self.wand.put_down()
        self._photo = figures.photo_picture(data) if data else None
        self.show_result(None)
        if data and self._page == "Asymmetry" and self.isVisible():
            QTimer.singleShot(0, self, self.side_tools.propose)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._show_regions(annotations.regions)
        self.lock.setChecked(settings.scale_min is not None or settings.scale_max is not None)
        self.side_tools.show_inputs(settings, annotations)

    def show_result(self, result: Result | None) -> None:
        self._result = result
        self.player.show_result(result, shown=self._page == "Thermogram")
        self._draw()
        if result is None or self._page != "Thermogram" or self.plot.figure is None:
            self._draw_details()
        else:
            self._resting.start()

    def keys(self) -> Keys:
        nudging = self.side_tools.keys() if self._page == "Asymmetry" else {}
        return {
            **self.player.keys(),
            **self.handles.keys(),
            **nudging,
            **self.regions.keys(),
            **self.wand.keys(),
        }

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _lay_out(self) -> None:
        self._strip = holder(row(self.table, self.plot))
        self.legend.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        tools = row(self.regions.toolbar, self.wand, STRETCH, spacing=2)
        under = row(self.reset_line, self.photo, self.lock, spacing=2)
        under.insertWidget(0, self.legend, 1)
        whole = column(tools, self.side_tools, spacing=4)
        whole.addLayout(row(self.viewer, self.beside, spacing=2), 1)
        whole.addLayout(column(under, self.player, self._strip, spacing=4))
        self.setLayout(whole)
        self.setFocusProxy(self.viewer)

    def _arrange(self) -> None:
        result, page = self._result, self._page
        has_sides = page == "Asymmetry" and bool(result and result.sides)
        self.side_tools.setVisible(page == "Asymmetry")
        self.side_tools.can_nudge(has_sides)
        self.reset_line.setVisible(page == "Profile" or (page == "Asymmetry" and not has_sides))
        self.photo.setVisible(page == "Thermogram" and self._photo is not None)
        self._strip.setVisible(page != "Asymmetry" or has_sides)
        self._strip.setFixedHeight(max(90, min(170, self.height() // 4 + 20)))
        self.table.setVisible(page != "Profile")
        self._fit_table()
        self.plot.setVisible(page == "Profile" or self._has_both)

    @property
    def _has_both(self) -> bool:
        return self._page == "Thermogram" and self.width() >= _ROOMY

    def _fit_table(self) -> None:
        """Beside the plot it is as wide as its columns and its scroll bar."""
        wanted = min(self.table.horizontalHeader().length() + 12, round(0.6 * self.width()))
        self.table.setMinimumWidth(wanted if self._has_both else 0)
        self.table.setMaximumWidth(wanted if self._has_both else 2**20)

    def _show_frame(self) -> None:
        self._draw()
        if not self._resting.isActive():
            self._resting.start(250 if self.player.is_playing else 70)

    def _show_regions(self, regions: Sequence[Region]) -> None:
        if (placed := self.player.placed(regions)) != self._drawn:  # Else the picture repaints for nothing.
            self._drawn = placed
            self.regions.show_regions(placed)

    def _draw(self) -> None:
        self._arrange()
        if (result := self._result) is None or (moment := self.player.moment) is None:
            self._show_picture(None)
            self._show_over(None)
            return
        self._show_regions(self._host.annotations.regions)
        picture = replace(figures.thermogram_picture(result), values=moment.celsius)
        if self._page == "Asymmetry":
            self._draw_asymmetry(result, picture)
            return
        band = figures.isotherm(result.settings, moment.celsius)
        if self._page == "Profile":
            self._show_picture(picture)
            legend = (
                "The profile runs from the square to the circle. Drag the handles, or use the arrow keys."
            )
            self._show_over(band, line=result.line, legend=legend)
            return
        self._show_picture(picture, self._photo if self.photo.isChecked() else None)
        lines = [Line(*outline(moment.mask), width=1 if result.settings.threshold is not None else 2)]
        lines += figures.region_lines(moment.regions)[len(result.measured) - result.fitted :]
        if result.reference is not None and band is None and self.player.frame == result.frame:
            theirs = Line(*outline(result.reference), USER, width=1)
            legend = "Blue areas are automatic only, orange ones yours only."
            self._show_over(disagreement(moment.mask, result.reference), *lines, theirs, legend=legend)
            return
        if not self.player.is_playing:
            lines += figures.extreme_marks(self._marked(), moment.celsius.shape)
        self._show_over(band, *lines, legend=figures.with_isotherm(figures.LEGEND, result))

    def _draw_asymmetry(self, result: Result, picture: Picture) -> None:
        found, legend = result.sides, sides.caption(result)
        other = sides.other_picture(result, found) if found and not found.pair.in_one_picture else None
        self._show_picture(replace(picture, colour_map="grey"), other)
        if found:
            self._show_over(
                sides.difference_picture(result), *sides.comparison_lines(result, found), legend=legend
            )
        elif result.why_no_asymmetry:
            self._show_over(None, legend=legend)
        else:
            legend += " Drag the axis by its handles."
            self._show_over(sides.difference_picture(result), line=result.axis, legend=legend)

    def _marked(self) -> Measure:
        """The selected region, or else the body."""
        drawn, selected = self._host.annotations.regions, self.viewer.editor.selected
        measured = [index for index, region in enumerate(drawn) if region.role == "measure"]
        measures = self.player.measures
        return measures[min(measured.index(selected) + 1, len(measures) - 1) if selected in measured else 0]

    def _show_picture(self, picture: Picture | None, beside: Picture | None = None) -> None:
        key = [each and (id(each.values), each.colour_map, each.limits) for each in (picture, beside)]
        if key != self._picture_key:
            self._picture_key = key
            self.viewer.show_picture(picture)
            self.beside.show_picture(beside)
            self.beside.setVisible(beside is not None)

    def _show_over(
        self, overlay: Picture | Array | None, *lines: Line, line: Segment | None = None, legend: str = ""
    ) -> None:
        self.viewer.show_overlay(overlay)
        self.viewer.show_lines([*lines, *figures.segment_lines(line)] if line else lines)
        self.handles.show_line(line)
        self.legend.setText(legend)

    def _draw_details(self) -> None:
        if (result := self._result) is None or self.player.moment is None:
            self.plot.show_figure(None)
            self.table.show_table(replace(self.table.table, rows=[]))
        elif self._page == "Profile":
            self.plot.show_figure(replace(figures.profile_figure(result), title=""))
        elif self._page == "Asymmetry":
            if result.sides:
                self.table.show_table(sides.sides_table(result, result.sides))
        else:
            self.table.show_table(figures.regions_table(self.player.measures))
            self._fit_table()
            figure = (
                figures.histogram_figure(result)
                if not result.rewarming
                else rewarming.curves_figure(result.rewarming)
            )
            layers = [
                replace(each, label="") if isinstance(each, Line) and result.fitted else each
                for each in figure.layers
            ]
            if result.rewarming:
                layers.append(Rule(x=float(rewarming.places(result.rewarming)[self.player.frame])))
            self.plot.show_figure(replace(figure, title="", layers=layers))

    def _lock_scale(self, locked: bool) -> None:
        limits = figures.scale_limits(self._result) if locked and self._result else None
        low, high = (round(limit, 1) for limit in limits) if limits else (None, None)
        self._host.set_settings(replace(self._host.settings, scale_min=low, scale_max=high))

    def _move_line(self, line: Segment | None, gesture: object) -> None:
        if self._page == "Profile":
            self._host.annotate("Move the profile", replace(self._host.annotations, profile=line), gesture)
        else:
            self._host.annotate("Move the axis", replace(self._host.annotations, axis=line), gesture)

    def _point_at(self, row: int, column: int) -> None:
        if (
            (result := self._result) is None
            or (moment := self.player.moment) is None
            or self.viewer.editor.drawing
        ):
            return
        text = f"x {column}, y {row}: {Metric('', moment.celsius[row, column], '°C', 2).text}"
        if self._page == "Asymmetry" and not result.why_no_asymmetry:
            text += f", above the mirrored place by {Metric('', result.asymmetry[row, column], '°C', 2).text}"
        self._host.point_at(text)
