"""Small building blocks, so that every tab looks alike and users' text is never read as markup."""

import html
from collections.abc import Callable, Iterable
from functools import cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QTabBar,
    QToolButton,
    QWidget,
)

from medseg_gui.core.errors import readable
from medseg_gui.widgets import theme

_SMALLEST_ICON_BUTTON = 12
STRETCH = None
"""In `row` and `column`: empty space that takes what is left."""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Roles are styled in resources/theme.qss: muted, heading, title, answer, info, warning, error."""
    widget = QLabel(readable(text))
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<p>{html.escape(readable(text))}</p>" if text else ""


def button(text: str, clicked: Callable[[], object], primary: bool = False) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", "primary" if primary else "")
    widget.clicked.connect(lambda: clicked())
    return widget


def icon(name: str, colour: str = "ink") -> QIcon:
    """A Material Design icon, such as "play"."""
    return _icon(name, theme.current().colour(colour).name())


@cache
def _icon(name: str, colour: str) -> QIcon:
    import qtawesome  # Slow to import, and the first paint shows no icon.

    drawn: QIcon = qtawesome.icon(f"mdi6.{name}", color=colour)
    return drawn


class IconButton(QToolButton):
    """Follows the theme, and leaves the keyboard focus where it was when clicked."""

    def __init__(
        self, name: str, help: str, text: str = "", checkable: bool = False, colour: str = "ink"
    ) -> None:
        super().__init__()
        self._name, self._colour = name, colour
        self.setText(text)
        self.setToolTip(tooltip(help))
        self.setAccessibleName(text or help)
        self.setCheckable(checkable)
        self.setIconSize(QSize(18, 18))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        theme.themes().changed.connect(self._draw)
        self._draw()

    def show_icon(self, name: str) -> None:
        self._name = name
        self._draw()

    def show_title(self, shown: bool) -> None:
        styles = Qt.ToolButtonStyle
        self.setToolButtonStyle(styles.ToolButtonTextBesideIcon if shown else styles.ToolButtonIconOnly)

    def paintEvent(self, event: QPaintEvent) -> None:
        # A collapsing panel squeezes it, and the icon's font then has no size.
        if min(self.width(), self.height()) >= _SMALLEST_ICON_BUTTON:
            super().paintEvent(event)

    def _draw(self) -> None:
        self.setIcon(icon(self._name, self._colour))


def page_bar(titles: Iterable[str]) -> QTabBar:
    bar = QTabBar(drawBase=False, expanding=False)
    for title in titles:
        bar.addTab(title)
    return bar


def row(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing, margin)


def column(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing, margin)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def panel(layout: QLayout, role: str = "panel") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls up and down only."""
    content = holder(layout)
    content.setObjectName("content")
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def _box(
    direction: QBoxLayout.Direction, items: tuple[QWidget | QLayout | None, ...], spacing: int, margin: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
