"""Starts the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from medseg_gui.core.errors import explain
from medseg_gui.core.folders import shipped
from medseg_gui.core.report import Notice
from medseg_gui.shell.window import MainWindow


def prepare(application: QApplication) -> None:
    application.setApplicationName("MedSeg")
    application.setStyle("Fusion")  # The native styles ignore our palette.
    application.setWindowIcon(QIcon(str(shipped("resources") / "icon.svg")))
    sys.setswitchinterval(0.001)  # The GUI thread waits this long for the interpreter while a job runs.
    _Collector(application).start()


def run(paths: Sequence[Path]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(["medseg"])
    prepare(application)
    window = MainWindow()

    def show_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, Exception):
            window.notify(Notice(explain(error), "error"))

    sys.excepthook = show_error
    if (
        sys.platform == "darwin"
    ):  # Elsewhere files come as arguments, and a filter would only slow every event.
        application.installEventFilter(FileOpener(window))
    window.show()
    QTimer.singleShot(50, window, lambda: window.start(paths))
    return application.exec()


class FileOpener(QObject):
    """Opens what is dropped on the Dock's icon or double-clicked in the Finder, which comes file by file."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._paths: list[Path] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._paths.append(Path(event.file()))
            QTimer.singleShot(100, self, self._open)
        return isinstance(event, QFileOpenEvent)

    def _open(self) -> None:
        paths, self._paths = self._paths, []
        if paths:
            self._window.open_paths(paths, chosen_tab=False)


class _Collector(QTimer):
    """A collection that starts in a worker could destroy a widget there, so the GUI thread does them all."""

    def __init__(self, application: QApplication) -> None:
        super().__init__(application, interval=500)
        self._modules = 0
        gc.disable()
        self.timeout.connect(self._collect)

    def _collect(self) -> None:
        if self._modules != len(sys.modules):
            # Libraries live for good, and walking them in a full collection would hold the window up.
            self._modules = len(sys.modules)
            gc.freeze()
        due = [count > threshold for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else int(due[1]))
