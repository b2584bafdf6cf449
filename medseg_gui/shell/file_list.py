"""A tab's open files, each with the label that its reports carry."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QAbstractItemModel, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QCheckBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from medseg_gui.core.contract import AnyStudy
from medseg_gui.core.errors import readable
from medseg_gui.core.labels import distinct_names
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Keys, Selection, TakesKeys
from medseg_gui.widgets.forms.table_view import Index
from medseg_gui.widgets.parts import STRETCH, IconButton, column, label, row, tooltip

_LABEL = Qt.ItemDataRole.UserRole
_ROW_HEIGHT = 40


class _Row(QStyledItemDelegate):
    """The file's name over its label. Editing changes the label."""

    relabelled = Signal(int, str)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        area = option.rect.adjusted(6, 5, -4, -5)
        lines = (
            (index.data(), "ink", Qt.AlignmentFlag.AlignTop),
            (index.data(_LABEL), "muted", Qt.AlignmentFlag.AlignBottom),
        )
        for text, colour, alignment in lines:
            painter.setPen(theme.current().colour(colour))
            painter.drawText(
                area,
                alignment,
                option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width()),
            )

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified():
            editor.setText(index.data(_LABEL))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.text() != index.data(_LABEL):
            self.relabelled.emit(index.row(), editor.text())


class FileList(TakesKeys, QWidget):
    chosen = Signal(int)
    closed = Signal(int)
    renamed = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None
        self._most_rows = 4
        self.list = QListWidget()
        self.list.setAccessibleName("Open files")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setUniformItemSizes(True)
        self.list.currentRowChanged.connect(self.chosen)
        rows = _Row(self.list)
        rows.relabelled.connect(self.renamed)
        self.list.setItemDelegate(rows)
        rename = IconButton("tag-outline", "Give the selected sample a label (F2)", colour="muted")
        rename.clicked.connect(lambda: self.list.editItem(self.list.currentItem()))
        close = IconButton("close", "Close the selected file (Ctrl+W)", colour="muted")
        close.clicked.connect(lambda: self.closed.emit(self.list.currentRow()))
        self.own_settings = QCheckBox("Tune this file only")
        self.own_settings.setToolTip(tooltip("Settings are shared by the open files unless this is ticked."))
        heading = row(label("Files", "heading"), STRETCH, rename, close, spacing=0)
        self.setLayout(column(heading, self.list, self.own_settings))

    def show_study(self, study: AnyStudy, labels: Mapping[Path, str]) -> None:
        shown = [(source.path, source.synthetic) for source in study.sources]
        with QSignalBlocker(self.list):
            if shown != self._shown:
                self._shown = shown
                self._fill(study)
            for place, source in enumerate(study.sources):
                self.list.item(place).setData(_LABEL, labels[source.path])
            self.list.setCurrentRow(study.current)
        self.own_settings.setVisible(len(shown) > 1)
        self.own_settings.setChecked(self.own_settings.isChecked() and len(shown) > 1)

    def allow_height(self, pixels: float) -> None:
        self._most_rows = int(pixels // _ROW_HEIGHT)
        self._fit_height()

    def keys(self) -> Keys:
        return Selection.REMOVE.does(
            lambda: self.closed.emit(self.list.currentRow()), when=self.list.hasFocus()
        )

    def _fill(self, study: AnyStudy) -> None:
        names = distinct_names((source.path for source in study.sources), whole=True)
        self.list.clear()
        for source in study.sources:
            item = QListWidgetItem(names[source.path])
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            origin = "Synthetic example" if source.synthetic else readable(str(source.path))
            item.setToolTip(
                tooltip(f"{origin}. Reports carry only the label below: double-click to change it.")
            )
            self.list.addItem(item)
        self._fit_height()

    def _fit_height(self) -> None:
        self.list.setFixedHeight(max(1, min(self.list.count(), self._most_rows)) * _ROW_HEIGHT + 4)
