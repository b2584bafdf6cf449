"""What users keep between releases: JSON with a format number, migrated step by step when it is read."""

import gzip
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

import msgspec

from medseg_gui.core.errors import UserError, readable
from medseg_gui.core.files import locked, replacing
from medseg_gui.core.progress import Progress

Json = dict[str, Any]
Migration = Callable[[Json], Json]

_GZIP = b"\x1f\x8b"
_RAW_NAME = "bytes:"  # Marks a path that is not valid text, which JSON cannot hold as it is.


@dataclass(frozen=True)
class Store:
    """One kind of stored file."""

    noun: str
    marker: str
    """A top-level key that this kind has, and no other."""
    format: int
    most_megabytes: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)
    """For each older format number, the step that turns its JSON into the next format's."""
    indent: int = -1

    @contextmanager
    def reading(self, path: Path) -> Iterator[Json]:
        """Yield the JSON in the current format. If the block cannot use it, the file is called damaged."""
        try:
            stored = self._decoded(path)
            if stored["format"] > self.format:
                raise self.newer(path, stored, f"format {stored['format']}")
            for number in range(stored["format"], self.format):
                stored = self.migrations[number](stored)
            yield stored
        except (UserError, MemoryError, FileNotFoundError, PermissionError):
            raise
        except Exception as error:
            raise UserError(
                f"this file is damaged, or is not a MedSeg {self.noun}. Choose another, or a copy.", path
            ) from error

    def newer(self, path: Path, stored: Json, what: str) -> UserError:
        version = f" ({stored['version']})" if "version" in stored else ""
        return UserError(
            f"a newer version of MedSeg{version} saved this {self.noun}, with {what}, "
            "which this version lacks. Update MedSeg.",
            path,
        )

    def write(self, path: Path, content: Mapping[str, Any]) -> None:
        """Whole or not at all, packed if the name ends in .gz, and never over another kind of file."""
        self.refuse_other_file(path)
        encoded = msgspec.json.encode({"format": self.format, **content}, enc_hook=path_as_text)
        encoded = msgspec.json.format(encoded, indent=self.indent) if self.indent >= 0 else encoded
        with replacing(path) as temporary:
            temporary.write_bytes(gzip.compress(encoded, 6, mtime=0) if path.suffix == ".gz" else encoded)

    def changing(self, path: Path, progress: Progress) -> AbstractContextManager[None]:
        """Hold this from reading a file to writing it back, so that no other writer's change is lost."""
        return locked(path.with_name(f".{path.name}.lock"), progress)

    def refuse_other_file(self, path: Path) -> None:
        """Long work calls this first, so that it is not done for nothing."""
        if not path.exists():
            return
        with suppress(msgspec.MsgspecError, UserError, OSError, EOFError):
            if {"format", self.marker} <= msgspec.json.decode(self._bytes(path), type=_TopLevel).keys():
                return
        raise UserError(
            f"this file is not a MedSeg {self.noun}, and would be overwritten. Choose another name.", path
        )

    def _decoded(self, path: Path) -> Json:
        return msgspec.json.decode(self._bytes(path), type=Json)

    def _bytes(self, path: Path) -> bytes:
        most = self.most_megabytes * 2**20
        with path.open("rb") as stream:
            packed = stream.peek(2)[:2] == _GZIP
            content = (gzip.GzipFile(fileobj=stream) if packed else stream).read(most + 1)
        if len(content) > most:
            raise UserError(f"a {self.noun} may take at most {self.most_megabytes} MB, unpacked.", path)
        return content


_TopLevel = dict[str, msgspec.Raw]


def path_as_text(path: Path) -> str:
    text = path.as_posix()
    return text if readable(text) == text else _RAW_NAME + quote_from_bytes(os.fsencode(text))


def path_from_text(text: str) -> Path:
    raw = text.removeprefix(_RAW_NAME)
    return Path(text if raw == text else os.fsdecode(unquote_to_bytes(raw)))


def convert(value: Any, kind: Any) -> Any:
    """Stored JSON as a value of a type, which may hold paths."""
    return msgspec.convert(value, kind, dec_hook=lambda _, text: path_from_text(text))
