"""What is remembered between runs: the theme, the recent files, and the laboratory's own settings."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QObject, QSettings, Signal

from medseg_gui.core.contract import AnyModality
from medseg_gui.core.errors import UserError
from medseg_gui.core.folders import user_folder
from medseg_gui.core.settings import TabSettings, settings_of
from medseg_gui.core.store import convert, path_as_text, path_from_text

_MOST_RECENT = 10


class Preferences(QObject):
    labelling_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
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
        return [path_from_text(name) for name in stored] if isinstance(stored, list) else []

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._store.setValue("recent", [path_as_text(path) for path in dict.fromkeys(paths)][:_MOST_RECENT])

    @property
    def letterhead(self) -> str:
        return str(self._store.value("letterhead", ""))

    @letterhead.setter
    def letterhead(self, text: str) -> None:
        self._store.setValue("letterhead", text.strip())
        self._store.sync()

    @property
    def file_names(self) -> bool:
        """Whether samples without a label are called by their files' names."""
        return bool(self._store.value("file_names", False, bool))

    def use_file_names(self, used: bool) -> None:
        if used != self.file_names:
            self._store.setValue("file_names", used)
            self._store.sync()
            self.labelling_changed.emit()

    def starting_settings(self, modality: AnyModality) -> Any:
        """The defaults, with the laboratory's own values."""
        settings = modality.settings()
        for each in settings_of(modality.settings):
            if each.remembered and (stored := self._store.value(f"{modality.name}/{each.name}")):
                with suppress(msgspec.MsgspecError, UserError):
                    value = convert(msgspec.json.decode(str(stored)), each.kind | None)
                    settings = replace(settings, **{each.name: value})
        return settings

    def remember(self, tab: str, before: TabSettings, after: TabSettings) -> None:
        """Only what the user has just changed, and not what came with a workspace."""
        for each in settings_of(type(after)):
            if each.remembered and (value := getattr(after, each.name)) != getattr(before, each.name):
                self._store.setValue(
                    f"{tab}/{each.name}", msgspec.json.encode(value, enc_hook=path_as_text).decode()
                )
                self._store.sync()
