"""Setting the pixel size from a drawn line, and giving one file's calibration to all."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Point
from medseg_gui.core.report import Notice
from medseg_gui.core.settings import settings_of
from medseg_gui.modalities.cardiac.settings import Settings
from medseg_gui.modalities.cardiac.ui import CardiacHost
from medseg_gui.widgets.forms.scale_dialog import ScaleDialog


def ask_scale(parent: QWidget, host: CardiacHost, start: Point, end: Point) -> None:
    pixels = math.dist(start, end)

    def set_scale(millimetres: float) -> None:
        try:
            host.set_settings(replace(host.settings, pixel_size=float(f"{1000 * millimetres / pixels:.5g}")))
        except UserError as error:
            host.notify(Notice(str(error), "warning"))

    if pixels >= 1:
        ScaleDialog(parent, pixels, set_scale).open()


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
