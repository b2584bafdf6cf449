"""Which frames have been on screen. The workspace keeps them, so a reading can go on another day."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QTimer

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.capsule.ui import CapsuleHost

_GLANCE = 50  # Frames. Looking at fewer is no work to be saved.
_KEEPING_MILLISECONDS = 500


class SeenFrames:
    def __init__(self, host: CapsuleHost, parent: QObject) -> None:
        self._host = host
        self._seen: Array = np.zeros(0, bool)
        self._timer = QTimer(parent, singleShot=True, interval=_KEEPING_MILLISECONDS)
        self._timer.timeout.connect(self._keep)

    def start(self, length: int) -> Array:
        """For the source that has just come on screen. `add` changes the array in place."""
        self._seen = np.zeros(length, bool)
        for start, stop in self._host.annotations.seen:
            self._seen[start:stop] = True
        return self._seen

    def add(self, shown: list[int], stops: Array | None) -> None:
        """In the quick view, a frame that is shown stands for its near-duplicates too."""
        for frame in shown:
            stop = frame + 1
            if stops is not None and frame in (onward := stops[np.searchsorted(stops, frame) :])[:1]:
                stop = onward[1] if len(onward) > 1 else len(self._seen)
            self._seen[frame:stop] = True
        if not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        edges = np.flatnonzero(np.diff(self._seen, prepend=False, append=False)).tolist()
        stretches, marks = tuple(zip(edges[::2], edges[1::2], strict=True)), self._host.annotations
        if np.count_nonzero(self._seen) >= _GLANCE and stretches != marks.seen:
            self._host.note(replace(marks, seen=stretches))
