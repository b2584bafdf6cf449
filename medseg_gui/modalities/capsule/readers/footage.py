"""An open study: its frames by number, and the one pass that measures them."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import compress, islice
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.files import stamp
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.formats.frame_files import MAX_FRAME_BYTES, FrameFiles
from medseg_gui.formats.indexed_video import IndexedVideo
from medseg_gui.modalities.capsule.automatic.features import FEATURES, measure
from medseg_gui.modalities.capsule.readers.field import THUMBNAIL, Field, find_field

MAX_FRAMES = 1_000_000
MAX_SIDE = 4096
_BATCH = 128
_GLIMPSES = 16
_REDUCED = {4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2, 1: cv2.IMREAD_COLOR}


class Footage:
    """The pass keeps its place, so a job that is cancelled loses nothing."""

    def __init__(self, path: Path, glimpses: list[Array], expected: int) -> None:
        if not glimpses:
            raise UserError("none of its frames can be decoded. Export the study again.", path)
        shape = Counter(frame.shape for frame in glimpses).most_common(1)[0][0]
        if max(shape) > MAX_SIDE:
            raise UserError(f"frames may be at most {MAX_SIDE:,} pixels a side. Export them smaller.", path)
        self.path, self.expected = path, expected
        self.field = find_field(_without_noise([frame for frame in glimpses if frame.shape == shape]))
        self.finished = False
        self._batches = [np.zeros(0, FEATURES)]
        self._last: Array | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """The frames that can be shown now."""
        raise NotImplementedError

    @property
    def cut_off(self) -> bool:
        raise NotImplementedError

    def notices(self) -> list[Notice]:
        raise NotImplementedError

    def numbers(self) -> list[int]:
        """The numbers in the names of a folder's frames."""
        return []

    def picture(self, frame: int, text: bool = False, background: bool = False) -> Array:
        """RGB, without border and burned-in text unless `text`.

        Raises `SourceChanged` if its file is not the one that was opened, and `UserError` if it is damaged.
        """
        with self._unchanged(range(frame, frame + 1)):
            picture = self._read(frame, background)
        return picture if text else self.field.cleaned(picture)

    def picture_or_black(self, frame: int, text: bool = False) -> Array:
        """For work beside the player."""
        try:
            return self.picture(frame, text, background=True)
        except SourceChanged:
            raise
        except UserError:
            return np.zeros((*self.field.mask.shape, 3), np.uint8)

    def features(self) -> Array:
        """Of the frames measured so far."""
        with self._lock:
            if len(self._batches) > 1:
                # As plain bytes: joining arrays with fields is many times slower.
                self._batches = [np.concatenate([b.view("u1") for b in self._batches]).view(FEATURES)]
            return self._batches[0]

    def measure_more(self) -> int:
        """Take the pass one step on, and return how many frames it has measured."""
        with self._lock:
            done = sum(map(len, self._batches))
            if done > MAX_FRAMES:
                raise _too_long(self.path)
            if not self.finished and (thumbnails := self._thumbnails(done)):
                self._batches.append(measure(np.array(thumbnails), self.field.thumbnail_mask, self._last))
                self._last = thumbnails[-1]
                return done + len(thumbnails)
            self.finished = True
            return done

    @contextmanager
    def _unchanged(self, frames: range) -> Iterator[None]:
        """Around every read. Asking before it spares a search through another video for these frames."""
        if self._has_changed(frames):
            raise SourceChanged(self.path)
        try:
            yield
        finally:
            if self._has_changed(frames):
                raise SourceChanged(self.path)

    def _has_changed(self, frames: range) -> bool:
        raise NotImplementedError

    def _read(self, frame: int, background: bool) -> Array:
        raise NotImplementedError

    def _thumbnails(self, start: int) -> list[Array]:
        raise NotImplementedError


class _Video(Footage):
    def __init__(self, path: Path) -> None:
        self._stamp = stamp(path)
        self._video = IndexedVideo(path)
        super().__init__(path, self._video.glimpses(_GLIMPSES), self._video.claimed)

    def __len__(self) -> int:
        return len(self._video)

    @property
    def cut_off(self) -> bool:
        return self._video.cut_off

    def notices(self) -> list[Notice]:
        text = "Parts of the video are damaged and were skipped, so times from a capture rate may be short."
        return [Notice(text, "warning")] if self._video.damaged else []

    def close(self) -> None:
        self._video.close()

    def _has_changed(self, frames: range) -> bool:
        return stamp(self.path) != self._stamp

    def _read(self, frame: int, background: bool) -> Array:
        return np.asarray(cv2.cvtColor(self._video.read(frame, background), cv2.COLOR_BGR2RGB))

    def _thumbnails(self, start: int) -> list[Array]:
        frames = (self._video.advance() for _ in range(_BATCH))
        with self._unchanged(range(start, start + _BATCH)):
            return [self.field.thumbnail(frame) for frame in frames if frame is not None]


