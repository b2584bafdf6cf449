"""The menu bar, from the table of commands and what the window does for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QUndoStack
from PySide6.QtWidgets import QMenu, QMenuBar

from medseg_gui.shell.preferences import Preferences
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Command, Menu
from medseg_gui.widgets.theme_colours import THEMES

Action = Callable[[], object]
Entries = Sequence[tuple[str, Action]]


@dataclass(frozen=True)
class MenuActions:
    commands: Mapping[Command, Action]
    tabs: Entries
    recent: Callable[[], Entries]
    closed: Callable[[], Entries]
    """These two are asked each time that their menus open."""


def add_menus(bar: QMenuBar, actions: MenuActions, history: QUndoStack, preferences: Preferences) -> None:
    def add(menu: QMenu, *commands: Command) -> None:
        for command in commands:
            _add(menu, command.text, actions.commands[command], command.keys)
        menu.addSeparator()

    file = bar.addMenu("&File")
    add(file, Menu.NEW, Menu.OPEN, Menu.OPEN_FOLDER, Menu.EXAMPLE)
    for title, entries in (("Open &recent", actions.recent), ("Reopen a close&d file", actions.closed)):
        submenu = file.addMenu(title)
        submenu.aboutToShow.connect(partial(_refill, submenu, entries))
    add(file, Menu.CLOSE)
    add(file, Menu.SAVE, Menu.SAVE_AS)
    add(file, Menu.EXPORT, Menu.PRINT, Menu.APPLY_TO_FOLDER)
    add(file, Menu.QUIT)

    edit = bar.addMenu("&Edit")
    for command, create in ((Menu.UNDO, history.createUndoAction), (Menu.REDO, history.createRedoAction)):
        action = create(bar, f"{command.text}:")
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        edit.addAction(action)
    add(edit, Menu.PASTE)
    add(edit, Menu.LABEL_TABLE)
    by_name = _add(
        edit, "Label samples by &file name", lambda: preferences.use_file_names(by_name.isChecked())
    )
    by_name.setCheckable(True)
    edit.aboutToShow.connect(lambda: by_name.setChecked(preferences.file_names))
    add(edit, Menu.LETTERHEAD)

    view = bar.addMenu("&View")
    for key, (title, show) in zip(Menu.SHOW_TAB.keys, actions.tabs, strict=False):
        _add(view, title, show, [key])
    view.addSeparator()
    add(view, Menu.FOLD_LEFT, Menu.FOLD_RIGHT)
    _add_themes(view, preferences)

    add(bar.addMenu("&Help"), Menu.TAB_HELP, Menu.WINDOW_HELP, Menu.KEYS, Menu.NETWORKS, Menu.ABOUT)


def _refill(menu: QMenu, entries: Callable[[], Entries]) -> None:
    menu.clear()
    for text, action in entries():
        _add(menu, text.replace("&", "&&"), action)
    if menu.isEmpty():
        menu.addAction("None").setEnabled(False)


def _add_themes(menu: QMenu, preferences: Preferences) -> None:
    def choose(name: str) -> None:
        preferences.theme = name
        theme.apply(name)

    group = QActionGroup(menu)
    for name in THEMES:
        action = _add(menu, f"&{name.title()} theme", partial(choose, name))
        action.setCheckable(True)
        action.setChecked(name == preferences.theme)
        group.addAction(action)


def _add(menu: QMenu, text: str, chosen: Action, keys: Sequence[str] = ()) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: chosen())
    return action
