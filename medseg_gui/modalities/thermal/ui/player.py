"""The frame on screen. A single picture is its own only frame."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Region
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.measures.temperatures import Measure
from medseg_gui.modalities.thermal.pipeline import corrections_in
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.sequence.playback import Moment
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.editing.timeline import Timeline
from medseg_gui.widgets.parts import IconButton, row


class FramePlayer(QWidget):
    moved = Signal()

    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host = host
        self.result: Result | None = None
        self._reported: int | None = None
        self._measures: list[Measure] | None = None
        self.frame = 0
        self.moment: Moment | None = None
        self.timeline = Timeline((2, 10, 30, 120, 500), 30)
        self.pin = IconButton(
            "pin-outline", "Report this frame: the answer and the other pages are then of it."
        )
        self.pin.clicked.connect(lambda: host.set_settings(replace(host.settings, frame=self.frame + 1)))
        self.setLayout(row(self.timeline, self.pin, spacing=2))
        self.timeline.moved.connect(self._move)
        self.timeline.play.toggled.connect(lambda _: self.moved.emit())
        self.hide()

    @property
    def is_playing(self) -> bool:
        return self.timeline.play.isChecked()

    @property
    def measures(self) -> list[Measure]:
        """The body's and then each region's, in the frame on screen."""
        if self._measures is None and self.result and self.moment:
            names = [region.name for region in self.result.measured]
            self._measures = self.moment.measures(names, self.result.settings.body_only)
        return self._measures or []

    def show_result(self, result: Result | None, shown: bool) -> None:
        """Where the timeline is not shown, the frame is the reported one."""
        self.result = result
        frames = result and result.thermogram.frames
        playback = result.playback if result and shown else None
        self.setVisible(bool(frames) and shown)
        self.setEnabled(playback is not None)
        with QSignalBlocker(self.timeline):
            if frames:
                self.timeline.set_frames(frames.count)
            if result and result.playback and result.frame != self._reported:
                self.timeline.go_to(result.frame)
            if result is None or result.playback:
                self._reported = result.frame if result else None
        self._fetch(self.timeline.frame if playback else result.frame if result else 0)

    def placed(self, regions: Sequence[Region]) -> tuple[Region, ...]:
        """Where they lie in the frame on screen. One that is lost there stays where it was drawn."""
        if not (self.result and (playback := self.result.playback)):
            return tuple(regions)
        return tuple(playback.track.carried(region, self.frame) or region for region in regions)

    def keys(self) -> Keys:
        return self.timeline.keys() if self.isVisible() and self.isEnabled() else {}

    def _move(self, frame: int) -> None:
        self._fetch(frame)
        self.moved.emit()

    def _fetch(self, frame: int) -> None:
        result, self.frame, self.moment, self._measures = self.result, frame, None, None
        if result and result.playback and frame != result.frame:
            try:
                self.moment = result.playback.moment(
                    frame, corrections_in(result.annotations), result.measured
                )
            except UserError as error:
                self.timeline.play.setChecked(False)
                self._host.notify(Notice(str(error), "error"))
        elif result:
            self.moment = Moment(result.celsius, result.body.mask, result.placed(result.measured))
            self._measures = [result.body.measure, *result.regions]
