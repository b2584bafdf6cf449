"""The player, the candidates for each landmark, and the study's colour bar."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.figure import Picture
from medseg_gui.core.report import Notice
from medseg_gui.modalities.capsule.landmarks import marking
from medseg_gui.modalities.capsule.landmarks.organs import LANDMARKS, ORGAN_TITLES
from medseg_gui.modalities.capsule.pipeline import Result
from medseg_gui.modalities.capsule.readers.footage import Footage
from medseg_gui.modalities.capsule.report.content import frame_text
from medseg_gui.modalities.capsule.report.figures import ORGAN_COLOURS, RED_MARK, topics_figure
from medseg_gui.modalities.capsule.settings import Annotations, Settings
from medseg_gui.modalities.capsule.ui import CapsuleHost
from medseg_gui.modalities.capsule.ui.candidates import CandidatePanel
from medseg_gui.modalities.capsule.ui.mark_list import MarkList
from medseg_gui.modalities.capsule.ui.study_bar import StudyBar
from medseg_gui.widgets.commands import Capsule, Keys, Selection
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.parts import STRETCH, IconButton, column, label, row
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.view import ModalityView

_SPEEDS = (-60, -25, -10, -5, 2, 5, 10, 15, 25, 40, 60, 120)
_SHORT_TITLES = ("Oesophagus", *ORGAN_TITLES[1:])


class View(ModalityView[Footage, Settings, Annotations, Result]):
    def __init__(self, host: CapsuleHost) -> None:
        super().__init__(host)
        self._footage: Footage | None = None
        self._result: Result | None = None
        self._annotations = Annotations()
        self.viewer, self.timeline, self.bar = PictureViewer(), Timeline(_SPEEDS, 15), StudyBar()
        self.candidates, self.marks = CandidatePanel(host), MarkList(host)
        self.side = self.marks
        self.viewer.canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.topics = FigureView(zoomable=False)
        self.topics.setFixedHeight(140)
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self.quick = IconButton("fast-forward-outline", "Skip near-duplicate frames (Q).", "Quick view", True)
        self.bookmark = IconButton("bookmark-plus-outline", "Bookmark this frame (B).", "Bookmark")
        self.hide_text = IconButton("incognito", "Hide the burned-in text, as exports do.", checkable=True)
        self.red = [
            IconButton(f"chevron-double-{side}", f"The {which} unusually red frame ({key}).", colour=RED_MARK)
            for side, which, key in (("left", "previous", "Shift+R"), ("right", "next", "R"))
        ]
        self.label_buttons = [
            IconButton("label", f"Label this frame as {title.lower()} ({organ + 1}).", short, colour=colour)
            for organ, (title, short, colour) in enumerate(
                zip(ORGAN_TITLES, _SHORT_TITLES, ORGAN_COLOURS, strict=True)
            )
        ]
        player = column(
            row(self.quick, self.bookmark, self.hide_text, STRETCH, *self.red, spacing=2), spacing=2
        )
        player.addWidget(self.viewer, 1)
        player.addWidget(self.legend)
        player.addLayout(row(STRETCH, label("Label as", "muted"), *self.label_buttons, STRETCH, spacing=0))
        layout = column(spacing=4)
        layout.addLayout(row(player, self.candidates), 1)
        layout.addLayout(column(self.topics, self.bar, self.timeline, spacing=2))
        self.setLayout(layout)
        self.setFocusProxy(self.viewer)
        self._connect()

    def _connect(self) -> None:
        self.timeline.moved.connect(self._draw)
        for chooser in (self.bar, self.candidates, self.marks):
            chooser.frame_chosen.connect(self._go_to)
        self.topics.clicked.connect(lambda x, _: self._go_to(round(x) - 1))
        self.bar.landmark_moved.connect(self._confirm)
        self.bar.hovered.connect(lambda frame: self.host.point_at(self._describe(frame)))
        self.candidates.confirmed.connect(self._confirm)
        self.marks.note_finished.connect(self.setFocus)
        self.quick.toggled.connect(self._set_stops)
        self.hide_text.toggled.connect(self._draw)
        self.bookmark.clicked.connect(self.marks.add_bookmark)
        self.red[0].clicked.connect(lambda: self._go_to_red(backwards=True))
        self.red[1].clicked.connect(lambda: self._go_to_red(backwards=False))
        for organ, button in enumerate(self.label_buttons):
            button.clicked.connect(lambda _=False, organ=organ: self._label(organ))

    def show_data(self, data: Footage | None) -> None:
        self._footage, self._result = None, None
        self._go_to(0)
        self._footage = data
        self.viewer.for_export = np.asarray if data is None else data.field.cleaned
        self.show_result(None, False)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._annotations = annotations
        self.marks.show_annotations(annotations)

    def show_result(self, result: Result | None, final: bool) -> None:
        footage, before, self._result = self._footage, self._result, result
        count = 0 if footage is None else len(footage)
        self.timeline.set_frames(count)
        self.bar.show_result(result, max(count, footage.expected) if footage and not final else count)
        self.candidates.show_result(footage, result, final)
        topics = result.topics if result else None
        self.topics.setVisible(topics is not None)
        if topics is not (before and before.topics):
            self.topics.show_figure(topics_figure(topics, count) if topics else None)
        for button in self.red:
            button.setEnabled(result is not None and len(result.red_marks) > 0)
        self._set_stops()

    def keys(self) -> Keys:
        return {
            **self.timeline.keys(),
            **Capsule.BOOKMARK.does(self.marks.add_bookmark),
            **Capsule.QUICK_VIEW.does(self.quick.toggle),
            **Capsule.RED_MARK.does(self._go_to_red),
            **Capsule.LABEL.does(self._label),
            **Capsule.CONFIRM.does(lambda landmark: self._confirm(landmark, self.timeline.frame)),
            **Selection.CANCEL.does(self.bar.let_go),
        }

    def _go_to(self, frame: int) -> None:
        self.timeline.play.setChecked(False)
        self.timeline.go_to(frame)

    def _go_to_red(self, backwards: bool) -> None:
        marks = self._result.red_marks if self._result else np.zeros(0, int)
        here = self.timeline.frame
        if len(ahead := marks[marks < here][::-1] if backwards else marks[marks > here]):
            self._go_to(int(ahead[0]))

    def _set_stops(self) -> None:
        self.timeline.stops = self._result.quick_view if self._result and self.quick.isChecked() else None
        self._draw()

    def _confirm(self, landmark: int, frame: int | None) -> None:
        before = {each.landmark for each in self._annotations.confirmations}
        confirmations = marking.confirming(self._annotations, landmark, frame)
        self.host.annotate(
            f"Confirm the {LANDMARKS[landmark]} landmark",
            replace(self.host.annotations, confirmations=confirmations),
        )
        self.candidates.tabs.setCurrentIndex(landmark)
        if lost := sorted(before - {each.landmark for each in confirmations}):
            text = f"Unconfirmed again, as now out of order: {', '.join(lost)}. Edit ▸ Undo takes this back."
            self.host.notify(Notice(text, "warning"))

    def _label(self, organ: int) -> None:
        labels = marking.labelling(self._annotations, self.timeline.frame, organ)
        self.host.annotate("Label a frame", replace(self.host.annotations, labels=labels))

    def _describe(self, frame: int) -> str:
        result, parts = self._result, [frame_text(self._result, frame)]
        if result and frame < len(result.organs):
            parts.append(ORGAN_TITLES[result.organs[frame]])
            if frame in result.red_marks:
                parts.append("unusually red")
        return " · ".join(parts)

    def _draw(self) -> None:
        frame, picture, legend = self.timeline.frame, None, ""
        if self._footage:
            try:
                picture = Picture(self._footage.picture(frame, not self.hide_text.isChecked()), smooth=True)
                legend = self._describe(frame)
            except SourceChanged:
                legend = "The study has changed on disk since it was read."
            except UserError:
                legend = f"Frame {frame + 1:,} is damaged and cannot be shown."
        if (stops := self.timeline.stops) is not None and picture:
            legend += f" · quick view of {len(stops):,}"
        self.viewer.show_picture(picture)
        self.legend.setText(legend)
        self.bar.show_frame(frame)
        self.topics.show_cursor(frame + 1)
        self.marks.show_frame(frame)
        self.candidates.shown_frame = frame
