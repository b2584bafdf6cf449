from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.modalities.cardiac.automatic.classifier import fit_classifier
from medseg_gui.modalities.cardiac.example.synthetic import SimulatedHeart
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.pipeline import masks_of
from medseg_gui.modalities.cardiac.published.mask_filter import modified_median
from medseg_gui.modalities.cardiac.published.pipeline import traces_of
from medseg_gui.modalities.cardiac.settings import METHODS, MaskSettings
from tests.drawn_hearts import CASES, Heart

HARDER = {
    "strong calcium": Heart(signal=1.2, tissue=0.3),
    "strong calcium, beating": Heart(signal=1.0, tissue=0.3, motion="beating"),
    "no contrast at rest": Heart(tissue=0.3, background=0.25, signal=0.5, wave="spiral"),
    "bright field": Heart(tissue=0.3, background=0.7, motion="beating", wave="none"),
    "noise-free": Heart(noise=0, blur=0),
    "out of focus": Heart(blur=2),
    "sliding": Heart(motion="sliding"),
}
LABELS = (
    Region(((26, 19), (38, 19), (38, 29), (26, 29)), "label"),
    Region(((0, 0), (64, 0), (64, 3), (0, 3)), "label", inside=False),
)


def masks(frames, regions=(), **settings):
    return masks_of(Movie(frames), MaskSettings(**settings), regions, Progress())


@pytest.mark.parametrize("name", CASES | HARDER)
def test_the_default_finds_the_heart_and_says_whether_it_moves(name):
    heart = replace(
        (CASES | HARDER)[name], seed=len(name), bits=(8, 12, 16)[len(name) % 3], shape=(72, 88), frames=320
    )
    found = masks(heart.movie())
    dices = [dice(found.at(frame), heart.mask(frame)) for frame in range(0, heart.frames, 5)]
    assert np.mean(dices) >= 0.97 and np.percentile(dices, 5) >= 0.95
    assert (len(found.bits) > 1) == (heart.motion != "still")


def test_tissue_that_fills_the_field_is_kept_whole(frames):
    found = masks(frames[:, 18:30, 26:38])
    assert found.segmenter.field == "all_tissue" and found.at(0).all()


@pytest.mark.parametrize("drift", [0, 40])
def test_noise_is_no_tissue(drift):
    noise = np.random.default_rng(0).normal(100, 5, (300, 40, 40)) - np.linspace(0, drift, 300)[:, None, None]
    found = masks(noise.astype(np.uint8))
    assert found.segmenter.field == "no_tissue" and not found.at(0).any()


def test_missing_values_in_a_float_movie_are_dead_pixels(heart, frames):
    floats = frames / 4095
    floats[:, 24, 30] = np.nan
    assert dice(masks(floats).at(0), heart.mask()) > 0.99


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"auto"}))
def test_every_published_method_finds_a_paced_heart(method, heart, frames):
    found = masks(frames, LABELS, method=method, window=128)
    assert dice(found.at(0), heart.mask()) > 0.9
    assert np.array_equal(found.at(len(frames) - 1), found.at(len(frames) - 128))


@pytest.mark.parametrize(
    ("method", "peer"),
    [("published", SVC(kernel="linear")), ("published-logistic", LogisticRegression(tol=1e-6))],
)
def test_the_classifiers_agree_with_scikit_learn(method, peer, frames):
    found = masks(frames, method=method, filter_threshold=0)
    traces = traces_of(Movie(frames), True, Progress()).sampled
    labels = found.segmenter.confident(0).ravel()
    for frame in (0, 45, 127, 200):
        window = traces[frame : frame + 32].T
        theirs = peer.fit(window[labels != 0], labels[labels != 0]).predict(window) > 0
        assert np.mean(theirs == found.at(frame).ravel()) >= 0.99


