"""Uncompressed frames that stay on disk until they are asked for.

They are read, never mapped: touching a mapped file that has become shorter kills the process.
"""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import SourceChanged, reading

Which = int | slice | Array
"""One frame, a run of them, or their numbers."""


@dataclass(frozen=True)
class _File:
    path: Path
    state: tuple[int, ...]

    @contextmanager
    def unchanged(self) -> Iterator[FileIO]:
        """Open for one read only, so that other programs may still move or replace the file."""
        try:
            with self.path.open("rb", buffering=0) as stream:
                yield stream
            is_same = _state(self.path.stat()) == self.state
        except (FileNotFoundError, EOFError):
            is_same = False
        if not is_same:
            raise SourceChanged(self.path)


@dataclass(frozen=True, eq=False)
class StoredFrames:
    """Indexed along time like an array. Reading raises `SourceChanged` once a file has changed."""

    files: tuple[_File, ...]
    places: Array
    """(frames, 2): each frame's file, and its first byte there."""
    frame_shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def at(
        cls, path: Path, offsets: Array, frame_shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> "StoredFrames":
        """Raises `EOFError` if the file is too short to hold them."""
        status = path.stat()
        if offsets.max(initial=0) + math.prod(frame_shape) * dtype.itemsize > status.st_size:
            raise EOFError
        places = np.stack([np.zeros_like(offsets), offsets], axis=1)
        return cls((_File(path, _state(status)),), places, frame_shape, dtype)

    @classmethod
    def in_a_row(
        cls, path: Path, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> "StoredFrames":
        """Frames that follow one another from `offset` on, as an array of `shape`."""
        size = math.prod(shape[1:]) * dtype.itemsize
        if offset + shape[0] * size > path.stat().st_size:
            raise EOFError
        return cls.at(path, offset + size * np.arange(shape[0]), shape[1:], dtype)

    @classmethod
    def joined(cls, parts: Sequence["StoredFrames"]) -> "StoredFrames":
        """End to end. Each part lies in one file, and all have frames of one shape and type."""
        places = np.concatenate([part.places + np.array([number, 0]) for number, part in enumerate(parts)])
        return replace(parts[0], files=tuple(part.files[0] for part in parts), places=places)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.frame_shape)

    def __len__(self) -> int:
        return len(self.places)

    def only(self, which: slice | Array) -> "StoredFrames":
        """Some of the frames, still unread."""
        return replace(self, places=self.places[which])

    def __getitem__(self, which: Which) -> Array:
        places = self.places[which]
        wanted = places.reshape(-1, 2)
        frames = np.empty((len(wanted), *self.frame_shape), self.dtype)
        for number in set(wanted[:, 0].tolist()):
            with self.files[number].unchanged() as stream:
                for index in np.flatnonzero(wanted[:, 0] == number):
                    stream.seek(wanted[index, 1])
                    if stream.readinto(frames[index].reshape(-1).view(np.uint8).data) != frames[index].nbytes:
                        raise EOFError
        return frames if places.ndim == 2 else frames[0]


def open_npy(path: Path) -> StoredFrames | Array:
    """An array of three axes in C order stays on disk. Any other is read."""
    with reading(path, "NumPy file"), path.open("rb") as stream:
        version = np.lib.format.read_magic(stream)
        header = (
            np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        )
        shape, is_fortran, dtype = header(stream)
        if dtype.hasobject or stream.tell() + math.prod(shape) * dtype.itemsize > path.stat().st_size:
            raise EOFError
        if len(shape) == 3 and all(shape) and not is_fortran:
            return StoredFrames.in_a_row(path, stream.tell(), shape, dtype)
        return np.atleast_1d(np.load(path))


def _state(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
