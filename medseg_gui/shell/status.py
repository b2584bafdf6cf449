"""The status bar: progress and Cancel on the left, the value under the cursor on the right."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from medseg_gui.widgets.jobs import Jobs
from medseg_gui.widgets.parts import STRETCH, button, holder, label, row

_QUIET_SECONDS = 0.3  # A job that ends sooner never shows, so sliders cause no flicker.


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._bar, self._doing, self.pointer = (
            QProgressBar(textVisible=False),
            label(role="muted"),
            label(role="muted"),
        )
        self._bar.setFixedWidth(160)
        self.cancel = button("Cancel", jobs.stop_visible)
        self.cancel.setStyleSheet("padding: 1px 10px")
        self._progress = holder(row(self._bar, self.cancel, self._doing, STRETCH, spacing=10))
        self.addWidget(self._progress, 1)
        self.addPermanentWidget(self.pointer)
        self.setContentsMargins(8, 0, 10, 0)
        self.setSizeGripEnabled(False)
        self.setFixedHeight(28)
        self._progress.hide()
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._show_progress)
        timer.start()

    def _show_progress(self) -> None:
        slow = [job for job in self._jobs.visible() if 0 < job.started < time.monotonic() - _QUIET_SECONDS]
        self._progress.setVisible(bool(slow))
        if slow:
            job = slow[0]
            self._bar.setValue(round(100 * job.fraction))
            self._doing.setText(f"{job.message or job.title}…")
