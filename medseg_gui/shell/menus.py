"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from medseg_gui.shell.help import show_about, show_page
from medseg_gui.widgets import theme

if TYPE_CHECKING:
    from medseg_gui.shell.window import MainWindow


def add_menus(window: "MainWindow") -> None:
    bar = window.menuBar()
    _fill_file(bar.addMenu("&File"), window)
    _fill_edit(bar.addMenu("&Edit"), window)
    _fill_view(bar.addMenu("&View"), window)
    menu = bar.addMenu("&Help")
    _add(menu, "This &tab", lambda: show_page(window, window.tab.modality.name), "F1")
    _add(menu, "The &window and its keys", partial(show_page, window, "window"))
    _add(menu, "&About MedSeg", partial(show_about, window))


def _fill_file(menu: QMenu, window: "MainWindow") -> None:
    _add(menu, "&New workspace", window.saving.start_new, "Ctrl+N")
    _add(menu, "&Open…", window.choose_files, "Ctrl+O")
    _add(menu, "Open a &folder…", window.choose_folder, "Ctrl+Shift+O")
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_fill_recent, recent, window))
    _add(menu, "&Try the example", lambda: window.tab.open_example())
    _add(menu, "&Close file", lambda: window.tab.host.close_source(window.tab.host.study.current), "Ctrl+W")
    menu.addSeparator()
    _add(menu, "&Save workspace", window.saving.save, "Ctrl+S")
    _add(menu, "Save workspace &as…", partial(window.saving.save, True), "Ctrl+Shift+S")
    _add(menu, "&Export report…", lambda: window.tab.host.export_report(), "Ctrl+E")
    _add(menu, "A&pply to a folder…", window.choose_batch, "Ctrl+B")
    menu.addSeparator()
    _add(menu, "&Quit", window.close, "Ctrl+Q")


def _fill_recent(menu: QMenu, window: "MainWindow") -> None:
    menu.clear()
    for path in window.preferences.recent:
        _add(menu, path.name.replace("&", "&&"), partial(window.open_paths, [path]))
    menu.addSeparator()
    _add(menu, "Clear this list", partial(setattr, window.preferences, "recent", []))


def _fill_edit(menu: QMenu, window: "MainWindow") -> None:
    history = window.document.history
    undo, redo = history.createUndoAction(window, "&Undo:"), history.createRedoAction(window, "&Redo:")
    undo.setShortcut(QKeySequence("Ctrl+Z"))
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    menu.addActions([undo, redo])
    _add(menu, "&Paste", window.paste, "Ctrl+V")


def _fill_view(menu: QMenu, window: "MainWindow") -> None:
    def choose(name: str) -> None:
        window.preferences.theme = name
        theme.apply(name)

    for number, (name, tab) in enumerate(window.tabs.items(), 1):
        _add(menu, tab.modality.title, partial(window.show_tab, name), f"Ctrl+{number}")
    menu.addSeparator()
    group = QActionGroup(menu)
    for name in theme.THEMES:
        action = _add(menu, f"&{name.title()} theme", partial(choose, name))
        action.setCheckable(True)
        action.setChecked(name == window.preferences.theme)
        group.addAction(action)


def _add(menu: QMenu, text: str, chosen: Callable[[], object], shortcut: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(shortcut))
    action.triggered.connect(lambda: chosen())
    return action
