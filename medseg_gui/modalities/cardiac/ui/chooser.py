"""A drop-down list whose entries come and go with the result."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from medseg_gui.widgets.parts import tooltip


class Chooser(QComboBox):
    """It returns to what the user last chose whenever that is offered again."""

    def __init__(self, help: str) -> None:
        super().__init__()
        self._offered: dict[str, str] = {}
        self._wanted: list[str] = []
        self.setToolTip(tooltip(help))
        self.setAccessibleName(help)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.activated.connect(lambda: self._wanted.insert(0, self.chosen))

    @property
    def chosen(self) -> str:
        return str(self.currentData() or "")

    def offer(self, titles: Mapping[str, str], usual: int = 0) -> None:
        if titles != self._offered:
            self._offered = dict(titles)
            self.clear()
            for name, title in titles.items():
                self.addItem(title, name)
            wanted = (self.findData(name) for name in self._wanted if name in titles)
            self.setCurrentIndex(next(wanted, min(usual, len(titles) - 1)))

    def choose(self, name: str) -> None:
        self.setCurrentIndex(self.findData(name))
        self.activated.emit(self.currentIndex())
