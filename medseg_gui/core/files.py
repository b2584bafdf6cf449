"""Writing a file whole or not at all, and telling whether one has changed."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix; it replaces `path` once it is safely on disk."""
    temporary = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as stream:
            os.fsync(stream.fileno())
        temporary.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def natural_order(name: str) -> list[int | str]:
    """Sort key under which 2.png comes before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def visible_files(folder: Path, suffixes: tuple[str, ...] = ("",)) -> list[Path]:
    """The files directly in a folder, in natural order, without hidden ones."""
    entries = (entry for entry in os.scandir(folder) if entry.name.lower().endswith(suffixes))
    names = [entry.name for entry in entries if entry.is_file() and entry.name[0] != "."]
    return [folder / name for name in sorted(names, key=natural_order)]


def fingerprint(path: Path, companions: Sequence[Path] = ()) -> str:
    """A file's SHA-256. For a folder, or a file with companions, the SHA-256 of the files' hashes."""
    if path.is_file() and not companions:
        return _file_hash(path, stamp(path))
    files = [*(visible_files(path) if path.is_dir() else [path]), *companions]
    return hashlib.sha256("".join(_file_hash(file, stamp(file)) for file in files).encode()).hexdigest()


def stamp(path: Path) -> tuple[int, int]:
    """Size and time of change: a cheap cache key for what was read from a file."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def stamp_or_none(path: Path) -> tuple[int, int] | None:
    try:
        return stamp(path)
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _file_hash(path: Path, _stamp: tuple[int, int]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
