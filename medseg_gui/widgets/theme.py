"""The theme in force, and putting one in force."""

from functools import cache
from string import Template

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from medseg_gui.core.folders import shipped
from medseg_gui.widgets.theme_colours import DARK, LIGHT, THEMES, Theme


class _Themes(QObject):
    changed = Signal()
    current = LIGHT
    applied = False


@cache
def themes() -> _Themes:
    """Connect to its `changed` to repaint anything that is drawn by hand."""
    return _Themes()


def current() -> Theme:
    return themes().current


def is_dark() -> bool:
    return current() is DARK


def apply(name: str) -> None:
    theme = THEMES.get(name, LIGHT)
    if themes().applied and theme is current():
        return
    themes().current, themes().applied = theme, True
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.field), QColor(theme.window))
    for colour, roles in (
        (theme.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.field, (role.Base, role.ToolTipBase)),
        (theme.window, (role.AlternateBase,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, theme.colour("muted", 0.7))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    resources = shipped("resources")
    style = Template((resources / "theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(style.substitute(vars(theme), resources=resources.as_posix()))
    themes().changed.emit()
