import numpy as np
import pytest

from medseg_gui.modalities.tables.example import synthetic
from medseg_gui.numerics.density import clusters, conditional, decompositions, model


def points_of(relation, rows=1500):
    return np.column_stack(relation(np.random.default_rng(0), rows))


def mass(fitted, points):
    low, high = points.min(axis=0), points.max(axis=0)
    axes = np.linspace(np.maximum(low - 0.1 * (high - low), 1e-3), high + 0.1 * (high - low), 250)
    grid = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    return np.exp(fitted.log(grid)).sum() * np.prod(axes[1] - axes[0])


@pytest.mark.parametrize("relation", [synthetic.linear, synthetic.ring, synthetic.clusters])
def test_every_decomposition_is_a_density_so_no_jacobian_is_missing(relation):
    points = points_of(relation)
    for each in decompositions.two_numbers(points):
        own = points[:, ::-1] if each.swapped else points
        assert 0.9 < mass(each.model, own) < 1.04, each.name


def test_gain_is_the_mutual_information_whatever_the_units():
    points = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 3000)
    for scale in ([1, 1], [1e-6, 1e6]):
        best = decompositions.choose(decompositions.two_numbers(points * scale), len(points))
        assert (best.name, best.gain) == ("linear", pytest.approx(-0.5 * np.log(1 - 0.8**2), abs=0.04))


def test_independent_skewed_columns_gain_nothing():
    points = np.random.default_rng(0).lognormal(0, 1.5, (2000, 2))
    assert max(each.gain for each in decompositions.two_numbers(points)) < 0.02


def test_mean_and_maximum_agree_only_where_their_parts_do_not_overlap():
    values = np.random.default_rng(0).normal(size=(400, 1))
    for distance, loss in ((30, 0), (0, np.log(2))):
        points, first = np.r_[values, values + distance], np.arange(800) < 400
        parts = [model.projected(points, model.axis(0), members) for members in (first, ~first)]
        assert model.mean(parts).likelihood - model.maximum(parts).likelihood == pytest.approx(loss, abs=0.05)


def test_a_change_of_spread_alone_is_placed():
    times = np.arange(1000.0)
    points = np.c_[times, np.random.default_rng(0).normal(0, np.where(times < 640, 1, 3))]
    assert conditional.change_point(points) == pytest.approx(640, abs=15)


def test_categories_gain_their_shared_entropy():
    codes = np.random.default_rng(0).integers(4, size=(2000, 2))
    assert conditional.category_by_category(codes)[1].gain < 0.005
    assert conditional.category_by_category(codes[:, [0, 0]])[1].gain == pytest.approx(np.log(4), abs=0.01)


def test_the_published_radial_model_takes_one_centre_for_each_cluster():
    points = synthetic.round_clusters(np.random.default_rng(1), 400, 8)
    found = clusters.radial_clusters(points, threshold=0.2)
    assert len(found.centres) == 3
    assert found.model.likelihood > 5


def test_one_long_cloud_is_not_groups():
    random = np.random.default_rng(0)
    points = random.normal(size=(1000, 1)) + random.normal(0, 0.3, (1000, 5))
    assert len(clusters.separate_groups(points)) == 1
