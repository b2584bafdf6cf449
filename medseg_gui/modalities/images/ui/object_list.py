"""The named objects. Strokes go to the selected one."""

from dataclasses import replace
from itertools import count

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from medseg_gui.modalities.images.report import colour_of
from medseg_gui.modalities.images.settings import Stroke, Structure
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.parts import STRETCH, IconButton, column, icon, label, row, tooltip


class ObjectList(QWidget):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._objects: tuple[Structure, ...] = ()
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setAccessibleName("Objects")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self._rename)
        self.new = IconButton("plus", "Start another object (N)")
        self.new.clicked.connect(lambda: self.start_object())
        self._delete = IconButton("delete-outline", "Remove the selected object (Delete)", colour="muted")
        self._delete.clicked.connect(self.remove_selected)
        self._empty = label("Nothing picked yet. Click a structure in the picture.", "muted", True)
        heading = row(label("Objects", "heading"), STRETCH, self.new, self._delete, spacing=0)
        self.setLayout(column(heading, self._empty, self.list))

    def show_objects(self, objects: tuple[Structure, ...]) -> None:
        before, self._objects, selected = self._objects, objects, self.list.currentRow()
        self._empty.setVisible(not objects)
        self._delete.setVisible(bool(objects))
        if [each.name for each in before] == [each.name for each in objects]:
            return
        with QSignalBlocker(self.list):
            self.list.clear()
            for index, each in enumerate(objects):
                item = QListWidgetItem(icon("circle", colour_of(index)), each.name)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setToolTip(tooltip("Clicks go to the selected object. Double-click to rename."))
                self.list.addItem(item)
            self.list.setCurrentRow(selected if len(before) == len(objects) else len(objects) - 1)

    def add_stroke(self, stroke: Stroke) -> None:
        if (index := self.list.currentRow()) >= 0:
            chosen = self._objects[index]
            text = f"{'Add to' if stroke.inside else 'Remove from'} {chosen.name}"
            self._replace(text, index, replace(chosen, strokes=(*chosen.strokes, stroke)))
        elif stroke.inside:
            self.start_object(stroke)

    def start_object(self, *strokes: Stroke) -> None:
        taken = {each.name for each in self._objects}
        name = next(name for number in count(1) if (name := f"Object {number}") not in taken)
        self._replace(f"Start {name}", len(self._objects), Structure(name, strokes))

    def remove_selected(self) -> None:
        if (index := self.list.currentRow()) >= 0:
            self._replace(f"Remove {self._objects[index].name}", index)

    def _rename(self, item: QListWidgetItem) -> None:
        index = self.list.row(item)
        self._replace("Rename an object", index, replace(self._objects[index], name=item.text()))

    def _replace(self, text: str, index: int, *objects: Structure) -> None:
        self._host.annotate(
            text,
            replace(
                self._host.annotations,
                objects=(*self._objects[:index], *objects, *self._objects[index + 1 :]),
            ),
        )
