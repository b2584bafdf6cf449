"""The picture with its tools, its traces and its timeline."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.errors import SourceChanged
from medseg_gui.core.figure import SERIES, Picture
from medseg_gui.core.report import format_cell
from medseg_gui.modalities.cardiac.motion.field import pulled_back
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.report import wave
from medseg_gui.modalities.cardiac.report.maps import TissueMap, maps_of
from medseg_gui.modalities.cardiac.report.overlays import CONFIDENT_BACKGROUND, CONFIDENT_TISSUE
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.selection import runs_of
from medseg_gui.modalities.cardiac.ui import CardiacHost, scenes
from medseg_gui.modalities.cardiac.ui.calibration import ask_scale
from medseg_gui.modalities.cardiac.ui.chooser import Chooser
from medseg_gui.modalities.cardiac.ui.scenes import Overlaid
from medseg_gui.modalities.cardiac.ui.traces import TraceStrip
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.region_tools import ADD, REFERENCE, REMOVE, RegionKind, RegionTools
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.forms.scale_dialog import SCALE_HINT, SCALE_ICON
from medseg_gui.widgets.parts import STRETCH, IconButton, column, label, row

_REGION = RegionKind("Region", "Draw a region, for its own trace and statistics.", "vector-square", "measure")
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
_EXPLAINING_MS = 1500
_ICONS_WIDTH, _ROOMY = 200, 660  # Pixels: the tools without their titles, and a page with room for them.


class Player(QWidget):
    def resizeEvent(self, event: object) -> None:
        self.regions.show_titles(self.width() >= _ROOMY)

    def __init__(self, host: CardiacHost) -> None:
        super().__init__()
        self._host = host
        self._page = "movie"
        self._movie: Movie | None = None
        """The whole channel as recorded."""
        self._limits = (0.0, 1.0)
        self._frame: Array | None = None
        self._result: Result | None = None
        self._mapped: Result | None = None
        """The newest result with maps, which stays on screen while the next has only its masks."""
        self._maps: dict[str, TissueMap] = {}
        self._map_scene: Overlaid | None = None
        self._explaining = ""
        self._explanation_ends = QTimer(self, singleShot=True, interval=_EXPLAINING_MS)
        self._explanation_ends.timeout.connect(self.draw)
        self.viewer, self.steadied = PictureViewer(), PictureViewer()
        self.timeline, self.traces = Timeline(), TraceStrip()
        tools = (REFERENCE, ADD, REMOVE, _REGION)
        self.regions = RegionTools(
            host,
            self.viewer,
            tools,
            _LABELS,
            "Label",
            lambda: self.timeline.frame,
            self.timeline.go_to,
            measure_colours=SERIES[1:],
        )
        self.scale = IconButton(SCALE_ICON, f"Scale. {SCALE_HINT}")
        self.scale.clicked.connect(lambda: self.regions.draw_line(SCALE_HINT, partial(ask_scale, self, host)))
        self.save = self._save_button()
        self.shown = Chooser("What the picture shows.")
        self.legend = label(role="muted", wrap=True)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.legend.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        below = row(self.legend, self.traces.kind)
        below.setStretch(0, 1)
        layout = column(
            row(self.regions.toolbar, self.scale, self.save, STRETCH, self.shown, spacing=2), spacing=3
        )
        layout.addLayout(row(self.viewer, self.steadied), 1)
        layout.addLayout(column(below, self.traces, self.timeline, spacing=2))
        self.setLayout(layout)
        self.steadied.hide()
        self.regions.toolbar.setMinimumWidth(_ICONS_WIDTH)
        self.shown.activated.connect(self._choose)
        self.timeline.moved.connect(self.draw)
        self.traces.frame_chosen.connect(self.timeline.go_to)
        self.viewer.hovered.connect(self._point_at)

    def show_movie(self, movie: Movie | None) -> None:
        self._movie, self._frame = movie, None
        self.timeline.set_frames(len(movie) if movie else 0)
        with suppress(SourceChanged):
            if movie:
                sample = movie.read(slice(None, None, len(movie) // 8 + 1), movie.shape[0] // 128 + 1)
                self._limits = display_limits(sample, 0.2)
        self.show_result(None, True)

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result = result
        if final or (result and result.waves):
            self._mapped, self._maps = result, maps_of(result) if result else {}
        if final:
            self.traces.show_result(result)
            self.timeline.mark(_left_out(result) if result else [], "The marked frames are left out.")
        if self._mapped is result:
            self.show_page(self._page)
        elif self._page != "maps":
            self.draw()

    def show_page(self, page: str) -> None:
        self._page, waves = page, self._mapped.waves if self._mapped else None
        has_phase = waves and waves.beats and len(waves.beats.series) > 1
        offers = {
            "wave": {"wave": "Normalised signal", "phase": "Phase"} if has_phase else {},
            "movie": scenes.MASK_STYLES,
            "maps": {name: shown.label for name, shown in self._maps.items()},
        }
        self.shown.offer(offers.get(page, {}))
        self.shown.setVisible(self.shown.count() > 0)
        self.save.setVisible(page == "wave" and waves is not None)
        self.steadied.setVisible(page == "motion" and bool(self._mapped and self._mapped.contraction))
        self._choose()

    def explain(self, style: str) -> None:
        """Show the mask in this style for a moment."""
        self._explaining = style
        self._explanation_ends.start()

    def draw(self) -> None:
        frame = self.timeline.frame
        scene, picture = self._scene(frame), None
        self._frame = None
        try:
            if self._movie and scene.anatomy is None:
                self._frame = self._movie.read(frame)
                picture = Picture(
                    self._frame,
                    limits=self._limits,
                    scale="" if self._page == "motion" else "Intensity (counts)",
                )
        except SourceChanged:
            scene = Overlaid(legend="The movie has changed on disk since it was read.")
        self.viewer.show_picture(scene.anatomy or picture)
        self.viewer.show_overlay(scene.overlay)
        self.viewer.show_lines(scene.lines)
        result = self._mapped
        is_left_out = result and (frame not in result.selection.used or frame in result.selection.bad)
        self.legend.setText(
            f"This frame is left out. {scene.legend}"
            if is_left_out and self._page != "maps"
            else scene.legend
        )
        self.traces.show_frame(frame)
        if self._page == "motion" and result and result.contraction and self._frame is not None:
            field = result.contraction.field.at(result.in_movie(frame), self._frame.shape)
            self.steadied.show_picture(Picture(pulled_back(self._frame, field), limits=self._limits))

    def _scene(self, frame: int) -> Overlaid:
        result, mapped = self._result, self._mapped
        if not result:
            return Overlaid()
        if self._explanation_ends.isActive() and self._page in ("wave", "movie"):
            return scenes.mask_scene(result, frame, self._explaining)
        if self._page == "movie":
            return scenes.mask_scene(result, frame, self.shown.chosen)
        if mapped and self._page == "motion":
            return scenes.motion_scene(mapped, frame)
        if mapped and mapped.waves and self._page == "wave":
            return scenes.wave_scene(mapped, mapped.waves, frame, self.shown.chosen == "phase")
        return self._map_scene or Overlaid(legend="There is nothing to map." if mapped else "Measuring…")

    def _choose(self) -> None:
        shown = self._maps.get(self.shown.chosen) if self._page == "maps" else None
        self._map_scene = (
            scenes.map_scene(self._mapped, self.shown.chosen, shown) if shown and self._mapped else None
        )
        self.draw()

    def _save_button(self) -> IconButton:
        button = IconButton("content-save-outline", "Save the wave as a video or a masked stack.")
        menu = QMenu(button)
        menu.addAction("Save as video…", partial(self._save, "wave.mp4"))
        menu.addAction("Save as masked stack…", partial(self._save, "wave.tif"))
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _save(self, name: str) -> None:
        if (result := self._result) and result.traces and result.waves:
            write = wave.write_video if name.endswith(".mp4") else wave.write_stack
            self._host.save_file("Save the wave", name, partial(write, result, result.waves))

    def _point_at(self, row: int, column: int) -> None:
        if self.viewer.editor.drawing:
            return
        text = f"x {column}, y {row}"
        if self._page == "maps" and (shown := self._maps.get(self.shown.chosen)):
            text += f": {format_cell(shown.values[row, column], shown.unit.digits)} {shown.unit.name}"
        elif self._frame is not None:
            text += f": {self._frame[row, column]:g} counts"
        self._host.point_at(text)
        self.traces.point_at(row, column)


def _left_out(result: Result) -> list[range]:
    asked = result.selection.asked
    ends = range(asked.start), range(asked.stop, len(result.recording))
    return [*filter(None, ends), *runs_of(result.selection.bad)]
