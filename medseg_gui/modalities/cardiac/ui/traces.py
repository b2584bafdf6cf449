"""The strip beside the movie: the pixel under the cursor, the masked mean and the area, over time."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.figure import Axis
from medseg_gui.modalities.cardiac.pipeline import Result
from medseg_gui.modalities.cardiac.report import figures
from medseg_gui.widgets.parts import column
from medseg_gui.widgets.plots.figure_view import FigureView


class TraceStrip(QWidget):
    frame_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.pixel, self.mean, self.area = self._views = FigureView(), FigureView(), FigureView()
        self._result: Result | None = None
        self._place: tuple[int, int] | None = None
        # The pointer crosses many pixels between two repaints, and only the last one's trace is read.
        self._soon = QTimer(self, singleShot=True, interval=15)
        self._soon.timeout.connect(self._show_pixel)
        for view in self._views:
            view.clicked.connect(self._choose)
        self.setLayout(column(*self._views, spacing=2))
        self.setFixedWidth(250)

    def show_result(self, result: Result | None) -> None:
        if result is None or self._result is None or result.movie is not self._result.movie:
            self._place = None
        self._result = result
        traces = result.traces if result else None
        self.mean.show_figure(figures.mean_figure(result, traces.mean) if result and traces else None)
        self.area.show_figure(figures.area_figure(result, traces.area) if result and traces else None)
        if traces and self._place is None:
            places = np.argwhere(traces.lasting) if traces.lasting.any() else np.zeros((1, 2), int)
            self._place = tuple(places[np.abs(places - places.mean(axis=0)).sum(axis=1).argmin()])
        self._show_pixel()

    def point_at(self, y: int, x: int) -> None:
        self._place = y, x
        if not self._soon.isActive():
            self._soon.start()

    def show_frame(self, frame: int) -> None:
        for view in self._views:
            view.show_cursor(frame * self._result.frame_time if self._result else None)

    def _show_pixel(self) -> None:
        figure = None
        if self._result and self._place and isinstance(frames := self._result.movie.frames, np.ndarray):
            y, x = self._place
            values = frames[:, y, x].astype(float)
            figure = figures.trace_figure(
                self._result, f"Pixel x {x}, y {y}", Axis("Intensity", "counts"), values
            )
        self.pixel.show_figure(figure)

    def _choose(self, time: float, _value: float) -> None:
        if self._result:
            self.frame_chosen.emit(round(time / self._result.frame_time))
