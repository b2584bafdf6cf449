import cv2
import numpy as np
import pytest

from medseg_gui.modalities import MODALITIES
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
