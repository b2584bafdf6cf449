"""The whole analysis against an excitable medium under a simulated camera."""

import numpy as np
import pytest

from medseg_gui import cardiac
from medseg_gui.modalities.cardiac.example.synthetic import SimulatedHeart
from tests.simulated_hearts import CASES, away_from_block, interior, true_beats, truth

NAMED = {"premature beat": "premature beat", "alternans": "alternans", "regional 2:1 block": "2:1 block"}


def simulated(**changes):
    return SimulatedHeart(**{"seed": 3, "size": 64, "frames": 512, "fps": 500} | changes)


@pytest.fixture(scope="module")
def paced():
    frames = simulated().movie()
    return frames, cardiac.analyse(frames)


@pytest.mark.parametrize("name", CASES)
def test_durations_and_beats_are_right(name):
    heart = simulated(**CASES[name])
    result, (durations, counts) = cardiac.analyse(heart.movie(), fps=heart.fps), truth(heart)
    errors = np.abs(result.arrays["duration"] - durations)[interior(heart) & away_from_block(counts)]
    assert np.isnan(errors).mean() < 0.02 and np.nanmedian(errors) < 4 and np.nanpercentile(errors, 95) < 15
    assert len(result.values["beat_onsets"]) == np.nanmax(counts)
    assert result.values["rhythm"][:1] == ([NAMED[name]] if name in NAMED else [])
    assert result.values["motion"] == ("moving" if heart.contraction else "still")
    if heart.contraction:
        assert np.nanmax(result.arrays["displacement"]) == pytest.approx(heart.contraction, rel=0.25)
    if heart.scar:
        assert np.isnan(result.arrays["duration"][heart.silent()]).mean() > 0.6
        assert np.isnan(result.arrays["activation"][23:27, 35:39]).all()


def test_motion_that_cannot_be_followed_leaves_blanks():
    heart = simulated(contraction=1)
    frames = heart.movie()
    shaking = np.random.default_rng(0).integers(-2, 3, (64, 2)).repeat(8, axis=0)
    for frame, (down, across) in zip(frames, shaking, strict=True):
        for shift, column in ((1, 24), (-1, 28), (1, 32), (-1, 36)):  # Strips that shear past one another.
            frame[22:42, column : column + 4] = np.roll(frame, shift * (down + 2 * across), 0)[
                22:42, column : column + 4
            ]
    blank = np.isnan(cardiac.analyse(frames).arrays["duration"])
    assert blank[24:40, 26:38].mean() > 0.8 and blank[44:50, 26:38].mean() < 0.1


@pytest.mark.parametrize(
    ("bad", "gain"),
    [
        ([0], 0.7),
        (range(8), 0.02),
        (range(5), [0.1, 0.3, 0.5, 0.7, 0.85]),
        ([200], 0),
        ([511], 0.5),
        (np.r_[12:512:100, 13:512:100], 1.6),
        (np.r_[80:512:100], 1.04),
    ],
)
def test_bad_frames_are_left_out_and_change_nothing(bad, gain, paced):
    frames, clean = paced[0].astype("f4"), paced[1].values
    frames[bad] *= np.reshape(gain, (-1, 1, 1))
    values = cardiac.analyse(frames).values
    assert values["bad_frames"] == sorted(bad) and values["sign"] == "down" and not clean["bad_frames"]
    assert values["beat_onsets"] == pytest.approx(clean["beat_onsets"], abs=0.6)
    assert values["median_duration"] == pytest.approx(clean["median_duration"], abs=0.3)


def test_a_lamp_that_is_off_for_most_of_the_recording(paced):
    dark = np.random.default_rng(0).normal(100, 3, (700, 64, 64))
    values = cardiac.analyse(np.concatenate([dark, paced[0]])).values
    assert values["beat_onsets"] == pytest.approx(np.add(paced[1].values["beat_onsets"], 700), abs=0.01)


def test_a_range_of_frames_keeps_the_recordings_clock(paced):
    part = cardiac.analyse(paced[0], frames="100:400")
    assert part.values["beat_onsets"] == pytest.approx(paced[1].values["beat_onsets"][1:4], abs=0.5)
    assert [row["frame"] for row in part.tables["traces"]] == list(range(100, 400))
    for text in ("100-400", "600:"):
        with pytest.raises(cardiac.UserError, match="Frames"):
            cardiac.analyse(paced[0], frames=text)


def test_gain_and_turning_the_camera_do_not_matter(paced):
    turned = cardiac.analyse(np.rot90(paced[0], axes=(1, 2)) * np.float32(1e-4))
    for name in ("duration", "amplitude", "velocity"):
        assert turned.values[f"median_{name}"] == pytest.approx(paced[1].values[f"median_{name}"], rel=0.005)
    usual = paced[1].values["anisotropy"]
    assert usual["along"] / usual["across"] == pytest.approx(np.sqrt(2.2 / 0.8), rel=0.2)
    assert turned.values["anisotropy"]["direction"] == pytest.approx((usual["direction"] + 90) % 180, abs=2)


def test_a_rotor_is_tracked_where_the_wave_turns():
    heart = simulated(rotor=True, tau_close=30, tau_open=30, frames=300)
    result, wave = cardiac.analyse(heart.movie()), heart.true_wave()
    assert (result.values["rhythm"], result.values["singularities"]) == (["re-entry"], 1)
    core = np.argwhere((swing := wave.std(axis=0)) <= np.percentile(swing[heart.mask()], 1))
    track = np.array([[row["y_px"], row["x_px"]] for row in result.tables["singularities"]])
    assert track.mean(axis=0) == pytest.approx(core.mean(axis=0) + 0.5, abs=2.5)
    onsets = [onset for onset, _ in true_beats(wave[:, 45, 20])]
    assert result.values["cycle_length"] == pytest.approx(np.median(np.diff(onsets)), rel=0.02)


@pytest.mark.parametrize("in_turns", [False, True])
def test_calcium_follows_voltage_by_the_true_delay(in_turns):
    hearts = [
        simulated(fps=1000, size=40, dye="calcium", signal=0.5, photons=9000),
        simulated(fps=1000, size=40),
    ]
    calcium, voltage = (next(true_beats(heart.true_wave()[:, 22, 22]))[0] for heart in hearts)
    first, second = (heart.movie() for heart in hearts)
    pair = (
        np.stack([first[::2], second[1::2]], 1).reshape(-1, 40, 40)
        if in_turns
        else np.stack([first, second], 1)
    )
    for channel, sign in ((1, "up"), (2, "down")):
        values = cardiac.analyse(pair, fps=1000, channel=channel).values
        assert (values["sign"], values["voltage_channel"], values["fps"]) == (
            sign,
            2,
            500 if in_turns else 1000,
        )
        assert values["median_delay"] == pytest.approx(calcium - voltage, abs=0.6)
