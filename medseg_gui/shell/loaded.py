"""The few most recently shown sources of a tab, kept in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from medseg_gui.core.contract import DataT
from medseg_gui.core.files import Stamp
from medseg_gui.core.stages import release

_MOST = 3


@dataclass(frozen=True)
class Loaded(Generic[DataT]):
    data: DataT
    stamp: Stamp
    """The source just before it was read."""


class LoadedSources(Generic[DataT]):
    """Data that is dropped is only closed by `close_dropped`, since a job may still be reading it."""

    def __init__(self) -> None:
        self._kept: dict[Path, Loaded[DataT]] = {}
        self._dropped: list[DataT] = []

    def get(self, path: Path) -> Loaded[DataT] | None:
        if path in self._kept:
            self._kept[path] = self._kept.pop(path)
        return self._kept.get(path)

    def put(self, path: Path, loaded: Loaded[DataT]) -> None:
        self._drop(path)
        self._kept[path] = loaded
        for oldest in list(self._kept)[:-_MOST]:
            self._drop(oldest)

    def drop_if_changed(self, path: Path, now: Stamp) -> bool:
        if changed := path in self._kept and self._kept[path].stamp != now:
            self._drop(path)
        return changed

    def keep_only(self, paths: set[Path]) -> None:
        for path in set(self._kept) - paths:
            self._drop(path)

    def close_dropped(self) -> None:
        while self._dropped:
            release(self._dropped.pop())

    def _drop(self, path: Path) -> None:
        if path in self._kept:
            self._dropped.append(self._kept.pop(path).data)
