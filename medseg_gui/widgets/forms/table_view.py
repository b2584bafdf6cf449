"""A report's table on screen. Only the visible rows are formatted, so it may be long."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTableView

from medseg_gui.core.report import Table, format_cell, spreadsheet_cell
from medseg_gui.widgets.commands import Keys, Selection, TakesKeys
from medseg_gui.widgets.parts import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    table = Table("", (), ())

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section] if shown and section < len(self.table.columns) else None

    def data(self, index: Index, role: int = 0) -> Any:
        value = self.table.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return format_cell(value, self.table.digits)
        if role == Qt.ItemDataRole.TextAlignmentRole and not isinstance(value, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return tooltip(value) if role == Qt.ItemDataRole.ToolTipRole and isinstance(value, str) else None


class TableView(TakesKeys, QTableView):
    def __init__(self, table: Table | None = None) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setMaximumSectionSize(420)
        self.horizontalHeader().setHighlightSections(False)
        if table:
            self.show_table(table)

    @property
    def table(self) -> Table:
        return self._model.table

    def show_table(self, table: Table) -> None:
        self._model.beginResetModel()
        self._model.table = table
        self._model.endResetModel()
        self.resizeColumnsToContents()

    def keys(self) -> Keys:
        return Selection.COPY.does(self._copy)

    def _copy(self) -> None:
        rows = [self.table.rows[index.row()] for index in self.selectionModel().selectedRows()]
        lines = (
            "\t".join(" ".join(str(spreadsheet_cell(cell)).split()) for cell in row)
            for row in [self.table.columns, *rows]
        )
        QGuiApplication.clipboard().setText("\n".join(lines))
