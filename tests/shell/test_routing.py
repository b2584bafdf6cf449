from pathlib import Path

import cv2
import numpy as np
import pytest

from medseg_gui.modalities import MODALITIES
from medseg_gui.shell.attaching import owners
from medseg_gui.shell.routing import route
from tests import driving

BY_NAME = {modality.name: modality for modality in MODALITIES}


@pytest.mark.parametrize("name", BY_NAME)
def test_each_example_finds_its_own_tab_at_the_start(name, examples):
    path = examples(BY_NAME[name])[0].path
    assert route([path], MODALITIES, MODALITIES[0], False, chosen_tab=False).opened == {BY_NAME[name]: [path]}


def test_the_current_tab_wins_and_the_other_is_one_click_away(window, tmp_path):
    random = np.random.default_rng(0)
    for number in range(40):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), random.integers(60, 200, (64, 64, 3), np.uint8))
    driving.drop(window, tmp_path)
    assert window.tab.modality.name == "cardiac" and window.tab.analyser.data
    driving.press(window, "Open in Capsule instead")
    driving.settle(window)
    assert window.tab.modality.name == "capsule" and window.tab.analyser.data
    assert not window.tabs["cardiac"].host.study.sources


def test_pictures_dropped_with_their_masks_each_get_their_own(window, tmp_path):
    for name, left in (("1", 10), ("10", 40)):
        picture = np.full((64, 64, 3), 40, np.uint8)
        picture[20:40, left : left + 15] = 200, 90, 90
        cv2.imwrite(str(tmp_path / f"{name}.png"), picture)
        cv2.imwrite(str(tmp_path / f"{name}_mask.png"), (picture[..., 0] > 100) * np.uint8(255))
    driving.drop(window, *sorted(tmp_path.glob("*.png")))
    study = window.tabs["image"].host.study
    masks = {each.path.name: study.inputs(each).settings.reference.name for each in study.sources}
    assert masks == {"1.png": "1_mask.png", "10.png": "10_mask.png"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["x/mask.png"], [1]),
        (["x/A_mask.png"], [0]),
        (["x/mask_a.png", "x/a 2 mask.png"], [0, 1]),
        (["x/b_mask.png", "y/b_mask.png"], [2, 3]),
        (["z/b_mask.png"], [None]),
        (["x/one_mask.png", "x/two_mask.png"], [None, None]),
        (["x/a_mask.png", "x/a_reference.png"], [None, None]),
    ],
)
def test_a_file_goes_to_the_source_that_it_is_named_after(files, expected):
    found = owners(list(map(Path, files)), list(map(Path, ("x/a.jpg", "x/a 2.jpg", "x/b.jpg", "y/b.jpg"))), 1)
    assert [found.get(Path(file)) for file in files] == expected
