"""The graphs against the transformers library (5.17.0, on PyTorch), which gave these values for `scene`."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from medseg_gui.core.errors import Cancelled, UserError
from medseg_gui.core.progress import Progress
from medseg_gui.networks import dinov2, graph, sam
from medseg_gui.networks.catalogue import DINO
from tests.networks.pictures import scene

DINO_TOKENS = [[-1.487, 0.521, 0.522, 2.058, 0.965, 2.19], [-1.465, -0.361, 0.042, 3.186, 1.467, 3.305]]
CLICK = {
    "quality": [0.0525, 0.9862, 0.5638],
    "odds": [
        [2.02, 3.07, 1.78, 1.38, 1.14, 2.02],
        [-9.98, 9.12, 8.02, -9.84, -12.38, -12.81],
        [-4.26, 4.88, 5.75, -4.83, -3.82, -4.05],
    ],
}
REFINED = {
    "quality": [0.307, 0.9221, 0.1493],
    "odds": [
        [3.02, 8.17, 5.61, 2.92, 0.01, 3.09],
        [-9.49, 8.9, 5.67, -9.08, -16.34, -11.0],
        [1.84, 4.4, 2.53, 1.6, -0.07, 1.57],
    ],
}
BOX = {
    "quality": [0.9847, 0.9882, 0.9941],
    "odds": [
        [0.31, 3.2, 3.42, -0.79, -2.06, -0.77],
        [-12.1, 2.64, 3.57, -13.32, -13.47, -14.89],
        [-15.05, 11.1, 12.08, -18.27, -21.0, -19.94],
    ],
}


def test_dinov2_describes_each_picture_as_transformers_does(networks):
    found = dinov2.describe(np.stack([scene(224)[::-1], scene(224)]), Progress())
    assert found[1, :, ::64] == pytest.approx(np.array(DINO_TOKENS), abs=0.002)


def test_sam_answers_a_click_a_refinement_and_a_box_as_transformers_does(networks):
    embedding, point = sam.embed(scene(1024), 1024, Progress()), (307.5, 410.5)
    click = sam.propose(embedding, sam.Prompt([point]), Progress())
    refined = sam.propose(embedding, sam.Prompt([point], [(700.5, 600.5)]), Progress(), click.log_odds[1])
    box = sam.propose(embedding, sam.Prompt(box=((150.5, 250.5), (470.5, 570.5))), Progress())
    for found, expected in ((click, CLICK), (refined, REFINED), (box, BOX)):
        assert found.quality[1:] == pytest.approx(np.array(expected["quality"]), abs=0.002)
        assert found.log_odds[1:, 100, 20::45] == pytest.approx(np.array(expected["odds"]), abs=0.02)


def test_sam_outlines_a_disc_in_a_wide_picture_at_a_smaller_size(networks):
    picture = scene(400)[:300]
    found = sam.propose(sam.embed(picture, 512, Progress()), sam.Prompt([(120, 160)]), Progress())
    disc = (picture == (150, 40, 40)).all(axis=-1)
    assert (found.mask(found.quality.argmax(), picture.shape[:2]) != disc).sum() < 0.04 * disc.sum()


def test_a_running_network_can_be_cancelled(networks):
    dinov2.describe(scene(224)[None], Progress())
    progress = Progress()
    threading.Timer(0.1, progress.cancelled.set).start()
    with pytest.raises(Cancelled):
        dinov2.describe(scene(224)[None].repeat(24, axis=0), progress)


def test_the_runtime_keeps_no_record_of_its_use_to_send(networks, tmp_path):
    code = """
import numpy
from medseg_gui.core.progress import Progress
from medseg_gui.networks import dinov2
dinov2.describe(numpy.zeros((1, 28, 28, 3), "uint8"), Progress())
"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", code], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_missing_and_damaged_weights_are_refused_in_words(home):
    with pytest.raises(UserError, match="not installed"):
        graph.Weights(DINO)
    (home / "networks").mkdir()
    (home / "networks" / DINO.file_name).write_bytes(b"cut off")
    with pytest.raises(UserError, match="damaged"):
        graph.Weights(DINO)
