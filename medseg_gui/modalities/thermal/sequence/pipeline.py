"""The two passes over a recording: one finds the body, and one measures the regions."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.core.stages import stage
from medseg_gui.modalities.thermal.masking import mask_of
from medseg_gui.modalities.thermal.sequence.playback import Playback, celsius_at
from medseg_gui.modalities.thermal.sequence.tracking import Sighting, follow, sighting_of
from medseg_gui.modalities.thermal.settings import Method
from medseg_gui.modalities.thermal.thermogram import Camera, Thermogram

Value = TypeVar("Value")
_THREADS, _FRAMES_AT_ONCE = 4, 16


@stage
def playback_of(
    thermogram: Thermogram, camera: Camera, method: Method, threshold: float | None, progress: Progress
) -> Playback:
    def sight(frame: int) -> Sighting:
        celsius = celsius_at(thermogram, camera, frame)
        is_blank = np.isnan(celsius).all()
        return sighting_of(
            celsius, np.isfinite(celsius) if is_blank else mask_of(celsius, method, threshold)[0]
        )

    assert thermogram.frames
    sightings = _each_frame(sight, thermogram.frames.count, "Finding the body", progress.part(0, 0.9))
    track = follow(sightings, thermogram.values.shape, progress.part(0.9, 1))
    return Playback(thermogram, camera, track, method == "auto" and threshold is None)


@stage
def curves_of(
    playback: Playback,
    corrections: tuple[Region, ...],
    regions: tuple[Region, ...],
    body_only: bool,
    progress: Progress,
) -> Array:
    """(1 + regions, frames): the means of the body and of each region."""
    names, track = [region.name for region in regions], playback.track
    # Where the body is seldom lost, such a frame's own mask is of something else.
    measurable = track.followed if len(track.parts) == 1 and track.followed.mean() > 0.5 else track.sound

    def means(frame: int) -> list[float]:
        if not measurable[frame]:
            return [np.nan] * (1 + len(regions))
        return [each.mean for each in playback.moment(frame, corrections, regions).measures(names, body_only)]

    return np.array(_each_frame(means, len(playback.track.sound), "Measuring the regions", progress)).T


def _each_frame(work: Callable[[int], Value], count: int, message: str, progress: Progress) -> list[Value]:
    values: list[Value] = []
    with ThreadPoolExecutor(_THREADS, "frame") as pool:
        for start in progress.each(range(0, count, _FRAMES_AT_ONCE), message):
            values += pool.map(work, range(start, min(count, start + _FRAMES_AT_ONCE)))
    return values
