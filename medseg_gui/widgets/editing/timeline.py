"""Play, step and scrub through numbered frames."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QElapsedTimer, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Keys, Playing
from medseg_gui.widgets.forms.setting_controls import Slider
from medseg_gui.widgets.parts import IconButton, label, row, tooltip


class _MarkedSlider(Slider):
    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[range] = ()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        margin = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self) / 2
        step = (self.width() - 2 * margin) / max(1, self.maximum())
        with QPainter(self) as painter:
            for run in self.marks:
                mark = QRectF(margin + run.start * step - 1, self.height() - 4, (len(run) - 1) * step + 2, 4)
                painter.fillRect(mark, theme.current().colour("warning"))


class Timeline(QWidget):
    moved = Signal(int)

    def __init__(
        self, speeds: Sequence[int] = (10, 30, 60, 120, 240, 500), usual: int = 60, noun: str = "frame"
    ) -> None:
        """Speeds are in frames per second; a negative one plays backwards."""
        super().__init__()
        self.stops: Array | None = None
        """If set, stepping and playing visit only these frames, which ascend."""
        self.stride = 1
        """How many frames make one step, where several are shown at once."""
        self.skips = True
        """Whether playing skips frames to keep its speed. If not, it slows down."""
        self._noun = noun
        self.play = IconButton("play", "Play or pause (Space)", checkable=True)
        self.play.toggled.connect(self._set_playing)
        back, forward = (
            IconButton("chevron-left", f"Back one {noun} (←)"),
            IconButton("chevron-right", f"Forward one {noun} (→)"),
        )
        back.clicked.connect(lambda: self.step(-1))
        forward.clicked.connect(lambda: self.step(1))
        self.slider = _MarkedSlider()
        self.slider.setAccessibleName(noun.title())
        self.slider.valueChanged.connect(self._announce)
        self._position = label()
        self._position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed = QComboBox()
        self.speed.setToolTip(tooltip("Playback speed. It does not affect the analysis."))
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for speed in speeds:
            self.speed.addItem(f"{speed} {noun}s/s" if speed > 0 else f"{-speed} {noun}s/s back", speed)
        self.speed.setCurrentIndex(speeds.index(usual))
        self.setLayout(row(self.play, back, forward, self.slider, self._position, self.speed, spacing=4))
        self._clock, self._owed = QElapsedTimer(), 0.0
        self._timer = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def frame(self) -> int:
        return self.slider.value()

    def set_frames(self, count: int) -> None:
        self.slider.setRange(0, max(0, count - 1))
        self.slider.setPageStep(max(1, count // 20))
        self._position.setFixedWidth(
            self.fontMetrics().horizontalAdvance(f"{self._noun} {count} / {count}") + 12
        )
        self._show_position()

    def mark(self, runs: Sequence[range], meaning: str) -> None:
        """Underline these frames."""
        self.slider.marks = runs
        self.slider.setToolTip(tooltip(meaning if runs else ""))
        self.slider.update()

    def go_to(self, frame: int) -> None:
        self.slider.setValue(frame)

    def step(self, frames: int) -> None:
        self.play.setChecked(False)
        self.go_to(self._ahead(frames * self.stride, wrap=False))

    def keys(self) -> Keys:
        return {
            **Playing.PLAY.does(self.play.toggle),
            **Playing.STEP.does(self.step),
            **Playing.FIRST.does(lambda: self.step(-self.frame)),
            **Playing.LAST.does(lambda: self.step(self.slider.maximum())),
        }

    def hideEvent(self, event: QHideEvent) -> None:
        self.play.setChecked(False)

    def _set_playing(self, playing: bool) -> None:
        self.play.show_icon("pause" if playing else "play")
        self._clock.start()
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def _advance(self) -> None:
        """By the clock, so that a slow repaint skips frames and does not slow the movie."""
        self._owed += self._clock.nsecsElapsed() / 1e9 * self.speed.currentData()
        self._clock.restart()  # It returns whole milliseconds, which would lose time on every tick.
        frames = int(self._owed / self.stride) * self.stride
        self._owed -= frames
        if not self.skips:
            frames = max(-self.stride, min(frames, self.stride))
        if frames and not self.slider.isSliderDown():
            self.go_to(self._ahead(frames, wrap=True))

    def _ahead(self, steps: int, wrap: bool) -> int:
        stops = range(self.slider.maximum() + 1) if self.stops is None or not len(self.stops) else self.stops
        here = bisect_right(stops, self.frame) - 1 if steps > 0 else bisect_left(stops, self.frame)
        return int(stops[(here + steps) % len(stops) if wrap else max(0, min(here + steps, len(stops) - 1))])

    def _announce(self, frame: int) -> None:
        self._show_position()
        self.moved.emit(frame)

    def _show_position(self) -> None:
        self._position.setText(f"{self._noun} {self.frame + 1} / {self.slider.maximum() + 1}")
