import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from scipy.ndimage import binary_fill_holes
from skimage.filters import threshold_otsu

from medseg_gui.core.agreement import dice
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.modalities.thermal.automatic.body import find_body
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.measures.temperatures import profile
from medseg_gui.modalities.thermal.pipeline import analyse
from medseg_gui.modalities.thermal.published import lbp, segmentation
from medseg_gui.modalities.thermal.report.content import summarise
from medseg_gui.modalities.thermal.settings import Annotations, Settings
from medseg_gui.modalities.thermal.thermogram import Thermogram
from medseg_gui.numerics.masks import fill_holes
from tests.modalities.thermal.cameras import irbis_text


def analysed(celsius, annotations=None, **settings):
    thermogram = Thermogram(Path("a"), celsius.astype(np.float32), "celsius")
    return analyse(thermogram, Settings(**settings), annotations or Annotations(), Progress())


def square(left, top, side, *details, **named):
    corners = ((left, top), (left + side, top), (left + side, top + side), (left, top + side))
    return Region(corners, *details, **named)


def test_published_steps_agree_with_the_libraries():
    celsius = Infant().celsius()
    threshold = segmentation.otsu(celsius)
    assert threshold == pytest.approx(threshold_otsu(celsius), abs=0.05)
    filled = fill_holes(celsius > threshold)
    assert (filled == binary_fill_holes(celsius > threshold)).all() and (filled & (celsius < threshold)).any()
    assert segmentation.binarise(np.array([[1, 2, 2, 1, 3]])).tolist() == [[0, 1, 0, 0, 1]]


def test_patterns_do_not_depend_on_rotation():
    picture = np.random.default_rng(0).random((42, 42))
    features, turned = (lbp.lbp_features(each).reshape(21, 36) for each in (picture, np.rot90(picture)))
    np.testing.assert_allclose(features.sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(np.rot90(features[5:].reshape(4, 4, 36)), turned[5:].reshape(4, 4, 36))
    assert lbp.codes(np.array([[6, 5, 2], [7, 6, 1], [9, 8, 7]])).item() == 0b10001111


@pytest.mark.parametrize(("background", "least"), [(22, 0.98), (30, 0.95), (33, 0.9)])
def test_the_default_mask_holds_on_a_warm_background(background, least):
    infant = Infant(5, background=background, cooling=5)
    celsius = infant.celsius()
    celsius[np.random.default_rng(0).random(celsius.shape) < 0.01] = np.nan
    found = dice(analysed(celsius).body.mask, infant.mask())
    assert found > least
    assert background < 30 or found > dice(analysed(celsius, method="published").body.mask, infant.mask())


def test_cold_walls_are_not_the_body_and_a_close_up_is_not_the_background():
    infant = Infant(2, background=30)
    walled = infant.celsius()
    walled[:, :40] = 24
    assert dice(find_body(walled), infant.mask()) > 0.95
    close = np.random.default_rng(0).normal(35, 0.1, (100, 100)).astype(np.float32)
    close[:30, :40] = 26
    assert dice(find_body(close), close > 30) > 0.98


def test_low_contrast_and_an_empty_scene_are_flagged():
    def notices(celsius):
        return " ".join(notice.text for notice in summarise(analysed(celsius)).notices)

    assert not notices(Infant().celsius())
    assert "Low contrast" in notices(Infant(background=34.5, cooling=1).celsius())
    assert "No body" in notices(np.full((40, 40), 30))


def test_regions_differences_and_profile():
    ramp = np.tile(20 + np.arange(100) / 10, (50, 1))
    drawn = (square(10, 10, 10, "measure", name="A"), square(60, 10, 10, "measure", name="A"))
    result = analysed(ramp, Annotations((*drawn, square(-50, -50, 5, "measure"))))
    first, second, outside = result.regions
    assert (first.minimum, first.mean, first.maximum) == pytest.approx((21, 21.45, 21.9))
    assert first.name != second.name and np.isnan(outside.mean)
    assert summarise(result).metrics[4].value == pytest.approx(-5)
    np.testing.assert_allclose(profile(ramp, ((97.5, 5), (100.5, 5)))[1], [29.7, 29.8, 29.9, np.nan])


@pytest.mark.parametrize("turns", [0, 1])
def test_asymmetry_finds_a_patch_on_one_side(turns):
    even, patchy = (analysed(np.rot90(Infant(patch=patch).celsius(), turns).copy()) for patch in (0, 2))
    assert np.nanmedian(np.abs(even.asymmetry)) < 0.3
    spot = np.argmax(patchy.celsius - even.celsius)
    assert patchy.asymmetry.flat[spot] == pytest.approx(2, abs=0.6)


def test_corrections_and_a_drawn_outline():
    scene = np.full((60, 60), 22.0)
    scene[10:40, 10:40] = 35
    drawn = (square(45, 45, 10, "correction"), square(10, 10, 10, "correction", False), square(10, 10, 30))
    result = analysed(scene, Annotations(drawn), threshold=30)
    assert result.body.mask.sum() == 900 and result.agreement.dice == pytest.approx(8 / 9)


def test_the_command_writes_temperatures_and_mask(saved, medseg, tmp_path):
    infant, out = Infant(), tmp_path / "out"
    cv2.imwrite(tmp_path / "mask.png", infant.mask() * np.uint8(255))
    result = medseg("thermal", saved(infant.celsius()), "--out", out, "--reference", tmp_path / "mask.png")
    written = tifffile.imread(out / "temperatures.tif")
    assert written.dtype == np.float32 and (written == infant.celsius()).all()
    assert dice(cv2.imread(out / "mask.png", 0) == 255, infant.mask()) == result["agreement"]["dice"] > 0.98


def test_a_course_follows_the_cameras_clock(medseg, tmp_path):
    for name, core, time in (("Secret-a", 37, "12:30:00"), ("Secret-b", 35, "12:00:00")):
        (tmp_path / f"{name}.txt").write_bytes(irbis_text(Infant(0, (48, 64), core=core).celsius(), time))
    medseg("thermal", *sorted(tmp_path.iterdir()), "--out", tmp_path / "out")
    content = (tmp_path / "out" / "course.csv").read_text(encoding="utf-8-sig")
    first, second = csv.DictReader(content.splitlines())
    assert second["Minutes"] == "30" and float(second["Body (°C)"]) > float(first["Body (°C)"]) + 1.5
    assert "Secret" not in content
