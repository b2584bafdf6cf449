"""A folder that holds one export. It is replaced whole or not at all, and only our own files are touched.

A hidden manifest lists what MedSeg wrote there, by hash. New files are written to a hidden folder first.
The old ones then move aside and the new ones in, the manifest last; until then all can be put back.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from medseg_gui.core.errors import UserError
from medseg_gui.core.files import blaming, flushed, locked
from medseg_gui.core.fingerprints import file_hash
from medseg_gui.core.folders import user_folder
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Summary

MANIFEST = ".medseg-export.json"
_STAGING = ".medseg-writing"

Writers = Mapping[str, Callable[[Path], object]]


@dataclass(frozen=True)
class Manifest:
    files: dict[str, str] = field(default_factory=dict)
    """Each file's SHA-256, by name."""
    place: str = ""
    """`place_of` the source."""
    sha256: str = ""
    run: str = ""
    """For one file of a batch: a hash of all that went in, by which an interrupted batch resumes."""
    summary: Summary | None = None


def place_of(source: Path) -> str:
    """Tells one source's path from another's without naming it."""
    return hashlib.sha256(os.fsencode(source)).hexdigest()


def manifest_of(folder: Path) -> Manifest:
    """Empty where MedSeg has exported nothing."""
    with suppress(OSError, msgspec.MsgspecError):
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
        if all(Path(name).name == name for name in manifest.files):
            return manifest
    return Manifest()


def is_exported(path: Path) -> bool:
    """Whether this is a folder that MedSeg exported, or a file just as MedSeg wrote it."""
    if path.is_dir():
        return bool(manifest_of(path).files)
    return _is_as_written(path, manifest_of(path.parent))


def is_whole(folder: Path, manifest: Manifest) -> bool:
    return all(_is_as_written(folder / name, manifest) for name in manifest.files)


def refuse_overwriting(target: Path, inputs: Collection[Path]) -> None:
    if target.resolve() in inputs:
        raise UserError("this is one of the inputs, and would be overwritten. Choose another place.", target)


def check_folder(folder: Path, names: Collection[str], inputs: Collection[Path]) -> None:
    """Refuse if writing these names, and clearing the earlier export, would touch what is not ours."""
    if folder.resolve() in inputs:
        raise UserError("this is one of the inputs, and would be changed. Choose another folder.", folder)
    if folder.exists() and not folder.is_dir():
        raise UserError("this is a file, and an export needs a folder. Choose another name.", folder)
    earlier = manifest_of(folder)
    for path in (folder / name for name in {**dict.fromkeys(names), **earlier.files}):
        refuse_overwriting(path, inputs)
        if os.path.lexists(path) and not _is_as_written(path, earlier):
            cause = "was changed after MedSeg wrote it" if path.name in earlier.files else "is not MedSeg's"
            raise UserError(
                f"the file of this name in the export's folder {cause}, and would be lost. "
                "Move it, or choose another folder.",
                path,
            )


def write_export(
    folder: Path,
    writers: Writers,
    inputs: Collection[Path],
    progress: Progress,
    manifest: Manifest = Manifest(),
    confirm: Callable[[], object] = lambda: None,
) -> None:
    """`confirm` is called once all is written, and may still stop the export by raising."""
    with _holding(folder, progress) as staging:
        check_folder(folder, writers, inputs)
        with blaming(folder):
            (staging / "new").mkdir(parents=True)
        hashes = {}
        for name in progress.each(list(writers), "Writing files"):
            with flushed(staging / "new" / name, known_as=folder / name):
                writers[name](staging / "new" / name)
            hashes[name] = file_hash(staging / "new" / name)
        confirm()
        with flushed(staging / "new" / MANIFEST, known_as=folder):
            content = msgspec.json.encode(replace(manifest, files=hashes), enc_hook=lambda n: n.tolist())
            (staging / "new" / MANIFEST).write_bytes(content)
        _swap(folder, staging, list(writers))


def withdraw_export(folder: Path, progress: Progress) -> None:
    """Remove an export that no longer holds, and its folder if nothing else is in it."""
    with _holding(folder, progress):
        manifest = manifest_of(folder)
        for name in reversed(manifest.files):
            if _is_as_written(folder / name, manifest):
                (folder / name).unlink()
        if manifest.files:
            (folder / MANIFEST).unlink()
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _holding(folder: Path, progress: Progress) -> Iterator[Path]:
    # Folders share 256 locks, so that lock files neither pile up nor lie among the results.
    with locked(user_folder("locks") / place_of(folder.resolve())[:2], progress):
        existed, staging = folder.exists(), folder / _STAGING
        _roll_back(folder, staging)  # What a killed process left.
        try:
            yield staging
        finally:
            _roll_back(folder, staging)
            if not existed:
                with suppress(OSError):
                    folder.rmdir()


def _swap(folder: Path, staging: Path, names: list[str]) -> None:
    """The last name, which is the result itself, is the first to go and the last to come."""
    (staging / "old").mkdir()
    for name in (*reversed(manifest_of(folder).files), MANIFEST):
        with blaming(folder / name), suppress(FileNotFoundError):
            (folder / name).rename(staging / "old" / name)
    for name in (*names, MANIFEST):
        with blaming(folder / name):
            (staging / "new" / name).rename(folder / name)


def _roll_back(folder: Path, staging: Path) -> None:
    """Undo a swap that did not get as far as its manifest, and clear the hidden folder away."""
    if not staging.is_dir():
        return
    unfinished = manifest_of(staging / "new")
    for name in unfinished.files:
        if not (staging / "new" / name).exists() and _is_as_written(folder / name, unfinished):
            (folder / name).rename(staging / "new" / name)
    for old in list(staging.glob("old/*")) if unfinished.files else ():
        old.rename(folder / old.name)
    shutil.rmtree(staging)


def _is_as_written(path: Path, manifest: Manifest) -> bool:
    return path.name in manifest.files and path.is_file() and file_hash(path) == manifest.files[path.name]
