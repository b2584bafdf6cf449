import pytest
import tifffile

from tests.drawn_hearts import Heart


@pytest.fixture(scope="session")
def heart():
    return Heart(seed=11, shape=(48, 64), frames=256, period=80, duration=40)


@pytest.fixture(scope="session")
def frames(heart):
    return heart.movie()


@pytest.fixture
def stack(frames, tmp_path):
    tifffile.imwrite(tmp_path / "heart.tif", frames)
    return tmp_path / "heart.tif"
