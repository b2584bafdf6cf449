"""From a recording and its settings to a result."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.agreement import Agreement, compare, dice
from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, painted
from medseg_gui.core.stages import stage
from medseg_gui.formats.masks import read_mask
from medseg_gui.modalities.cardiac.automatic import bad_frames
from medseg_gui.modalities.cardiac.automatic.pipeline import (
    moving_segmenter,
    outline_moves,
    scene_of,
    sensor_of,
    still_segmenter,
)
from medseg_gui.modalities.cardiac.masks import Masks, drawn_labels, fill_masks
from medseg_gui.modalities.cardiac.measures.pipeline import Conditioning, waves_of
from medseg_gui.modalities.cardiac.measures.rhythm import median_of
from medseg_gui.modalities.cardiac.measures.waves import Waves, delay_between
from medseg_gui.modalities.cardiac.motion.field import pushed_on
from medseg_gui.modalities.cardiac.motion.pipeline import (
    contraction_of,
    map_binning,
    steady_of,
    texture_moves,
)
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published.pipeline import compare_methods, published_segmenter
from medseg_gui.modalities.cardiac.recording import Acquisition, some_of
from medseg_gui.modalities.cardiac.result import ChannelDelay, MaskTraces, ReferenceMasks, Result
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.selection import FrameSelection, frame_range
from medseg_gui.modalities.cardiac.settings import Annotations, MaskSettings, Motion, Settings

_PREVIEW_VALUES = 300_000  # In the traces of a coarse first look, which is ready within a slider's step.
_LASTING = 0.98  # Of the frames, in which a pixel must be tissue to be mapped without compensation.

Regions = tuple[Region, ...]


def analyse(
    recording: Acquisition, settings: Settings, annotations: Annotations, progress: Progress
) -> Result:
    selection = selection_of(recording, settings.frames, settings.skip_bad_frames, progress.part(0, 0.05))
    movie = movie_of(recording, settings.chosen_channel, selection)
    given = _file_masks(recording, settings.reference) if settings.reference else {}
    given = {**given, **_drawn_masks(recording, annotations.regions)}
    shaping = masks_key(settings, annotations)
    is_moving = _moves(movie, settings.motion, progress.part(0.05, 0.15))
    is_bright_field = is_moving and scene_of(movie, progress).polarity < 0

    def with_masks(masks: Masks) -> Result:
        return Result(
            recording, selection, movie, settings, annotations.regions, is_moving, is_bright_field, masks
        )

    def show_first(masks: Masks) -> None:
        progress.partial(lambda: with_masks(masks))

    focus = max(0, (progress.focus or 0) - selection.used.start)
    watched = replace(progress.part(0.15, 0.5), on_partial=progress.on_partial and show_first, focus=focus)
    result = with_masks(masks_of(movie, *shaping, watched))
    result = replace(result, reference=_reference(result, given, progress) if given else None)
    progress.partial(lambda: result)
    quiet = replace(progress, on_partial=None)
    if is_moving:
        result = replace(result, contraction=contraction_of(movie, quiet.part(0.5, 0.65)))
    tissue = _mapped_tissue(movie, *shaping, result.is_compensated, quiet)
    result = replace(result, tissue=tissue, anatomy=_anatomy(movie, result.is_compensated, quiet))
    result = _with_waves(result, progress.part(0.65, 0.9))
    result = replace(result, traces=_mask_traces(movie, *shaping, quiet.part(0.9, 1)))
    if settings.compare:
        result = replace(result, comparison=compare_methods(movie, *shaping, quiet))
    return result


def masks_key(settings: Settings, annotations: Annotations) -> tuple[MaskSettings, Regions]:
    """The settings and regions that shape the masks."""
    return settings.for_masks(), tuple(r for r in annotations.regions if r.role in ("label", "correction"))


@stage
def selection_of(recording: Acquisition, frames: str, skips_bad: bool, progress: Progress) -> FrameSelection:
    """A frame that is bad in one channel is left out of all, so that they keep one timeline."""
    asked = frame_range(frames, len(recording))
    bad = np.zeros(len(asked), bool)
    for tiles in _tile_means(recording, progress) if skips_bad else ():
        bad |= bad_frames.find_bad_frames(tiles[asked.start : asked.stop])
    return FrameSelection(asked, asked.start + np.flatnonzero(bad))


@stage
def _tile_means(recording: Acquisition, progress: Progress) -> list[Array]:
    movies = [Movie(frames, blanked=recording.time_stamp) for frames in recording.channels]
    return [bad_frames.tile_means(movie, progress) for movie in movies]


@stage
def movie_of(recording: Acquisition, channel: int, selection: FrameSelection) -> Movie:
    used = selection.used
    frames = some_of(recording.channel(channel), slice(used.start, used.stop))
    return Movie(frames, np.isin(used, selection.bad), recording.time_stamp)


def _moves(movie: Movie, motion: Motion, progress: Progress) -> bool:
    if motion != "auto":
        return motion == "moving"
    return outline_moves(movie, progress) or texture_moves(movie, progress)


@stage
def masks_of(movie: Movie, settings: MaskSettings, regions: Regions, progress: Progress) -> Masks:
    segmenter = _segmenter(movie, settings, drawn_labels(regions, movie.shape), progress.part(0, 0.2))
    return fill_masks(movie, segmenter, settings, regions, progress.part(0.2, 1))


def _segmenter(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    if settings.method != "auto":
        return published_segmenter(movie, settings, drawn, progress)
    if not _moves(movie, settings.motion, progress):
        return still_segmenter(movie, settings, drawn, progress)
    if outline_moves(movie, progress) or scene_of(movie, progress).polarity < 0:
        return moving_segmenter(movie, settings, drawn, progress)
    if map_binning(movie) > 1:  # The steadied movie is too coarse to take a mask from.
        return still_segmenter(movie, settings, drawn, progress)
    steady = steady_of(movie, True, 1, progress)
    return _carried(movie, still_segmenter(steady, settings, drawn, progress), progress)


def _carried(movie: Movie, at_rest: Segmenter, progress: Progress) -> Segmenter:
    """For slight motion: the mask of the steadied movie, carried along with the tissue."""
    if at_rest.field != "mixed":
        return at_rest
    field, (score,) = contraction_of(movie, progress).field, at_rest.scores(range(1), progress)
    score = score.clip(-2, 2).astype(np.float32)

    def scores(frames: range, progress: Progress) -> list[Array]:
        return [pushed_on(score, field.at(frame, movie.shape)) for frame in frames]

    return replace(at_rest, distinct=len(movie), scores=scores)


@stage
def _mapped_tissue(
    movie: Movie, settings: MaskSettings, regions: Regions, compensated: bool, progress: Progress
) -> Array:
    masks = masks_of(movie, settings, regions, progress)
    if compensated:
        frames, share = contraction_of(movie, progress).field.at_rest(), 0.5
    else:
        frames, share = (
            np.arange(len(masks.bits)),
            _LASTING if _moves(movie, settings.motion, progress) else 0.5,
        )
    tissue: Array = np.mean([masks.at(frame) for frame in frames[:: len(frames) // 256 + 1]], axis=0) >= share
    return tissue


@stage
def _anatomy(movie: Movie, compensated: bool, progress: Progress) -> Array:
    if not compensated:
        return sensor_of(movie, progress).brightness
    anatomy: Array = movie.read(contraction_of(movie, progress).field.at_rest()).mean(axis=0)
    return anatomy


def _with_waves(result: Result, progress: Progress) -> Result:
    movie, settings, tissue = result.movie, result.settings, result.tissue
    if tissue is None or not tissue.any() or result.is_bright_field:
        return result
    how = Conditioning(
        np.packbits(tissue).tobytes(),
        result.is_compensated,
        map_binning(movie),
        settings.spatial_smoothing,
        settings.temporal_smoothing,
        settings.drift,
        settings.sign,
        settings.beat is not None,
    )
    unwatched = Progress(cancelled=progress.cancelled)
    coarse = replace(how, binning=int(np.ceil(np.sqrt(tissue.sum() * len(movie) / _PREVIEW_VALUES))))

    def preview(_: None) -> None:
        progress.partial(lambda: replace(result, waves=waves_of(movie, coarse, settings, unwatched)))

    is_worth_it = progress.on_partial and how.binning == 1 < coarse.binning
    waves = waves_of(movie, how, settings, replace(progress, on_partial=preview if is_worth_it else None))
    return replace(result, waves=waves, delay=_delay(result, waves, how, replace(progress, on_partial=None)))


def _delay(result: Result, waves: Waves, how: Conditioning, progress: Progress) -> ChannelDelay | None:
    """Against the other of the first two channels, which must see the tissue in the same pixels."""
    recording, own = result.recording, result.settings.chosen_channel
    if len(recording.channels) < 2 or not waves.beats:
        return None
    other = 2 if own == 1 else 1
    movie = movie_of(recording, other, result.selection)
    beats = waves_of(movie, replace(how, sign="auto"), result.settings, progress.part(1, 1)).beats
    if not beats:
        return None
    delays = delay_between(waves.beats.series, beats.series)
    if recording.takes_turns:
        delays += (other - own) / len(recording.channels)
    return ChannelDelay(other, own, -delays) if median_of(delays) < 0 else ChannelDelay(own, other, delays)


@stage
def _mask_traces(movie: Movie, settings: MaskSettings, regions: Regions, progress: Progress) -> MaskTraces:
    masks = masks_of(movie, settings, regions, progress)
    area, mean = np.zeros(len(movie), int), np.zeros(len(movie))
    inside = masks.at(0)
    for chunk in progress.each(movie.chunks(), "Measuring traces"):
        for index, frame in enumerate(movie.read(chunk), chunk.start):
            inside = masks.at(index) if index < len(masks.bits) else inside
            area[index], mean[index] = np.count_nonzero(inside), cv2.mean(frame, inside.view(np.uint8))[0]
    return MaskTraces(area, np.where((area > 0) & ~movie.left_out, mean, np.nan))


@stage
def _file_masks(recording: Acquisition, path: Path) -> dict[int, Array]:
    return dict(enumerate(read_mask(path, recording.shape, len(recording))))


def _drawn_masks(recording: Acquisition, regions: Regions) -> dict[int, Array]:
    frames = sorted({region.frame for region in regions if region.role == "reference"})
    return {
        min(frame, len(recording) - 1): painted(
            (r for r in regions if r.frame == frame), "reference", recording.shape
        )[0]
        for frame in frames
    }


def _reference(result: Result, given: dict[int, Array], progress: Progress) -> ReferenceMasks:
    given = {frame: mask for frame, mask in given.items() if frame in result.selection.used} or given
    dices = {}
    for frame, mask in given.items():
        progress.check()
        dices[frame] = dice(result.mask_at(frame), mask)
    # Distances are slow, and 64 frames estimate their mean well.
    sampled = [compare(result.mask_at(frame), given[frame]) for frame in list(given)[:: len(given) // 64 + 1]]
    measured = [
        (each.boundary_distance, each.hausdorff_95) for each in sampled if each.hausdorff_95 is not None
    ]
    distances = np.array(measured, float).mean(axis=0).tolist() if measured else (None, None)
    overlaps = np.array(list(dices.values()))
    mean = Agreement(float(overlaps.mean()), float((overlaps / (2 - overlaps)).mean()), *distances)
    return ReferenceMasks(given, mean, dices)
