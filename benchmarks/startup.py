"""From process start to the first paint, beside a bare pyqtgraph window."""

import os
import subprocess
import sys

from benchmarks.harness import duration, seconds

_EXIT_ON_PAINT = """
import os
from PySide6.QtCore import QTimer
def exit_after_painting(widget_type):
    paint = widget_type.paintEvent
    leave = lambda: QTimer.singleShot(0, lambda: os._exit(0))
    widget_type.paintEvent = lambda self, event: paint(self, event) or leave()
"""
_BARE = """
import pyqtgraph as pg
exit_after_painting(pg.PlotWidget)
application = pg.mkQApp()
plot = pg.PlotWidget()
plot.show()
application.exec()
"""
_OURS = """
from medseg_gui import cli
from medseg_gui.shell.window import MainWindow
exit_after_painting(MainWindow)
cli.main([])
"""


def speed(folder):
    environment = {**({} if "DISPLAY" in os.environ else {"QT_QPA_PLATFORM": "offscreen"}), **os.environ}

    def start(code):
        arguments = [sys.executable, "-c", _EXIT_ON_PAINT + code]
        return seconds(lambda: subprocess.run(arguments, env=environment, check=True, capture_output=True), 9)

    bare, ours = start(_BARE), start(_OURS)
    yield (
        "Window visible",
        f"{duration(ours)}: {ours / bare:.2f} times a bare pyqtgraph window ({duration(bare)})",
    )
