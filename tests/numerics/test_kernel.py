import numpy as np
import pytest
from scipy import stats

from medseg_gui.numerics.density.kernel import estimate, jitter, recording_step


@pytest.mark.parametrize("truth", [stats.norm(5, 2), stats.uniform(), stats.lognorm(1), stats.cauchy()])
def test_left_out_likelihood_is_near_the_true_one(truth):
    values = truth.rvs(3000, random_state=0)
    assert estimate(values).left_out.mean() == pytest.approx(truth.logpdf(values).mean(), abs=0.04)


def test_integrates_to_one_and_shows_both_modes():
    random = np.random.default_rng(0)
    density = estimate(np.r_[random.normal(0, 0.2, 500), random.normal(5, 1, 500)])
    grid = np.linspace(-3, 12, 4000)
    assert np.trapezoid(density(grid), grid) == pytest.approx(1, abs=0.01)
    assert density(np.array([0, 5])) == pytest.approx([1, 0.2], rel=0.25)


def test_a_wild_outlier_does_not_blur_the_rest():
    values = np.r_[np.random.default_rng(0).normal(size=1000), 1e300]
    assert estimate(values)(np.zeros(1)) == pytest.approx(0.4, rel=0.15)


def test_limits_give_even_bins_in_data_units():
    density = estimate(np.random.default_rng(0).normal(50, 5, 2000), (0, 100), bins=100)
    assert density.heights.sum() == pytest.approx(1)
    assert density.heights[50] == pytest.approx(0.08, rel=0.15)
    assert density.heights.min() > 0


@pytest.mark.parametrize("values", [[3.0], [3.0] * 50])
def test_constant_values_have_a_finite_density(values):
    assert np.isfinite(estimate(np.array(values)).log(np.array([3.0, 99.0]))).all()


def test_rounded_values_are_tamed_by_their_step():
    random = np.random.default_rng(0)
    values = np.round(random.normal(size=2000) * 2) / 2
    assert recording_step(values) == 0.5
    assert estimate(jitter(values, 0.5, random)).left_out.mean() == pytest.approx(-1.43, abs=0.05)
    assert estimate(values, least_bandwidth=0.5).left_out.mean() < -1.3
