"""A result's maps and traces in the user's units, for the screen and the report alike."""

from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.figure import AUTOMATIC, Axis, Figure, Line, Picture, Rule
from medseg_gui.modalities.cardiac.pipeline import Result


@dataclass(frozen=True, eq=False)
class Map:
    label: str
    unit: str
    values: Array
    colour_map: str
    digits: int = 1

    @property
    def median(self) -> float | None:
        measured = self.values[np.isfinite(self.values)]
        return float(np.median(measured)) if measured.size else None

    def picture(self) -> Picture:
        low, high = display_limits(self.values)
        # A uniform map must look uniform, not have its noise stretched over the whole scale.
        margin = max(0.0, 0.05 * abs(high) - (high - low) / 2)
        limits = low - margin, high + margin
        return Picture(self.values, None, self.colour_map, limits, f"{self.label} ({self.unit})")


def maps_in_units(result: Result) -> dict[str, Map]:
    if not (maps := result.maps):
        return {}
    shown = {"activation": Map("Activation", result.time_unit, maps.activation * result.frame_time, "turbo")}
    if maps.duration is not None:
        label = f"Duration at {result.settings.level} %"
        shown["duration"] = Map(label, result.time_unit, maps.duration * result.frame_time, "viridis")
    unit, digits = ("Hz", 2) if result.fps else ("cycles/frame", 4)
    shown["frequency"] = Map("Dominant frequency", unit, maps.frequency * (result.fps or 1), "plasma", digits)
    return shown


def trace_figure(
    result: Result, title: str, axis: Axis, values: Array, *rules: Rule, colour: str = AUTOMATIC
) -> Figure:
    times = np.arange(len(values)) * result.frame_time
    time = Axis("Time", result.time_unit, (0, float(times[-1])))
    return Figure(title, time, axis, (Line(times, values, colour, width=1.1), *rules), aspect=0.24)


def mean_figure(result: Result, mean: Array) -> Figure:
    onsets = result.maps.onsets * result.frame_time if result.maps else np.zeros(0)
    beats = [Rule(x=float(onset)) for onset in onsets] if len(onsets) <= 40 else []
    return trace_figure(result, "Mean inside the mask", Axis("Intensity", "counts"), mean, *beats)


def area_figure(result: Result, area: Array) -> Figure:
    return trace_figure(result, "Tissue area", Axis("Area", "px", (0, 1.15 * max(1, int(area.max())))), area)
