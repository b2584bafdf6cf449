import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac.pipeline import analyse
from medseg_gui.modalities.cardiac.recording import Recording
from medseg_gui.modalities.cardiac.settings import Annotations, Settings
from tests.drawn_hearts import Heart


def maps(frames, **settings):
    return analyse(Recording(Path(), [frames]), Settings(**settings), Annotations(), Progress()).maps


@pytest.mark.parametrize(("signal", "bleaching", "beat"), [(-0.1, 0, None), (0.3, 0, 2), (-0.15, 0.2, None)])
def test_maps_match_generated_waves(signal, bleaching, beat):
    heart = Heart(seed=4, shape=(80, 80), frames=800, signal=signal, bleaching=bleaching)
    found, inside = maps(heart.movie(), beat=beat), heart.mask()
    true = heart.activation()[inside]
    assert found.sign == np.sign(signal)
    assert found.onsets == pytest.approx(true.min() + heart.period * np.arange(5), abs=1)
    assert np.nanpercentile(np.abs(found.activation[inside] - (true - true.min())), 95) <= 1
    assert np.nanpercentile(np.abs(found.duration - heart.apd80())[inside], 95) <= 2
    assert np.nanmedian(found.frequency) == pytest.approx(1 / heart.period, rel=0.01)
    assert np.isfinite(found.duration[inside]).mean() > 0.99 and np.isnan(found.activation[0]).all()


def test_level_sign_and_beat_can_be_chosen(frames):
    assert np.nanmedian(maps(frames, level=30).duration) < np.nanmedian(maps(frames).duration) - 5
    assert maps(frames, sign="up").sign == 1
    missing = maps(frames, beat=99)
    assert np.isnan(missing.activation).all() and "no beat 99" in missing.notices[0].text


def test_durations_are_withheld_where_tissue_moves(tmp_path, medseg):
    np.save(tmp_path / "beating.npy", Heart(shape=(48, 48), frames=320, motion="beating").movie())
    result = medseg("cardiac", tmp_path / "beating.npy", "--out", tmp_path / "out")
    assert (result["motion"], result["median_duration"]) == ("moving", None)
    assert not (tmp_path / "out" / "duration.csv").exists()


@pytest.mark.parametrize("count", [8, 9, 17, 40])
@pytest.mark.parametrize("method", ["auto", "published", "kmeans"])
def test_the_shortest_movies_are_analysed(count, method, frames, tmp_path, medseg):
    np.save(tmp_path / "short.npy", frames[8 : 8 + count])
    assert medseg("cardiac", tmp_path / "short.npy", "--method", method, "--window", 1024)["frames"] == count


def test_the_command_writes_masks_traces_and_maps(stack, heart, tmp_path, medseg):
    out = tmp_path / "out"
    tifffile.imwrite(tmp_path / "truth.tif", np.stack([heart.mask()] * heart.frames).astype(np.uint8))
    result = medseg(
        "cardiac", stack, "--fps", 500, "--reference", tmp_path / "truth.tif", "--compare", "--out", out
    )
    masks = tifffile.imread(out / "masks.tif")
    rows = list(csv.DictReader((out / "traces.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert masks.shape == (256, 48, 64) and result["agreement"]["dice"] > 0.99
    assert (float(rows[3]["time_ms"]), int(rows[3]["area_px"])) == (6, np.count_nonzero(masks[3]))
    assert np.nanmedian(np.loadtxt(out / "duration.csv", delimiter=",")) == pytest.approx(
        2 * heart.duration, abs=4
    )
    assert result["median_frequency"] == pytest.approx(500 / heart.period, rel=0.03)
    assert [row["windows"] for row in result["comparison"]] == [[32, 128, 256]] * 3
    assert result["comparison"][2]["accuracies"][-1] > 0.99


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "sign"),
    [("controlV", "down"), ("isoV", "down"), ("caRestitution_p60", "up"), ("caRestitution_p130", "up")],
)
def test_cosmas_tissue_fills_the_field(name, sign, data, medseg):
    result = medseg("cardiac", data / "cardiac" / f"cosmas_{name}.zip", "--fps", 1000)
    assert (result["field"], result["tissue_ratio"], result["sign"]) == ("all_tissue", 1, sign)
    assert np.diff(result["beat_onsets"])[:2] == pytest.approx([150, 150], abs=2)
