"""Recordings. The fingers rewarm by Newton's law, whose times are known in closed form."""

import base64
import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tifffile

from medseg_gui import thermal
from medseg_gui.core.agreement import dice
from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import SourceChanged, UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.modalities.thermal import MODALITY
from medseg_gui.modalities.thermal.example.limbs import Limb
from medseg_gui.modalities.thermal.pipeline import analyse
from medseg_gui.modalities.thermal.readers import load
from medseg_gui.modalities.thermal.sequence.playback import celsius_at
from medseg_gui.modalities.thermal.sequence.recovery import recovery_of
from medseg_gui.modalities.thermal.settings import Annotations, Settings
from medseg_gui.modalities.thermal.thermogram import Camera
from tests.modalities.thermal.cameras import fff, flir_jpeg, irb, rows_of

TAU, INTERVAL, COUNT = 100, 15, 32


def hand_at(frame, seed=3, shape=(180, 240), interval=INTERVAL):
    seconds = frame * interval
    tips, sway = 30 - 14 * np.exp(-seconds / TAU), np.sin(seconds / 70)
    return Limb(seed, shape=shape, coldest=tips, shift=(0.1 * sway, 0.03), turn=10 * np.sin(seconds / 110))


@pytest.fixture(scope="module")
def frames():
    return np.array([hand_at(frame).celsius(frame) for frame in range(COUNT)])


def write(kind, frames, folder):
    path = folder / f"recording.{kind}"
    if kind in ("seq", "csq"):
        png = "jpeg-ls" if kind == "csq" else None
        path.write_bytes(b"".join(fff(each, png=png, seconds=INTERVAL * n) for n, each in enumerate(frames)))
    elif kind == "irb":
        path.write_bytes(irb(frames, interval=INTERVAL))
    elif kind == "tif":
        tifffile.imwrite(path, frames, imagej=True, metadata={"axes": "TYX", "finterval": INTERVAL})
    else:
        path.mkdir()
        for number, frame in enumerate(frames):
            if kind == "clock":  # Named against the clock.
                (path / f"IR{99 - number}.jpg").write_bytes(flir_jpeg(frame, seconds=INTERVAL * number))
            else:
                (path / f"hand_{INTERVAL * number}s.csv").write_text("\n".join(rows_of(frame)))
    return path


@pytest.mark.parametrize("kind", ["seq", "csq", "irb", "tif", "clock", "names"])
def test_each_kind_of_recording_opens_as_one_source(kind, frames, tmp_path, medseg):
    path = write(kind, frames[:5], tmp_path)
    assert MODALITY.recognise(path) >= Fit.POSSIBLE and MODALITY.expand(path) == [path]
    found = medseg("thermal", path, "--frame", 4, "--out", tmp_path / "out")
    assert (found["frames"], found["duration"]) == (5, pytest.approx(4 * INTERVAL))
    np.testing.assert_allclose(tifffile.imread(tmp_path / "out" / "temperatures.tif"), frames[3], atol=0.01)


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_moving_hand_gives_each_fingers_recovery(spoilt, frames, tmp_path):
    shown = np.concatenate([frames[:1] * 0 + 31, frames]) if spoilt else frames
    found = thermal.analyse(write("seq", shown, tmp_path), template="hand")
    assert found.values["frame"] == 1 + spoilt and len(found.tables["curves"]) == COUNT + spoilt
    for finger in found.values["recovery"][2:5]:
        assert (finger["t50"], finger["t63"]) == pytest.approx((TAU * np.log(2), TAU), rel=0.04)
        assert finger["rate"] == pytest.approx(
            0.632 * (finger["target"] - finger["coldest"]) * 60 / TAU, rel=0.05
        )


def test_the_mask_keeps_fingers_that_are_as_warm_as_the_room_and_regions_follow(frames, tmp_path):
    def middle_of_ring_finger(frame):
        return tuple((np.argwhere(hand_at(frame).digits()[3]).mean(axis=0)[::-1] + 0.5).tolist())

    spot = Region((middle_of_ring_finger(20),), "measure", frame=20, form="spot")
    wall = Region(((8, 8),), "measure", form="spot")
    result = analyse(
        load(write("tif", frames, tmp_path), Progress()), Settings(), Annotations((spot, wall)), Progress()
    )
    for frame in range(COUNT):
        moment = result.playback.moment(frame, (), result.measured)
        assert dice(moment.mask, hand_at(frame).mask()) > 0.96
        assert moment.regions[0].points[0] == pytest.approx(middle_of_ring_finger(frame), abs=2)
        assert moment.regions[1].points == wall.points


def test_a_frame_without_the_hand_has_no_value(frames, tmp_path):
    shown = frames.copy()
    shown[9] = np.random.default_rng(0).normal(22, 0.05, shown[9].shape)
    found = thermal.analyse(shown, template="hand", interval=INTERVAL)
    assert np.isnan(found.tables["curves"][9]["Thumb (°C)"]) and "lost in 1 " in " ".join(
        found.values["notices"]
    )
    assert found.values["recovery"][3]["t63"] == pytest.approx(TAU, rel=0.04)


