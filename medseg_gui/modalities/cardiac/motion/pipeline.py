"""The cached steps of measuring and compensating motion."""

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import outlines
from medseg_gui.modalities.cardiac.automatic.activity import sample_times
from medseg_gui.modalities.cardiac.automatic.pipeline import scene_of, sensor_of
from medseg_gui.modalities.cardiac.motion import tracking
from medseg_gui.modalities.cardiac.motion.field import MotionField, between
from medseg_gui.modalities.cardiac.motion.steadied import Contraction, reduced
from medseg_gui.modalities.cardiac.movie import Movie, binned, unbinned

_TRACKED_SIDE = 128  # Pixels. Larger frames are binned for tracking.
_HELD_VALUES = 50_000_000  # Larger movies are binned for the maps.
_LONGEST_BLOCK = 8  # Frames that are averaged into one picture for tracking.
_TRIAL_PICTURES = 20
_LEAST_PERSISTENCE = 0.5  # Simulated contractions gave 0.7 or more, and waves without texture 0.3 or less.
# Each is a percentile of the textured pixels, how many times alignment lessens the variance there, and how
# many pixels they travel. A wave alone can seem to move an edge, but it does not steady the texture.
_SIGNS_OF_MOTION = (50, 1.5, 0.12), (90, 2.0, 0.25)


def map_binning(movie: Movie) -> int:
    return int(np.ceil(np.sqrt(movie.pixels * len(movie) / _HELD_VALUES)))


@stage
def steady_of(movie: Movie, compensated: bool, binning: int, progress: Progress) -> Movie:
    field = contraction_of(movie, progress.part(0, 0.6)).field if compensated else None
    return reduced(movie, sensor_of(movie, progress), field, binning, progress.part(0.6, 1))


@stage
def texture_moves(movie: Movie, progress: Progress) -> bool:
    """Whether aligning a few pictures steadies the texture. A wave on still tissue leaves none to gain."""
    block = _block_length(movie, progress)
    pictures = _pictures(movie, block * sample_times(len(movie) // block, _TRIAL_PICTURES), block, progress)
    tracked = tracking.track(pictures, progress)
    territory = binned(scene_of(movie, progress).territory.astype(np.float32), _tracking_binning(movie)) > 0.5
    telling = _textured_interior(tracked.rest, territory)

    if not telling.any() or tracking.persistence(pictures, tracked, telling) < _LEAST_PERSISTENCE:
        return False
    field = MotionField(tracked.knots, tracked.rest.shape)
    travel = np.hypot(*_largest(field, np.arange(len(pictures)), tracked.rest.shape, 1))[telling]
    improvement = (tracked.before / (tracked.after + 1e-20))[telling]
    return any(
        np.percentile(improvement, percentile) > least and np.median(travel) > distance
        for percentile, least, distance in _SIGNS_OF_MOTION
    )


@stage
def contraction_of(movie: Movie, progress: Progress) -> Contraction:
    block, binning = _block_length(movie, progress), _tracking_binning(movie)
    starts = block * np.arange(len(movie) // block)
    pictures = _pictures(movie, starts, block, progress.part(0, 0.2))
    tracked = tracking.track(pictures, progress.part(0.2, 1))
    extent = pictures.shape[1] * binning, pictures.shape[2] * binning
    field = MotionField(between(binning * tracked.knots, starts + (block - 1) / 2, len(movie)), extent)
    noise = binned(sensor_of(movie, progress).noise, binning) / (block * binning**2)
    floor = tracking.noise_in_detail(pictures, noise)

    mismatch = np.sqrt(outlines.blur(tracked.unexplained - floor, 0.8).clip(min=0))
    pictured = (_largest(field, starts, pictures.shape[1:], binning), mismatch)
    return Contraction(field, *(unbinned(each, binning, movie.shape) for each in pictured))


@stage
def _block_length(movie: Movie, progress: Progress) -> int:
    """As many frames as can be averaged before the picture changes by more than a little of its range."""
    binning = max(movie.shape) // 32 + 1
    lags = [lag for lag in (1, 2, 4, _LONGEST_BLOCK) if lag <= len(movie) // 8]
    starts = sample_times(len(movie) - lags[-1], 32)
    runs = np.array(
        [
            [binned(each, binning) for each in movie.read(start + np.array([0, *lags]))]
            for start in progress.each(starts.tolist())
        ]
    )
    changes = ((runs[:, 1:] - runs[:, :1]) ** 2).mean(axis=(0, 2, 3))
    whole = 2 * runs[:, 0].var(axis=0).mean()
    # The first change is mostly noise, which averaging only helps.
    return max(
        lag
        for lag, change in zip(lags, changes, strict=True)
        if change - changes[0] <= (whole - changes[0]) / 5 or lag == 1
    )


def _tracking_binning(movie: Movie) -> int:
    return max(1, min(-(-max(movie.shape) // _TRACKED_SIDE), min(movie.shape) // 16))


def _pictures(movie: Movie, starts: Array, block: int, progress: Progress) -> Array:
    sensor, binning = sensor_of(movie, progress), _tracking_binning(movie)
    means = (movie.read(slice(start, start + block)).mean(axis=0) for start in progress.each(starts.tolist()))
    return np.stack([binned(sensor.repaired(mean), binning) for mean in means])


def _textured_interior(rest: Array, territory: Array) -> Array:
    """The steeper half of the bright, changing pixels that lie away from any outline."""
    inside = outlines.grow(rest > np.percentile(rest, 90) / 2, -3) & outlines.grow(territory, -4)
    steepness = np.abs(cv2.Laplacian(np.log(rest), -1, ksize=3))
    telling: Array = inside & (steepness >= np.median(steepness[inside])) if inside.any() else inside
    return telling


def _largest(field: MotionField, frames: Array, shape: tuple[int, int], binning: int) -> Array:
    largest = np.zeros((2, *shape), np.float32)
    for frame in frames.tolist():
        now = binning * field.at(frame, shape, binning)
        np.copyto(largest, now, where=(now**2).sum(axis=0) > (largest**2).sum(axis=0))
    return largest
