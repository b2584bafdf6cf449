import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from medseg_gui.core.agreement import dice
from medseg_gui.modalities.images.example import lesion

STORED = Path(__file__).with_name("model-format-1.json")
"""Trained on `write_lesions(folder, range(3))`. Every later version must open it."""


def write_lesions(folder, seeds):
    folder.mkdir()
    for seed in seeds:
        rgb, mask = lesion(seed, (90, 120))
        cv2.imwrite(folder / f"{seed}.png", rgb[..., ::-1])
        cv2.imwrite(folder / f"{seed}_mask.png", mask * np.uint8(255))
    return folder


def dice_on_a_new_lesion(medseg, folder, model, method="auto"):
    picture = write_lesions(folder, [50]) / "50.png"
    medseg("image", picture, "--model", model, "--method", method, "--out", folder)
    labels, mask = tifffile.imread(folder / "labels.tif"), lesion(50, (90, 120))[1]
    inside = 2 * np.bincount(labels.ravel(), mask.ravel()) > np.bincount(labels.ravel())
    assert labels.max() < 100
    return dice(inside[labels], mask)


def test_a_model_is_trained_on_the_users_pictures(medseg, tmp_path):
    folder = write_lesions(tmp_path / "training", range(3))
    assert medseg("image", folder, "--train", tmp_path / "model.json")["pictures"] == 3
    assert dice_on_a_new_lesion(medseg, tmp_path / "new", tmp_path / "model.json") > 0.93


@pytest.mark.parametrize("method", ["auto", "published"])
def test_a_stored_model_still_works(medseg, tmp_path, method):
    assert dice_on_a_new_lesion(medseg, tmp_path / "new", STORED, method) > 0.9


def test_training_names_what_is_missing(picture, refusal, tmp_path):
    assert "shapes_mask.png" in refusal("image", picture, "--train", tmp_path / "model.json")
    cv2.imwrite(tmp_path / "shapes_mask.png", np.zeros((120, 160), np.uint8))
    assert "no boundary" in refusal("image", picture, "--train", tmp_path / "model.json")
    assert "overwritten" in refusal("image", picture, "--train", picture)


def test_a_newer_or_damaged_model_is_refused(picture, refusal, tmp_path):
    model = json.loads(STORED.read_text())
    (tmp_path / "newer.json").write_text(json.dumps({**model, "format": 99}))
    assert "Update MedSeg" in refusal("image", picture, "--model", tmp_path / "newer.json")
    del model["auto"]["merging"]["layers"][0][0]
    (tmp_path / "damaged.json").write_text(json.dumps(model))
    assert "damaged" in refusal("image", picture, "--model", tmp_path / "damaged.json")
