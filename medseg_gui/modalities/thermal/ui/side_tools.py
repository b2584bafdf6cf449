"""Choosing the other side among the open files, and nudging it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from medseg_gui.modalities.thermal.settings import Annotations, Settings
from medseg_gui.modalities.thermal.sides.naming import counterpart
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.widgets.commands import Direction, Keys, Thermal
from medseg_gui.widgets.parts import IconButton, holder, label, row

_NUDGES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class SideTools(QWidget):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host = host
        self._files: list[Path | None] = []
        self._proposed: set[Path] = set()
        self.other = QComboBox(minimumContentsLength=10)
        self.other.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.other.setAccessibleName("Other side")
        self.other.activated.connect(lambda index: self._choose(self._files[index]))
        self.arrows = {
            name: IconButton(f"arrow-{name}", f"Nudge the other side {name} by a pixel.") for name in _NUDGES
        }
        for name, arrow in self.arrows.items():
            arrow.clicked.connect(partial(self._nudge, _NUDGES[name]))
        self._reset = IconButton("restore", "Undo all nudging.")
        self._reset.clicked.connect(
            lambda: host.annotate("Reset the other side", replace(host.annotations, nudge=(0, 0)))
        )
        self._nudging = holder(row(label("Nudge", "muted"), *self.arrows.values(), self._reset, spacing=2))
        layout = row(label("Other side"), self._nudging)
        layout.insertWidget(1, self.other, 1)
        self.setLayout(layout)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        study, names = self._host.study, self._host.runner.names
        others = [source.path for source in study.sources if source is not study.source]
        if (files := list(dict.fromkeys([None, *others, settings.other_side]))) != self._files:
            self._files = files
            self.other.clear()
            self.other.addItems([names.get(file, file.name) if file else "In this picture" for file in files])
        self.other.setCurrentIndex(files.index(settings.other_side))
        self._reset.setEnabled(any(annotations.nudge))

    def propose(self) -> None:
        """Once for each file, so that an undo or another choice stands."""
        study = self._host.study
        if not study.source or study.source.path in self._proposed or self._host.settings.other_side:
            return
        if other := counterpart(study.source.path, (source.path for source in study.sources)):
            self._proposed.add(study.source.path)
            self._choose(other)

    def can_nudge(self, can: bool) -> None:
        self._nudging.setVisible(can)

    def keys(self) -> Keys:
        return Thermal.MOVE_LINE.does(self._nudge, when=self._nudging.isVisible())

    def _choose(self, file: Path | None) -> None:
        self._host.set_settings(replace(self._host.settings, other_side=file))

    def _nudge(self, direction: Direction) -> None:
        x, y = (now := self._host.annotations).nudge
        self._host.annotate("Nudge the other side", replace(now, nudge=(x + direction[0], y + direction[1])))
