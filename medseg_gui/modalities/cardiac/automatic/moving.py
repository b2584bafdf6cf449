"""The default for tissue whose outline moves: a mask for each frame, from its brightness."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.automatic.classifier import fit_classifier
from medseg_gui.modalities.cardiac.automatic.scene import Scene
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import kmeans, training
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings


@dataclass(frozen=True, eq=False)
class KeyFrames:
    """The few frames that train the classifier."""

    numbers: Array
    window: int
    levels: Array
    """(keys, 3): the log brightness of background, of the cut, and of tissue."""
    features: Array
    guesses: Array


def key_frames(movie: Movie, scene: Scene, window: int, progress: Progress) -> KeyFrames:
    numbers = np.linspace(0, len(movie) - 1, tuning.KEY_FRAMES).astype(int)
    stride, levels, features, guesses = training.stride_for(movie.pixels), [], [], []
    for frame in progress.each(numbers.tolist()):
        level = scene.level(scene.picture(movie, frame, window))
        sample = scene.feature(level[::stride, ::stride])
        cut = kmeans.best_cut(sample)
        sides = (
            np.median(side) if side.size else cut for side in (sample[sample < cut], sample[sample > cut])
        )
        levels.append(np.insert(np.array(list(sides)), 1, cut))
        features.append(_features(scene, level, levels[-1]))
        guesses.append((scene.feature(level) > cut) & scene.territory)
    return KeyFrames(numbers, window, np.array(levels), np.stack(features, axis=1), np.array(guesses))


def segment(movie: Movie, scene: Scene, keys: KeyFrames, settings: MaskSettings, drawn: Array) -> Segmenter:
    classifier = fit_classifier(keys.features * scene.territory, keys.guesses, drawn, settings)
    levels = np.stack([np.interp(np.arange(len(movie)), keys.numbers, each) for each in keys.levels.T], 1)
    forced = np.where(drawn != 0, drawn, np.where(scene.territory, 0, -1)).astype(np.float32)
    fixed = (forced != 0).view(np.uint8)

    def features(frame: int) -> list[Array]:
        return _features(scene, scene.level(scene.picture(movie, frame, keys.window)), levels[frame])

    def scores(frames: range, progress: Progress) -> Iterator[Array]:
        for frame in frames:
            progress.check()
            yield outlines.without_crumbs(cv2.copyTo(forced, fixed, classifier.score(features(frame))))

    def confident(frame: int) -> Array:
        labels: Array = classifier.labels[np.abs(keys.numbers - frame).argmin()]
        return labels

    return Segmenter(
        len(movie), scores, confident, keys.window, classifier.discounts, feature=lambda at: features(at)[0]
    )


def _features(scene: Scene, level: Array, levels: Array) -> list[Array]:
    """Log brightness, and the place on the nearest edge."""
    low, cut, high = levels.tolist()
    brightness = scene.feature(level)
    radius = 2 + round(scene.sigma) + min(level.shape) // 256
    edge = outlines.edge_level((brightness > cut) & scene.territory, level, radius)
    brightness -= low
    brightness *= 1 / max(high - low, 1e-6)
    edge *= tuning.EDGE_WEIGHT
    return [brightness, edge]
