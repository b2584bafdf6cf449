"""Setting the pixel size from a drawn line, and giving one file's calibration to all."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Point
from medseg_gui.core.report import Notice
from medseg_gui.core.settings import Setting, settings_of
from medseg_gui.modalities.cardiac.settings import Settings
from medseg_gui.modalities.cardiac.ui import CardiacHost
from medseg_gui.widgets.forms.setting_controls import NumberControl
from medseg_gui.widgets.parts import STRETCH, button, column, label, row

_LENGTH = Setting(
    "Its length",
    "The real length of the line.",
    "mm",
    (0.001, 1000),
    0.001,
    slider=False,
    kind=float,
    default=10.0,
)


class LengthDialog(QDialog):
    def __init__(self, parent: QWidget, host: CardiacHost, start: Point, end: Point) -> None:
        super().__init__(parent)
        self._host, self._pixels = host, math.dist(start, end)
        self.length, self._problem = NumberControl(_LENGTH), label(role="warning", wrap=True)
        self.length.show_value(_LENGTH.default, None)
        self.length.reset.hide()
        self.length.refused.connect(self._problem.setText)
        self.length.edited.connect(self._problem.clear)
        self._problem.setVisible(False)
        self.length.refused.connect(self._problem.show)
        accept = button("Set the scale", self._set, primary=True)
        accept.setDefault(True)
        self.setWindowTitle("Scale")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        words = label(f"The line is {self._pixels:.1f} pixels long.")
        self.setLayout(
            column(
                words,
                self.length,
                self._problem,
                row(STRETCH, button("Cancel", self.reject), accept),
                margin=14,
            )
        )
        self.length.box.setFocus()
        self.length.box.selectAll()

    def _set(self) -> None:
        self.length.box.interpretText()
        if self._problem.text():
            return
        size = float(f"{1000 * self.length.box.value() / max(self._pixels, 1e-6):.5g}")
        try:
            self._host.set_settings(replace(self._host.settings, pixel_size=size))
        except UserError as error:
            self._host.notify(Notice(str(error), "warning"))
        self.accept()


def given_calibration(settings: Settings) -> dict[str, Any]:
    """The frame rate and pixel size, as far as the user has set them."""
    names = [each.name for each in settings_of(Settings) if each.is_calibration]
    return {name: value for name in names if (value := getattr(settings, name))}


def others_differ(host: CardiacHost) -> bool:
    study, given = host.study, given_calibration(host.settings)
    return any(
        given.items() - given_calibration(study.inputs(each).settings).items() for each in study.sources
    )


def give_to_all(host: CardiacHost) -> None:
    study, given = host.study, given_calibration(host.settings)
    for index, source in enumerate(study.sources):
        study = study.with_settings(replace(study.inputs(source).settings, **given), index=index)
    host.edit("Calibrate all files", study)
