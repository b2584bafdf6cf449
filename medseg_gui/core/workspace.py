"""The `.medseg` file: every tab's study as JSON, with links to the files that it uses."""

import os
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from medseg_gui import __version__
from medseg_gui.core.contract import Modality
from medseg_gui.core.errors import UserError
from medseg_gui.core.files import fingerprint, replacing, visible_files
from medseg_gui.core.settings import check_settings
from medseg_gui.core.study import Source, Study

SUFFIX = ".medseg"
FORMAT = 1
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
"""For each older format number, the step that turns its JSON into the next format's."""

_MAX_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Workspace:
    studies: Mapping[str, Study]
    hashes: Mapping[Path, str] = field(default_factory=dict)
    """Each source and setting file as it was when the work was done."""
    tab: str = ""


@dataclass(frozen=True)
class _Link:
    absolute: str
    relative: str | None
    sha256: str | None


@dataclass(frozen=True)
class _Stored:
    format: int
    version: str
    tab: str
    files: list[_Link]
    studies: dict[str, dict[str, Any]]


def save(workspace: Workspace, path: Path) -> None:
    studies = {name: study for name, study in workspace.studies.items() if study.sources}
    used = {source.path for study in studies.values() for source in study.sources}
    used = used.union(*(study.setting_files() for study in studies.values()))
    links = [_Link(str(file), _relative(file, path), workspace.hashes.get(file)) for file in sorted(used)]
    stored = _Stored(FORMAT, __version__, workspace.tab, links, msgspec.to_builtins(studies, enc_hook=str))
    with replacing(path) as temporary:
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(stored), indent=1))


def load(path: Path, modalities: Sequence[Modality]) -> Workspace:
    """Read a workspace, and follow the files that have moved with it or were renamed beside it."""
    by_name = {modality.name: modality for modality in modalities}
    try:
        stored = msgspec.convert(_current_format(path), _Stored)
        if unknown := set(stored.studies) - set(by_name):
            raise UserError(f"it has a tab that this version lacks ({min(unknown)}). Update MedSeg.", path)
        studies = {name: _study(study, by_name[name]) for name, study in stored.studies.items()}
    except (
        msgspec.MsgspecError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ) as error:
        raise UserError(
            "this workspace is damaged, or is not a MedSeg workspace. Open a copy.", path
        ) from error
    companions = {
        source.path: by_name[name].companions for name, study in studies.items() for source in study.sources
    }
    moves = {
        Path(link.absolute): _locate(link, path, companions.get(Path(link.absolute), lambda _: []))
        for link in stored.files
    }
    hashes = {moves[Path(link.absolute)]: link.sha256 for link in stored.files if link.sha256}
    return Workspace({name: study.relinked(moves) for name, study in studies.items()}, hashes, stored.tab)


def current_hashes(modality: Modality, study: Study) -> dict[Path, str]:
    """The hashes of those of a study's files that can be read."""
    hashes = {}
    for path in study.setting_files():
        with suppress(OSError):
            hashes[path] = fingerprint(path)
    for source in study.sources:
        with suppress(OSError):
            hashes[source.path] = fingerprint(source.path, modality.companions(source.path))
    return hashes


def changes(stored: Mapping[Path, str], current: Mapping[Path, str]) -> list[str]:
    """A sentence for each file that is no longer what it was."""
    return [
        f"{path.name} has changed since this work was saved. Check that your drawings still fit it."
        for path, digest in current.items()
        if stored.get(path, digest) != digest
    ]


def _current_format(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError("too large to be a workspace")
    document: dict[str, Any] = msgspec.json.decode(path.read_bytes())
    if document["format"] > FORMAT:
        raise UserError(
            f"it was saved by MedSeg {document.get('version', '')} in format {document['format']}, "
            f"and this version reads up to format {FORMAT}. Update MedSeg.",
            path,
        )
    for number in range(document["format"], FORMAT):
        document = MIGRATIONS[number](document)
    return document


def _study(stored: Mapping[str, Any], modality: Modality) -> Study:
    sources = tuple(
        replace(
            source,
            settings=_typed(source.settings, modality.settings),
            annotations=_typed(source.annotations, modality.annotations),
        )
        for source in _convert(stored["sources"], list[Source])
    )
    study = Study(
        modality.settings(**_typed(stored["settings"], modality.settings)),
        modality.annotations(**_typed(stored["annotations"], modality.annotations)),
        sources,
        range(len(sources))[stored["current"]],
    )
    for source in sources:
        check_settings(study.inputs(source).settings)
    return study


def _typed(values: Mapping[str, Any], owner: type) -> dict[str, Any]:
    hints = typing.get_type_hints(owner)
    return {name: _convert(value, hints[name]) for name, value in values.items()}


def _convert(value: Any, kind: Any) -> Any:
    return msgspec.convert(value, kind, dec_hook=lambda wanted, text: wanted(text))


def _relative(file: Path, workspace: Path) -> str | None:
    try:
        return Path(os.path.relpath(file, workspace.resolve().parent)).as_posix()
    except ValueError:  # Another Windows drive.
        return None


def _locate(link: _Link, workspace: Path, companions: Callable[[Path], list[Path]]) -> Path:
    folder, absolute = workspace.resolve().parent, Path(link.absolute)
    known = [(folder / link.relative).resolve()] if link.relative else []
    present = [place for place in dict.fromkeys([*known, absolute]) if place.exists()]
    if len(present) == 1:
        return present[0]
    nearby = [folder / absolute.name, *visible_files(folder), *folder.glob(f"*/*{absolute.suffix}")]
    for place in present or nearby:
        with suppress(OSError):
            if place.suffix == absolute.suffix and fingerprint(place, companions(place)) == link.sha256:
                return place
    return present[0] if present else absolute
