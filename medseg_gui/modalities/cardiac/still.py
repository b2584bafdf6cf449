"""The default for still tissue: one mask, from each pixel's log signal-to-noise."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac import kmeans, shapes
from medseg_gui.modalities.cardiac.activity import ACTIVE, activity_of, camera_of, usual_window
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.segmenter import Segmenter, fit_cut
from medseg_gui.modalities.cardiac.settings import MaskSettings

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
    rough = shapes.blur(activity.significance, 2)
    typical = float(np.median(rough[rough >= kmeans.best_cut(rough)]))
    sigma = 0.0 if typical >= _CLEAR else min(2.5, 0.15 + 0.3 * _CLEAR / max(typical, 0.1))
    gain = max(1.0, 2.2 * sigma)
    return gain * shapes.blur(activity.significance, sigma), shapes.blur(activity.amplitude, sigma), sigma


def segment(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    window = min(settings.window or usual_window(movie), max(1, len(movie) // 4))
    significance, amplitude, sigma = evidence(movie, window, progress)
    feature = np.log(significance.clip(min=1))
    labelled = (drawn > 0).any() and (drawn < 0).any()
    field = "mixed" if labelled else field_of(significance, amplitude)
    if field != "mixed":
        whole = np.full(movie.shape, 1 if field == "all_tissue" else -1, np.int8)
        return Segmenter(
            1, lambda *_: [whole.astype(np.float32)], lambda _: whole, window, None, field, [_NOTICES[field]]
        )
    cut = fit_cut(feature, drawn, settings)
    score = _tidy(cut.score(feature), camera_of(movie, progress).brightness)
    for _ in range(3):
        score = shapes.settle_edges(score, amplitude, 2 + round(sigma) + min(movie.shape) // 256)
    score = np.where(drawn != 0, drawn, _tidy(score, camera_of(movie, progress).brightness))
    return Segmenter(1, lambda *_: [score], lambda _: cut.confident(feature, drawn), window, cut.discounts)


def field_of(significance: Array, amplitude: Array) -> str:
    """Two clusters always exist. The weaker is background only if it is silent, or far weaker."""
    active = significance > ACTIVE
    if not shapes.grow(active, -1).any():
        return "no_tissue"
    feature = np.log(significance.clip(min=1))
    strong = feature > kmeans.best_cut(feature)
    if strong.all() or not strong.any():
        return "all_tissue"
    silent = np.median(significance[~strong]) < ACTIVE
    low, high = np.median(amplitude[~strong]), np.median(amplitude[strong])
    between = np.mean((amplitude > low + (high - low) / 4) & (amplitude < low + (high - low) / 2))
    return "mixed" if silent or (high > 3 * low and between < 0.12) else "all_tissue"


def _tidy(score: Array, brightness: Array) -> Array:
    """Drop specks. Fill holes that are tiny or as bright as the tissue: glare, or a spiral's quiet core."""
    mask = score > 0
    specks, holes = shapes.specks(mask), shapes.holes(mask)
    if holes.any() and (outside := ~mask & ~holes).any():
        labels, areas = shapes.components(holes)
        tissue, background = np.median(brightness[mask]), np.median(brightness[outside])
        like_tissue = (shapes.component_means(labels, brightness) - (tissue + background) / 2) * (
            tissue - background
        )
        holes &= ((like_tissue > 0) | (areas < mask.sum() / 100))[labels]
    elif holes.any():
        holes &= shapes.specks(~mask)
    return np.where(specks | holes, np.float32(0.5) * np.sign(-score), score)
