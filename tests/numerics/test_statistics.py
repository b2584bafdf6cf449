import numpy as np
import pytest
from scipy import special, stats

from medseg_gui.numerics.statistics import sigmoid, wilson_interval


@pytest.mark.parametrize(("successes", "trials"), [(0, 9), (9, 9), (3, 20), (40, 300_000)])
def test_wilsons_interval_is_scipys(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected), rel=1e-6, abs=1e-12)


def test_the_sigmoid_is_scipys_and_keeps_single_precision():
    values = np.array([-1e4, -3, 0, 0.5, 1e4], np.float32)
    assert sigmoid(values) == pytest.approx(special.expit(values), abs=1e-7)
    assert sigmoid(values).dtype == np.float32
