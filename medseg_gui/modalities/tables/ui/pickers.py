"""Boxes that choose a column, or one of its values. Each also takes a column that is dragged onto it."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from medseg_gui.modalities.tables.ui.column_list import COLUMN_TYPE
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.parts import column, label


def dragged_column(content: QMimeData) -> str | None:
    return bytes(content.data(COLUMN_TYPE).data()).decode() if content.hasFormat(COLUMN_TYPE) else None


class Picker(QWidget):
    chosen = Signal(object)
    """A name, or None."""

    def __init__(self, title: str, unset: str = "None") -> None:
        super().__init__()
        self._unset, self._names = unset, [""]
        self.box = ComboBox()
        self.box.setAccessibleName(title)
        self.box.activated.connect(lambda: self.chosen.emit(self.box.currentData()))
        self.box.setMinimumWidth(80)
        self.setLayout(column(label(title, "muted"), self.box, spacing=1))
        self.setAcceptDrops(True)

    def offer(self, names: Sequence[str], current: str | None) -> None:
        names = [*names, *([current] if current is not None and current not in names else [])]
        if names != self._names:
            self._names = names
            self.box.clear()
            self.box.addItem(self._unset, None)
            for name in names:
                self.box.addItem(name, name)
        self.box.setCurrentIndex(0 if current is None else names.index(current) + 1)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(dragged_column(event.mimeData()) in self._names)

    def dropEvent(self, event: QDropEvent) -> None:
        self.chosen.emit(dragged_column(event.mimeData()))


class ManyPicker(QPushButton):
    chosen = Signal(list)

    def __init__(self, title: str) -> None:
        super().__init__(f"{title}…")
        self._title, self._names, self._current = title, list[str](), list[str]()
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._fill)
        self.choices.triggered.connect(self._toggle)
        self.clicked.connect(lambda: self.choices.popup(self.mapToGlobal(self.rect().bottomLeft())))

    def offer(self, names: Sequence[str], current: Sequence[str]) -> None:
        self._names, self._current = list(dict.fromkeys([*names, *current])), list(current)
        self.setText(f"{self._title} ({len(current)})…" if current else f"{self._title}…")

    def _fill(self) -> None:
        self.choices.clear()
        for name in self._names:
            action = self.choices.addAction(name.replace("&", "&&"))
            action.setData(name)
            action.setCheckable(True)
            action.setChecked(name in self._current)

    def _toggle(self, action: QAction) -> None:
        others = [name for name in self._current if name != action.data()]
        self.chosen.emit([*others, action.data()] if action.isChecked() else others)
