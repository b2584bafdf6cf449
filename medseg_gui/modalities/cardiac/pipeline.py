"""A movie's masks, traces, maps and agreement with the user's own outline."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medseg_gui.core.agreement import Agreement, compare, dice
from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, painted
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.cardiac.masks import Masks, masks_of
from medseg_gui.modalities.cardiac.measures.maps import Maps, maps_of
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published.comparison import Row, compare_methods
from medseg_gui.modalities.cardiac.recording import Recording
from medseg_gui.modalities.cardiac.settings import Annotations, MaskSettings, Settings


@dataclass(frozen=True, eq=False)
class Traces:
    area: Array
    """Pixels of tissue in each frame."""
    mean: Array
    """Mean intensity inside each frame's mask."""
    lasting: Array
    """The pixels that are tissue in nearly every frame: where maps are measured."""


@dataclass(frozen=True, eq=False)
class Reference:
    """The user's masks by frame, and how the automatic ones agree."""

    masks: dict[int, Array]
    agreement: Agreement
    """The mean over those frames."""
    dices: dict[int, float]

    def nearest(self, frame: int) -> int:
        return frame if frame in self.masks else min(self.masks, key=lambda other: abs(other - frame))


@dataclass(frozen=True, eq=False)
class Result:
    """A partial result lacks the later fields."""

    recording: Recording
    movie: Movie
    settings: Settings
    masks: Masks
    reference: Reference | None = None
    traces: Traces | None = None
    maps: Maps | None = None
    comparison: list[Row] | None = None

    @property
    def fps(self) -> float | None:
        rate = self.settings.fps or self.recording.fps
        return rate / 2 if rate and self.recording.takes_turns else rate

    @property
    def time_unit(self) -> str:
        return "ms" if self.fps else "frames"

    @property
    def frame_time(self) -> float:
        """One frame in `time_unit`."""
        return 1000 / self.fps if self.fps else 1.0


def analyse(recording: Recording, settings: Settings, annotations: Annotations, progress: Progress) -> Result:
    movie = movie_of(recording, max(settings.channel, settings.camera))
    given = _file_masks(movie, settings.reference) if settings.reference else {}
    given = {**given, **_drawn_masks(movie, annotations.regions)}
    shaping = masks_key(settings, annotations)

    def show_first(masks: Masks) -> None:
        progress.partial(lambda: Result(recording, movie, settings, masks))

    watched = replace(progress.part(0, 0.6), on_partial=progress.on_partial and show_first)
    masks = masks_of(movie, *shaping, watched)
    result = Result(recording, movie, settings, masks, _reference(masks, given, progress) if given else None)
    progress.partial(lambda: result)
    traces = _traces(movie, *shaping, progress.part(0.6, 0.7))
    result = replace(result, traces=traces)
    if traces.lasting.any():
        progress.partial(lambda: result)
        result = replace(
            result, maps=maps_of(movie, traces.lasting, masks.moving, settings, progress.part(0.7, 1))
        )
    if settings.compare:
        result = replace(result, comparison=compare_methods(movie, *shaping, progress))
    return result


@stage
def movie_of(recording: Recording, channel: int) -> Movie:
    return Movie(recording.channel(channel))


def masks_key(settings: Settings, annotations: Annotations) -> tuple[MaskSettings, tuple[Region, ...]]:
    """The settings and regions that shape the masks."""
    return settings.for_masks(), tuple(region for region in annotations.regions if region.role != "reference")


@stage
def _traces(movie: Movie, settings: MaskSettings, regions: tuple[Region, ...], progress: Progress) -> Traces:
    masks = masks_of(movie, settings, regions, replace(progress, on_partial=None))
    area, total = np.zeros(len(movie), int), np.zeros(len(movie))
    presence = np.zeros(movie.shape, np.int32)
    for chunk in progress.each(movie.chunks(), "Measuring traces"):
        frames = movie.read(chunk)
        if len(masks.bits) == 1:
            inside = masks.at(0)
            area[chunk], total[chunk] = inside.sum(), frames.reshape(len(frames), -1) @ inside.ravel()
            presence += inside * len(frames)
            continue
        for index, frame in enumerate(frames, chunk.start):
            inside = masks.at(index)
            area[index], total[index] = np.count_nonzero(inside), frame[inside].sum(dtype=float)
            presence += inside
    mean = np.divide(total, area, out=np.full(len(movie), np.nan), where=area > 0)
    return Traces(area, mean, presence >= (0.98 if masks.moving else 0.5) * len(movie))


@stage
def _file_masks(movie: Movie, path: Path) -> dict[int, Array]:
    return dict(enumerate(read_mask(path, movie.shape, len(movie))))


def _drawn_masks(movie: Movie, regions: tuple[Region, ...]) -> dict[int, Array]:
    frames = sorted({region.frame for region in regions if region.role == "reference"})
    return {
        min(frame, len(movie) - 1): painted(
            (r for r in regions if r.frame == frame), "reference", movie.shape
        )[0]
        for frame in frames
    }


def _reference(masks: Masks, given: dict[int, Array], progress: Progress) -> Reference:
    dices = {}
    for frame, mask in given.items():
        progress.check()
        dices[frame] = dice(masks.at(frame), mask)
    # Distances are slow, and 64 frames estimate their mean well.
    sampled = [compare(masks.at(frame), given[frame]) for frame in list(given)[:: len(given) // 64 + 1]]
    measured = [
        (each.boundary_distance, each.hausdorff_95) for each in sampled if each.hausdorff_95 is not None
    ]
    distances = np.array(measured, float).mean(axis=0).tolist() if measured else (None, None)
    overlaps = np.array(list(dices.values()))
    mean = Agreement(float(overlaps.mean()), float((overlaps / (2 - overlaps)).mean()), *distances)
    return Reference(given, mean, dices)
