"""The columns with their kinds. Choosing one asks what relates to it, and dragging one charts it."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from medseg_gui.modalities.tables.column import Column
from medseg_gui.widgets import theme
from medseg_gui.widgets.parts import column, icon, label, tooltip

COLUMN_TYPE = "application/x-medseg-column"
_ICONS = {
    "number": "numeric",
    "category": "shape-outline",
    "date": "calendar-outline",
    "time": "clock-outline",
    "text": "text",
    "identifier": "card-account-details-outline",
}


class _DraggableList(QListWidget):
    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        content = QMimeData()
        if self.row(items[0]) > 0:
            content.setData(COLUMN_TYPE, items[0].text().encode())
        return content


class ColumnList(QWidget):
    chosen = Signal(object)
    """A column's name, or None for all."""
    retyped = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._columns: tuple[Column, ...] = ()
        self.list, self.kind = _DraggableList(), QComboBox()
        self.list.setDragEnabled(True)
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setAccessibleName("Columns")
        self.list.currentRowChanged.connect(self._step)
        self.list.itemClicked.connect(lambda item: self.chosen.emit(self._name_at(self.list.row(item))))
        self.kind.setAccessibleName("Kind of the chosen column")
        self.kind.setToolTip(tooltip("How the chosen column is read. Identifiers and text are not ranked."))
        self.kind.addItem("Automatic kind", None)
        for kind in ("number", "category", "date", "identifier"):
            self.kind.addItem(f"Read as {kind}", kind)
        self.kind.activated.connect(self._retype)
        theme.themes().changed.connect(self._draw_icons)
        self.setLayout(column(label("What relates to…", "heading"), self.list, self.kind, spacing=4))

    def show_columns(self, columns: tuple[Column, ...], chosen: str | None, kind: str | None) -> None:
        with QSignalBlocker(self.list):
            if columns is not self._columns:
                self._columns = columns
                self.list.clear()
                self.list.addItem("All columns")
                for each in columns:
                    item = QListWidgetItem(each.name)
                    item.setToolTip(tooltip(f"{each.name}: {each.kind}"))
                    self.list.addItem(item)
                self._draw_icons()
            names = [each.name for each in columns]
            self.list.setCurrentRow(names.index(chosen) + 1 if chosen in names else 0)
        self.kind.setVisible(chosen in names)
        self.kind.setCurrentIndex(max(self.kind.findData(kind), 0))

    def _draw_icons(self) -> None:
        icons: dict[str, QIcon] = {kind: icon(name, "muted") for kind, name in _ICONS.items()}
        for row in range(self.list.count()):
            self.list.item(row).setIcon(icons[self._columns[row - 1].kind] if row else icon("table", "muted"))

    def _step(self, row: int) -> None:
        """A press may begin a drag, so the mouse chooses only once it is released."""
        if QGuiApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self.chosen.emit(self._name_at(row))

    def _name_at(self, row: int) -> str | None:
        return self._columns[row - 1].name if row > 0 else None

    def _retype(self) -> None:
        if name := self._name_at(self.list.currentRow()):
            self.retyped.emit(name, self.kind.currentData())
