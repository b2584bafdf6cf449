"""A video whose frames are numbered by one pass from start to end, and then found again exactly.

OpenCV's own seek often lands on another frame, and headers misstate the count. So the pass notes each
frame's time and checksum, and every seek is checked against them.
"""

import re
import threading
import zlib
from array import array
from bisect import bisect_right
from collections import OrderedDict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.formats.sniff import kind_of
from medseg_gui.formats.video import frames_of, is_cut_off, open_capture

_RUN_UP = 17  # OpenCV seeks to the key frame that lies at least 16 frames before its aim.
_SMALL_PIXELS = 200_000  # On smaller frames, more threads cost twice the work and save no time.
_KEPT_BYTES = 48 * 2**20
_KEPT_BEHIND = 24  # Frames before a sought one, so that stepping backwards seldom seeks.
_RETRIES = 200  # Damaged packets in a row that may be skipped before the video counts as ended.


class IndexedVideo:
    """Frames are in OpenCV's BGR order. One thread may call `advance` while others `read`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        header = open_capture(path, 1)
        pixels = header.get(cv2.CAP_PROP_FRAME_WIDTH) * header.get(cv2.CAP_PROP_FRAME_HEIGHT)
        self.threads = 1 if pixels < _SMALL_PIXELS else 0
        self._pass = header if self.threads else open_capture(path)
        self.claimed = max(0, int(self._pass.get(cv2.CAP_PROP_FRAME_COUNT)))
        """What the header says: good for a progress bar only."""
        self.playback_rate = self._pass.get(cv2.CAP_PROP_FPS) or 25.0
        self.cut_off = is_cut_off(path) or _ends_inside_a_packet(path)
        self._first_damage: int | None = None
        self.times, self.checksums, self.keys = array("d"), array("L"), array("L")
        self._cursors = [_Cursor(self), _Cursor(self)]

    def __len__(self) -> int:
        """The frames numbered so far."""
        return len(self.checksums)

    @property
    def damaged(self) -> bool:
        """Whether the pass has skipped packets, other than at the ragged end of a cut-off file."""
        return self._first_damage is not None and self._first_damage < len(self) - _RUN_UP * self.cut_off

    def advance(self) -> Array | None:
        """Number the next frame and return it, or None at the end."""
        frame, failures = _next_frame(self._pass)
        if frame is None:
            reached = max(self.times, default=0) / 1000 * self.playback_rate
            short = max(reached, len(self)) < 0.9 * self.claimed - 5
            self.cut_off |= short and kind_of(self.path) != "mpeg"  # MPEG states no length.
            self._pass.release()
            return None
        if failures and self._first_damage is None:
            self._first_damage = len(self)
        if self._pass.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I"):
            self.keys.append(len(self))
        self.times.append(self._pass.get(cv2.CAP_PROP_POS_MSEC))
        self.checksums.append(_checksum(frame))
        return frame

    def read(self, index: int, background: bool = False) -> Array:
        """A numbered frame. Background reads have their own decoder, so a player never waits for them."""
        return self._cursors[background].read(index)

    def glimpses(self, count: int) -> list[Array]:
        """Frames from all along the video, without numbers, before the pass has been made."""
        capture, frames = open_capture(self.path, self.threads), []
        for place in np.unique(np.linspace(0, max(0, self.claimed - 1), count).astype(int)):
            if place:
                capture.set(cv2.CAP_PROP_POS_FRAMES, int(place))
            if (frame := _next_frame(capture)[0]) is not None:
                frames.append(frame)
        if len(frames) < count // 2 < self.claimed or self.claimed < 2:  # The header's count is far out.
            capture = open_capture(self.path, self.threads)
            frames += islice(frames_of(capture), 0, 20 * count, 20)
        capture.release()
        return frames

    def close(self) -> None:
        self._pass.release()
        for cursor in self._cursors:
            cursor.close()


class _Cursor:
    def __init__(self, video: IndexedVideo) -> None:
        self._path, self._rate, self._threads = video.path, video.playback_rate, video.threads
        self._times, self._checksums, self._keys = video.times, video.checksums, video.keys
        self._capture = open_capture(self._path, self._threads)
        self._at: int | None = -1
        """The frame last decoded, if known."""
        self._kept: OrderedDict[int, Array] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, index: int) -> Array:
        with self._lock:
            if index not in self._kept:
                self._find(index)
            self._kept.move_to_end(index)
            return self._kept[index]

    def close(self) -> None:
        with self._lock:
            self._capture.release()

    def _find(self, index: int) -> None:
        backwards = index + 1 in self._kept or (self._at is not None and 0 < self._at - index < 100)
        keep_from = index - _KEPT_BEHIND * backwards
        key = bisect_right(self._keys, keep_from - _RUN_UP) - 1
        start = self._keys[key] if key >= 0 else 0
        if self._at is not None and start - 1 <= self._at < index and self._walk(index, keep_from):
            return
        stride = 1
        while key > 0:
            self._land(self._keys[key], index)
            if self._walk(index, keep_from):
                return
            key, stride = key - stride, 2 * stride
        self._capture.release()
        self._capture, self._at = open_capture(self._path, self._threads), -1
        if not self._walk(index, keep_from):
            raise UserError(f"frame {index + 1:,} is damaged and cannot be shown.", self._path)

    def _land(self, key: int, index: int) -> None:
        """Seek to just after a key frame, and recognise the place if it is not past `index`."""
        self._capture.set(cv2.CAP_PROP_POS_MSEC, self._times[key] + 1000 * _RUN_UP / self._rate)
        self._at = None
        if (frame := _next_frame(self._capture)[0]) is not None:
            first = max(0, key - 2000)
            same = first + np.flatnonzero(np.asarray(self._checksums[first : index + 1]) == _checksum(frame))
            time = self._capture.get(cv2.CAP_PROP_POS_MSEC)
            self._at = min(same.tolist(), key=lambda each: abs(self._times[each] - time), default=None)
            if self._at is not None:
                self._keep(self._at, frame)

    def _walk(self, index: int, keep_from: int) -> bool:
        while self._at is not None and self._at < index:
            self._at += 1
            if self._at < keep_from:
                if not any(self._capture.grab() for _ in range(_RETRIES)):
                    self._at = None
            elif (frame := _next_frame(self._capture)[0]) is None:
                self._at = None
            elif _checksum(frame) == self._checksums[self._at]:
                self._keep(self._at, frame)
            elif self._at == index:
                self._at = None
        return index in self._kept

    def _keep(self, index: int, frame: Array) -> None:
        self._kept[index] = frame
        self._kept.move_to_end(index)
        while len(self._kept) > max(2, _KEPT_BYTES // frame.nbytes):
            self._kept.popitem(last=False)


def _next_frame(capture: cv2.VideoCapture) -> tuple[Array | None, int]:
    """The next frame that decodes, and how many attempts failed before it."""
    for failures in range(_RETRIES):
        decoded, frame = capture.read()
        if decoded:
            return frame, failures
    return None, _RETRIES


def _checksum(frame: Array) -> int:
    return zlib.crc32(frame[::5].tobytes())


def _ends_inside_a_packet(path: Path) -> bool:
    """Whether the last packet of an MPEG program stream claims more bytes than are left."""
    if kind_of(path) != "mpeg":
        return False
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**17))
        tail = stream.read()
    packets = list(re.finditer(rb"\x00\x00\x01[\xbe\xe0-\xef](..)", tail, re.DOTALL))
    return bool(packets) and packets[-1].end() + int.from_bytes(packets[-1][1]) > len(tail)
