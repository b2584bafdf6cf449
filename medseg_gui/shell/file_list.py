"""A tab's open files."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.study import Study
from medseg_gui.widgets.parts import STRETCH, IconButton, column, label, row, tooltip


class FileList(QWidget):
    chosen = Signal(int)
    closed = Signal(int)
    renamed = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None
        self.list = QListWidget()
        self.list.setAccessibleName("Open files")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.currentRowChanged.connect(self.chosen)
        self.list.itemChanged.connect(lambda item: self.renamed.emit(self.list.row(item), item.text()))
        close = IconButton("close", "Close the selected file (Ctrl+W)", colour="muted")
        close.clicked.connect(lambda: self.closed.emit(self.list.currentRow()))
        self.own_settings = QCheckBox("Tune this file only")
        self.own_settings.setToolTip(tooltip("Settings are shared by the open files unless this is ticked."))
        self.setLayout(column(row(label("Files", "heading"), STRETCH, close), self.list, self.own_settings))

    def show_study(self, study: Study) -> None:
        shown = [(source.label, source.path, source.synthetic) for source in study.sources]
        with QSignalBlocker(self.list):
            if shown != self._shown:
                self._shown = shown
                self.list.clear()
                for name, path, synthetic in shown:
                    item = QListWidgetItem(name)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    origin = "Synthetic example" if synthetic else path
                    item.setToolTip(tooltip(f"{origin}. Double-click to change the sample's label."))
                    self.list.addItem(item)
                self.list.setMaximumHeight(max(1, len(shown)) * max(24, self.list.sizeHintForRow(0)) + 4)
            self.list.setCurrentRow(study.current)
        self.own_settings.setVisible(len(shown) > 1)
        self.own_settings.setChecked(self.own_settings.isChecked() and len(shown) > 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and self.list.hasFocus():
            self.closed.emit(self.list.currentRow())
        else:
            event.ignore()
