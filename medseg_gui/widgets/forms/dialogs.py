"""File choosers. Every one goes through here."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtWidgets import QFileDialog, QWidget


@runtime_checkable
class _HoldsFiles(Protocol):
    def files_in_use(self) -> Collection[Path]: ...


def files_to_open(parent: QWidget, title: str, patterns: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", _filters(patterns))[0]]


def file_to_open(parent: QWidget, title: str, patterns: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", _filters(patterns))[0]
    return Path(name).resolve() if name else None


def file_to_save(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    dialog = QFileDialog(parent, title, str(suggestion), f"*{suggestion.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)  # Added before the dialog asks about overwriting.
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def files_in_use(widget: QWidget) -> Collection[Path]:
    """The inputs of the window that a widget is in, which nothing may be saved over."""
    window = widget.window()
    return window.files_in_use() if isinstance(window, _HoldsFiles) else ()


def _filters(patterns: str) -> str:
    return f"Supported files ({patterns});;All files (*)"
