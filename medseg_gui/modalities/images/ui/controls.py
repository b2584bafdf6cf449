"""The scale line's length, and training on the user's own pictures."""

import math
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Point
from medseg_gui.core.report import Notice
from medseg_gui.modalities.images import MODALITY
from medseg_gui.modalities.images.settings import ScaleLine
from medseg_gui.modalities.images.training.command import train
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.scale_dialog import LENGTH, ScaleDialog
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.parts import tooltip


class ScaleLength(NumberControl):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__(LENGTH)
        self._host = host
        self.reset.show_icon("delete-outline")
        self.reset.setToolTip(tooltip("Remove the scale line"))
        self.refused.connect(lambda text: host.notify(Notice(text, "warning")))
        self.edited.connect(self._change_length)

    def show_line(self, line: ScaleLine | None) -> None:
        self.show_value(line.millimetres or None if line else None, None)
        self.reset.setEnabled(True)
        self.setVisible(line is not None)

    def ask(self, start: Point, end: Point) -> None:
        def set_scale(millimetres: float) -> None:
            self._keep(ScaleLine(start, end, millimetres))

        ScaleDialog(self.window(), math.dist(start, end), set_scale).open()

    def _change_length(self, millimetres: float | None, _gesture: object) -> None:
        if line := self._host.annotations.scale:
            self._keep(replace(line, millimetres=millimetres) if millimetres else None)

    def _keep(self, line: ScaleLine | None) -> None:
        host = self._host
        study = host.study.with_annotations(replace(host.annotations, scale=line))
        if line:  # A typed pixel size would outrank it.
            study = study.with_settings(replace(host.settings, pixel_size=None))
        host.edit("Set the scale" if line else "Remove the scale line", study)


def train_model(parent: QWidget, host: ImagesHost) -> None:
    folder = dialogs.folder(parent, "A folder of pictures, each with NAME_mask.png beside it")
    target = folder and dialogs.file_to_save(parent, "Save the model", Path("images-model.json"))
    if not (folder and target):
        return
    megapixels = host.study.settings.megapixels

    def work(progress: Progress) -> None:
        train([path.resolve() for path in MODALITY.expand(folder)], target, megapixels, progress)

    def use() -> None:
        host.set_settings(replace(host.settings, model=target.resolve(), threshold=None))

    host.write(
        "Training", target, work, lambda _: host.notify(Notice(f"{target.name} is trained."), {"Use it": use})
    )
