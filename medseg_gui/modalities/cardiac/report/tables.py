"""A result's tables: frame by frame, beat by beat, map by map and region by region."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.regions import rasterise
from medseg_gui.core.report import Table
from medseg_gui.modalities.cardiac.measures.rhythm import median_of, premature_beats
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, Waves
from medseg_gui.modalities.cardiac.movie import binned
from medseg_gui.modalities.cardiac.report.maps import TissueMap, has_durations, quartiles_of, strength
from medseg_gui.modalities.cardiac.result import MaskTraces, Result

LEVELS = (30, 50, 80)
_LEAST_RECOVERED = 0.5  # Of a beat's places. The median of fewer would be that of the quickest.


def named_regions(result: Result) -> list[tuple[str, Array]]:
    """The regions drawn for measuring, as masks. Two of one name are told apart by a number."""
    drawn = [region for region in result.regions if region.role == "measure"]
    names = [region.name or "Region" for region in drawn]
    return [
        (
            f"{name} ({number})" if names.count(name) > 1 else name,
            rasterise(region.points, result.movie.shape),
        )
        for number, (name, region) in enumerate(zip(names, drawn, strict=True), 1)
    ]


def places_in(waves: Waves, mask: Array) -> Array:
    """Which places lie in a mask and have a signal."""
    inside: Array = (binned(mask.astype(np.float32), waves.binning) > 0)[waves.signals.places] & waves.usable
    return inside


def mean_trace(result: Result, waves: Waves, places: Array) -> Array:
    """Upright, in the unit of amplitudes, for each frame of the movie. NaN in frames that are left out."""
    unit, divisor = strength(waves)
    weights = np.nan_to_num(places * unit.factor / divisor / max(1, int(places.sum()))).astype(np.float32)
    trace = (
        weights @ waves.signals.traces if places.sum() > 1 else weights[places] @ waves.signals.traces[places]
    )
    return np.where(result.movie.left_out | ~places.any(), np.nan, trace)


def mean_displacement(result: Result) -> Array | None:
    """Of the tissue, in pixels, for each frame of the movie."""
    if not (result.contraction and result.tissue is not None and result.tissue.any()):
        return None
    binning = max(result.movie.shape) // 24 + 1
    inside = binned(result.tissue.astype(np.float32), binning) > 0
    fields = binning * result.contraction.field.at(slice(None), inside.shape, binning)
    travel: Array = np.hypot(fields[:, 0], fields[:, 1])[:, inside].mean(axis=1)
    return travel


def traces_table(result: Result, traces: MaskTraces) -> Table:
    frames, used = np.array(result.selection.asked), result.selection.used
    nearest = (frames - used.start).clip(0, len(used) - 1)

    def in_use(values: Array) -> Array:
        return np.where(nearest == frames - used.start, values[nearest], np.nan)

    columns: dict[str, Any] = {"frame": frames}
    if result.units.fps:
        columns["time_ms"] = frames * result.units.time.factor
    columns |= {"area_px": traces.area[nearest], "mean_intensity": in_use(traces.mean)}
    if result.reference:
        columns["dice"] = [result.reference.dices.get(frame) for frame in frames.tolist()]
    if (travel := mean_displacement(result)) is not None:
        columns["displacement_px"] = in_use(travel)
    if waves := result.waves:
        columns["signal"] = in_use(mean_trace(result, waves, waves.usable))
        for name, mask in named_regions(result):
            columns[f"signal: {name}"] = in_use(mean_trace(result, waves, places_in(waves, mask)))
    return Table("Traces", list(columns), list(zip(*columns.values(), strict=True)))


def beat_rows(result: Result, waves: Waves, beats: BeatMaps, places: Array) -> list[dict[str, Any]]:
    """Medians over these places. Times are in the result's unit."""
    series, factor, level = beats.series, result.units.time.factor, result.settings.level
    (unit, divisor), shapes = strength(waves), series.waveforms
    activations = series.activations[:, places]
    reached = np.isfinite(activations)
    # Where a beat skips a place, that place's next interval spans two.
    previous = np.fmax.accumulate(np.r_[np.full((1, activations.shape[1]), np.nan), activations[:-1]])
    cycles = np.array([median_of(each) for each in activations - previous])

    def medians(values: Array, scale: float = factor) -> Array:
        values = values[:, places]
        is_fair = np.isfinite(values).sum(axis=1) >= _LEAST_RECOVERED * reached.sum(axis=1)
        return np.where(is_fair, [scale * median_of(each) for each in values], np.nan)

    columns = {
        "beat": np.arange(len(series)) + 1,
        "onset": (series.onsets + result.start) * factor,
        "cycle_length": cycles * factor,
        "amplitude": medians(series.by_beat(shapes.height) / divisor, unit.factor),
        "rise": medians(series.by_beat(shapes.rise)),
    }
    if not places[waves.usable].all():
        columns["onset"] = (np.fmin.reduce(activations, axis=1, initial=np.nan) + result.start) * factor
    if has_durations(result):
        durations = {each: series.durations(each) for each in sorted({*LEVELS, level})}
        columns |= {f"duration_{each}": medians(values) for each, values in durations.items()}
        # An exponential takes this many time constants from 70 % of its height to 20 %.
        columns["decay"] = medians((durations[80] - durations[30]) / np.log(0.7 / 0.2))
        columns["diastolic_interval"] = medians(_diastolic_intervals(series.activations, durations[level]))
    columns["captured_percent"] = 100 * reached.sum(axis=1) / max(1, reached.shape[1])
    columns["note"] = np.array(list(_notes(result, beats)))
    return [
        dict(zip(columns, row, strict=True))
        for row in zip(*(each.tolist() for each in columns.values()), strict=True)
    ]


