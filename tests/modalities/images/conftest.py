import numpy as np
import PIL.Image
import pytest


@pytest.fixture(scope="session")
def shapes():
    """A noisy picture of a red disc and a blue box, and their masks."""
    y, x = np.indices((120, 160)) + 0.5
    disc, box = np.hypot(x - 45, y - 60) < 25, (abs(x - 120) < 20) & (abs(y - 55) < 15)
    rgb = np.full((120, 160, 3), (215.0, 205, 190))
    rgb[disc], rgb[box] = (150, 40, 40), (40, 60, 140)
    return (rgb + np.random.default_rng(0).normal(0, 3, rgb.shape)).astype(np.uint8), disc, box


@pytest.fixture
def picture(shapes, tmp_path):
    PIL.Image.fromarray(shapes[0]).save(tmp_path / "shapes.png")
    return tmp_path / "shapes.png"
