"""The thermogram with its mask and measurements, the published stages, the course and the cohort."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from medseg_gui.core.agreement import disagreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import USER, Line, Picture
from medseg_gui.core.regions import Region, outline
from medseg_gui.core.report import Metric
from medseg_gui.modalities.thermal.cohort.labels import SubjectLabel
from medseg_gui.modalities.thermal.pipeline import Result
from medseg_gui.modalities.thermal.report import figures
from medseg_gui.modalities.thermal.report.content import asymmetry_caption
from medseg_gui.modalities.thermal.settings import SKIN_EMISSIVITY, Annotations, Segment, Settings
from medseg_gui.modalities.thermal.thermogram import Thermogram
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.modalities.thermal.ui.labelling import Labelling
from medseg_gui.modalities.thermal.ui.line_handles import LineHandles
from medseg_gui.modalities.thermal.ui.study_pages import CohortPage, CoursePage
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.region_tools import ADD, REFERENCE, REMOVE, RegionKind, RegionTools
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import (
    STRETCH,
    IconButton,
    button,
    column,
    holder,
    label,
    page_bar,
    row,
    tooltip,
)
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.view import ModalityView

_MEASURE = RegionKind(
    "Region", "Draw an area to measure. Two give a difference.", "thermometer", "measure", colour="#19b5c4"
)
PAGES = ("Thermogram", "Profile", "Asymmetry", "Stages", "Course", "Cohort")
_LINES = {"Profile": "profile", "Asymmetry": "axis"}
"""The annotation that each page's line is kept in."""