def unrecovered_beats(beats: BeatMaps) -> list[int]:
    """Those, from 0, that the next beat interrupts in a good part of the tissue."""
    series = beats.series
    shares = series.unrecovered(beats.durations).sum(axis=1) / np.isfinite(series.activations).sum(axis=1)
    return np.flatnonzero(shares > 0.25).tolist()


def rows_table(title: str, rows: list[dict[str, Any]]) -> Table:
    return Table(title, list(rows[0]), [list(row.values()) for row in rows], digits=1)


def readable_beats(result: Result, waves: Waves, rows: list[dict[str, Any]]) -> Table:
    """With headings for a page."""
    headings = {
        "beat": "Beat",
        "onset": "Onset",
        "cycle_length": "Cycle",
        "amplitude": "Amplitude",
        "rise": "Rise",
    }
    headings |= {name: f"Dur. {name[9:]}" for name in rows[0] if name.startswith("duration_")}
    headings |= {"decay": "Decay τ", "captured_percent": "Area (%)", "note": "Note"}
    kept = [name for name in headings if any(row.get(name) for row in rows)]
    title = f"Beats: medians in {result.units.time.name}, amplitude in {strength(waves)[0].name}"
    return Table(title, [headings[name] for name in kept], [[row[name] for name in kept] for row in rows], 1)


def statistics_table(result: Result, maps: dict[str, TissueMap]) -> Table:
    rows = []
    for region, mask in [("Tissue", result.tissue), *named_regions(result)]:
        for name, shown in maps.items():
            values = shown.values[mask & np.isfinite(shown.values)].astype(float)
            low, middle, high = quartiles_of(values) or (None,) * 3
            spread = (values.mean(), values.std(ddof=1)) if values.size > 1 else (None, None)
            rows.append([region, name, shown.unit.name, middle, low, high, *spread, values.size])
    return Table("Regions", ["region", "map", "unit", "median", "q1", "q3", "mean", "sd", "pixels"], rows)


def readable_statistics(result: Result, maps: dict[str, TissueMap]) -> list[Table]:
    regions = [("Tissue", result.tissue), *named_regions(result)]
    return [
        Table(
            "Medians, with the middle half of the values",
            ["Map", *(name for name, _ in some)],
            [
                [shown.label, *(shown.describe(mask) for _, mask in some)]
                for shown in maps.values()
                if shown.quartiles
            ],
        )
        for some in (regions[start : start + 3] for start in range(0, len(regions), 3))
    ]


def rotors_table(result: Result, waves: Waves, beats: BeatMaps) -> Table:
    rows = [
        [
            number,
            (frame + result.start) * result.units.time.factor,
            *(point * waves.binning),
            rotor.is_clockwise,
        ]
        for number, rotor in enumerate(beats.rotors, 1)
        for frame, point in zip(rotor.frames, rotor.points, strict=True)
    ]
    return Table("Phase singularities", ["track", "time", "x_px", "y_px", "clockwise"], rows)


def _diastolic_intervals(activations: Array, durations: Array) -> Array:
    """From each place's last recovery to its next activation."""
    numbers = np.where(np.isfinite(activations), np.arange(len(activations))[:, None], 0)
    last = np.maximum.accumulate(numbers)[:-1]
    recoveries = np.take_along_axis(activations + durations, last, axis=0)
    intervals: Array = activations - np.r_[np.full((1, activations.shape[1]), np.nan), recoveries]
    return intervals


def _notes(result: Result, beats: BeatMaps) -> Iterator[str]:
    series = beats.series
    marked = {
        "premature": premature_beats(series.cycles),
        "blocked in part": series.block.beats,
        "not recovered": unrecovered_beats(beats) if has_durations(result) else [],
        "another path": np.flatnonzero(~series.usual_path).tolist(),
    }
    for beat in range(len(series)):
        yield ", ".join(note for note, numbers in marked.items() if beat in numbers)
