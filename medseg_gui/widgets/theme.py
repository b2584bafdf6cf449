"""The light and the dark theme."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from medseg_gui.core.folders import shipped


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    field: str
    ink: str
    muted: str
    line: str
    accent: str
    selected: str
    warning: str
    error: str

    def colour(self, name: str, opacity: float = 1) -> QColor:
        """A `#rrggbb` colour, or one of this theme's by name."""
        colour = QColor(name if name.startswith("#") else getattr(self, name))
        colour.setAlphaF(opacity)
        return colour


LIGHT = Theme(
    "#f1f3f6",
    "#ffffff",
    "#ffffff",
    "#1c2530",
    "#5f6b7a",
    "#d5dae1",
    "#1670b8",
    "#dcecf9",
    "#8f5a00",
    "#b3261e",
)
DARK = Theme(
    "#14181d",
    "#1d232a",
    "#272e37",
    "#e4e9ef",
    "#98a4b3",
    "#37414c",
    "#2f86cf",
    "#23415c",
    "#f0b94f",
    "#ff8f85",
)
THEMES = {"light": LIGHT, "dark": DARK}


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