class View(ModalityView[Thermogram, Settings, Annotations, Result]):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__(host)
        self._result: Result | None = None
        self._picture_key: object = None
        self._has_counts = False
        self._drawn: tuple[Region, ...] | None = None
        # Plots and pages follow once a slider rests, so that the mask keeps up with it.
        self._resting = QTimer(self, singleShot=True, interval=70)
        self._resting.timeout.connect(self._draw_details)
        self.viewer, self.plot, self.table, self.stages = (
            PictureViewer(),
            FigureView(),
            TableView(),
            BlocksView(),
        )
        self.course, self.cohort, self.labelling = CoursePage(host), CohortPage(host), Labelling(host)
        self.regions = RegionTools(host, self.viewer, (_MEASURE, REFERENCE, ADD, REMOVE))
        self.handles = LineHandles(self.viewer.view_box, self)
        self.side = holder(column(self.labelling, self.regions.side, spacing=10))
        self.skin = button(f"Use skin's emissivity, {SKIN_EMISSIVITY}", self._use_skin_emissivity)
        self.skin.setToolTip(tooltip("Recalculates the temperatures of every open FLIR file."))
        self.controls = holder(column(self.skin))
        self.pages = page_bar(PAGES)
        self.lock = IconButton("lock-outline", "Keep this colour scale for every file.", "Lock scale", True)
        self.reset_line = IconButton(
            "restore", "Put the line back on the body's axis of symmetry.", "Reset line"
        )
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self._lay_out()
        self.pages.currentChanged.connect(self._turn_page)
        self.lock.clicked.connect(self._lock_scale)
        self.reset_line.clicked.connect(lambda: self._move_line(None, None))
        self.handles.moved.connect(self._move_line)
        self.viewer.hovered.connect(self._point_at)
        self._turn_page()

    @property
    def page(self) -> str:
        return PAGES[self.pages.currentIndex()]

    def show_data(self, data: Thermogram | None) -> None:
        self.viewer.editor.stop_drawing()
        self._has_counts = bool(data and data.radiometry)
        self.show_result(None, True)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        if annotations.regions != self._drawn:  # Showing them again would repaint the picture for nothing.
            self._drawn = annotations.regions
            self.regions.show_regions(annotations.regions)
        self.labelling.show_typed(annotations.subject, annotations.label)
        self.lock.setChecked(settings.scale_min is not None or settings.scale_max is not None)
        self.skin.setVisible(self._has_counts and settings.emissivity != SKIN_EMISSIVITY)
        if self.page == "Cohort":
            self.cohort.refresh()

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result = result
        self.labelling.show_listed(result.entry if result else SubjectLabel())
        self._draw()
        if result is None or self.page == "Profile" or self.plot.figure is None:
            self._draw_details()
        else:
            self._resting.start()

    def keys(self) -> Keys:
        return {**self.handles.keys(), **self.regions.keys()}

    def _lay_out(self) -> None:
        self._strip = holder(row(self.table, self.plot))
        self._strip.setFixedHeight(170)
        self.table.setFixedWidth(390)
        picture = column(row(self.regions.toolbar, STRETCH, self.reset_line, self.lock), spacing=4)
        picture.addWidget(self.viewer, 1)
        picture.addLayout(column(self.legend, self._strip, spacing=4))
        self._stack = QStackedWidget()
        for page in (holder(picture), self.stages, self.course, self.cohort):
            self._stack.addWidget(page)
        self.setLayout(column(self.pages, self._stack))
        self.setFocusProxy(self.viewer)

    def _turn_page(self) -> None:
        self._stack.setCurrentIndex(max(0, self.pages.currentIndex() - PAGES.index("Asymmetry")))
        self.reset_line.setVisible(self.page in _LINES)
        self.table.setVisible(self.page == "Thermogram")
        self._strip.setVisible(self.page != "Asymmetry")
        self._draw()
        self._draw_details()
        if self.page == "Cohort" and self.host.study.sources:
            self.cohort.refresh()

    def _draw(self) -> None:
        if (result := self._result) is None:
            self._show_picture(None)
            self._show_over(None)
            return
        picture, band = figures.thermogram_picture(result), figures.isotherm(result)
        edge = Line(*outline(result.body.mask), width=1 if result.settings.threshold is not None else 2)
        if self.page == "Asymmetry":
            self._show_picture(replace(picture, colour_map="grey"))
            legend = f"{asymmetry_caption(result)} Drag the axis by its handles."
            self._show_over(figures.asymmetry_picture(result), line=result.axis, legend=legend)
            return
        self._show_picture(picture)
        if self.page == "Profile":
            legend = (
                "The profile runs from the square to the circle. Drag the handles, or use the arrow keys."
            )
            self._show_over(band, line=result.line, legend=legend)
        elif result.reference is not None and band is None:
            theirs = Line(*outline(result.reference), USER, width=1)
            legend = "Blue areas are automatic only, orange ones yours only."
            self._show_over(disagreement(result.body.mask, result.reference), edge, theirs, legend=legend)
        else:
            legend = figures.with_isotherm("Blue is the body mask.", result)
            self._show_over(band, edge, legend=legend)

    def _show_picture(self, picture: Picture | None) -> None:
        key = picture and (id(picture.values), picture.colour_map, picture.limits)
        if key != self._picture_key:
            self._picture_key = key
            self.viewer.show_picture(picture)

    def _show_over(
        self, overlay: Picture | Array | None, *lines: Line, line: Segment | None = None, legend: str = ""
    ) -> None:
        self.viewer.show_overlay(overlay)
        self.viewer.show_lines([*lines, *figures.segment_lines(line)] if line else lines)
        self.handles.show_line(line)
        self.legend.setText(legend)

    def _draw_details(self) -> None:
        if (result := self._result) is None:
            self.plot.show_figure(None)
            self.table.show_table(replace(self.table.table, rows=[]))
            self.stages.show_blocks([])
        elif self.page == "Thermogram":
            self.plot.show_figure(replace(figures.histogram_figure(result), title=""))
            self.table.show_table(figures.regions_table(result))
        elif self.page == "Profile":
            self.plot.show_figure(replace(figures.profile_figure(result), title=""))
        elif self.page == "Stages":
            self.host.run(
                "Drawing the stages", lambda _: list(figures.stage_figures(result)), self.stages.show_blocks
            )
        elif self.page == "Course" and self.host.study.sources:
            self.course.refresh()

    def _use_skin_emissivity(self) -> None:
        self.host.set_settings(replace(self.host.settings, emissivity=SKIN_EMISSIVITY))

    def _lock_scale(self, locked: bool) -> None:
        limits = figures.scale_limits(self._result) if locked and self._result else None
        low, high = (round(limit, 1) for limit in limits) if limits else (None, None)
        self.host.set_settings(replace(self.host.settings, scale_min=low, scale_max=high))

    def _move_line(self, line: Segment | None, gesture: object) -> None:
        if name := _LINES.get(self.page):
            now = self.host.annotations
            moved = replace(now, profile=line) if name == "profile" else replace(now, axis=line)
            self.host.annotate(f"Move the {name}", moved, gesture)

    def _point_at(self, row: int, column: int) -> None:
        if (result := self._result) is None or self.viewer.editor.drawing:
            return
        text = f"x {column}, y {row}: {Metric('', result.celsius[row, column], '°C', 2).text}"
        if self.page == "Asymmetry":
            text += f", above the mirrored place by {Metric('', result.asymmetry[row, column], '°C', 2).text}"
        self.host.point_at(text)
