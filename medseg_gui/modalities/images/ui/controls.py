"""The scale line's length, and training on the user's own pictures."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.settings import Setting
from medseg_gui.modalities.images import MODALITY
from medseg_gui.modalities.images.settings import ScaleLine
from medseg_gui.modalities.images.training.command import train
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.setting_controls import NumberBox
from medseg_gui.widgets.parts import STRETCH, IconButton, label, row, tooltip

_LONGEST = 10_000
_LENGTH = Setting(
    "Scale line",
    "The true length of the line that you drew. 10 µm is 0.01 mm.",
    "mm",
    (0, _LONGEST),
    kind=float,
)


class ScaleLength(QWidget):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._line: ScaleLine | None = None
        self.box = NumberBox(_LENGTH)
        self.box.setDecimals(4)
        self.box.setMaximum(_LONGEST)
        self.box.setSuffix(" mm")
        self.box.refused.connect(lambda text: host.notify(Notice(text, "warning")))
        self.box.setAccessibleName("Length of the scale line")
        self.box.setToolTip(tooltip(_LENGTH.help))
        self.box.valueChanged.connect(self._typed)
        remove = IconButton("delete-outline", "Remove the scale line", colour="muted")
        remove.clicked.connect(
            lambda: host.annotate("Remove the scale line", replace(host.annotations, scale=None))
        )
        self.setLayout(row(label("Scale line is"), STRETCH, self.box, remove))

    def show_line(self, line: ScaleLine | None) -> None:
        if line and line != self._line:
            with QSignalBlocker(self.box):
                self.box.setValue(line.millimetres)
        self._line = line
        self.setVisible(line is not None)

    def draw(self, line: ScaleLine) -> None:
        self._host.annotate("Draw the scale line", replace(self._host.annotations, scale=line))
        self.box.setFocus()
        self.box.selectAll()

    def _typed(self, millimetres: float) -> None:
        if self._line:
            self._host.annotate(
                "Set the scale",
                replace(self._host.annotations, scale=replace(self._line, millimetres=millimetres)),
            )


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
