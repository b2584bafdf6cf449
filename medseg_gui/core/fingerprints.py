"""Sources known by their content."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from medseg_gui.core.files import visible_files
from medseg_gui.core.stages import file_stage


def fingerprint(path: Path, companions: Sequence[Path] = ()) -> str:
    """A file's SHA-256. For a folder, or a file with companions, the SHA-256 of the files' hashes."""
    return _fingerprint(path, *companions)


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@file_stage(keep=4096)
def _fingerprint(path: Path, *companions: Path) -> str:
    if path.is_file() and not companions:
        return file_hash(path)
    files = [*(visible_files(path) if path.is_dir() else [path]), *companions]
    return hashlib.sha256("".join(map(file_hash, files)).encode()).hexdigest()
