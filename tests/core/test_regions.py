import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.measure import points_in_poly

from medseg_gui.core.agreement import compare
from medseg_gui.core.regions import Region, outline, painted, rasterise


@given(st.integers(0, 10**6), st.integers(3, 12))
def test_a_polygon_covers_the_pixels_whose_centres_it_holds(seed, corners):
    points = np.random.default_rng(seed).uniform(-5, 25, (corners, 2))
    centres = np.indices((14, 20))[::-1].reshape(2, -1).T + 0.5
    assert np.array_equal(rasterise(points, (14, 20)).ravel(), points_in_poly(centres, points))


@given(arrays(bool, (6, 7)))
def test_an_outline_is_as_long_as_the_masks_edges(mask):
    x, y = outline(mask)
    padded = np.pad(mask, 1)
    assert (
        np.nansum(np.hypot(np.diff(x), np.diff(y))) == np.diff(padded, axis=0).sum() + np.diff(padded).sum()
    )


def test_later_regions_cover_earlier_ones():
    large, small = ((0, 0), (4, 0), (4, 4), (0, 4)), ((1, 1), (2, 1), (2, 2), (1, 2))
    inside, outside = painted(
        [Region(large), Region(small, inside=False), Region(large, "label")], "reference", (5, 5)
    )
    assert (inside.sum(), outside.sum()) == (15, 1)


def test_agreement_of_shifted_and_empty_masks():
    first = np.zeros((30, 30), bool)
    first[5:15, 5:15] = True
    shifted = compare(first, np.roll(first, 2, axis=1))
    assert (shifted.dice, shifted.iou, shifted.hausdorff_95) == pytest.approx((0.8, 2 / 3, 2))
    assert compare(first, first).boundary_distance == 0
    empty = compare(first, first & False)
    assert (empty.dice, empty.boundary_distance) == (0, None)
