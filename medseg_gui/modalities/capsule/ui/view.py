"""The pages for reading, for the gallery and for the report, over the study's colour bar."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QMenu, QStackedWidget, QToolButton, QWidget

from medseg_gui.core.report import Notice
from medseg_gui.modalities.capsule.landmarks import marking
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGAN_TITLES
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.report.figures import RED_MARK, pointer_lines, topics_figure
from medseg_gui.modalities.capsule.report.wording import frame_text, position_text
from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.settings import Annotations, Settings
from medseg_gui.modalities.capsule.ui import CapsuleHost
from medseg_gui.modalities.capsule.ui.candidates import CandidatePanel
from medseg_gui.modalities.capsule.ui.editor import ReadingEditor
from medseg_gui.modalities.capsule.ui.finding_form import FindingForm
from medseg_gui.modalities.capsule.ui.mark_list import MarkList
from medseg_gui.modalities.capsule.ui.mosaics import GalleryPage, LandmarkFinder
from medseg_gui.modalities.capsule.ui.network_panel import NetworkPanel
from medseg_gui.modalities.capsule.ui.player import ReadingPanes
from medseg_gui.modalities.capsule.ui.report_page import ReportPage
from medseg_gui.modalities.capsule.ui.seen_frames import SeenFrames
from medseg_gui.modalities.capsule.ui.study_bar import StudyBar
from medseg_gui.widgets.commands import Capsule, Keys, Selection
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.parts import STRETCH, IconButton, column, holder, label, page_bar, row, tooltip
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.view import ModalityView

_SPEEDS = (-60, -25, -10, -5, 2, 5, 10, 15, 25, 40, 60, 120)
_PANES = {"Single": 1, "Dual": 2, "Quad": 4, "Mosaic": 16}
_READ, _GALLERY, _REPORT, _FINDER = range(4)


class View(ModalityView[Footage, Settings, Annotations, Result]):
    def __init__(self, host: CapsuleHost) -> None:
        super().__init__(host)
        self._editor = editor = ReadingEditor(host)
        self._unconfirmed = True
        self._seen = SeenFrames(host, self)
        self.player, self.timeline, self.bar = ReadingPanes(), Timeline(_SPEEDS, 15), StudyBar()
        self.timeline.skips = False
        self.candidates, self.marks, self.form = CandidatePanel(host), MarkList(editor), FindingForm(editor)
        self.gallery, self.finder, self.report = (
            GalleryPage(editor),
            LandmarkFinder(editor),
            ReportPage(editor),
        )
        self.network = NetworkPanel(host)
        self.side, self.controls = self.marks, self.network
        self.topics = FigureView(zoomable=False)
        self.topics.setFixedHeight(110)
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self.page_bar, self.pages = page_bar(("Read", "Gallery", "Report")), QStackedWidget()
        for page in (self._reading_page(), self.gallery, self.report, self.finder):
            self.pages.addWidget(page)
        self.setLayout(column(self.page_bar, self.pages, spacing=4))
        self.setFocusProxy(self.player)
        self._connect()

    def _reading_page(self) -> QWidget:
        self.panes = QComboBox()
        self.panes.setToolTip(
            tooltip("How many frames are shown at once (V). The wheel steps, and zooms with Ctrl.")
        )
        self.panes.setAccessibleName("View")
        self.panes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, count in _PANES.items():
            self.panes.addItem(name, count)
        self.quick = IconButton(
            "fast-forward-outline", "Quick view: skip near-duplicate frames (Q).", checkable=True
        )
        self.bookmark = IconButton("bookmark-plus-outline", "Record a finding on this frame (B).", "Finding")
        self.hide_text = IconButton("incognito", "Hide the burned-in text, as exports do.", checkable=True)
        self.red = [
            IconButton(f"chevron-double-{side}", f"The {which} unusually red frame ({key}).", colour=RED_MARK)
            for side, which, key in (("left", "previous", "Shift+R"), ("right", "next", "R"))
        ]
        labels = IconButton("label-outline", "Label this frame's organ (1 to 4).", "Label")
        menu = QMenu(labels)
        for organ, title in enumerate(ORGAN_TITLES):
            menu.addAction(title, partial(self._label, organ))
        labels.setMenu(menu)
        labels.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.landmarks = IconButton("flag-outline", "Show the landmarks' candidates.", "Landmarks", True)
        self.landmarks.setChecked(True)
        tools = (
            self.panes,
            self.quick,
            self.hide_text,
            *self.red,
            STRETCH,
            labels,
            self.bookmark,
            self.landmarks,
        )
        middle = row(self.candidates, self.form)
        middle.insertWidget(0, self.player, 1)
        page = column(row(*tools, spacing=2), self.legend, self.topics, self.bar, self.timeline, spacing=2)
        page.insertLayout(1, middle, 1)
        return holder(page)

    def _connect(self) -> None:
        self.page_bar.currentChanged.connect(self._turn_to)
        self.page_bar.tabBarClicked.connect(self._turn_to)
        self.timeline.moved.connect(self._draw)
        self.timeline.play.toggled.connect(self._draw)
        for chooser in (self.bar, self.candidates, self.player):
            chooser.frame_chosen.connect(self._go_to)
        for single in (self.marks, self.form, self.gallery.grid):
            single.frame_chosen.connect(self._single_out)
        self.player.frame_singled_out.connect(self._single_out)
        self.player.resized.connect(self._draw, Qt.ConnectionType.QueuedConnection)
        self.player.wheeled.connect(self.timeline.step)
        self.player.viewer.clicked.connect(lambda x, y, _: self.form.click_at(x, y))
        self.topics.clicked.connect(lambda x, _: self._go_to(round(x) - 1))
        for confirming in (self.bar.landmark_moved, self.candidates.confirmed, self.finder.found):
            confirming.connect(self._confirm)
        self.bar.hovered.connect(lambda frame: self.host.point_at(self._describe(frame)))
        self.bar.left.connect(lambda: self.host.point_at(""))
        self.candidates.sought.connect(self._seek_landmark)
        self.finder.found.connect(lambda _, frame: self._single_out(frame))
        self.finder.closed.connect(lambda: self._turn_to(_READ))
        self.form.finished.connect(self.setFocus)
        self.form.closed.connect(self._close_form)
        self.landmarks.clicked.connect(self._close_form)
        self.panes.currentIndexChanged.connect(self._set_stops)
        self.quick.toggled.connect(self._set_stops)
        self.hide_text.toggled.connect(self._show_footage)
        self.bookmark.clicked.connect(self._add_finding)
        self.red[0].clicked.connect(lambda: self._go_to_red(backwards=True))
        self.red[1].clicked.connect(lambda: self._go_to_red(backwards=False))

    def show_data(self, data: Footage | None) -> None:
        editor = self._editor
        editor.footage = editor.result = None
        self.player.show_footage(None, True)
        self.form.select(None)
        self._go_to(0)
        self.gallery.refresh()
        self._turn_to(self.page_bar.currentIndex())
        editor.footage = data
        self.bar.seen = self._seen.start(0 if data is None else max(data.expected, len(data)))
        self.timeline.set_frames(0 if data is None else len(data))
        self.timeline.stops = None
        self._show_footage()
        self.show_result(None, False)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        if (unconfirmed := len(annotations.confirmations) < len(LANDMARKS)) != self._unconfirmed:
            self._unconfirmed = unconfirmed
            self.landmarks.setChecked(unconfirmed)
        self.marks.show_annotations(annotations)
        self.network.refresh()
        self._refresh_page()
        self._draw()

    def show_result(self, result: Result | None, final: bool) -> None:
        editor = self._editor
        footage, before, editor.result, editor.final = editor.footage, editor.result, result, final
        count, measured = 0 if footage is None else len(footage), result is not None and result.measured
        self.timeline.set_frames(count)
        self.bar.show_result(result, max(count, footage.expected) if footage and not measured else count)
        self.candidates.show_result(footage, result)
        topics = result.topics if result else None
        self.topics.setVisible(topics is not None)
        if topics is not (before and before.topics):
            self.topics.show_figure(topics_figure(topics, count) if topics else None)
        for button in self.red:
            button.setEnabled(result is not None and len(result.red_marks) > 0)
        self._refresh_page()
        self._set_stops()

    def keys(self) -> Keys:
        if self.pages.currentIndex() != _READ:
            return Selection.CANCEL.does(self.finder.closed.emit, when=self.pages.currentIndex() == _FINDER)
        return {
            **self.timeline.keys(),
            **Capsule.BOOKMARK.does(self._add_finding),
            **Capsule.VIEW.does(
                lambda: self.panes.setCurrentIndex((self.panes.currentIndex() + 1) % len(_PANES))
            ),
            **Capsule.QUICK_VIEW.does(self.quick.toggle),
            **Capsule.RED_MARK.does(self._go_to_red),
            **Capsule.LABEL.does(self._label),
            **Capsule.CONFIRM.does(lambda landmark: self._confirm(landmark, self.timeline.frame)),
            **Selection.CANCEL.does(self._cancel),
        }

    def _cancel(self) -> None:
        self.bar.let_go()
        self.form.drop_tool()

    def _turn_to(self, page: int) -> None:
        self.pages.setCurrentIndex(page)
        self._refresh_page()

    def _refresh_page(self) -> None:
        if (page := self.pages.currentWidget()) is self.gallery:
            self.gallery.refresh()
        elif page is self.report:
            self.report.refresh()

    def _seek_landmark(self, landmark: int) -> None:
        if self._editor.footage:
            self.finder.start(landmark, len(self._editor.footage))
            self._turn_to(_FINDER)

    def _go_to(self, frame: int) -> None:
        self.timeline.play.setChecked(False)
        self.timeline.go_to(frame)

    def _single_out(self, frame: int) -> None:
        self.page_bar.setCurrentIndex(_READ)
        self._turn_to(_READ)
        self.panes.setCurrentIndex(0)
        self._go_to(frame)
        if self._editor.finding_at(frame):
            self.form.select(frame)
        self._draw()

    def _go_to_red(self, backwards: bool) -> None:
        marks = self._editor.result.red_marks if self._editor.result else np.zeros(0, int)
        here = self.timeline.frame
        if len(ahead := marks[marks < here][::-1] if backwards else marks[marks > here]):
            self._go_to(int(ahead[0]))

    def _set_stops(self) -> None:
        result = self._editor.result
        self.timeline.stops = result.quick_view if result and self.quick.isChecked() else None
        self.timeline.stride = self.panes.currentData()
        self._draw()

    def _show_footage(self) -> None:
        self.player.show_footage(self._editor.footage, not self.hide_text.isChecked())
        self._draw()

    def _add_finding(self) -> None:
        frame = self.timeline.frame
        self._editor.keep(self._editor.finding_at(frame) or CapsuleFinding(frame))
        self._single_out(frame)
        if self.form.isVisible():
            self.form.note.setFocus()

    def _close_form(self) -> None:
        if self.form.finding and self.sender() is self.landmarks:
            self.landmarks.setChecked(True)
        self.form.select(None)
        self.setFocus()
        self._draw()

    def _confirm(self, landmark: int, frame: int | None) -> None:
        marks = self._editor.annotations
        confirmations = marking.confirming(marks, landmark, frame)
        self._editor.annotate(
            f"Confirm the {LANDMARKS[landmark]} landmark", replace(marks, confirmations=confirmations)
        )
        self.candidates.tabs.setCurrentIndex(landmark)
        kept = {each.landmark for each in self.host.annotations.confirmations}
        if lost := sorted({each.landmark for each in marks.confirmations} - kept):
            text = f"Unconfirmed again, as now out of order: {', '.join(lost)}. Edit ▸ Undo takes this back."
            self.host.notify(Notice(text, "warning"))

    def _label(self, organ: int) -> None:
        marks = self._editor.annotations
        self._editor.annotate(
            "Label a frame", replace(marks, labels=marking.labelling(marks, self.timeline.frame, organ))
        )

    def _describe(self, frame: int) -> str:
        result = self._editor.result
        parts = [frame_text(result, frame)]
        if result and frame < len(result.organs):
            parts.append(position_text(result, frame))
            if frame in result.red_marks:
                parts.append("unusually red")
        return " · ".join(parts)

    def _draw(self) -> None:
        frame, stops = self.timeline.frame, self.timeline.stops
        visited = range(self.timeline.slider.maximum() + 1) if stops is None else stops.tolist()
        shown, problem = self.player.show_frame(frame, self.timeline.stride, visited)
        quick = "" if stops is None else f" · quick view of {len(stops):,}"
        self.legend.setText(problem or (self._describe(frame) + quick if shown else ""))
        self.player.viewer.show_lines(pointer_lines(self._editor.finding_at(frame)))
        self._seen.add(shown, stops)
        self.bar.show_frame(frame)
        self.topics.show_cursor(frame + 1)
        if self.timeline.play.isChecked():
            self.form.select(None)
        self.form.refresh(frame)
        self.form.setVisible(self.form.finding is not None)
        self.candidates.setVisible(self.landmarks.isChecked() and self.form.finding is None)
        self.candidates.shown_frame = frame
