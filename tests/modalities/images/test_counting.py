import csv

import cv2
import numpy as np
import pytest
import tifffile

from medseg_gui import image
from medseg_gui.core.agreement import dice

CENTRES = [
    (30 + 48 * column + shift, 30 + 45 * row) for row in range(4) for column in range(5) for shift in (0, 17)
]
"""Twenty touching pairs."""


def field(centres, level=1.0, seed=0):
    drawn = np.zeros((200, 280), np.float32)
    for centre in centres:
        cv2.circle(drawn, centre, 9, level, -1)
    return cv2.GaussianBlur(drawn, (0, 0), 1) + np.random.default_rng(seed).normal(0, 0.03, drawn.shape)


@pytest.mark.parametrize(
    ("gain", "offset", "zoom"), [(1000, 200, 1), (0.01, 0, 1), (-150, 200, 1), (1000, 0, 3)]
)
def test_touching_cells_are_counted_whatever_the_gain_and_magnification(gain, offset, zoom):
    values = cv2.resize(field(CENTRES) * gain + offset, None, fx=zoom, fy=zoom).astype(np.float32)
    found = image.analyse(values, count=True)
    assert found.values["count"] == found.arrays["cells"].max() == 40
    assert found.arrays["mask"].sum() / 40 == pytest.approx(np.pi * (9 * zoom) ** 2, rel=0.15)


def test_an_empty_field_has_no_cells():
    assert image.analyse(field([]).astype(np.float32), count=True).values["count"] == 0


@pytest.mark.parametrize("positive", [0, 10, 40])
def test_the_positive_share_of_a_second_channel(tmp_path, medseg, positive):
    channels = np.array([field(CENTRES), field(CENTRES[:positive], seed=1)]) * 1000 + 300
    tifffile.imwrite(tmp_path / "a.tif", channels.astype(np.uint16), imagej=True, metadata={"axes": "CYX"})
    found = medseg("image", tmp_path / "a.tif", "--count", "--marker", 2, "--out", tmp_path / "out")
    rows = list(
        csv.DictReader((tmp_path / "out" / "objects.csv").read_text(encoding="utf-8-sig").splitlines())
    )
    assert found["positive_percent"] == 2.5 * positive
    assert (len(rows), sum(int(row["positive"]) for row in rows)) == (40, positive)


def test_brown_nuclei_are_positive_among_blue_ones():
    density = field(CENTRES[10:], 0.6)[..., None] * (0.65, 0.70, 0.29)
    density += field(CENTRES[:10], 0.9, 1)[..., None] * (0.37, 0.60, 0.71)
    found = image.analyse((245 * 10**-density).clip(0, 255).astype(np.uint8), count=True, marker="dab").values
    assert (found["count"], found["positive_percent"]) == (40, 25)


@pytest.mark.real_data
def test_real_nuclei(data):
    medical = data / "images" / "medical"
    expected = len(np.unique(tifffile.imread(medical / "nuclei" / "dsb2018_mask.tif"))) - 1
    assert image.analyse(medical / "nuclei" / "dsb2018.tif", count=True).values["count"] == pytest.approx(
        expected, rel=0.1
    )
    mask = image.analyse(medical / "he_fields" / "01.jpg", count=True).arrays["mask"]
    assert dice(mask, cv2.imread(medical / "he_fields" / "01_mask.png", 0) > 0) > 0.75
