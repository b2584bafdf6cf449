"""The status bar: progress and Cancel on the left, the value under the cursor on the right."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from medseg_gui.widgets.jobs import Job, Jobs
from medseg_gui.widgets.parts import STRETCH, button, holder, label, row

_QUIET_SECONDS = 0.3  # A job that ends sooner never shows, so sliders cause no flicker.


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._shown: Job | None = None
        self._bar, self._doing, self.pointer = (
            QProgressBar(textVisible=False),
            label(role="muted"),
            label(role="muted"),
        )
        self._bar.setFixedWidth(160)
        self.cancel = button("Cancel", self._stop)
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
        # Once shown, the bar stays as one job leads to the next, such as opening to analysing.
        quiet = 0 if self._shown else _QUIET_SECONDS
        slow = [job for job in self._jobs.visible() if 0 < job.started <= time.monotonic() - quiet]
        self._shown = job = self._shown if self._shown in slow else next(iter(slow), None)
        self._progress.setVisible(job is not None)
        if job:
            self._bar.setValue(round(100 * job.fraction))
            self._doing.setText(
                f"{job.title}: {job.message}…"
                if job.message[:1].isdigit()
                else f"{job.message or job.title}…"
            )

    def _stop(self) -> None:
        seen = self._shown
        self._show_progress()  # The job that was seen may just have led to another.
        if self._shown and (self._shown is seen or not self._shown.writes):
            self._jobs.stop(self._shown)
