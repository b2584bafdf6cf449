"""File choosers. Every one goes through here."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget


@runtime_checkable
class _HoldsFiles(Protocol):
    def files_in_use(self) -> Collection[Path]: ...

    def folder_at_hand(self) -> Path | None: ...


def files_to_open(parent: QWidget, title: str, patterns: str) -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, str(_start(parent)), _filters(patterns))[0]
    return [Path(name) for name in names]


def file_to_open(parent: QWidget, title: str, patterns: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, str(_start(parent)), _filters(patterns))[0]
    return Path(name).resolve() if name else None


def file_to_save(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    dialog = QFileDialog(parent, title, str(_start(parent) / suggestion), f"*{suggestion.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)  # Added before the dialog asks about overwriting.
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_start(parent)))
    return Path(name) if name else None


def files_in_use(widget: QWidget) -> Collection[Path]:
    """The inputs of the window that a widget is in, which nothing may be saved over."""
    window = _main_window(widget)
    return window.files_in_use() if window else ()


def documents_folder() -> Path:
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return folder if folder.is_dir() else Path.home()


def _start(widget: QWidget) -> Path:
    """Never the working folder, which for an installed program is the program's own."""
    window = _main_window(widget)
    return (window and window.folder_at_hand()) or documents_folder()


def _main_window(widget: QWidget | None) -> _HoldsFiles | None:
    while widget is not None:
        if isinstance(widget, _HoldsFiles):
            return widget
        widget = widget.parentWidget()
    return None


def _filters(patterns: str) -> str:
    return f"Supported files ({patterns});;All files (*)"
