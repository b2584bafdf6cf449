"""The movie with its mask, the maps, and the comparison of the published methods."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QStackedWidget

from medseg_gui.core.agreement import dice, disagreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits, tint
from medseg_gui.core.errors import SourceChanged
from medseg_gui.core.figure import AUTOMATIC, USER, Line, Picture
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Block, Notice, format_cell
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.pipeline import Result, masks_key, movie_of
from medseg_gui.modalities.cardiac.published.comparison import compare_methods, comparison_blocks
from medseg_gui.modalities.cardiac.recording import Recording
from medseg_gui.modalities.cardiac.report import figures
from medseg_gui.modalities.cardiac.report.content import (
    CONFIDENT_BACKGROUND,
    CONFIDENT_TISSUE,
    confident_picture,
)
from medseg_gui.modalities.cardiac.settings import Annotations, Settings
from medseg_gui.modalities.cardiac.ui import CardiacHost
from medseg_gui.modalities.cardiac.ui.traces import TraceStrip
from medseg_gui.widgets.commands import (
    Keys,
)
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.region_tools import ADD, REFERENCE, REMOVE, RegionKind, RegionTools
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import STRETCH, column, holder, label, page_bar, row, tooltip
from medseg_gui.widgets.view import ModalityView

_LABELS = (
    RegionKind(
        "Tissue label",
        "Mark sure tissue to train the classifier.",
        "label-outline",
        "label",
        True,
        CONFIDENT_TISSUE,
    ),
    RegionKind(
        "Background label",
        "Mark sure background likewise.",
        "label-off-outline",
        "label",
        False,
        CONFIDENT_BACKGROUND,
    ),
)
_PAGES = {
    "movie": "Movie",
    "activation": "Activation",
    "duration": "Duration",
    "frequency": "Frequency",
    "comparison": "Compare methods",
}
_STYLES = {
    "tint": "Mask as tint",
    "outline": "Mask as outline",
    "training": "Training pixels",
    "feature": "Evidence",
    "none": "Movie only",
}

# What each of these settings changes first is shown for a moment when it is changed.
_EXPLAINED = {
    "discount": "training",
    "background_discount": "training",
    "training_pixels": "training",
    "window": "feature",
}


class View(ModalityView[Recording, Settings, Annotations, Result]):
    def __init__(self, host: CardiacHost) -> None:
        super().__init__(host)
        self._recording: Recording | None = None
        self._movie: Movie | None = None
        self._shown: Array | None = None
        self._limits = (0.0, 1.0)
        self._inputs = Settings(), Annotations()
        self._result: Result | None = None
        self._maps: dict[str, figures.Map] = {}
        self._explaining = ""
        self._explanation_ends = QTimer(self, singleShot=True, interval=1500)
        self._explanation_ends.timeout.connect(self._draw)
        self.viewer, self.timeline, self.traces, self.comparison = (
            PictureViewer(),
            Timeline(),
            TraceStrip(),
            BlocksView(),
        )
        self.regions = RegionTools(
            host, self.viewer, (REFERENCE, ADD, REMOVE), _LABELS, "Label", self.on_screen, self.timeline.go_to
        )
        self.side = self.regions.side
        self.pages = page_bar(_PAGES.values())
        self.mask_style = QComboBox()
        self.mask_style.setToolTip(tooltip("How the automatic mask is shown."))
        self.mask_style.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, title in _STYLES.items():
            self.mask_style.addItem(title, name)
        self.legend = label(role="muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        player = column(row(self.regions.toolbar, STRETCH, self.mask_style), spacing=4)
        player.addLayout(row(column(self.viewer, self.legend, spacing=2), self.traces), 1)
        player.addWidget(self.timeline)
        self._stack = QStackedWidget()
        self._stack.addWidget(holder(player))
        self._stack.addWidget(self.comparison)
        self.setLayout(column(self.pages, self._stack))
        self.setFocusProxy(self.viewer)
        self.pages.currentChanged.connect(self._turn_page)
        self.mask_style.currentIndexChanged.connect(self._draw)
        self.timeline.moved.connect(self._draw)
        self.traces.frame_chosen.connect(self.timeline.go_to)
        self.viewer.hovered.connect(self._point_at)

    @property
    def page(self) -> str:
        return list(_PAGES)[self.pages.currentIndex()]

    def show_data(self, data: Recording | None) -> None:
        self._recording = data
        self.viewer.editor.stop_drawing()
        self.comparison.show_blocks([])
        self._show_movie(movie_of(data, 1) if data else None)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        for name, style in _EXPLAINED.items():
            if self._result and getattr(settings, name) != getattr(self._inputs[0], name):
                self._explaining = style
                self._explanation_ends.start()
        self._inputs = settings, annotations
        self.regions.show_regions(annotations.regions)
        self._compare()

    def show_result(self, result: Result | None, final: bool) -> None:
        if result and result.movie is not self._movie:
            self._show_movie(result.movie)
        self._result = result
        if final:
            self._maps = figures.maps_in_units(result) if result else {}
            self.traces.show_result(result)
        self._draw()

    def on_screen(self) -> int:
        return self.timeline.frame

    def keys(self) -> Keys:
        return {**self.timeline.keys(), **self.regions.keys()}

    def _show_movie(self, movie: Movie | None) -> None:
        self._movie, self._result, self._maps = movie, None, {}
        self.traces.show_result(None)
        self.timeline.step(-self.timeline.frame)
        self.timeline.set_frames(len(movie) if movie else 0)
        with suppress(SourceChanged):
            if movie:
                sample = movie.read(slice(None, None, len(movie) // 8 + 1), movie.shape[0] // 128 + 1)
                self._limits = display_limits(sample, 0.2)
        self._draw()

    def _draw(self) -> None:
        if self._movie is None:
            self.viewer.show_picture(None)
            self._show_over(None)
            return
        frame = self.timeline.frame
        try:
            self._shown = self._movie.read(frame)
        except SourceChanged:
            self._show_over(None, legend="The movie has changed on disk since it was read.")
            return
        self.viewer.show_picture(Picture(self._shown, limits=self._limits, scale="Intensity (counts)"))
        self.traces.show_frame(frame)
        if not (self._result and self._result.masks.has(frame)):
            self._show_over(None)
        elif self.page == "movie":
            self._draw_mask(self._result, frame)
        elif shown := self._maps.get(self.page):
            median = format_cell(shown.median, shown.digits)
            self._show_over(shown.picture(), legend=f"{shown.label}: median {median} {shown.unit}")
        else:
            withheld = self.page == "duration" and self._result.masks.moving
            self._show_over(
                None, legend="Durations are withheld, as the tissue moves." if withheld else "No map yet."
            )

    def _draw_mask(self, result: Result, frame: int) -> None:
        style = self._explaining if self._explanation_ends.isActive() else self.mask_style.currentData()
        if style == "none":
            self._show_over(None)
            return
        mask = result.masks.at(frame)
        edge = Line(*outline(mask), AUTOMATIC, width=2)
        if style == "training":
            labels = result.masks.segmenter.confident(frame)
            counts = f"{(labels > 0).sum():,} tissue (green), {(labels < 0).sum():,} background (pink)"
            self._show_over(confident_picture(labels), edge, legend=f"Training pixels: {counts}")
        elif style == "feature" and (feature := result.masks.segmenter.feature):
            evidence = Picture(feature(frame), colour_map="magma", scale="Evidence of tissue (log scale)")
            self._show_over(evidence, edge, legend="What the automatic method sees through this window.")
        elif result.reference and (frame in result.reference.masks or len(result.masks.bits) == 1):
            theirs = result.reference.masks[result.reference.nearest(frame)]
            legend = f"Dice {dice(mask, theirs):.3f}. Blue areas are automatic only, orange ones yours only."
            self._show_over(
                disagreement(mask, theirs), edge, Line(*outline(theirs), USER, width=1), legend=legend
            )
        else:
            legend = "Blue is the automatic mask."
            if result.reference:
                legend += f" Yours is compared on frame {result.reference.nearest(frame) + 1}."
            self._show_over(
                tint((mask, AUTOMATIC), opacity=0.28) if style == "tint" else None, edge, legend=legend
            )

    def _show_over(self, overlay: Picture | Array | None, *lines: Line, legend: str = "") -> None:
        self.viewer.show_overlay(overlay)
        self.viewer.show_lines(lines)
        self.legend.setText(legend)

    def _turn_page(self) -> None:
        self._stack.setCurrentIndex(self.page == "comparison")
        self.mask_style.setEnabled(self.page == "movie")
        self._draw()
        self._compare()

    def _compare(self) -> None:
        if self.page != "comparison" or (recording := self._recording) is None:
            return
        channel = max(self._inputs[0].channel, self._inputs[0].camera)
        settings, regions = masks_key(*self._inputs)
        settings = replace(settings, method="published", window=None)
        self.comparison.show_blocks([Notice("Comparing the methods…")])

        def work(progress: Progress) -> list[Block]:
            movie = movie_of(recording, channel)
            return comparison_blocks(movie, compare_methods(movie, settings, regions, progress))

        def done(blocks: list[Block]) -> None:
            if recording is self._recording:
                self.comparison.show_blocks(blocks)

        self.host.run("Comparing methods", work, done)

    def _point_at(self, row: int, column: int) -> None:
        if self._shown is None or self.viewer.editor.drawing:
            return
        text = f"x {column}, y {row}: {self._shown[row, column]:g} counts"
        if shown := self._maps.get(self.page):
            text += (
                f", {shown.label.lower()} {format_cell(shown.values[row, column], shown.digits)} {shown.unit}"
            )
        self.host.point_at(text)
        self.traces.point_at(row, column)
