"""The few most recently shown sources of a tab, kept in memory."""

from pathlib import Path
from typing import Any

from medseg_gui.core.files import stamp_or_none
from medseg_gui.core.stages import release

_MOST = 3


class LoadedSources:
    """Data that is dropped is only closed by `close_dropped`, since a job may still be reading it."""

    def __init__(self) -> None:
        self._kept: dict[Path, tuple[object, Any]] = {}
        self._dropped: list[Any] = []

    def get(self, path: Path) -> Any:
        """None unless it is loaded and the file is still as it was."""
        if path in self._kept and self._kept[path][0] != stamp_or_none(path):
            self._drop(path)
        if path not in self._kept:
            return None
        self._kept[path] = self._kept.pop(path)
        return self._kept[path][1]

    def put(self, path: Path, read_at: object, data: Any) -> None:
        self._drop(path)
        self._kept[path] = read_at, data
        for oldest in list(self._kept)[:-_MOST]:
            self._drop(oldest)

    def keep_only(self, paths: set[Path]) -> None:
        for path in set(self._kept) - paths:
            self._drop(path)

    def close_dropped(self) -> None:
        while self._dropped:
            release(self._dropped.pop())

    def _drop(self, path: Path) -> None:
        if path in self._kept:
            self._dropped.append(self._kept.pop(path)[1])
