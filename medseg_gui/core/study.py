"""What a tab has open. Every change returns a new study, so undo only has to keep the old one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from medseg_gui.core.settings import TabSettings, settings_of

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

SettingsT = TypeVar("SettingsT", bound=TabSettings)
AnnotationsT = TypeVar("AnnotationsT", bound="DataclassInstance")

SHARED = {"shared": True}
"""Metadata for an annotations field that holds for every source, such as a gate tree."""


@dataclass(frozen=True)
class Source:
    path: Path
    label: str = ""
    """The label that the user gave, if any. `core/labels.py` says what stands for it otherwise."""
    synthetic: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The fields in which this source departs from the study's settings. Read them by `Study.inputs`."""
    annotations: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def at(cls, path: Path) -> "Source":
        return cls(path.resolve())

    @property
    def is_worked_on(self) -> bool:
        return bool(self.label or self.settings or self.annotations)


@dataclass(frozen=True)
class Inputs(Generic[SettingsT, AnnotationsT]):
    """Everything that one result depends on. A result is current while its inputs equal the study's."""

    path: Path
    settings: SettingsT
    annotations: AnnotationsT


class DrawsOnOthers:
    """For annotations whose result also depends on the work on another source, such as the other foot."""

    def beside(self, settings: Any, inputs_of: Callable[[Path], Inputs[Any, Any] | None]) -> Self:
        """With that work filled in. `inputs_of` gives None for a file that the study does not have."""
        raise NotImplementedError


@dataclass(frozen=True)
class Study(Generic[SettingsT, AnnotationsT]):
    settings: SettingsT
    annotations: AnnotationsT
    sources: tuple[Source, ...] = ()
    current: int = field(default=0, compare=False)
    """The source on screen. Looking at another one is not an edit."""
    closed: tuple[Source, ...] = ()
    """Sources that were closed with work on them, which opening them again brings back."""

    @property
    def source(self) -> Source | None:
        return self.sources[self.current] if self.sources else None

    def inputs(self, source: Source | None = None) -> Inputs[SettingsT, AnnotationsT]:
        """Of a source, or of the current one."""
        own = self._own_inputs(source or self.sources[self.current])
        if isinstance(own.annotations, DrawsOnOthers):
            return replace(own, annotations=own.annotations.beside(own.settings, self._inputs_at))
        return own

    def setting_files(self) -> set[Path]:
        every = [self.settings, *(self.inputs(source).settings for source in self.sources)]
        return {path for settings in every for path in settings.files()}

    def files(self) -> set[Path]:
        return {source.path for source in self.sources} | self.setting_files()

    def only(self, sources: Iterable[Source]) -> Self:
        """The same settings and annotations, over these sources."""
        return replace(self, sources=tuple(sources), current=0, closed=())

    def adding(self, sources: Iterable[Source]) -> Self:
        """With these sources too, showing the first. One that is already open is kept as it is."""
        added = list(sources)
        by_path = {source.path: source for source in self.sources}
        for source in added:
            by_path.setdefault(source.path, source)
        return replace(
            self,
            sources=tuple(by_path.values()),
            current=list(by_path).index(added[0].path),
            closed=tuple(source for source in self.closed if source.path not in by_path),
        )

    def closing(self, index: int) -> Self:
        source, sources = self.sources[index], self.sources[:index] + self.sources[index + 1 :]
        holds_shared_work = not sources and self.annotations != type(self.annotations)()
        closed = (*self.closed, source) if source.is_worked_on or holds_shared_work else self.closed
        current = max(0, min(self.current - (index < self.current), len(sources) - 1))
        return replace(self, sources=sources, current=current, closed=closed)

    def with_label(self, label: str, index: int | None = None) -> Self:
        index = self.current if index is None else index
        return self._with_source(index, replace(self.sources[index], label=label.strip()))

    def with_settings(
        self, settings: SettingsT, this_file_only: bool = False, index: int | None = None
    ) -> Self:
        """Give a source, by default the current one, these settings. What is not its own changes for all."""
        index = self.current if index is None else index
        source = self.sources[index]
        changes = _changed(self.inputs(source).settings, settings)
        own = {each.name for each in settings_of(type(settings)) if each.own}
        own |= set(changes if this_file_only else source.settings)
        shared, overrides = _split(self.settings, source.settings, changes, own)
        return replace(self, settings=shared)._with_source(index, replace(source, settings=overrides))

    def with_annotations(self, annotations: AnnotationsT, index: int | None = None) -> Self:
        """Give a source, by default the current one, these annotations. Shared fields change for all."""
        index = self.current if index is None else index
        source = self.sources[index]
        changes = _changed(self.inputs(source).annotations, annotations)
        own = {each.name for each in dataclasses.fields(annotations) if not each.metadata.get("shared")}
        shared, overrides = _split(self.annotations, source.annotations, changes, own)
        return replace(self, annotations=shared)._with_source(index, replace(source, annotations=overrides))

    def relinked(self, moves: Mapping[Path, Path]) -> Self:
        """With sources and setting files at their new places."""

        def moved(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: moves.get(v, v) if isinstance(v, Path) else v for k, v in values.items()}

        def followed(sources: tuple[Source, ...]) -> tuple[Source, ...]:
            return tuple(
                replace(s, path=moves.get(s.path, s.path), settings=moved(s.settings)) for s in sources
            )

        settings = replace(self.settings, **moved(vars(self.settings)))
        return replace(self, settings=settings, sources=followed(self.sources), closed=followed(self.closed))

    def _own_inputs(self, source: Source) -> Inputs[SettingsT, AnnotationsT]:
        return Inputs(
            source.path,
            replace(self.settings, **source.settings),
            replace(self.annotations, **source.annotations),
        )

    def _inputs_at(self, path: Path) -> Inputs[SettingsT, AnnotationsT] | None:
        return next((self._own_inputs(s) for s in (*self.sources, *self.closed) if s.path == path), None)

    def _with_source(self, index: int, source: Source) -> Self:
        return replace(self, sources=(*self.sources[:index], source, *self.sources[index + 1 :]))


def _changed(before: object, after: object) -> dict[str, Any]:
    return {name: value for name, value in vars(after).items() if value != getattr(before, name)}


def _split(
    shared: AnnotationsT, overrides: Mapping[str, Any], changes: Mapping[str, Any], own: set[str]
) -> tuple[AnnotationsT, dict[str, Any]]:
    shared = replace(shared, **{name: value for name, value in changes.items() if name not in own})
    overrides = {**overrides, **{name: value for name, value in changes.items() if name in own}}
    return shared, {name: value for name, value in overrides.items() if value != getattr(shared, name)}
