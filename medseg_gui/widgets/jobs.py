"""Work off the GUI thread. In each lane the newest request wins, except that jobs that write queue."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from medseg_gui.core.errors import Cancelled, explain
from medseg_gui.core.progress import Progress

# A drag sends requests faster than they are answered. Each may run this long, or nothing would ever show.
_GRACE_SECONDS = 0.06
# A job waits for its first partial result to be painted, which it would otherwise slow by taking the GIL.
_PAINT_SECONDS = 0.03


@dataclass(eq=False)
class Job:
    """All the callbacks run on the GUI thread, and none runs once a job that only reads is cancelled."""

    title: str
    """Shown beside the progress bar. A job without one runs unseen, and the user cannot cancel it."""
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]
    partial: Callable[[Any], object] | None = None
    stopped: Callable[[], object] | None = None
    """The user pressed Cancel."""
    focus: Any = None
    writes: bool = False
    """It is never dropped for a newer one, and its outcome is always told."""
    fraction: float = 0.0
    message: str = ""
    started: float = 0.0
    answered: Event = field(default_factory=Event)
    cancelled: Event = field(default_factory=Event)


class Jobs(QObject):
    idle = Signal()
    _called = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(16, "job")
        self._running: dict[str, Job] = {}
        self._waiting: dict[str, Job] = {}
        self._queued: dict[str, deque[Job]] = {}
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def writing(self) -> bool:
        return any(job.writes for job in self._running.values())

    def visible(self) -> list[Job]:
        jobs = {**self._running, **self._waiting}.values()
        return [job for job in jobs if job.title and not job.cancelled.is_set()]

    def submit(self, lane: str, job: Job) -> None:
        running = self._running.get(lane)
        if running is None:
            self._start(lane, job)
            return
        if job.writes:
            self._queued.setdefault(lane, deque()).append(job)
            return
        self._waiting[lane] = job
        grace = running.started + _GRACE_SECONDS - time.monotonic()
        if running.partial and not running.answered.is_set() and grace > 0:
            QTimer.singleShot(round(1000 * grace), self, lambda: self._give_way(lane, running))
        else:
            running.cancelled.set()

    def cancel(self, lane: str) -> None:
        self._waiting.pop(lane, None)
        if running := self._running.get(lane):
            running.cancelled.set()

    def stop(self, job: Job) -> None:
        """What the Cancel button does to the job that it stands beside."""
        if job.writes:
            job.cancelled.set()  # It may be too late, so `stopped` waits for the outcome.
            return
        for lane, each in {**self._running, **self._waiting}.items():
            if each is job:
                self.cancel(lane)
                if job.stopped:
                    job.stopped()

    def stop_reading(self, prefix: str) -> None:
        """What Escape does, in the lanes of one tab."""
        for lane, job in {**self._running, **self._waiting}.items():
            if lane.startswith(prefix) and not job.writes and job in self.visible():
                self.stop(job)

    def shut_down(self) -> None:
        self._queued.clear()
        for lane in list(self._running):
            self.cancel(lane)
        self._pool.shutdown()

    def _start(self, lane: str, job: Job) -> None:
        self._running[lane], job.started = job, time.monotonic()
        self._pool.submit(self._work, lane, job)

    def _work(self, lane: str, job: Job) -> None:
        def update(fraction: float, message: str) -> None:
            job.fraction, job.message = fraction, message or job.message

        def partial(value: Any) -> None:
            self._called.emit(lambda: self._show_partial(lane, job, value))
            job.answered.wait(_PAINT_SECONDS)

        callback: Callable[[Any], object] | None
        try:
            progress = Progress(update, partial if job.partial else None, job.focus, job.cancelled)
            callback, value = job.done, job.work(progress)
        except Cancelled:
            callback, value = None, None
        except Exception as error:
            callback, value = job.failed, explain(error)
        self._called.emit(lambda: self._finish(lane, job, callback, value))

    def _call(self, call: Callable[[], None]) -> None:
        call()

    def _show_partial(self, lane: str, job: Job, value: Any) -> None:
        # PySide does not keep a bound method's object alive, and crashes if the job has gone by then.
        QTimer.singleShot(1, self, lambda: job.answered.set())
        if job.partial and not job.cancelled.is_set():
            job.partial(value)
            self._give_way(lane, job)

    def _give_way(self, lane: str, job: Job) -> None:
        if lane in self._waiting:
            job.cancelled.set()

    def _finish(self, lane: str, job: Job, callback: Callable[[Any], object] | None, value: Any) -> None:
        del self._running[lane]
        if following := self._waiting.pop(lane, None):
            self._start(lane, following)
            callback = job.partial if callback is job.done else None
        if queue := self._queued.get(lane):
            self._start(lane, queue.popleft())
        if callback and (job.writes or not job.cancelled.is_set()):
            callback(value)
        elif job.writes and job.stopped:
            job.stopped()
        if not self._running:
            self.idle.emit()
