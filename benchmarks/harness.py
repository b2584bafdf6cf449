"""Timing a function, the command and the window."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from medseg_gui.shell.app import prepare
from medseg_gui.shell.window import MainWindow
from tests import driving

DATA = Path(__file__).parents[2] / "shared" / "data"


def seconds(function, repeats=3):
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(value):
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int

    def __str__(self):
        return f"{duration(self.seconds)}, {self.peak_bytes / 1e6:,.0f} MB"


def command(*arguments):
    """Wall time and peak resident memory of `medseg …`, from process start to exit."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "medseg_gui", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    assert process.returncode == 0
    return Run(time.perf_counter() - start, peak)


@cache
def application():
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    created = QApplication([])
    prepare(created)
    return created


class TimedWindow(MainWindow):
    """A 1366 × 768 window that notes the longest pause of its event loop."""

    def __init__(self):
        super().__init__()
        self.longest_pause, self._last_tick = 0.0, time.perf_counter()
        timer = QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._tick)
        timer.start()

    def _tick(self):
        now = time.perf_counter()
        self.longest_pause, self._last_tick = max(self.longest_pause, now - self._last_tick), now

    def watch(self):
        self.longest_pause, self._last_tick = 0.0, time.perf_counter()

    def until_shown(self, action):
        """Seconds from an action to the first result for it, repainted."""
        shown = []
        connection = self.tab.analyser.result_changed.connect(lambda: shown.append(True))
        start = time.perf_counter()
        action()
        driving.wait_until(lambda: shown, 900)
        self.repaint()
        elapsed = time.perf_counter() - start
        self.tab.analyser.result_changed.disconnect(connection)
        driving.wait_until(lambda: not self.jobs.busy, 900)
        return elapsed

    def time_drop(self, *paths):
        self.watch()
        start = time.perf_counter()
        first = self.until_shown(lambda: driving.drop(self, *paths, wait=False))
        total = time.perf_counter() - start
        pause = duration(self.longest_pause)
        return f"first answer {duration(first)}, all {duration(total)}, longest pause {pause}"

    def time_setting(self, name, values):
        times = [
            self.until_shown(lambda v=value: self.tab.host.change_settings({name: v})) for value in values
        ]
        return f"median {duration(statistics.median(times))}, worst {duration(max(times))}"


@contextmanager
def window(tab):
    application()
    opened = TimedWindow()
    opened.resize(1366, 768)
    opened.show()
    opened.show_tab(tab)
    opened.start([])
    driving.wait_until(lambda: opened.tab.workbench)
    try:
        yield opened
    finally:
        opened.document.history.setClean()
        opened.saving.start_new()
        driving.settle(opened)
        opened.close()
