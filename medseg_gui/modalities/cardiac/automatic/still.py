"""The default for still tissue: one mask, from how much signal each pixel carries."""

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cardiac.automatic import outlines, tuning
from medseg_gui.modalities.cardiac.automatic.activity import Evidence
from medseg_gui.modalities.cardiac.automatic.classifier import fit_classifier, scaled
from medseg_gui.modalities.cardiac.published import kmeans
from medseg_gui.modalities.cardiac.segmenter import FieldContent, Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings
from medseg_gui.numerics.masks import fill_holes

_NOTICES = {
    "all_tissue": Notice(
        "No background was found: signal is present across the field, so all of it is kept."
    ),
    "no_tissue": Notice("No tissue found: nothing in this movie changes more than noise does.", "warning"),
}


def segment(evidence: Evidence, brightness: Array, settings: MaskSettings, drawn: Array) -> Segmenter:
    field, signal = field_of(evidence.significance, evidence.amplitude)
    if field != "mixed" and not ((drawn > 0).any() and (drawn < 0).any()):
        whole = np.full(signal.shape, 1 if field == "all_tissue" else -1, np.float32)
        return Segmenter(
            1, lambda *_: [whole], lambda _: whole, 1, None, field, [_NOTICES[field]], lambda _: signal
        )
    guess = _tidy(signal - np.float32(kmeans.best_cut(signal)), brightness) > 0
    for _ in range(3):  # A cut on a logarithm lies far out on a blurred edge, and has to walk in.
        edge = outlines.edge_level(
            guess, evidence.amplitude, 2 + round(evidence.sigma) + min(guess.shape) // 256
        )
        guess = _tidy(edge - np.float32(0.5), brightness) > 0
    features = [scaled(signal, guess), scaled(evidence.amplitude, guess), tuning.EDGE_WEIGHT * edge]
    features.append(_if_telling(scaled(brightness, guess), guess))
    classifier = fit_classifier(np.array(features)[:, None], guess[None], drawn, settings)
    score = np.where(drawn != 0, drawn, _tidy(classifier.score(features), brightness))
    labels = classifier.labels[0]
    return Segmenter(
        1, lambda *_: [score], lambda _: labels, 1, classifier.discounts, feature=lambda _: signal
    )


def _if_telling(feature: Array, guess: Array) -> Array:
    """Weighted by the share of its variance that the classes explain: tissue may be as dark as its bath."""
    if not feature.any():
        return feature
    weighted: Array = feature * np.float32(np.corrcoef(feature.ravel(), guess.ravel())[0, 1] ** 2)
    return weighted


def field_of(significance: Array, amplitude: Array) -> tuple[FieldContent, Array]:
    """What the field holds, and the feature that shows it.

    Two clusters always exist. The weaker is background only if it is silent, or else far weaker with
    few pixels in between, as under scattered light, a wavering lamp or video compression.
    """
    feature = np.log(significance.clip(min=1))
    active = significance > tuning.ACTIVE
    if not outlines.grow(active, -1).any():
        return "no_tissue", feature
    weak = feature <= kmeans.best_cut(feature)
    silent = weak.any() and np.median(significance[weak]) < tuning.ACTIVE
    strength = np.log(amplitude.clip(min=np.percentile(amplitude[active], 90) / tuning.FAINT_FLOOR))
    faint = strength <= kmeans.best_cut(strength)
    if faint.any() and not faint.all():
        low, high = np.median(amplitude[faint]), np.median(amplitude[~faint])
        between = np.mean((amplitude > low + (high - low) / 4) & (amplitude < low + (high - low) / 2))
        if (
            high > tuning.FAINT_RATIO * low
            and between < tuning.MOST_BETWEEN
            and not (silent and active[faint].mean() < tuning.LEAST_FAINT_ACTIVE)
        ):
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
        holes &= ((like_tissue > 0) | (areas < tuning.SPECK_SHARE * mask.sum()))[labels]
    elif holes.any():
        holes &= outlines.specks(~mask)
    return np.where(specks | holes, np.float32(0.5) * np.sign(-score), score)
