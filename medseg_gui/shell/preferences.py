"""What is remembered between runs: the theme and the recent files."""

from pathlib import Path

from PySide6.QtCore import QSettings

from medseg_gui.core.folders import user_folder

_MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self._store.value("theme", "light"))

    @theme.setter
    def theme(self, name: str) -> None:
        self._store.setValue("theme", name)

    @property
    def recent(self) -> list[Path]:
        stored = self._store.value("recent", [], list)
        return [Path(name) for name in stored] if isinstance(stored, list) else []

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._store.setValue("recent", [str(path) for path in dict.fromkeys(paths)][:_MOST_RECENT])