def test_recovery_is_towards_the_level_before_cooling_and_is_withheld_without_one():
    seconds = np.arange(0, 400, 5.0)
    rising = 20 + 10 * (1 - np.exp(-seconds / TAU))
    cooled = recovery_of(np.r_[-60, -55, seconds], np.r_[34, 34, rising])
    assert (cooled.towards, cooled.target) == ("before", 34)
    assert cooled.t50 == pytest.approx(-TAU * np.log(1 - 7 / 10), abs=0.5)
    short = recovery_of(seconds[:15], rising[:15])
    assert short.t50 is None and short.reason == "does not settle" and short.mean_rate > 0
    assert recovery_of(seconds, 0 * seconds + 30).reason == "does not rewarm"
    assert recovery_of(None, rising).t50 is None
    late = recovery_of(seconds, 20 + 10 / (1 + np.exp(-(seconds - 150) / 20)))
    assert late.t50 == pytest.approx(150, abs=3)


def test_pictures_of_different_scenes_or_hours_apart_stay_apart(frames, tmp_path):
    for folder, turns, pause in (("scenes", 2, 20), ("hours", 0, 3600)):
        (tmp_path / folder).mkdir()
        for number in range(4):
            picture = np.rot90(frames[0], turns * number)
            (tmp_path / folder / f"{number}.jpg").write_bytes(flir_jpeg(picture, seconds=pause * number))
        assert len(MODALITY.expand(tmp_path / folder)) == 4


def test_a_recording_that_is_cut_or_changed_says_so(frames, tmp_path):
    path = write("seq", frames[:4], tmp_path)
    opened = load(path, Progress())
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(SourceChanged):
        opened.frames.read(1)
    found = thermal.analyse(path).values
    assert found["frames"] == 3 and "cut off" in " ".join(found["notices"])
    with pytest.raises(UserError, match="has 3"):
        thermal.analyse(path, frame=4)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(UserError, match="damaged"):
        thermal.analyse(path)


def exiftool_celsius(path, folder):
    """Each frame by ExifTool's counts and constants, FFmpeg's JPEG-LS, and the equation in full."""
    tags = json.loads(subprocess.check_output(["exiftool", "-j", "-n", "-b", "-ee", "-G3", path]))[0]
    for document in sorted(
        {key.split(":")[0] for key in tags if key.endswith(":RawThermalImage")}, reverse=True
    ):
        tag = {key.split(":")[1]: value for key, value in tags.items() if key.startswith(f"{document}:")}
        (folder / "raw").write_bytes(base64.b64decode(tag["RawThermalImage"][7:]))
        if tag["RawThermalImageType"] == "TIFF":
            counts = tifffile.imread(folder / "raw")
        else:
            video = cv2.VideoCapture(
                str((folder / "raw").rename(folder / "raw.jls")),
                cv2.CAP_FFMPEG,
                [cv2.CAP_PROP_CONVERT_RGB, 0],
            )
            counts = video.read()[1]
        r1, r2, b, f, o = (float(tag[f"Planck{name}"]) for name in ("R1", "R2", "B", "F", "O"))
        air, reflected, e = (
            float(tag[name])
            for name in ("AtmosphericTemperature", "ReflectedApparentTemperature", "Emissivity")
        )
        a1, a2, b1, b2, x = (
            float(tag[f"AtmosphericTrans{name}"]) for name in ("Alpha1", "Alpha2", "Beta1", "Beta2", "X")
        )
        water = (
            tag["RelativeHumidity"]
            * np.exp(1.5587 + 0.06939 * air - 0.00027816 * air**2 + 6.8455e-7 * air**3)
        ) ** 0.5
        root = tag["ObjectDistance"] ** 0.5
        tau = x * np.exp(-root * (a1 + b1 * water)) + (1 - x) * np.exp(-root * (a2 + b2 * water))
        of_air, of_room = (r1 / (r2 * (np.exp(b / (each + 273.15)) - f)) - o for each in (air, reflected))
        own = (counts - (1 - tau) * of_air - (1 - e) * tau * of_room) / (e * tau)
        yield b / np.log(r1 / (r2 * (own + o)) + f) - 273.15


@pytest.mark.real_data
@pytest.mark.skipif(not shutil.which("exiftool"), reason="Needs ExifTool.")
@pytest.mark.parametrize(("name", "count"), [("SampleSEQ.seq", 2), ("SampleCSQ.csq", 8)])
def test_real_recordings_agree_with_exiftool(name, count, data, tmp_path):
    path = data / "thermal" / "sequences" / name
    opened, expected = load(path, Progress()), list(exiftool_celsius(path, tmp_path))
    assert expected and opened.frames.count == count and not opened.notices
    for frame, celsius in enumerate(expected):
        np.testing.assert_allclose(celsius_at(opened, Camera(), frame), celsius, atol=0.001)
