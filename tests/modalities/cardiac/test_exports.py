"""Exported numbers against values worked out here, with plain NumPy."""

import gc
import weakref

import numpy as np
import pytest
import tifffile

from medseg_gui import cardiac
from tests.drawn_hearts import Heart


@pytest.mark.parametrize("motion", ["still", "beating"])
def test_traces_are_the_area_and_mean_inside_each_frames_mask(motion, tmp_path):
    heart = Heart(shape=(40, 48), frames=160, period=80, duration=40, motion=motion)
    frames, truth = heart.movie(), np.stack([heart.mask(frame) for frame in range(160)])
    np.save(tmp_path / "truth.npy", truth)
    result = cardiac.analyse(frames, fps=250, reference=tmp_path / "truth.npy", out=tmp_path / "out")
    masks = tifffile.imread(tmp_path / "out" / "masks.tif") > 0
    written = np.genfromtxt(tmp_path / "out" / "traces.csv", delimiter=",", names=True, encoding="utf-8-sig")
    areas = masks.sum(axis=(1, 2))
    dices = 2 * (masks & truth).sum(axis=(1, 2)) / (areas + truth.sum(axis=(1, 2)))
    assert np.array_equal(masks, result.arrays["masks"]) and np.array_equal(written["area_px"], areas)
    assert written["mean_intensity"] == pytest.approx((frames * masks).sum(axis=(1, 2)) / areas, rel=1e-5)
    assert written["time_ms"] == pytest.approx(4 * np.arange(160))
    assert written["dice"] == pytest.approx(dices)
    assert result.values["agreement"]["dice"] == pytest.approx(dices.mean())
    assert result.values["agreement"]["iou"] == pytest.approx(
        np.mean((masks & truth).sum(axis=(1, 2)) / (masks | truth).sum(axis=(1, 2)))
    )
    assert result.values["tissue_ratio"] == pytest.approx(masks.mean())
    assert result.values["tissue_ratio_sd"] == pytest.approx(masks.mean(axis=(1, 2)).std())


def test_each_map_is_the_same_as_array_tiff_csv_and_median(frames, tmp_path):
    result = cardiac.analyse(frames, fps=500, out=tmp_path)
    for name in ("activation", "duration", "frequency"):
        values = result.arrays[name]
        assert np.array_equal(tifffile.imread(tmp_path / f"{name}.tif"), values, equal_nan=True)
        assert np.allclose(np.loadtxt(tmp_path / f"{name}.csv", delimiter=","), values, equal_nan=True)
        assert result.values[f"median_{name}"] == pytest.approx(np.nanmedian(values))


@pytest.mark.real_data
def test_script_and_command_agree_on_a_real_movie(data, medseg):
    path = data / "cardiac" / "cosmas_controlV.zip"
    assert cardiac.analyse(path, fps=1000).values == medseg("cardiac", path, "--fps", 1000)


def test_a_dropped_result_frees_its_movie(frames):
    result = cardiac.analyse(frames)
    held = weakref.ref(result._session.data.channels[0])
    del result
    gc.collect()
    assert held() is None
