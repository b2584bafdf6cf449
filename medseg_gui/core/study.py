"""What a tab has open. Every change returns a new study, so undo only has to keep the old one."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from medseg_gui.core.settings import files_in, settings_of

SHARED = {"shared": True}
"""Metadata for an annotations field that holds for every source, such as a gate tree."""


@dataclass(frozen=True)
class Source:
    path: Path
    label: str
    synthetic: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The fields in which this source departs from the study's settings."""
    annotations: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def at(cls, path: Path) -> "Source":
        path = path.resolve()
        return cls(path, path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem)


@dataclass(frozen=True)
class Inputs:
    """Everything that one result depends on. A result is current while its inputs equal the study's."""

    path: Path
    settings: Any
    annotations: Any


@dataclass(frozen=True)
class Study:
    settings: Any
    annotations: Any
    sources: tuple[Source, ...] = ()
    current: int = field(default=0, compare=False)
    """The source on screen. Looking at another one is not an edit."""

    @property
    def source(self) -> Source | None:
        return self.sources[self.current] if self.sources else None

    def inputs(self, source: Source) -> Inputs:
        return Inputs(
            source.path,
            replace(self.settings, **source.settings),
            replace(self.annotations, **source.annotations),
        )

    def setting_files(self) -> set[Path]:
        every = [self.settings, *(self.inputs(source).settings for source in self.sources)]
        return {path for settings in every for path in files_in(settings)}

    def adding(self, sources: Iterable[Source]) -> "Study":
        """With these sources too, showing the first. One that is already open is kept as it is."""
        added = list(sources)
        by_path = {source.path: source for source in self.sources}
        for source in added:
            by_path.setdefault(source.path, source)
        return replace(self, sources=tuple(by_path.values()), current=list(by_path).index(added[0].path))

    def closing(self, index: int) -> "Study":
        sources = self.sources[:index] + self.sources[index + 1 :]
        current = self.current - (index < self.current)
        return replace(self, sources=sources, current=max(0, min(current, len(sources) - 1)))

    def with_source(self, index: int, **changes: Any) -> "Study":
        changed = replace(self.sources[index], **changes)
        return replace(self, sources=(*self.sources[:index], changed, *self.sources[index + 1 :]))

    def with_settings(self, changes: Mapping[str, Any], this_file_only: bool = False) -> "Study":
        """Change the shared settings, except those that are the current source's own."""
        own = {each.name for each in settings_of(type(self.settings)) if each.own}  # type: ignore[arg-type]
        own |= set(changes if this_file_only else self.sources[self.current].settings)
        return self._split("settings", changes, own, self.current)

    def with_annotations(self, changes: Mapping[str, Any], index: int | None = None) -> "Study":
        """Change the annotations of the current source, or of the one at `index`."""
        own = {each.name for each in dataclasses.fields(self.annotations) if not each.metadata.get("shared")}
        return self._split("annotations", changes, own, self.current if index is None else index)

    def relinked(self, moves: Mapping[Path, Path]) -> "Study":
        """With sources and setting files at their new places."""

        def moved(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: moves.get(v, v) if isinstance(v, Path) else v for k, v in values.items()}

        sources = tuple(
            replace(source, path=moves.get(source.path, source.path), settings=moved(source.settings))
            for source in self.sources
        )
        return replace(self, settings=replace(self.settings, **moved(vars(self.settings))), sources=sources)

    def _split(self, part: str, changes: Mapping[str, Any], own: set[str], index: int) -> "Study":
        shared = replace(getattr(self, part), **{k: v for k, v in changes.items() if k not in own})
        overrides = {**getattr(self.sources[index], part), **{k: v for k, v in changes.items() if k in own}}
        overrides = {k: v for k, v in overrides.items() if v != getattr(shared, k)}
        return replace(self, **{part: shared}).with_source(index, **{part: overrides})
