"""Whether the outline moves so far that each frame needs a mask of its own."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.automatic.activity import Activity, sample_times
from medseg_gui.modalities.cardiac.automatic.scene import Scene
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import kmeans
from medseg_gui.modalities.cardiac.published.training import stride_for


def moves(movie: Movie, scene: Scene, activity: Activity, progress: Progress) -> bool:
    """Whether an outline sweeps over background around a lasting body, or a dark body's texture shifts."""
    if not scene.territory.any():
        return False
    low, high = scene.levels
    if scene.polarity > 0 and scene.territory.mean() > tuning.FILLED_SHARE and low > tuning.BODY_LEVEL * high:
        return False  # There is no outline, only dark vessels that move.
    if scene.polarity < 0:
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
    least, most = ordered[1], ordered[-2]
    body = within & (least > tuning.BODY_LEVEL)
    swept = within & (most > tuning.SWEPT_LEVEL) & (least < tuning.BARE_SHARE * most)
    if swept.sum() <= tuning.SWEPT_SHARE * (body | swept).sum():
        return False
    if body.sum() <= 0.1 * (ordered[len(ordered) // 2][within] > tuning.BODY_LEVEL).sum():
        return _leaves(ordered[:, within])
    return _uncovers_background(np.sort(pictures, axis=0), body, swept)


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
    shares = (ordered > tuning.BODY_LEVEL).mean(axis=0)
    shares = shares[shares > 0.04]
    return bool(shares.size and shares.std() > 0.5 * shares.mean())
