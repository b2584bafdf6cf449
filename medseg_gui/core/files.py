"""Writing a file whole or not at all, and telling whether one has changed."""

import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from medseg_gui.core.progress import Progress

Stamp = tuple[int, int] | None
"""The bytes that a source takes, and a digest of when it was written. None where it cannot be read."""

_LOCK_POLL_SECONDS = 0.1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix; it replaces `path` once it is safely on disk."""
    temporary = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        with flushed(temporary, known_as=path):
            yield temporary
        with blaming(path):
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def flushed(path: Path, known_as: Path) -> Iterator[None]:
    """What the block writes to `path` is on disk afterwards."""
    with blaming(known_as):
        try:
            yield
        except OSError as error:
            if error.errno is None:
                # NumPy reports a short write without its cause, which one more byte brings out.
                with path.open("ab") as stream:
                    stream.write(b"\0")
            raise
        with path.open("rb+") as stream:
            os.fsync(stream.fileno())


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Errors name the file that the user knows, and not a temporary one."""
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise


@contextmanager
def locked(lock_file: Path, progress: Progress) -> Iterator[None]:
    """Wait until no other thread or process holds the lock. One that is killed lets go of it."""
    import filelock  # Slow to import, and only writers need it.

    lock = filelock.FileLock(lock_file, mode=0o666)
    while not lock.is_locked:
        progress.check()
        with suppress(filelock.Timeout):
            lock.acquire(timeout=_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


def natural_order(name: str) -> list[int | str]:
    """Sort key under which 2.png comes before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def visible_files(folder: Path, suffixes: tuple[str, ...] = ("",)) -> list[Path]:
    """The files directly in a folder, in natural order, without hidden ones."""
    names = [entry.name for entry in _visible(folder) if entry.name.lower().endswith(suffixes)]
    return [folder / name for name in sorted(names, key=natural_order)]


def stamp(path: Path, companions: Sequence[Path] = ()) -> Stamp:
    """Changes whenever a file, a file in a folder, or a companion is written, replaced or removed."""
    try:
        own = _visible(path) if path.is_dir() else [path]
        found = {file.name: file.stat() for file in (*own, *companions)}
    except OSError:
        return None
    # A copy can keep the size and the time of writing, but not the time of its own change.
    marks = frozenset((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in found.items())
    return sum(status.st_size for status in found.values()), hash(marks)


def _visible(folder: Path) -> "Sequence[os.DirEntry[str] | Path]":
    with os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name[0] != "." and entry.is_file()]
