"""What a cardiac result says, and the files that it writes."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from medseg_gui.core.agreement import agreement_figure
from medseg_gui.core.arrays import Array
from medseg_gui.core.colour_maps import tint
from medseg_gui.core.figure import AGREED, DISPUTED, Line, Picture, picture_figure
from medseg_gui.core.regions import outline
from medseg_gui.core.report import Block, Heading, Metric, Notice, Report, ReportOptions, Summary, Table
from medseg_gui.modalities.cardiac.pipeline import Result, Traces
from medseg_gui.modalities.cardiac.published.comparison import comparison_blocks, ratio_table
from medseg_gui.modalities.cardiac.recording import Recording
from medseg_gui.modalities.cardiac.report import figures

CONFIDENT_TISSUE, CONFIDENT_BACKGROUND = AGREED, DISPUTED


def summarise(result: Result) -> Summary:
    masks, movie, maps = result.masks, result.movie, result.maps
    first_ready = int(masks.ready.argmax())
    area = float(result.traces.area.mean() if result.traces else masks.at(first_ready).sum())
    chosen = "detected" if result.settings.motion == "auto" else "set by you"
    shown = figures.maps_in_units(result)
    metrics = [
        Metric("Tissue", 100 * area / movie.pixels, "% of the field", help="The mean over all frames."),
        Metric("Area", area, "px", 0),
        Metric("Motion", f"{'Moving' if masks.moving else 'Still'} ({chosen})"),
        Metric("Signal", f"Points {maps.direction}" if maps else None, help="Switch it under Maps."),
        Metric("Beats", len(maps.onsets) if maps else None, help="Complete beats in the recording."),
    ]
    if duration := shown.get("duration"):
        metrics.append(Metric(duration.label, duration.median, duration.unit, help="Median APD or CaTD."))
    if frequency := shown.get("frequency"):
        metrics.append(
            Metric(frequency.label, frequency.median, frequency.unit, frequency.digits, "The median.")
        )
    notices = [*result.recording.notices, *masks.segmenter.notices, *(maps.notices if maps else ())]
    if not result.fps:
        notices.append(
            Notice("The file gives no frame rate, so times are in frames. Set “Frame rate” under Maps.")
        )
    automatic: dict[str, float] = {"window": masks.segmenter.window}
    if result.recording.fps:
        automatic["fps"] = result.recording.fps
    if maps:
        automatic |= {"spatial_smoothing": maps.spatial_smoothing, "drift": maps.drift}
    return Summary(
        metrics, result.reference.agreement.metrics() if result.reference else (), notices, automatic
    )


def report(recording: Recording, result: Result, options: ReportOptions) -> Report:
    assert result.traces, "a partial result is never reported"
    files: dict[str, Callable[[Path], object]] = {
        "masks.tif": partial(_write_masks, result),
    }
    tables = {"traces": _traces_table(result, result.traces)}
    arrays: dict[str, Callable[[], Array]] = {
        "masks": lambda: np.stack([result.masks.at(frame) for frame in range(len(result.movie))])
    }
    for name, shown in figures.maps_in_units(result).items():
        arrays[name] = shown.values.copy
        files[f"{name}.csv"] = partial(_write_matrix, shown.values)
        files[f"{name}.tif"] = partial(
            tifffile.imwrite, data=shown.values, description=shown.unit, metadata=None
        )
    if result.comparison:
        tables["comparison"] = ratio_table(result.comparison)
    blocks = list(_blocks(result, result.traces)) if options.illustrated else []
    return Report(
        "Cardiac tissue segmentation",
        summarise(result),
        blocks,
        _values(result, result.traces),
        files,
        tables,
        arrays,
    )


def confident_picture(labels: Array) -> Array:
    return tint((labels > 0, CONFIDENT_TISSUE), (labels < 0, CONFIDENT_BACKGROUND), opacity=0.5)


def _values(result: Result, traces: Traces) -> dict[str, Any]:
    movie, maps, segmenter = result.movie, result.maps, result.masks.segmenter
    shown = figures.maps_in_units(result)
    return {
        "frames": len(movie),
        "height": movie.shape[0],
        "width": movie.shape[1],
        "fps": result.fps,
        "time_unit": result.time_unit,
        "frequency_unit": "Hz" if result.fps else "cycles/frame",
        "motion": "moving" if result.masks.moving else "still",
        "field": segmenter.field,
        "window": segmenter.window,
        "discounts": segmenter.discounts,
        "tissue_ratio": traces.area.mean() / movie.pixels,
        "tissue_ratio_sd": traces.area.std() / movie.pixels,
        "sign": maps and maps.direction,
        "beat_onsets": maps.onsets * result.frame_time if maps else [],
        "spatial_smoothing": maps and maps.spatial_smoothing,
        "drift": maps and maps.drift,
        "map_binning": maps and maps.binning,
        **{
            f"median_{k}": shown[k].median if k in shown else None
            for k in ("activation", "duration", "frequency")
        },
        "agreement": result.reference and asdict(result.reference.agreement),
        "comparison": [
            {"method": row.method, "windows": row.windows, "ratios": row.ratios, "accuracies": row.accuracies}
            for row in result.comparison or ()
        ],
    }


def _blocks(result: Result, traces: Traces) -> Iterator[Block]:
    movie, masks = result.movie, result.masks
    first = Picture(movie.read(0), scale="Intensity (counts)")
    yield picture_figure("Tissue in frame 1", first, Line(*outline(masks.at(0))))
    if masks.moving:
        other = int(np.abs(traces.area - traces.area[0]).argmax()) or len(movie) // 2
        picture = Picture(movie.read(other), scale=first.scale)
        yield picture_figure(f"Tissue in frame {other + 1}", picture, Line(*outline(masks.at(other))))
    else:
        labels = Picture(confident_picture(masks.segmenter.confident(0)))
        yield picture_figure("Training pixels", first, labels, caption="Green is tissue, pink is background.")
    if result.reference:
        frame = result.reference.nearest(0)
        picture = Picture(movie.read(frame), scale=first.scale)
        title = f"Agreement in frame {frame + 1}"
        yield agreement_figure(title, picture, masks.at(frame), result.reference.masks[frame])
    for shown in figures.maps_in_units(result).values():
        if shown.median is not None:
            yield picture_figure(shown.label, shown.picture())
    yield figures.mean_figure(result, traces.mean)
    yield figures.area_figure(result, traces.area)
    if result.comparison:
        yield Heading("Comparison of the published methods")
        yield from comparison_blocks(movie, result.comparison)


def _write_masks(result: Result, path: Path) -> None:
    masks, count = result.masks, len(result.movie)

    def pages() -> Iterator[bytes]:
        for frame in range(count):
            if frame < len(masks.bits):  # Later frames repeat the last mask, which is compressed once.
                page = zlib.compress((masks.at(frame) * np.uint8(255)).tobytes(), 1)
            yield page

    shape = (count, *masks.shape)
    tifffile.imwrite(
        path,
        pages(),
        shape=shape,
        dtype="uint8",
        photometric="minisblack",
        compression="zlib",
        rowsperstrip=shape[1],
    )


def _traces_table(result: Result, traces: Traces) -> Table:
    frames = np.arange(len(result.movie))
    columns: dict[str, Any] = {"frame": frames}
    if result.fps:
        columns["time_ms"] = frames * result.frame_time
    columns |= {"area_px": traces.area, "mean_intensity": traces.mean}
    if result.reference:
        columns["dice"] = [result.reference.dices.get(frame) for frame in range(len(frames))]
    return Table("Traces", list(columns), list(zip(*columns.values(), strict=True)))


def _write_matrix(values: Array, path: Path) -> None:
    np.savetxt(path, values, "%.6g", ",")