class _Folder(Footage):
    def __init__(self, path: Path) -> None:
        self._files = FrameFiles(path)
        self._unreadable: set[int] = set()
        if len(self._files) > MAX_FRAMES:
            raise _too_long(path)
        self._stamps = [_frame_stamp(path, name) for name in self._files.names]
        self._strays = sum(entry.name[0] != "." for entry in os.scandir(path)) - len(self._files)
        self._numbers = self._files.numbers
        self._gaps = bool(np.ptp(np.diff(self._numbers)) > 0) if len(self._numbers) > 2 else False
        glimpses = []
        for frame in np.unique(np.linspace(0, len(self._files) - 1, _GLIMPSES).astype(int)):
            with suppress(UserError):
                glimpses.append(_as_rgb(self._files.read(frame)))
        super().__init__(path, glimpses, len(self._files))
        self._reduction = next((n for n in _REDUCED if min(self.field.box[2:]) >= 2 * THUMBNAIL * n), 1)

    def __len__(self) -> int:
        return len(self._files)

    @property
    def cut_off(self) -> bool:
        return len(self) - 1 in self._unreadable

    def notices(self) -> list[Notice]:
        # Files are counted and not named, as their names can name the patient.
        notices = []
        if unreadable := sorted(self._unreadable.copy()):
            text = f"Damaged frames, or frames of another size, were not analysed: {listed(unreadable)}."
            notices.append(Notice(text, "warning"))
        if self._strays:
            notices.append(Notice(f"Files left out, as they are not frames of the series: {self._strays:,}."))
        if self._gaps:
            notices.append(Notice("Numbers are missing from the series. Frames are counted without them."))
        return notices

    def numbers(self) -> list[int]:
        return self._numbers

    def _has_changed(self, frames: range) -> bool:
        names = self._files.names
        return any(_frame_stamp(self.path, names[frame]) != self._stamps[frame] for frame in frames)

    def _read(self, frame: int, background: bool) -> Array:
        try:
            picture = _as_rgb(self._files.read(frame))
        except OSError as error:
            raise UserError(f"frame {frame + 1:,} is missing or locked.", self.path) from error
        if picture.shape[:2] != self.field.mask.shape:
            raise UserError(f"frame {frame + 1:,} is not of the same size as the others.", self.path)
        return picture

    def _thumbnails(self, start: int) -> list[Array]:
        frames = range(start, min(start + 2 * _BATCH, len(self)))
        with self._unchanged(frames), ThreadPoolExecutor(2) as pool:
            halves = pool.map(lambda part: [*map(self._thumbnail, part)], (frames[:_BATCH], frames[_BATCH:]))
            return [thumbnail for half in halves for thumbnail in half]

    def _thumbnail(self, frame: int) -> Array:
        with suppress(OSError), (self.path / self._files.names[frame]).open("rb") as stream:
            content = stream.read(MAX_FRAME_BYTES // 256)
            if content.startswith(b"\xff\xd8") and content.endswith(b"\xff\xd9"):
                # A whole JPEG decodes several times faster at a fraction of its size.
                flags = _REDUCED[self._reduction] | cv2.IMREAD_IGNORE_ORIENTATION
                small = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
                size = tuple(-(-side // self._reduction) for side in self.field.mask.shape)
                if small is not None and small.shape[:2] == size:
                    return self.field.thumbnail(small)
        try:
            return self.field.thumbnail(self._read(frame, True))[..., ::-1]
        except UserError:
            self._unreadable.add(frame)
            return np.zeros((THUMBNAIL, THUMBNAIL, 3), np.uint8)


def load(path: Path, progress: Progress) -> Footage:
    footage = _Folder(path) if path.is_dir() else _Video(path)
    progress.check()
    footage.measure_more()
    return footage


def listed(frames: list[int]) -> str:
    """Frames as the reader counts them, from 1."""
    shown = ", ".join(str(frame + 1) for frame in islice(frames, 4))
    return shown + (f" and {len(frames) - 4:,} more" if len(frames) > 4 else "")


def _without_noise(frames: list[Array]) -> list[Array]:
    """Noise that covers the border would make it, and its text, a part of the field."""
    whole = Field(np.full(frames[0].shape[:2], 255, np.uint8))
    noise = measure(np.array([whole.thumbnail(frame) for frame in frames]), whole.thumbnail_mask)["noise"]
    return list(compress(frames, ~noise)) or frames


def _frame_stamp(folder: Path, name: str) -> int | None:
    """Like `stamp`, but without pathlib, as it runs for each of 60,000 files before the first answer."""
    try:
        status = os.stat(f"{folder}{os.sep}{name}")  # noqa: PTH116
    except OSError:
        return None
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _as_rgb(picture: Array) -> Array:
    if picture.dtype != np.uint8:
        picture = cv2.convertScaleAbs(picture, alpha=1 / 257 if picture.dtype == np.uint16 else 1)
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)) if picture.ndim == 2 else picture


def _too_long(path: Path) -> UserError:
    return UserError(f"a study may have at most {MAX_FRAMES:,} frames. Export a part of it.", path)
