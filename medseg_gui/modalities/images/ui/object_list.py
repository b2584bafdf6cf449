"""The named objects, of which the selected one takes the edits, and the rulers below them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.figure import USER
from medseg_gui.core.regions import Point
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images.report.summary import colour_of
from medseg_gui.modalities.images.settings import Annotations, Ruler, Structure
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.parts import STRETCH, IconButton, column, icon, label, row, tooltip


def new_name(stem: str, taken: Iterable[Structure | Ruler]) -> str:
    names = {each.name for each in taken}
    return next(name for number in count(1) if (name := f"{stem} {number}") not in names)


class ObjectList(QWidget):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._shown = Annotations()
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setAccessibleName("Objects")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self._rename)
        self.new = IconButton("plus", "Start another object (N)")
        self.new.clicked.connect(lambda: self.start_object())
        self._delete = IconButton("delete-outline", "Remove what is selected (Delete)", colour="muted")
        self._delete.clicked.connect(self.remove_selected)
        self._empty = label("Nothing picked yet. Click a structure in the picture.", "muted", True)
        heading = row(label("Objects", "heading"), STRETCH, self.new, self._delete, spacing=0)
        self.setLayout(column(heading, self._empty, self.list))

    @property
    def target(self) -> int:
        """The object that takes edits. With none selected it is one past the last."""
        index, objects = self.list.currentRow(), len(self._shown.objects)
        return index if 0 <= index < objects else objects

    def show_objects(self, annotations: Annotations) -> None:
        before, self._shown, selected = self._shown, annotations, self.list.currentRow()
        entries = _entries(annotations)
        self._empty.setVisible(not entries)
        self._delete.setVisible(bool(entries))
        if [each.name for each in _entries(before)] == [each.name for each in entries]:
            return
        with QSignalBlocker(self.list):
            self.list.clear()
            for index, each in enumerate(entries):
                mark = icon("ruler", USER) if isinstance(each, Ruler) else icon("circle", colour_of(index))
                item = QListWidgetItem(mark, each.name)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setToolTip(tooltip("Clicks go to the selected object. Double-click to rename."))
                self.list.addItem(item)
            is_kept = len(before.objects) == len(annotations.objects) and selected < len(entries)
            self.list.setCurrentRow(selected if is_kept else len(annotations.objects) - 1)

    def start_object(self) -> None:
        now = self._host.annotations
        name = new_name("Object", now.objects)
        self._host.annotate(f"Start {name}", replace(now, objects=(*now.objects, Structure(name))))

    def add_ruler(self, points: tuple[Point, ...], frame: int) -> None:
        now = self._host.annotations
        name = new_name("Angle" if len(points) == 3 else "Length", now.rulers)
        self._host.annotate(f"Measure {name}", replace(now, rulers=(*now.rulers, Ruler(name, points, frame))))

    def remove_selected(self) -> None:
        if (index := self.list.currentRow()) >= 0:
            entries = _entries(self._shown)
            self._store(f"Remove {entries.pop(index).name}", entries)

    def _rename(self, item: QListWidgetItem) -> None:
        index, entries = self.list.row(item), _entries(self._shown)
        if item.text() in (each.name for each in entries):
            self._host.notify(Notice(f"“{item.text()}” is taken. Choose another name.", "warning"))
            with QSignalBlocker(self.list):
                item.setText(entries[index].name)
            return
        entries[index] = replace(entries[index], name=item.text())
        self._store("Rename", entries)

    def _store(self, text: str, entries: list[Structure | Ruler]) -> None:
        objects = tuple(each for each in entries if isinstance(each, Structure))
        rulers = tuple(each for each in entries if isinstance(each, Ruler))
        self._host.annotate(text, replace(self._host.annotations, objects=objects, rulers=rulers))


def _entries(annotations: Annotations) -> list[Structure | Ruler]:
    return [*annotations.objects, *annotations.rulers]
