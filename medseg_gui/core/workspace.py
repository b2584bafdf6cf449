"""The `.medseg` file: every tab's study as JSON, with links to the files that it uses."""

import os
import shutil
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from medseg_gui import __version__
from medseg_gui.core.contract import AnyModality, AnyStudy
from medseg_gui.core.errors import readable
from medseg_gui.core.files import replacing, visible_files
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.store import Json, Store, convert
from medseg_gui.core.study import Source, Study

SUFFIX = ".medseg"
BACKUP_SUFFIX = ".medseg.bak"


@dataclass(frozen=True)
class Workspace:
    studies: Mapping[str, AnyStudy]
    hashes: Mapping[Path, str] = field(default_factory=dict)
    """Each source and setting file as it was when the work was done."""
    tab: str = ""


@dataclass(frozen=True)
class _Link:
    absolute: Path
    relative: Path | None
    sha256: str | None


class _UnknownField(Exception):
    pass


def _without_default_labels(stored: Json) -> Json:
    """Format 1 filled each label with the file's name, which must no longer travel unasked."""
    for study in stored["studies"].values():
        for source in study["sources"]:
            name = PureWindowsPath(source["path"]).name  # It splits at either kind of slash.
            if source["label"] in (name, Path(name.removesuffix(".gz")).stem):
                source["label"] = ""
    return stored


STORE = Store("workspace", "studies", 2, 200, {1: _without_default_labels}, indent=1)


def is_workspace(path: Path) -> bool:
    return path.name.lower().endswith((SUFFIX, BACKUP_SUFFIX))


def save(workspace: Workspace, path: Path, backup: bool = False) -> None:
    """With `backup`, the version that this one replaces stays beside it."""
    studies = {name: study for name, study in workspace.studies.items() if study.sources or study.closed}
    used = set().union(*(study.only((*study.sources, *study.closed)).files() for study in studies.values()))
    links = [_Link(file, _relative(file, path), workspace.hashes.get(file)) for file in sorted(used)]
    if backup and path.exists():
        previous = path.with_name(f"{path.name}.bak")
        for each in (path, previous):
            STORE.refuse_other_file(each)
        with replacing(previous) as temporary:
            shutil.copyfile(path, temporary)
    STORE.write(path, {"version": __version__, "tab": workspace.tab, "files": links, "studies": studies})


def load(path: Path, modalities: Sequence[AnyModality]) -> Workspace:
    """Read a workspace, and follow the files that have moved with it or were renamed beside it."""
    by_name = {modality.name: modality for modality in modalities}
    steps = {number: partial(_migrated, number, by_name) for number in STORE.migrations}
    with replace(STORE, migrations=steps).reading(path) as stored:
        if unknown := set(stored["studies"]) - set(by_name):
            raise STORE.newer(path, stored, f"the tab “{min(unknown)}”")
        try:
            studies = {name: _study(study, by_name[name]) for name, study in stored["studies"].items()}
        except _UnknownField as error:
            raise STORE.newer(path, stored, f"the setting “{error}”") from error
        except Exception as error:
            if _release(stored["version"]) > _release(__version__):
                raise STORE.newer(path, stored, "a value") from error
            raise ValueError from error
        links: list[_Link] = convert(stored["files"], list[_Link])
        tab: str = convert(stored["tab"], str)
    hashers = {
        source.path: by_name[name].fingerprint
        for name, study in studies.items()
        for source in (*study.sources, *study.closed)
    }
    moves = {link.absolute: _locate(link, path, hashers.get(link.absolute, fingerprint)) for link in links}
    hashes = {moves[link.absolute]: link.sha256 for link in links if link.sha256}
    return Workspace({name: study.relinked(moves) for name, study in studies.items()}, hashes, tab)


def current_hashes(modality: AnyModality, study: AnyStudy) -> dict[Path, str]:
    """The hashes of those of a study's files that can be read."""
    hashes = {}
    for path in study.setting_files():
        with suppress(OSError):
            hashes[path] = fingerprint(path)
    for source in study.sources:
        with suppress(OSError):
            hashes[source.path] = modality.fingerprint(source.path)
    return hashes


def changes(stored: Mapping[Path, str], current: Mapping[Path, str]) -> list[str]:
    """A sentence for each file that is no longer what it was."""
    return [
        f"{readable(path.name)} has changed since the work on it was done. "
        "Check that your drawings still fit it."
        for path, digest in current.items()
        if stored.get(path, digest) != digest
    ]


def with_earlier_work(
    sources: Sequence[Source], modality: AnyModality, study: AnyStudy, hashes: Mapping[Path, str]
) -> list[Source]:
    """Each source as the study has it, if it is open, or was closed and still holds the same content."""
    wanted = {source.path for source in sources}
    known = {source.path: source for source in study.sources}
    for source in study.closed:
        with suppress(OSError):
            if source.path in wanted and hashes.get(source.path) in (None, modality.fingerprint(source.path)):
                known.setdefault(source.path, source)
    return [known.get(source.path, source) for source in sources]


def _migrated(number: int, modalities: Mapping[str, AnyModality], stored: Json) -> Json:
    stored = STORE.migrations[number](stored)
    for name, modality in modalities.items():
        if name in stored["studies"] and (step := modality.migrations.get(number)):
            stored["studies"][name] = step(stored["studies"][name])
    return stored


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _study(stored: Json, modality: AnyModality) -> AnyStudy:
    def sources_in(entries: Any) -> tuple[Source, ...]:
        return tuple(
            replace(
                source,
                settings=_typed(source.settings, modality.settings),
                annotations=_typed(source.annotations, modality.annotations),
            )
            for source in convert(entries, list[Source])
        )

    sources, closed = sources_in(stored["sources"]), sources_in(stored.get("closed", []))
    if not sources:  # Its work would otherwise seem to be gone.
        sources, closed = closed, ()
    study = Study(
        modality.settings(**_typed(stored["settings"], modality.settings)),
        modality.annotations(**_typed(stored["annotations"], modality.annotations)),
        sources,
        range(len(sources))[stored["current"]],
        closed,
    )
    for source in (*sources, *closed):
        study.inputs(source)  # Checks its own settings.
    return study


def _typed(values: Mapping[str, Any], owner: type) -> dict[str, Any]:
    hints = typing.get_type_hints(owner)
    if unknown := values.keys() - hints.keys():
        raise _UnknownField(min(unknown))
    return {name: convert(value, hints[name]) for name, value in values.items()}


def _relative(file: Path, workspace: Path) -> Path | None:
    try:
        return Path(os.path.relpath(file, workspace.resolve().parent))
    except ValueError:  # Another Windows drive.
        return None


def _locate(link: _Link, workspace: Path, hashed: Callable[[Path], str]) -> Path:
    folder, absolute = workspace.resolve().parent, link.absolute
    known = [(folder / link.relative).resolve()] if link.relative else []
    present = [place for place in dict.fromkeys([*known, absolute]) if place.exists()]
    if len(present) == 1:
        return present[0]
    nearby = [folder / absolute.name, *visible_files(folder), *folder.glob(f"*/*{absolute.suffix}")]
    for place in present or nearby:
        with suppress(OSError):
            if place.suffix == absolute.suffix and hashed(place) == link.sha256:
                return place
    return present[0] if present else absolute
