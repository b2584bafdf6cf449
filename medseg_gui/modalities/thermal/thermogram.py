"""A file as it was read, and its temperatures under the camera settings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.radiometry import ZERO_CELSIUS, Radiometry
from medseg_gui.modalities.thermal.settings import SKIN_EMISSIVITY, UNITS, Settings, Unit

# What is plausible in a picture of a patient. These round limits have no recorded source.
_COLDEST_SKIN, _WARMEST_SKIN = 15, 45
"""In °C."""
_MOST_FAHRENHEIT, _LEAST_KELVIN, _LEAST_COUNTS = 125, 200, 1000
"""In the file's own numbers."""
_PLAUSIBLE_EMISSIVITY = 0.935, 0.995
_PLAUSIBLE_METRES = 0.1, 4
_PLAUSIBLE_REFLECTED = 15, 40
"""In °C."""


@dataclass(frozen=True, eq=False)
class Thermogram:
    path: Path
    values: Array
    """(height, width) in `unit`, with NaN where there is no reading."""
    unit: str = ""
    """A key of `UNITS`, "counts", or "" where the file does not say."""
    radiometry: Radiometry | None = None
    taken: float | None = None
    """Seconds from any origin. Only differences are ever shown."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Camera:
    """The settings on which temperatures depend."""

    emissivity: float | None = None
    distance: float | None = None
    reflected: float | None = None
    unit: Unit = "auto"
    kelvin_per_count: float | None = None

    @classmethod
    def of(cls, settings: Settings) -> "Camera":
        return cls(*(getattr(settings, name) for name in cls.__dataclass_fields__))


@dataclass(frozen=True, eq=False)
class Temperatures:
    celsius: Array
    """float32 (height, width), NaN where there is no reading."""
    known: Array
    limits: tuple[float, float]
    """A range for the colour scale."""
    radiometry: Radiometry | None
    notices: tuple[Notice, ...]


def temperatures_of(thermogram: Thermogram, camera: Camera) -> Temperatures:
    if radiometry := thermogram.radiometry:
        edited = {name: getattr(camera, name) for name in ("emissivity", "distance", "reflected")}
        radiometry = replace(radiometry, **{k: v for k, v in edited.items() if v is not None})
        celsius, notices = radiometry.celsius(thermogram.values), _doubts(radiometry)
    else:
        celsius, notices = _converted(thermogram, camera)
        if (camera.emissivity, camera.distance, camera.reflected) != (None, None, None):
            text = "This file holds finished temperatures: emissivity, distance and reflection do not apply."
            notices.append(Notice(text))
    known = np.isfinite(celsius)
    if not known.any():
        raise UserError(
            "no pixel has a temperature. Check the file and the camera settings.", thermogram.path
        )
    limits = display_limits(celsius[known], 0.1)
    if limits[0] > _WARMEST_SKIN or limits[1] < _COLDEST_SKIN:
        text = "Nothing here is at the temperature of skin. Check the unit and the scale under Camera."
        notices.append(Notice(text, "warning"))
    return Temperatures(celsius, known, limits, radiometry, (*thermogram.notices, *notices))


def _converted(thermogram: Thermogram, camera: Camera) -> tuple[Array, list[Notice]]:
    values, notices = thermogram.values, []
    unit = thermogram.unit or camera.unit
    if unit == "auto" and (unit := _likely_unit(values)) in ("kelvin", "fahrenheit"):
        text = (
            f"The values were read as {UNITS[unit]}, and converted. If they are not, set “Unit in the file”."
        )
        notices.append(Notice(text, "warning"))
    if unit == "counts":
        if camera.kelvin_per_count is None:
            raise UserError(
                "it holds counts, and does not state their scale. Set “Kelvin per count”; "
                "the camera's manual gives it, often as 0.01 or 0.04.",
                thermogram.path,
            )
        values, unit = values * camera.kelvin_per_count, "kelvin"
    if unit != "celsius":
        values = values - ZERO_CELSIUS if unit == "kelvin" else (values - 32) / 1.8
    # Exporters mark a missing reading with a number such as −9999.
    possible = (values > -ZERO_CELSIUS) & (values < 1e4)
    return np.where(possible, values, np.nan).astype(np.float32, copy=False), notices


def _likely_unit(values: Array) -> str:
    """Nothing living fills a picture with values that would be scalding in °C."""
    low, high = display_limits(values[values > -ZERO_CELSIUS], 5)
    if high > _LEAST_COUNTS:
        return "counts"
    if low > _LEAST_KELVIN:
        return "kelvin"
    return "fahrenheit" if low > _WARMEST_SKIN and high < _MOST_FAHRENHEIT else "celsius"


def _doubts(used: Radiometry) -> list[Notice]:
    checks = (
        (used.emissivity, _PLAUSIBLE_EMISSIVITY, f"Emissivity {{:.2f}} is unlike skin's {SKIN_EMISSIVITY}."),
        (used.distance, _PLAUSIBLE_METRES, "A distance of {:.3g} m is implausible for a patient."),
        (
            used.reflected,
            _PLAUSIBLE_REFLECTED,
            "A reflected temperature of {:.1f} °C is implausible indoors.",
        ),
    )
    found = [text.format(value) for value, (low, high), text in checks if not low <= value <= high]
    return [Notice(" ".join([*found, "Check under Camera."]), "warning")] if found else []
