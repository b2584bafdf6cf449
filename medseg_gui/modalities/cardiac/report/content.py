"""A result as a report: its values, and the files that it writes."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Report, ReportOptions
from medseg_gui.modalities.cardiac.measures.rhythm import median_of, premature_beats
from medseg_gui.modalities.cardiac.measures.waves import BeatMaps, Waves
from medseg_gui.modalities.cardiac.published.comparison import ratio_table
from medseg_gui.modalities.cardiac.recording import Acquisition
from medseg_gui.modalities.cardiac.report import tables, wave
from medseg_gui.modalities.cardiac.report.maps import TissueMap, has_durations, maps_of, strength
from medseg_gui.modalities.cardiac.report.pages import pages
from medseg_gui.modalities.cardiac.report.summary import direction, rhythm_of, summarise
from medseg_gui.modalities.cardiac.result import MaskTraces, Result

Writers = dict[str, Callable[[Path], object]]


def report(recording: Acquisition, result: Result, options: ReportOptions) -> Report:
    traces, waves, maps = result.traces, result.waves, maps_of(result)
    assert traces, "a partial result is never reported"
    files: Writers = {"masks.tif": partial(_write_masks, result)}
    sheets = {"traces": tables.traces_table(result, traces)}
    arrays: dict[str, Callable[[], Array]] = {
        "masks": lambda: np.stack([result.mask_at(frame) for frame in result.selection.asked])
    }
    for name, shown in maps.items():
        files |= map_files(name, shown)
        arrays[name] = shown.values.copy
    if maps:
        sheets["regions"] = tables.statistics_table(result, maps)
    rows = []
    if waves:
        arrays["wave"] = partial(wave.wave_stack, result, waves)
        if result.settings.wave:
            files["wave.tif"] = partial(wave.write_stack, result, waves)
            files["wave.mp4"] = partial(wave.write_video, result, waves)
    if waves and (beats := waves.beats):
        rows = tables.beat_rows(result, waves, beats, waves.usable)
        sheets["beats"] = tables.rows_table("Beats", rows)
        if by_region := _region_beats(result, waves, beats):
            sheets["region_beats"] = tables.rows_table("Beats by region", by_region)
        if beats.rotors:
            sheets["singularities"] = tables.rotors_table(result, waves, beats)
    if result.comparison:
        sheets["comparison"] = ratio_table(result.comparison)
    blocks = list(pages(result, traces, maps, rows)) if options.illustrated else []
    return Report(
        "Cardiac mapping", summarise(result), blocks, _values(result, traces, maps), files, sheets, arrays
    )


def map_files(name: str, shown: TissueMap) -> Writers:
    unit = shown.unit.name.replace("Δ", "d")  # A TIFF's description is ASCII.
    return {
        f"{name}.csv": lambda path: np.savetxt(path, shown.values, "%.6g", ","),
        f"{name}.tif": partial(tifffile.imwrite, data=shown.values, description=unit, metadata=None),
    }


def _region_beats(result: Result, waves: Waves, beats: BeatMaps) -> list[dict[str, Any]]:
    return [
        {"region": name} | {column: value for column, value in row.items() if column != "note"}
        for name, mask in tables.named_regions(result)
        for row in tables.beat_rows(result, waves, beats, tables.places_in(waves, mask))
    ]


def _values(result: Result, traces: MaskTraces, maps: dict[str, TissueMap]) -> dict[str, Any]:
    movie, waves, units, segmenter = result.movie, result.waves, result.units, result.masks.segmenter
    asked = result.selection.asked
    medians = dict.fromkeys(("activation", "duration", "frequency", "velocity")) | {
        k: m.median for k, m in maps.items()
    }
    return {
        "frames": len(asked),
        "frame_range": [asked.start, asked.stop],
        "bad_frames": result.selection.bad,
        "height": movie.shape[0],
        "width": movie.shape[1],
        "channels": len(result.recording.channels),
        "channel": result.settings.chosen_channel,
        "fps": units.fps,
        "pixel_size": units.pixel_size,
        "time_unit": units.time.name,
        "frequency_unit": units.frequency.name,
        "velocity_unit": units.velocity.name,
        "amplitude_unit": waves and strength(waves)[0].name,
        "motion": "moving" if result.is_moving else "still",
        "compensated": result.is_compensated and waves is not None,
        "field": segmenter.field,
        "window": segmenter.window,
        "discounts": segmenter.discounts,
        "tissue_ratio": traces.area.mean() / movie.pixels,
        "tissue_ratio_sd": traces.area.std() / movie.pixels,
        "measured_ratio": waves and float(waves.usable.mean()),
        "sign": waves and direction(waves),
        "spatial_smoothing": waves and waves.spatial_smoothing,
        "drift": waves and waves.signals.drift,
        "map_binning": waves and waves.binning,
        **{f"median_{name}": median for name, median in medians.items()},
        "quartiles": {name: shown.quartiles for name, shown in maps.items()},
        **_NO_BEATS,
        **(_beat_values(result, waves, waves.beats) if waves and waves.beats else {}),
        "voltage_channel": result.delay and result.delay.voltage_channel,
        "agreement": result.reference and asdict(result.reference.agreement),
        "comparison": [
            {"method": row.method, "windows": row.windows, "ratios": row.ratios, "accuracies": row.accuracies}
            for row in result.comparison or ()
        ],
    }


_NO_BEATS: dict[str, Any] = {
    "beat_onsets": [],
    "cycle_length": None,
    "rhythm": [],
    "premature_beats": [],
    "unrecovered_beats": [],
    "alternans": {"present": False, "tested": False},
    "block": {"present": False},
    "anisotropy": None,
    "singularities": 0,
}


def _beat_values(result: Result, waves: Waves, beats: BeatMaps) -> dict[str, Any]:
    """Beats are counted from 1."""
    series, time, block = beats.series, result.units.time.factor, beats.series.block
    values = {
        "beat_onsets": (series.onsets + result.start) * time,
        "cycle_length": median_of(series.cycles) * time,
        "rhythm": rhythm_of(result, beats),
        "premature_beats": np.add(premature_beats(series.cycles), 1),
        "block": {
            "present": bool(block.beats),
            "two_to_one": block.is_two_to_one,
            "beats": np.add(block.beats, 1),
            "area": block.area,
        },
        "singularities": len(beats.rotors),
    }
    if has_durations(result):
        values["unrecovered_beats"] = np.add(tables.unrecovered_beats(beats), 1)
    if (alternans := beats.alternans) and has_durations(result):
        values["alternans"] = {
            "present": alternans.present,
            "tested": True,
            "in_duration": alternans.in_duration,
            "in_amplitude": alternans.in_amplitude,
            "discordant": alternans.is_discordant,
            "area": alternans.area,
            "duration": median_of(np.abs(alternans.duration)) * time,
            "amplitude_percent": 100 * median_of(np.abs(alternans.amplitude)),
        }
    if axes := beats.anisotropy:
        speed = waves.binning * result.units.velocity.factor
        values["anisotropy"] = {
            "along": axes.along * speed,
            "across": axes.across * speed,
            "direction": axes.direction,
        }
    return values


def _write_masks(result: Result, path: Path) -> None:
    frames = result.selection.asked

    def compressed() -> Iterator[bytes]:
        for frame in frames:  # Later frames may repeat the last mask, which is compressed once.
            if frame == frames.start or frame - result.start < len(result.masks.bits):
                # A mask is long runs of one value, which this strategy packs several times faster.
                packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
                page = packer.compress((result.mask_at(frame) * np.uint8(255)).tobytes()) + packer.flush()
            yield page

    shape = (len(frames), *result.masks.shape)
    tifffile.imwrite(
        path,
        compressed(),
        shape=shape,
        dtype="uint8",
        photometric="minisblack",
        compression="zlib",
        rowsperstrip=shape[1],
    )
