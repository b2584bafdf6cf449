"""Measures of waves that are built from straight lines and exponentials, whose values are known by hand."""

import cv2
import numpy as np
import pytest
import tifffile

from medseg_gui import cardiac
from medseg_gui.modalities.cardiac.measures.phase import singularities
from medseg_gui.modalities.cardiac.report.overlays import isochrones
from medseg_gui.modalities.cardiac.report.wave import write_video

ROWS, COLUMNS = np.indices((40, 40))
TAU, RISE, NOISE = 15, 10, 0.5


def transients(delay, starts=(20, 170, 320, 470), heights=(200,), frames=620):
    """On a resting level of 1,000: a straight rise of RISE frames, then an exponential fall."""
    movie = np.random.default_rng(0).normal(1000, NOISE, (frames, 40, 40))
    for beat, start in enumerate(starts):
        since = np.arange(frames)[:, None, None] - start - delay
        movie += heights[beat % len(heights)] * np.where(
            since < RISE, (since / RISE).clip(0), np.exp(-(since - RISE).clip(0) / TAU)
        )
    return movie.astype("f4")


def test_the_table_of_beats_and_the_maps(tmp_path):
    result = cardiac.analyse(
        transients(COLUMNS // 4), fps=500, temporal_smoothing=0, spatial_smoothing=0, wave=True, out=tmp_path
    )
    lasts = {level: 2 * (RISE / 2 - TAU * np.log(1 - level / 100)) for level in (30, 50, 80)}
    expected = {
        "beat": 2,
        "onset": 2 * (170 + RISE / 2),
        "cycle_length": 300,
        "amplitude": 20,
        "rise": 2 * 0.8 * RISE,
    }
    expected |= {f"duration_{level}": value for level, value in lasts.items()}
    expected |= {"decay": 2 * TAU, "diastolic_interval": 300 - lasts[80], "captured_percent": 100}
    assert {name: result.tables["beats"][1][name] for name in expected} == pytest.approx(expected, rel=0.01)
    medians = {
        "amplitude": 20,
        "rise": 16,
        "duration": lasts[80],
        "activation": 9,
        "frequency": 500 / 150,
        "snr": 200 / NOISE,
    }
    assert {name: result.values[f"median_{name}"] for name in medians} == pytest.approx(medians, rel=0.03)
    assert result.values["quartiles"]["activation"] == pytest.approx([4, 9, 14], abs=0.2)
    assert (
        result.values["cycle_length"] == pytest.approx(300, abs=0.1)
        and not result.values["alternans"]["present"]
    )
    assert result.tables["traces"][200]["signal"] == pytest.approx(
        20 * np.exp(-(20 - np.arange(10)) / TAU).mean(), abs=0.15
    )
    stack = tifffile.imread(tmp_path / "wave.tif")
    assert stack[175, 5, [0, 8, 39]] == pytest.approx([0.5, 0.3, 0], abs=0.02)
    assert cv2.VideoCapture(str(tmp_path / "wave.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(stack) == 620


@pytest.mark.parametrize(
    "delay", [(0.6 * COLUMNS + 0.8 * ROWS) / 2, np.hypot(COLUMNS - 8, ROWS - 14) / 2], ids=["plane", "circle"]
)
def test_velocity_is_within_five_per_cent(delay):
    speeds = cardiac.analyse(transients(delay), fps=1000, pixel_size=250).arrays["velocity"]
    assert np.nanmedian(speeds) == pytest.approx(2 * 250e-4 * 1000, rel=0.02)
    assert (
        np.nanpercentile(np.abs(speeds / 50 - 1)[delay > 5], 95) < 0.05 and np.isfinite(speeds).mean() > 0.9
    )


def test_velocity_along_and_across_an_ellipse():
    turned = ((COLUMNS - 20) + 1j * (20 - ROWS)) * np.exp(-1j * np.radians(30))
    found = cardiac.analyse(transients(np.hypot(turned.real / 2, turned.imag)), velocity_smoothing=1.5).values
    assert found["anisotropy"] == pytest.approx({"along": 2, "across": 1, "direction": 30}, rel=0.05)


def test_small_beats_count_and_alternans_is_measured():
    result = cardiac.analyse(transients(COLUMNS / 4, range(20, 560, 90), (200, 60)))
    assert len(result.values["beat_onsets"]) == 6 and result.values["alternans"]["in_amplitude"]
    assert result.values["alternans"]["amplitude_percent"] == pytest.approx(70, abs=1)
    assert np.nanmedian(result.arrays["amplitude_alternans"]) == pytest.approx(70, abs=1)


def test_duration_alternans_is_odd_beats_less_even_beats():
    since = np.arange(600)[:, None, None] - 20 - COLUMNS / 8
    lasts = np.where(since // 100 % 2 == 0, 50, 40)
    wave = np.minimum(since % 100 / 4, (lasts - since % 100) / 20).clip(0, 1) * (since > 0)
    result = cardiac.analyse(np.random.default_rng(0).normal(1000 - 100 * wave, 1), fps=500)
    assert result.values["alternans"]["present"] and np.nanmedian(
        result.arrays["alternans"]
    ) == pytest.approx(20, abs=0.3)
    assert result.values["alternans"]["duration"] == pytest.approx(20, abs=0.3)


def test_block_is_mapped_and_deletes_no_beat():
    result = cardiac.analyse(transients(COLUMNS / 4, range(20, 560, 90), (200, 200 * (ROWS < 30))))
    assert result.values["block"] == {"present": True, "two_to_one": True, "beats": [2, 4, 6], "area": 0.25}
    assert result.arrays["capture"][[5, 35], 5] == pytest.approx([100, 50])


def test_a_beat_that_is_cut_short_says_so_and_has_no_duration():
    result = cardiac.analyse(transients(COLUMNS / 4, (20, 170, 320, 342), (200, 200, 200, 100)))
    assert [row["note"] for row in result.tables["beats"]] == ["", "", "not recovered", "premature"]
    assert np.isnan(result.tables["beats"][2]["duration_80"]) and result.values["unrecovered_beats"] == [3]


@pytest.mark.parametrize("starts", [(200,), (20, 90, 160, 195, 560)], ids=["one beat", "a burst and a pause"])
def test_the_outline_of_a_train_is_no_dominant_frequency(starts):
    result = cardiac.analyse(transients(COLUMNS / 4, starts))
    assert len(result.values["beat_onsets"]) == len(starts) and result.values["median_frequency"] is None
    assert any("no dominant frequency" in text for text in result.values["notices"])


def test_waves_that_overlap_in_time_are_still_separate_beats():
    result = cardiac.analyse(transients(COLUMNS * 3.0, range(20, 440, 80)), temporal_smoothing=0)
    assert len(result.values["beat_onsets"]) == 6
    assert result.arrays["activation"][20] == pytest.approx(3 * np.arange(40), abs=0.3)


def test_a_time_stamp_is_not_tissue():
    movie = transients(COLUMNS / 4).astype(np.uint16)
    movie[:, 0, :14] = 0
    for pixel, pairs in ((2, np.arange(620) // 100), (3, np.arange(620) % 100)):
        movie[:, 0, pixel] = pairs // 10 * 16 + pairs % 10
    assert cardiac.analyse(movie).values["tissue_ratio"] == pytest.approx(1 - 14 / 1600)


def test_a_singularity_lies_where_the_phase_turns():
    # Rows run downwards, so this angle grows clockwise, and a wave that travels clockwise has it as its lag.
    ((point, is_clockwise),) = singularities(-np.arctan2(ROWS - 14.5, COLUMNS - 24.5))
    assert point.tolist() == [25, 15] and is_clockwise


def test_isochrones_lie_at_their_times():
    line = isochrones(np.hypot(COLUMNS, ROWS) + 0.01, 10, 1)
    radii = np.hypot(line.x - 0.5, line.y - 0.5)
    assert set(np.round(radii[np.isfinite(radii)], 1)) == {10, 20, 30, 40, 50}


def test_several_files_give_differences_and_restitution(tmp_path, medseg):
    for name, slowness in (("a", 4), ("b", 2)):
        np.save(tmp_path / f"{name}.npy", transients(COLUMNS / slowness))
    medseg("cardiac", tmp_path / "a.npy", tmp_path / "b.npy", "--out", tmp_path / "out", "--report")
    change = tifffile.imread(tmp_path / "out" / "activation_2_less_1.tif")
    assert change[20] == pytest.approx(np.arange(40) / 4, abs=0.2)
    rows = np.genfromtxt(
        tmp_path / "out" / "restitution.csv", delimiter=",", names=True, encoding="utf-8-sig"
    )
    assert len(rows) == 8 and (rows["diastolic_interval"] + rows["duration"])[1:4] == pytest.approx(
        150, abs=0.2
    )


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "beats", "duration", "rhythm"),
    [
        *((name, 4, 50, []) for name in ("control", "dark_first_frame", "light_on_late", "pco_stamp")),
        *((name, 3, 40, []) for name in ("contraction_half_px", "silent_scar")),
        ("s2_premature", 4, None, ["premature beat"]),
        ("alternans_strong", 8, None, ["alternans"]),
        ("regional_2to1", 8, None, ["2:1 block"]),
    ],
)
def test_recordings_that_the_first_release_got_wrong(name, beats, duration, rhythm, data):
    result = cardiac.analyse(data.parent / "cases" / "cardiac" / f"{name}.tif")
    assert (len(result.values["beat_onsets"]), result.values["rhythm"]) == (beats, rhythm)
    if duration:
        assert np.nanpercentile(np.abs(result.arrays["duration"] - duration), 95) < 3
    if name == "silent_scar":
        assert all(
            np.isnan(result.arrays[each][8:14, 9:15]).all()
            for each in ("activation", "duration", "frequency")
        )


def test_a_video_that_cannot_be_written_is_an_error(frames, tmp_path):
    result = cardiac.analyse(frames)._session.result
    with pytest.raises(OSError, match="video"):
        write_video(result, result.waves, tmp_path / "absent" / "wave.mp4")
