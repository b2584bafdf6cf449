"""The default for moving tissue: a mask for each frame, from log brightness in a short centred window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import outlines, still
from medseg_gui.modalities.cardiac.automatic.activity import (
    ACTIVE,
    SensorNoise,
    activity_of,
    camera_of,
    sample_times,
    usual_window,
)
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import kmeans
from medseg_gui.modalities.cardiac.published.training import stride_for
from medseg_gui.modalities.cardiac.segmenter import Segmenter, fit_cut
from medseg_gui.modalities.cardiac.settings import MaskSettings
from medseg_gui.numerics.masks import fill_holes

_KEY_FRAMES = 8  # The classifier is fitted on these and interpolated, which follows bleaching.
_WANTED_CONTRAST = 14.0  # Tissue over background in standard deviations of noise, after averaging.
_SWEPT_SHARE = 0.025


@dataclass(frozen=True, eq=False)
class Scene:
    """How tissue looks in single frames."""

    camera: SensorNoise
    polarity: int
    """1 where tissue is brighter than background, −1 where it is darker, as in bright field."""
    levels: tuple[float, float]
    """Dim background and bright tissue, times the polarity."""
    territory: Array
    """Where tissue ever is. Glare and dirt outside it never change."""
    window: int
    sigma: float

    def picture(self, movie: Movie, frame: int, window: int) -> Array:
        # The window shrinks at the ends to stay centred, or the mask would lag there.
        reach = min(window // 2, frame, len(movie) - 1 - frame)
        mean = self.camera.repaired(movie.read(slice(frame - reach, frame + reach + 1)).mean(axis=0))
        return outlines.blur(mean, self.sigma)

    def level(self, picture: Array) -> Array:
        """0 in dim background and 1 in bright tissue."""
        low, high = self.levels
        level: Array = (picture * self.polarity - low) / (high - low)
        return level.clip(-0.5, 1.3, out=level)

    def feature(self, level: Array) -> Array:
        """The logarithm keeps dim fluorescence with the tissue. Transmitted light needs no such help."""
        clipped = level.clip(0, 1)
        feature: Array = np.log(clipped + np.float32(0.3)) if self.polarity > 0 else clipped
        return feature


@stage
def scene_of(movie: Movie, progress: Progress) -> Scene:
    camera = camera_of(movie, progress)
    active = still.evidence(movie, usual_window(movie), progress)[0] > ACTIVE
    active = outlines.grow(outlines.grow(active & ~outlines.specks(active), 2), -2)
    territory = fill_holes(active)
    brightness = camera.repaired(camera.brightness.copy())
    inside = territory
    if not 0.002 < territory.mean() < 0.9:
        inside = np.pad(np.ones(np.subtract(movie.shape, 2), bool), 1)
    polarity = 1 if brightness[inside].mean() >= np.median(brightness[~inside]) else -1
    shown = polarity * brightness
    frames = polarity * movie.read(sample_times(len(movie), 8))[:, inside]
    low = float(np.percentile(shown[~inside], 25))
    high = max(float(np.percentile(frames, 90)), low + 1e-6 * abs(low) + 1e-20)
    averaging = (_WANTED_CONTRAST * np.sqrt(np.median(camera.noise)) / (high - low)) ** 2
    window = int(np.clip(averaging // 2 * 2 + 1, 1, min(5, len(movie) // 32 * 2 + 1)))
    sigma = min(2.5, float(np.sqrt(averaging / window / (4 * np.pi)))) if averaging > 2 * window else 0.0
    territory = territory | _quiet_bodies(shown > (low + high) / 2, territory)
    return Scene(camera, polarity, (low, high), outlines.grow(territory, 1), window, sigma)


@stage
def moves(movie: Movie, progress: Progress) -> bool:
    """Whether an outline sweeps over background around a lasting body, or a dark body's texture shifts."""
    scene = scene_of(movie, progress)
    if not scene.territory.any():
        return False
    if scene.polarity < 0:
        activity = activity_of(movie, usual_window(movie), progress)
        within = scene.territory
        if activity.broad_amplitude[within].mean() < 0.5 * activity.amplitude[within].mean():
            return True
    stride, samples, pictures = stride_for(movie.pixels), [], []
    for frame in progress.each(sample_times(len(movie), 48).tolist(), "Looking for motion"):
        picture = scene.picture(movie, frame, scene.window)[::stride, ::stride]
        pictures.append(scene.polarity * picture)
        level = scene.level(picture)
        bright = level > kmeans.best_cut(level[::2, ::2])
        if bright.any() and not bright.all():
            background = np.median(level[~bright])
            samples.append((level - background) / (np.median(level[bright]) - background))
    if len(samples) < 4:
        return False
    within = scene.territory[::stride, ::stride]
    ordered = np.sort(samples, axis=0)
    body, swept = (
        within & (ordered[1] > 0.5),
        within & (ordered[-2] > 0.55) & (ordered[1] < 0.3 * ordered[-2]),
    )
    if swept.sum() <= _SWEPT_SHARE * (body | swept).sum():
        return False
    if body.sum() <= 0.1 * (ordered[len(ordered) // 2][within] > 0.5).sum():
        return _leaves(ordered[:, within])
    return _uncovers_background(np.sort(pictures, axis=0), body, swept)


def segment(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    scene = scene_of(movie, progress)
    window = settings.window or scene.window
    keys = np.linspace(0, len(movie) - 1, _KEY_FRAMES).astype(int)
    cuts = [
        fit_cut(_key_feature(movie, key, window), drawn, settings) for key in progress.each(keys.tolist())
    ]
    thresholds = np.interp(np.arange(len(movie)), keys, [cut.threshold for cut in cuts]).astype(np.float32)
    half_gap = np.float32(np.median([cut.half_gap for cut in cuts]))
    radius = 2 + round(scene.sigma) + min(movie.shape) // 256
    forced = np.where(drawn != 0, drawn, np.where(scene.territory, 0, -1)).astype(np.float32)
    fixed = forced != 0

    def scores(frames: range, progress: Progress) -> Iterator[Array]:
        for frame in frames:
            progress.check()
            level = scene.level(scene.picture(movie, frame, window))
            score = (scene.feature(level) - thresholds[frame]) / half_gap
            np.copyto(score, forced, where=fixed)
            score = outlines.settle_edges(score, level, radius)
            np.copyto(score, forced, where=fixed)
            yield outlines.without_crumbs(score)

    def feature(frame: int) -> Array:
        return _feature(movie, scene, frame, window)

    def confident(frame: int) -> Array:
        cut = cuts[int(np.abs(keys - frame).argmin())]
        return cut.confident(feature(frame), drawn)

    return Segmenter(len(movie), scores, confident, window, cuts[0].discounts, feature=feature)


@stage
def _key_feature(movie: Movie, frame: int, window: int) -> Array:
    return _feature(movie, scene_of(movie, Progress()), frame, window)


def _feature(movie: Movie, scene: Scene, frame: int, window: int) -> Array:
    return scene.feature(scene.level(scene.picture(movie, frame, window)))


def _uncovers_background(ordered: Array, body: Array, swept: Array) -> bool:
    """A strong wave also lifts a dim rim out of the background, but at rest that rim matches the body."""
    dimmest, near = ordered[1], outlines.grow(swept, 3)
    outside = near & ~outlines.grow(body | swept, 1)
    if not (outside.any() and (near & body).any()):
        return True
    inner, between, outer = (np.median(dimmest[part]) for part in (near & body, swept, outside))
    swing = np.median((ordered[-2] - dimmest)[swept])
    return bool(inner - between > max(2 * abs(between - outer), 0.3 * swing))


def _leaves(ordered: Array) -> bool:
    """Whether tissue travels so far that no pixel always holds it.

    A wave on unstained tissue also has no lasting body, but lights every pixel about equally often.
    """
    shares = (ordered > 0.5).mean(axis=0)
    shares = shares[shares > 0.04]
    return bool(shares.size and shares.std() > 0.5 * shares.mean())


def _quiet_bodies(objects: Array, territory: Array) -> Array:
    """Objects with no signal of their own, whose rim moves along a good part of its length."""
    labels, _ = outlines.components(objects)
    rim = objects & ~outlines.grow(objects, -1)
    covered = outlines.component_means(labels, territory)
    moving_rim = outlines.component_means(labels, rim & territory) > 0.3 * outlines.component_means(
        labels, rim
    )
    bodies: Array = objects & ((covered < 0.5) & moving_rim)[labels]
    return bodies
