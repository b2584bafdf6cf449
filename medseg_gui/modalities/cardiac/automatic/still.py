"""The default for still tissue: one mask, from each pixel's log signal-to-noise."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import outlines
from medseg_gui.modalities.cardiac.automatic.activity import ACTIVE, activity_of, camera_of, usual_window
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.published import kmeans
from medseg_gui.modalities.cardiac.segmenter import Segmenter, fit_cut
from medseg_gui.modalities.cardiac.settings import MaskSettings
from medseg_gui.numerics.masks import fill_holes

_CLEAR = 9.0  # Significance at which single pixels can be classified without smoothing.
_NOTICES = {
    "all_tissue": Notice(
        "No background was found: signal is present across the field, so all of it is kept."
    ),
    "no_tissue": Notice("No tissue found: nothing in this movie changes more than noise does.", "warning"),
}


@stage
def evidence(movie: Movie, window: int, progress: Progress) -> tuple[Array, Array, float]:
    """Significance and amplitude, smoothed as much as a weak signal needs, and that smoothing's σ."""
    activity = activity_of(movie, window, progress)
    rough = outlines.blur(activity.significance, 2)
    typical = float(np.median(rough[rough >= kmeans.best_cut(rough)]))
    sigma = 0.0 if typical >= _CLEAR else min(2.5, 0.15 + 0.3 * _CLEAR / max(typical, 0.1))
    significance = max(1.0, 2.2 * sigma) * outlines.blur(activity.significance, sigma)
    # Only noise gives negative values, so they show whether it is worse than assumed, as after compression.
    negative = significance[significance < 0]
    if sigma and negative.size > 0.05 * significance.size:
        significance /= max(1.0, float(np.percentile(-negative, 90)) / 1.645)
    return significance, outlines.blur(activity.amplitude, sigma), sigma


def segment(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    window = min(settings.window or usual_window(movie), max(1, len(movie) // 4))
    significance, amplitude, sigma = evidence(movie, window, progress)
    field, feature = field_of(significance, amplitude)
    if field != "mixed" and not ((drawn > 0).any() and (drawn < 0).any()):
        whole = np.full(movie.shape, 1 if field == "all_tissue" else -1, np.float32)
        notices = [_NOTICES[field]]
        return Segmenter(
            1, lambda *_: [whole], lambda _: whole, window, None, field, notices, lambda _: feature
        )
    cut = fit_cut(feature, drawn, settings)
    score = _tidy(cut.score(feature), camera_of(movie, progress).brightness)
    for _ in range(3):
        score = outlines.settle_edges(score, amplitude, 2 + round(sigma) + min(movie.shape) // 256)
    score = np.where(drawn != 0, drawn, _tidy(score, camera_of(movie, progress).brightness))
    return Segmenter(
        1,
        lambda *_: [score],
        lambda _: cut.confident(feature, drawn),
        window,
        cut.discounts,
        feature=lambda _: feature,
    )


def field_of(significance: Array, amplitude: Array) -> tuple[str, Array]:
    """What the field holds, and the feature that shows it.

    Two clusters always exist. The weaker is background only if it is silent, or else far weaker with
    few pixels in between, as under scattered light, a wavering lamp or video compression.
    """
    feature = np.log(significance.clip(min=1))
    active = significance > ACTIVE
    if not outlines.grow(active, -1).any():
        return "no_tissue", feature
    weak = feature <= kmeans.best_cut(feature)
    silent = weak.any() and np.median(significance[weak]) < ACTIVE
    strength = np.log(amplitude.clip(min=np.percentile(amplitude[active], 90) / 12))
    faint = strength <= kmeans.best_cut(strength)
    if faint.any() and not faint.all():
        low, high = np.median(amplitude[faint]), np.median(amplitude[~faint])
        between = np.mean((amplitude > low + (high - low) / 4) & (amplitude < low + (high - low) / 2))
        if high > 3 * low and between < 0.12 and not (silent and active[faint].mean() < 0.35):
            return "mixed", strength
    return "mixed" if silent else "all_tissue", feature


def _tidy(score: Array, brightness: Array) -> Array:
    """Drop specks. Fill holes that are tiny or as bright as the tissue: glare, or a spiral's quiet core."""
    mask = score > 0
    specks, holes = outlines.specks(mask), fill_holes(mask) & ~mask
    if holes.any() and (outside := ~mask & ~holes).any():
        labels, areas = outlines.components(holes)
        tissue, background = np.median(brightness[mask]), np.median(brightness[outside])
        like_tissue = (outlines.component_means(labels, brightness) - (tissue + background) / 2) * (
            tissue - background
        )
        holes &= ((like_tissue > 0) | (areas < mask.sum() / 100))[labels]
    elif holes.any():
        holes &= outlines.specks(~mask)
    return np.where(specks | holes, np.float32(0.5) * np.sign(-score), score)
