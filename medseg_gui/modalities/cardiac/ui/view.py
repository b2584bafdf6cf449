"""The tab's pages: the wave, the movie and its mask, maps, motion, beats, conditions and methods."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QStackedWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Notice
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.pipeline import masks_key, movie_of, selection_of
from medseg_gui.modalities.cardiac.published.comparison import comparison_blocks
from medseg_gui.modalities.cardiac.published.pipeline import compare_methods
from medseg_gui.modalities.cardiac.recording import Acquisition
from medseg_gui.modalities.cardiac.report import pages, tables
from medseg_gui.modalities.cardiac.report.maps import maps_of
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.settings import Annotations, Settings
from medseg_gui.modalities.cardiac.ui import CardiacHost
from medseg_gui.modalities.cardiac.ui.calibration import give_to_all, others_differ
from medseg_gui.modalities.cardiac.ui.conditions_page import ConditionsPage
from medseg_gui.modalities.cardiac.ui.player import Player
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import button, column, holder, page_bar, tooltip
from medseg_gui.widgets.view import ModalityView

PAGES = {
    "wave": "Wave",
    "movie": "Movie",
    "maps": "Maps",
    "motion": "Motion",
    "beats": "Beats",
    "conditions": "Conditions",
    "methods": "Compare methods",
}
# What each of these settings changes first is shown for a moment when it is changed.
_EXPLAINED = {
    "discount": "training",
    "background_discount": "training",
    "training_pixels": "training",
    "window": "feature",
}


class View(ModalityView[Acquisition, Settings, Annotations, Result]):
    def __init__(self, host: CardiacHost) -> None:
        super().__init__(host)
        self._recording: Acquisition | None = None
        self._channel = 0
        self._inputs = Settings(), Annotations()
        self._result: Result | None = None
        self._is_page_chosen = False
        self._is_new = False
        self.player, self.beats, self.methods = Player(host), BlocksView(), BlocksView()
        self.conditions = ConditionsPage(host)
        self.viewer, self.regions, self.timeline = (
            self.player.viewer,
            self.player.regions,
            self.player.timeline,
        )
        self.side = self.regions.side
        self.calibrate = button("Use this rate and scale for all files", self._calibrate_all)
        self.calibrate.setToolTip(
            tooltip("Gives every open file the frame rate and pixel size that you set here.")
        )
        self.controls = holder(column(self.calibrate))
        self.pages = page_bar(PAGES.values())
        self._stack = QStackedWidget()
        for page in (self.player, self.beats, self.conditions, self.methods):
            self._stack.addWidget(page)
        self.setLayout(column(self.pages, self._stack))
        self.setFocusProxy(self.viewer)
        self.turn_to("movie")
        self.pages.currentChanged.connect(self._turn_page)

    @property
    def page(self) -> str:
        return list(PAGES)[self.pages.currentIndex()]

    def turn_to(self, page: str) -> None:
        self.pages.setCurrentIndex(list(PAGES).index(page))

    def show_data(self, data: Acquisition | None) -> None:
        self._recording, self._result, self._channel, self._is_new = data, None, 0, True
        self.viewer.editor.stop_drawing()
        self.timeline.step(-self.timeline.frame)
        self.player.show_movie(None)
        self.beats.show_blocks([])
        self.methods.show_blocks([])
        if not self._is_page_chosen:
            self._turn_by_itself("movie")

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        assert self._recording and self.controls
        for name, style in _EXPLAINED.items():
            if self._result and getattr(settings, name) != getattr(self._inputs[0], name):
                self.player.explain(style)
        if self._result and self.page == "wave" and _outlines(annotations) != _outlines(self._inputs[1]):
            self.turn_to("movie")
        self._inputs = settings, annotations
        if (channel := min(settings.chosen_channel, len(self._recording.channels))) != self._channel:
            self._channel = channel
            self.player.show_movie(Movie(self._recording.channel(channel)))
        self.regions.show_regions(annotations.regions)
        self.controls.setVisible(others_differ(self.host))
        self._fill_page()

    def show_result(self, result: Result | None, final: bool) -> None:
        self.player.show_result(result, final)
        if not final:
            return
        self._result = result
        if self._is_new and result and result.waves and (beats := result.waves.beats):
            self._is_new = False
            if not (self._is_page_chosen or result.reference):
                self._turn_by_itself("wave")
            if self.page == "wave" and self.timeline.frame == 0:  # At rest there is nothing to see.
                self.timeline.go_to(result.start + round(np.nanmedian(beats.series.activations[0])))
        if self.page == "beats":
            self._show_beats()

    def on_screen(self) -> int:
        return self.timeline.frame

    def keys(self) -> Keys:
        return {**self.timeline.keys(), **self.regions.keys()} if self.player.isVisible() else {}

    def _calibrate_all(self) -> None:
        self.setFocus()  # The button is about to go, and would pass the keyboard on to a setting.
        give_to_all(self.host)

    def _turn_by_itself(self, page: str) -> None:
        self.turn_to(page)
        self._is_page_chosen = False

    def _turn_page(self) -> None:
        self._is_page_chosen = True
        others = {"beats": self.beats, "conditions": self.conditions, "methods": self.methods}
        self._stack.setCurrentWidget(others.get(self.page, self.player))
        self.player.show_page(self.page)
        if self.page == "beats":
            self._show_beats()
        self._fill_page()

    def _fill_page(self) -> None:
        if self.page == "conditions" and self._recording:
            self.conditions.refresh()
        elif self.page == "methods" and self._recording:
            self._compare_methods(self._recording)

    def _show_beats(self) -> None:
        result = self._result
        if not (result and (waves := result.waves) and (beats := waves.beats)):
            self.beats.show_blocks([Notice("No beat was found.")] if result else [])
            return
        rows = tables.beat_rows(result, waves, beats, waves.usable)
        self.beats.show_blocks(
            [
                *pages.beat_blocks(result, waves, beats, rows),
                *tables.readable_statistics(result, maps_of(result)),
            ]
        )

    def _compare_methods(self, recording: Acquisition) -> None:
        settings, (shaping, regions) = self._inputs[0], masks_key(*self._inputs)
        shaping = replace(shaping, method="published", window=None)
        self.methods.show_blocks([Notice("Comparing the methods…")])

        def work(progress: Progress) -> list[Block]:
            selection = selection_of(recording, settings.frames, settings.skip_bad_frames, progress)
            movie = movie_of(recording, settings.chosen_channel, selection)
            return comparison_blocks(movie, compare_methods(movie, shaping, regions, progress))

        def done(blocks: list[Block]) -> None:
            if recording is self._recording:
                self.methods.show_blocks(blocks)

        self.host.run("Comparing methods", work, done)


def _outlines(annotations: Annotations) -> list[object]:
    return [region for region in annotations.regions if region.role == "reference"]
