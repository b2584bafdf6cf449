from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from benchmarks import image_scorer
from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.images import published
from medseg_gui.modalities.images.hierarchy.merge_tree import cracks
from medseg_gui.modalities.images.training.marked import berkeley_field
from medseg_gui.modalities.images.training.model_file import load_model

each_method = pytest.mark.parametrize("method", ["auto", "published"])


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9)), st.floats(0, 1))
def test_every_cut_is_connected_nested_and_drawn_by_the_boundaries(grey, threshold):
    tree = load_model(None).published.segment(np.dstack([grey] * 3), Progress())
    count = tree.count_at(threshold)
    labels = tree.cut(count)[tree.leaves]
    assert label(labels + 1, connectivity=1).max() == labels.max() + 1 == count
    assert len(set(zip(tree.cut(count), tree.cut(count // 2 + 1), strict=True))) == count
    parted = tree.levels[tree.joined_by(*tree.pairs)] > 1 - threshold
    assert np.array_equal(parted, np.not_equal(*tree.cut(count)[tree.pairs]))
    top = tree.top(count + 2)
    assert np.array_equal(top.cut(count)[top.leaves], labels)


@each_method
def test_the_command_finds_the_shapes(shapes, picture, medseg, tmp_path, method):
    result = medseg("image", picture, "--method", method, "--out", tmp_path)
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert np.array_equal(np.unique(labels), np.arange(1, result["regions"] + 1))
    assert dice(labels == labels[60, 45], shapes[1]) > 0.95
    assert dice(labels == labels[55, 120], shapes[2]) > 0.95
    lines = np.asarray(PIL.Image.open(tmp_path / "boundaries.png"))
    assert np.array_equal(
        np.flatnonzero(lines > 255 * (1 - result["threshold"]) + 1), np.unique(cracks(labels)[0])
    )


def test_the_threshold_changes_the_labels_but_not_the_boundaries(picture, medseg, tmp_path):
    counts = [medseg("image", picture, "--threshold", p, "--out", tmp_path / p)["regions"] for p in "01"]
    assert counts[0] == 1 and counts[1] > 20
    assert (tmp_path / "0" / "boundaries.png").read_bytes() == (
        tmp_path / "1" / "boundaries.png"
    ).read_bytes()


@each_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (60, 80)])
def test_a_flat_image_is_one_region(tmp_path, medseg, method, shape):
    cv2.imwrite(tmp_path / "flat.png", np.full(shape, 700, np.uint16))
    assert medseg("image", tmp_path / "flat.png", "--method", method, "--out", tmp_path)["regions"] == 1
    assert np.array_equal(tifffile.imread(tmp_path / "labels.tif"), np.ones(shape))


def test_small_regions_are_judged_by_brightness_alone(shapes):
    model, (leaves, pixels) = load_model(None).published, published.single_pixels(shapes[0])
    other = replace(model, posteriors=[model.posteriors[0], *[[0.01] * len(model.posteriors[0])] * 2])
    assert np.array_equal(model.separate(pixels), other.separate(pixels))
    rows = pixels.contracted(leaves.ravel() // 160)
    assert (other.separate(rows) > model.separate(rows)).all()


def test_the_scorer_matches_one_to_one_within_the_tolerance():
    person, double, far = np.zeros((3, 300, 400), bool)
    person[100], double[[98, 102]], far[104] = True, True, True
    assert image_scorer.f_measure(image_scorer.counts(double, [person]))[1:] == (0.5, 1)
    assert image_scorer.f_measure(image_scorer.counts(far, [person]))[0] == 0


@pytest.mark.real_data
def test_the_default_finds_what_people_marked(data, medseg, tmp_path):
    total = 0
    for path in sorted((data / "images" / "bsds" / "test").glob("*.jpg"))[::6]:
        threshold = medseg("image", path, "--out", tmp_path)["threshold"]
        lines = np.asarray(PIL.Image.open(tmp_path / "boundaries.png")) > 255 * (1 - threshold)
        total += image_scorer.counts(lines, berkeley_field(path.with_suffix(".mat"), "Boundaries"))
    assert image_scorer.f_measure(total)[0] > 0.65
