"""The traces under the picture: the place under the pointer, the tissue, and each region."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import Figure
from medseg_gui.modalities.cardiac.measures.waves import Waves
from medseg_gui.modalities.cardiac.report import figures, tables
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.ui.chooser import Chooser
from medseg_gui.widgets.parts import column
from medseg_gui.widgets.plots.figure_view import FigureView

_HEIGHT = 158
_AFTER_POINTING_MS, _AFTER_RESULT_MS = 15, 60


def _middle_of(waves: Waves) -> tuple[int, int]:
    """The pixel with a signal that is nearest to the middle of them all."""
    places = np.argwhere(waves.signals.places)[waves.usable] * waves.binning
    row, column = places[np.abs(places - places.mean(axis=0)).sum(axis=1).argmin()].tolist()
    return row, column


class TraceStrip(QWidget):
    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.plot, self.kind = FigureView(), Chooser("Which traces are shown.")
        self._result: Result | None = None
        self._lines: list[tuple[str, str, Array]] = []
        self._pointed: tuple[int, int] | None = None
        # Drawing takes a few milliseconds that the picture should not wait for.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._draw)
        self.plot.clicked.connect(self._choose)
        self.kind.activated.connect(self._draw)
        self.setLayout(column(self.plot))
        self.setFixedHeight(_HEIGHT)

    def show_result(self, result: Result | None) -> None:
        if not (result and self._result and result.recording is self._result.recording):
            self._pointed = None
        self._result, self._lines = result, []
        kinds: dict[str, str] = {}
        if result and result.waves and result.waves.usable.any():
            self._lines = figures.signal_lines(result, result.waves)
            self._pointed = self._pointed or _middle_of(result.waves)
            kinds |= {"signal": "Upright traces", "normalised": "Traces from 0 to 1"}
        if result and result.contraction:
            kinds["displacement"] = "Mean displacement"
        self.kind.offer(kinds | {"mean": "Mean as recorded", "area": "Tissue area"})
        self._soon.start(_AFTER_RESULT_MS if result else 0)

    def point_at(self, row: int, column: int) -> None:
        self._pointed = row, column
        if not self._soon.isActive():
            self._soon.start(_AFTER_POINTING_MS)

    def show_frame(self, frame: int) -> None:
        self.plot.show_cursor(frame * self._result.units.time.factor if self._result else None)

    def _draw(self) -> None:
        self.plot.show_figure(self._figure(self._result) if self._result else None)

    def _figure(self, result: Result) -> Figure | None:
        kind, waves = self.kind.chosen, result.waves
        if waves and kind in ("signal", "normalised"):
            lines = list(self._lines)
            if self._pointed:
                pixel = np.zeros(result.movie.shape, bool)
                pixel[self._pointed] = True
                if (place := tables.places_in(waves, pixel)).any():
                    name = f"x {self._pointed[1]}, y {self._pointed[0]}"
                    lines.append((name, "ink", tables.mean_trace(result, waves, place)))
            return figures.signal_figure(result, waves, lines, normalised=kind == "normalised")
        if kind == "displacement":
            return figures.displacement_figure(result)
        show = figures.area_figure if kind == "area" else figures.mean_figure
        return show(result, result.traces) if result.traces else None

    def _choose(self, time: float, _value: float) -> None:
        if self._result:
            self.frame_chosen.emit(round(time / self._result.units.time.factor))