@pytest.mark.parametrize("method", ["auto", "published"])
def test_a_smaller_discount_keeps_fewer_pixels_but_never_none(method, frames):
    labels = [
        masks(frames, method=method, discount=d).segmenter.confident(0) for d in (1, 0.9, 0.5, 0.05, 0.001)
    ]
    for label in (1,) if method == "auto" else (1, -1):
        counts = [np.count_nonzero(each == label) for each in labels]
        assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1] > 0


def test_the_discount_is_found_from_a_wanted_number_of_pixels(frames):
    labels = masks(frames, method="published", training_pixels=200).segmenter.confident(0)
    assert [(labels > 0).sum(), (labels < 0).sum()] == pytest.approx([200, 200], rel=0.25)


def test_what_is_on_screen_does_not_change_the_result(frames):
    settings, previews = MaskSettings(method="published"), []
    watched = Progress(on_partial=lambda partial: previews.append(partial.has(200)), focus=200)
    shown = masks_of(Movie(frames), settings, (), watched)
    assert previews == [True]
    assert np.array_equal(shown.bits, masks(frames, method="published").bits)


def test_bias_and_inversion(frames):
    areas = [masks(frames, bias=bias).at(0).sum() for bias in (-0.8, -0.3, 0, 0.3, 0.8)]
    assert areas == sorted(set(areas))
    assert np.array_equal(masks(frames, invert=True).at(0), ~masks(frames).at(0))


def test_the_filter_has_a_threshold_and_a_switch_for_each_value():
    mask = np.zeros((9, 9), bool)
    mask[:, 5:] = True
    clean = mask.copy()
    mask[4, 1], mask[4, 7] = True, False
    assert np.array_equal(modified_median(mask, 3), clean)
    assert np.array_equal(modified_median(mask, 0), mask)
    assert modified_median(mask, 3, tissue=False)[4, [1, 7]].all()
    assert not modified_median(mask, 3, background=False)[4, [1, 7]].any()


def test_the_default_classifier_is_the_svm_of_its_training_pixels():
    random, guess = np.random.default_rng(0), np.arange(1600).reshape(1, 40, 40) < 500
    features = (guess + random.normal(0, [[[[0.1]]], [[[0.5]]], [[[0.3]]]], (3, 1, 40, 40))).astype("f4")
    found = fit_classifier(features, guess, np.zeros((40, 40), np.int8), MaskSettings(discount=0.6))
    used = found.labels != 0
    peer = SVC(kernel="linear").fit(features[:, used].T, found.labels[used])
    theirs = peer.decision_function(features.reshape(3, -1).T)
    assert np.corrcoef(found.score(features[:, 0]).ravel(), theirs)[0, 1] > 0.995
    assert np.mean((found.score(features[:, 0]).ravel() > 0) == (theirs > 0)) > 0.995


@pytest.mark.parametrize("contraction", [0, 6])
def test_on_a_graded_rim_the_area_rises_steadily_with_the_discount(contraction):
    heart = SimulatedHeart(seed=1, size=64, frames=200, fps=500, rim=0.3, contraction=contraction)
    movie = Movie(heart.movie())
    found = [masks_of(movie, MaskSettings(discount=d), (), Progress()) for d in (0.1, 0.3, 0.5, 0.7, 0.9, 1)]
    areas = [each.at(0).sum() for each in found]
    assert areas == sorted(areas) and len(set(areas)) >= 5 and areas[-1] > 1.05 * areas[0]


def test_a_label_carries_over_to_tissue_that_looks_like_it():
    random = np.random.default_rng(0)
    brightness, response = np.full((40, 60), 100.0), np.zeros((40, 60))
    brightness[5:35, 20:40], response[5:35, 20:40] = 2000, 200
    brightness[5:35, 3:13] = brightness[5:35, 47:57] = 2000  # Stained, but silent.
    frames = (
        brightness - response * (np.arange(200) % 50 < 20)[:, None, None] + random.normal(0, 8, (200, 40, 60))
    )
    assert not masks(frames).at(0)[20, 52]
    labelled = masks(frames, (Region(((5, 10), (10, 10), (10, 15), (5, 15)), "label"),)).at(0)
    assert dice(labelled, brightness > 1000) > 0.97
