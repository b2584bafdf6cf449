"""TIFF stacks: plain, ImageJ and OME, in one file or several."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from medseg_gui.core.errors import UserError, reading
from medseg_gui.core.progress import Progress
from medseg_gui.formats.stored_frames import StoredFrames
from medseg_gui.formats.tiff import open_pages
from medseg_gui.modalities.cardiac import sidecars
from medseg_gui.modalities.cardiac.readers.arrays import channels_in
from medseg_gui.modalities.cardiac.recording import MAX_BYTES, MAX_CHANNELS, Acquisition, Frames, some_of

# Each unit's spellings, and its size in seconds or in µm. Both the micro sign and the Greek mu occur.
_SECONDS = {
    r"s|secs?|seconds?": 1.0,
    r"ms|msecs?|milliseconds?": 1e-3,
    r"[uµμ](s|secs?)|microseconds?": 1e-6,
    r"ns|nanoseconds?": 1e-9,
    r"mins?|minutes?": 60.0,
}
_MICROMETRES = {
    r"[uµμ]m|microns?|micromet(er|re)s?": 1.0,
    r"nm|nanomet(er|re)s?": 1e-3,
    r"mm|millimet(er|re)s?": 1e3,
    r"cm|centimet(er|re)s?": 1e4,
}


def read_tiff(path: Path, progress: Progress) -> Acquisition:
    parts = sidecars.ome_parts(path)
    for part in parts:
        if not part.is_file():
            raise UserError(f"{part.name} is missing. Keep all the files of a recording in one folder.", path)
    return read_stacks(path, parts or [path], progress)


def read_stacks(source: Path, parts: Sequence[Path], progress: Progress) -> Acquisition:
    """Files that follow one another in time. The first says what the pages are."""
    stacks = [stack_in(part, progress) for part in parts]
    if len({(stack.shape[1:], stack.dtype) for stack in stacks}) > 1:
        raise UserError("its stacks are of mixed sizes. Remove the one that does not belong.", source)
    if sum(np.prod(stack.shape) * stack.dtype.itemsize for stack in stacks) > MAX_BYTES:
        raise UserError(
            f"the movie is over the limit of {MAX_BYTES // 2**30} GB. Crop or shorten it.", source
        )
    with reading(parts[0], "TIFF file"), tifffile.TiffFile(parts[0]) as tiff:
        series = tiff.series[0]
        axes = series.shape[: series.ndim - series.keyframe.ndim] if len(tiff.series) == 1 else ()
        interval, pixel_size = _ome_scales(tiff.ome_metadata) if tiff.ome_metadata else _imagej_scales(tiff)
    channels = _channels(_joined(stacks), [length for length in axes if length > 1], source)
    return Acquisition(source, channels, 1 / interval if interval else None, pixel_size or None)


def stack_in(path: Path, progress: Progress) -> Frames:
    with reading(path, "TIFF file"), tifffile.TiffFile(path) as tiff:
        return open_pages(tiff, path, MAX_BYTES, progress)


def _joined(stacks: list[Frames]) -> Frames:
    stored = [stack for stack in stacks if isinstance(stack, StoredFrames)]
    if len(stacks) == 1:
        return stacks[0]
    if len(stored) == len(stacks):
        return StoredFrames.joined(stored)
    return np.concatenate([stack[:] for stack in stacks])


def _channels(pages: Frames, axes: list[int], path: Path) -> list[Frames]:
    """`axes` are the lengths along which the pages are arranged, the slowest first."""
    if len(axes) <= 1:
        return channels_in(pages, path)
    if len(axes) > 2 or min(axes) > MAX_CHANNELS:
        size = " × ".join(map(str, axes))
        raise UserError(f"it has several slices or positions ({size}). Save one as its own stack.", path)
    if axes[1] <= axes[0]:
        runs = [slice(channel, None, axes[1]) for channel in range(axes[1])]
    else:
        runs = [slice(channel * axes[1], (channel + 1) * axes[1]) for channel in range(axes[0])]
    return [channels_in(some_of(pages, run), path)[0] for run in runs]


def _imagej_scales(tiff: tifffile.TiffFile) -> tuple[float, float]:
    """Seconds between frames and µm across a pixel, or 0. ImageJ's "fps" is only its playback rate."""
    stated = tiff.imagej_metadata or {}
    interval = _in_unit(stated.get("finterval"), stated.get("tunit", "s"), _SECONDS)
    across, down = tiff.pages.first.resolution
    is_square = across > 0 and np.isclose(across, down, rtol=0.01)
    return interval, _in_unit(1 / across, stated.get("unit", ""), _MICROMETRES) if is_square else 0


def _ome_scales(xml: str) -> tuple[float, float]:
    pixels, planes = _attributes(xml, "Pixels")[0], _attributes(xml, "Plane")
    interval = _in_unit(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"), _SECONDS)
    times = [
        _in_unit(plane["DeltaT"], plane.get("DeltaTUnit", "s"), _SECONDS)
        for plane in planes
        if "DeltaT" in plane and plane.get("TheC") == "0"
    ]
    if len(times) > 1 and times[-1] > times[0]:  # When frames came counts for more than what was asked for.
        interval = (times[-1] - times[0]) / (len(times) - 1)
    across, down = (
        _in_unit(pixels.get(name), pixels.get(f"{name}Unit", "µm"), _MICROMETRES)
        for name in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return interval, across if np.isclose(across, down or across, rtol=0.01) else 0


def _attributes(xml: str, element: str) -> list[dict[str, str]]:
    from defusedxml.ElementTree import fromstring

    return [found.attrib for found in fromstring(xml).iterfind(f".//{{*}}{element}")]


def _in_unit(value: Any, unit: str, sizes: dict[str, float]) -> float:
    """0 where the value or its unit is unknown. ImageJ escapes a letter such as µ by its number."""
    unit = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit)).strip()
    size = next((size for spelling, size in sizes.items() if re.fullmatch(spelling, unit, re.IGNORECASE)), 0)
    return max(0.0, float(value or 0) * size)
