import csv

import numpy as np
import pytest
import tifffile

from medseg_gui import cardiac
from tests.drawn_hearts import Heart


@pytest.mark.parametrize(("signal", "bleaching", "beat"), [(-0.1, 0, None), (0.3, 0, 2), (-0.15, 0.2, None)])
def test_maps_match_drawn_waves(signal, bleaching, beat):
    heart = Heart(seed=4, shape=(80, 80), frames=800, signal=signal, bleaching=bleaching)
    result, inside = cardiac.analyse(heart.movie(), beat=beat), heart.mask()
    found, true = result.arrays, heart.activation()[inside]
    assert result.values["sign"] == ("up" if signal > 0 else "down")
    assert result.values["beat_onsets"] == pytest.approx(true.min() + heart.period * np.arange(5), abs=1.2)
    assert np.nanpercentile(np.abs(found["activation"][inside] - (true - true.min())), 95) <= 1
    assert np.nanpercentile(np.abs(found["duration"] - heart.apd80())[inside], 95) <= 2
    assert np.nanmedian(found["frequency"]) == pytest.approx(1 / heart.period, rel=0.01)
    assert np.isfinite(found["duration"][inside]).mean() > 0.99 and np.isnan(found["activation"][0]).all()


def test_level_sign_and_beat_can_be_chosen(frames):
    usual, early = (cardiac.analyse(frames, level=level).values["median_duration"] for level in (80, 30))
    assert early < usual - 5
    assert cardiac.analyse(frames, sign="up").values["sign"] == "up"
    missing = cardiac.analyse(frames, beat=99)
    assert np.isnan(missing.arrays["activation"]).all() and "no beat 99" in missing.values["notices"][0]


def test_durations_are_withheld_where_motion_is_left_in(tmp_path, medseg):
    np.save(tmp_path / "beating.npy", Heart(shape=(48, 48), frames=320, motion="beating").movie())
    result = medseg("cardiac", tmp_path / "beating.npy", "--no-compensate", "--out", tmp_path / "out")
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
    ("name", "sign", "beats", "premature"),
    [
        ("controlV", "down", 6, []),
        ("isoV", "down", 7, []),
        ("caRestitution_p60", "up", 5, [4]),
        ("caRestitution_p130", "up", 5, [4]),
    ],
)
def test_cosmas_tissue_fills_the_field(name, sign, beats, premature, data, medseg):
    result = medseg("cardiac", data / "cardiac" / f"cosmas_{name}.zip", "--fps", 1000)
    assert (result["field"], result["tissue_ratio"], result["sign"]) == ("all_tissue", 1, sign)
    assert (len(result["beat_onsets"]), result["premature_beats"]) == (beats, premature)
    assert not result["alternans"]["present"] and not result["block"]["present"]
    assert np.diff(result["beat_onsets"])[:2] == pytest.approx([150, 150], abs=2)
