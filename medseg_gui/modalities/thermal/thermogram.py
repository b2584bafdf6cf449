"""A file as it was read, and its temperatures under the camera settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.files import stamp
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.automatic.tuning import SKIN_RANGE
from medseg_gui.modalities.thermal.radiometry import ZERO_CELSIUS, Radiometry
from medseg_gui.modalities.thermal.settings import SKIN_EMISSIVITY, UNITS, Settings, Unit

SHORTEST_SIDE, LONGEST_SIDE = 8, 4096
MOST_FRAMES = 100_000

# What is plausible in a picture of a patient. These round limits have no recorded source.
_COLDEST_SKIN, _WARMEST_SKIN = SKIN_RANGE
_MOST_FAHRENHEIT, _LEAST_KELVIN, _LEAST_COUNTS = 125, 200, 1000
"""In the file's own numbers."""
_PLAUSIBLE_EMISSIVITY = 0.935, 0.995
_PLAUSIBLE_METRES = 0.1, 4
_PLAUSIBLE_REFLECTED = 15, 40
"""In °C."""


@dataclass(frozen=True)
class Stated:
    """What a file says of how its temperatures were taken."""

    camera: str = ""
    emissivity: float | None = None
    distance: float | None = None
    air: float | None = None


@dataclass(frozen=True, eq=False)
class Frames:
    """A recording's pictures, which stay on disk until they are asked for."""

    count: int
    read: Callable[[int], "Thermogram"]
    seconds: Array | None
    """Since the first, where the file has a clock that runs forwards."""
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(
        cls,
        path: Path,
        read: Callable[[int], "Thermogram"],
        times: Sequence[float | None],
        notices: tuple[Notice, ...] = (),
    ) -> "Frames":
        if len(times) > MOST_FRAMES:
            raise UserError(f"it has over {MOST_FRAMES:,} frames, which is the limit. Export a part.", path)
        as_opened = stamp(path)

        def read_unchanged(number: int) -> Thermogram:
            if not path.exists() or stamp(path) != as_opened:
                raise SourceChanged(path)
            return read(number)

        seconds = np.array(times, float) - (times[0] or 0)
        if len(times) > 1 and seconds[-1] > 0 and (np.diff(seconds) >= 0).all():
            # A clock that ticks more slowly than the camera gives several frames one time.
            ticks = np.flatnonzero(np.diff(seconds, prepend=-1))
            seconds = np.interp(np.arange(len(times)), ticks, seconds[ticks])
            return cls(len(times), read_unchanged, seconds, notices)
        return cls(len(times), read_unchanged, None, notices)


@dataclass(frozen=True, eq=False)
class Thermogram:
    """A picture, or a recording's first."""

    path: Path
    values: Array
    """(height, width) in `unit`, with NaN where there is no reading."""
    unit: str = ""
    """A key of `UNITS`, "counts", or "" where the file does not say."""
    radiometry: Radiometry | None = None
    taken: float | None = None
    """Seconds from any origin. Only differences are ever shown."""
    notices: tuple[Notice, ...] = ()
    stated: Stated = Stated()
    photo: bytes = b""
    """The camera's ordinary photograph, as a JPEG or PNG file."""
    frames: Frames | None = None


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


def celsius_of(thermogram: Thermogram, camera: Camera) -> Array:
    radiometry = _edited(thermogram.radiometry, camera)
    return radiometry.celsius(thermogram.values) if radiometry else _converted(thermogram, camera)[0]


def temperatures_of(thermogram: Thermogram, camera: Camera) -> Temperatures:
    if radiometry := _edited(thermogram.radiometry, camera):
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


def _edited(stored: Radiometry | None, camera: Camera) -> Radiometry | None:
    edited = {name: getattr(camera, name) for name in ("emissivity", "distance", "reflected")}
    return stored and replace(stored, **{name: value for name, value in edited.items() if value is not None})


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
