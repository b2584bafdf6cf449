"""A result's maps in the user's units, for the screen and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import display_limits
from medseg_gui.core.figure import Picture
from medseg_gui.core.report import format_cell
from medseg_gui.modalities.cardiac.measures.rhythm import mean_over_beats
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, Waves
from medseg_gui.modalities.cardiac.movie import unbinned
from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.units import Unit

PERCENT = Unit("%", 100)


@dataclass(frozen=True, eq=False)
class TissueMap:
    label: str
    unit: Unit
    values: Array
    """(height, width) float32 in `unit`, and NaN where nothing was measured."""
    colour_map: str = "viridis"

    @cached_property
    def quartiles(self) -> tuple[float, float, float] | None:
        return quartiles_of(self.values)

    @property
    def median(self) -> float | None:
        return self.quartiles[1] if self.quartiles else None

    def describe(self, within: Array | None = None) -> str:
        """The median, and the middle half of the values."""
        found = self.quartiles if within is None else quartiles_of(self.values[within])
        if found is None:
            return "nothing measured"
        low, middle, high = (format_cell(each, self.unit.digits) for each in found)
        return f"{middle} {self.unit.name}".strip() + f" ({low} to {high})"

    def picture(self, limits: tuple[float, float] | None = None) -> Picture:
        scale = f"{self.label} ({self.unit.name})" if self.unit.name else self.label
        return Picture(self.values, None, self.colour_map, limits or self.limits, scale)

    @cached_property
    def limits(self) -> tuple[float, float]:
        low, high = display_limits(self.values, 2 if self.colour_map != "turbo" else 0.1)
        if self.colour_map == "diverging":
            reach = max(abs(low), abs(high), 2.0)
            return -reach, reach
        # A uniform map must look uniform, not have its noise stretched over the whole scale.
        margin = max(0.0, 0.05 * abs(high) - (high - low) / 2)
        return low - margin, high + margin


def quartiles_of(values: Array) -> tuple[float, float, float] | None:
    measured = values[np.isfinite(values)]
    if not measured.size:
        return None
    low, middle, high = np.percentile(measured, [25, 50, 75]).tolist()
    return low, middle, high


def maps_of(result: Result) -> dict[str, TissueMap]:
    """By the names of their files. Only what was measured is there."""
    maps = {}
    if (waves := result.waves) and result.tissue is not None:
        for name, label, unit, values, colours in _of_waves(result, waves):
            picture = on_tissue(result, waves, waves.signals.on_grid(values * unit.factor))
            maps[name] = TissueMap(label, unit, picture, colours)
    if result.contraction and result.tissue is not None:
        travel = np.where(result.tissue, np.hypot(*result.contraction.largest), np.float32(np.nan))
        maps["displacement"] = TissueMap("Largest displacement", Unit("px", digits=2), travel, "magma")
    return maps


def on_tissue(result: Result, waves: Waves, grid: Array) -> Array:
    """From the grid of places to the movie's pixels."""
    assert result.tissue is not None
    return np.where(result.tissue, unbinned(grid, waves.binning, result.movie.shape), np.float32(np.nan))


def has_durations(result: Result) -> bool:
    """Motion that is left in distorts the slow part of a signal beyond use."""
    return result.is_compensated or not result.is_moving


def strength(waves: Waves) -> tuple[Unit, Array]:
    """The unit of amplitudes, and what each place's counts are divided by: its resting level, if any."""
    signals = waves.signals
    usable = waves.usable if waves.usable.any() else slice(None)
    if np.median(signals.resting[usable] / signals.height[usable].clip(min=1e-20)) > 0.1:
        return Unit("% ΔF/F", 100), np.where(signals.resting > 0, signals.resting, np.nan)
    return Unit("counts", digits=2), np.ones_like(signals.resting)


_Entry = tuple[str, str, Unit, Array, str]


def _of_waves(result: Result, waves: Waves) -> Iterator[_Entry]:
    units, beats = result.units, waves.beats
    blank = np.full(len(waves.usable), np.nan)
    yield "activation", "Activation", units.time, beats.activation if beats else blank, "turbo"
    if has_durations(result):
        yield "duration", duration_label(result), units.time, beats.duration if beats else blank, "viridis"
    if beats:
        speed = np.hypot(*beats.velocity)[waves.signals.places] * waves.binning
        yield "velocity", "Conduction velocity", units.velocity, speed, "cividis"
    yield "frequency", "Dominant frequency", units.frequency, waves.frequency, "plasma"
    if beats:
        yield from _of_beats(result, waves, beats)
    ratio = np.where(waves.lost, np.nan, waves.signals.signal_to_noise)
    yield "snr", "Signal-to-noise", Unit("", digits=0), ratio, "inferno"


def _of_beats(result: Result, waves: Waves, beats: BeatMaps) -> Iterator[_Entry]:
    series, time = beats.series, result.units.time
    unit, divisor = strength(waves)
    height, rise = (
        mean_over_beats(series.by_beat(each)[beats.chosen])
        for each in (series.waveforms.height, series.waveforms.rise)
    )
    yield "amplitude", "Amplitude", unit, height / divisor, "magma"
    yield "rise", "Rise time", time, rise, "viridis"
    if beats.alternans and has_durations(result):
        yield "alternans", "Duration alternans", time, beats.alternans.duration, "diverging"
        yield "amplitude_alternans", "Amplitude alternans", PERCENT, beats.alternans.amplitude, "diverging"
    if series.block.beats:
        yield "capture", "Beats captured", PERCENT, series.block.capture, "cividis"
    if result.delay:
        yield "delay", "Voltage to calcium", time, result.delay.frames, "plasma"


def duration_label(result: Result) -> str:
    return f"Duration at {result.settings.level} %"
