"""The colours of the light and the dark theme. Reports use them too, and load no widget."""

from dataclasses import dataclass

from PySide6.QtGui import QColor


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
