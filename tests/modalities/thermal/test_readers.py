import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import openpyxl
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.thermal import MODALITY
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.thermogram import Camera, temperatures_of
from tests.modalities.thermal.cameras import flir_jpeg, irb, irbis_text, rows_of

SCENE = Infant(shape=(48, 64)).celsius().astype(float)
PLAIN = rows_of(SCENE)


def celsius_of(path, **camera):
    return temperatures_of(MODALITY.load(path, Progress()), Camera(**camera)).celsius


def text(*lines, encoding="utf-8"):
    return "\n".join(lines).encode(encoding)


FILES = {
    "plain.csv": text(*PLAIN),
    "wide.csv": text(*PLAIN, encoding="utf-16"),
    "semicolons.csv": text(*rows_of(SCENE, ";", ",")),
    "spaces.txt": text(*rows_of(SCENE, " ")),
    "titled.csv": text("File:,a.jpg", "", f"Frame 1,{PLAIN[0]}", *(f",{row}" for row in PLAIN[1:]), "", ""),
    "numbered.csv": text("," + ",".join(map(str, range(64))), *(f"{i},{row}" for i, row in enumerate(PLAIN))),
    "named.csv": text(",".join(f"V{i}" for i in range(64)), *PLAIN),
    "kelvin.csv": text(*rows_of(SCENE + 273.15)),
    "fahrenheit.csv": text(*rows_of(SCENE * 1.8 + 32)),
    "irbis.txt": irbis_text(SCENE),
    "camera.irb": irb(SCENE),
    "plain.jpg": flir_jpeg(SCENE),
    "big-endian.jpg": flir_jpeg(SCENE, ">", "standard"),
    "swapped.jpg": flir_jpeg(SCENE, png="swapped"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_is_recognised_and_gives_the_same_temperatures(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    assert MODALITY.recognise(tmp_path / name) == Fit.CERTAIN
    np.testing.assert_allclose(celsius_of(tmp_path / name), SCENE, atol=0.005)


def test_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Left foot, °F"], [], *(SCENE * 1.8 + 32).tolist()):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert MODALITY.recognise(tmp_path / "a.xlsx") == Fit.CERTAIN
    np.testing.assert_allclose(celsius_of(tmp_path / "a.xlsx"), SCENE, atol=0.001)


def test_counts_need_their_scale(tmp_path, refusal, medseg):
    tifffile.imwrite(tmp_path / "a.tif", ((SCENE + 273.15) * 100).round().astype(np.uint16))
    assert "--kelvin-per-count" in refusal("thermal", tmp_path / "a.tif")
    result = medseg("thermal", tmp_path / "a.tif", "--kelvin-per-count", 0.01)
    assert result["mean"] == pytest.approx(SCENE.mean(), abs=0.005)


@pytest.mark.parametrize("mark", ["0", "NaN", "", "-9999"])
def test_a_removed_background_is_no_temperature(mark, tmp_path, medseg):
    body = Infant(shape=(48, 64)).mask()
    rows = (",".join(f"{value:.3f}" if value else mark for value in row) for row in SCENE * body)
    (tmp_path / "a.csv").write_bytes(text(*rows))
    result = medseg("thermal", tmp_path / "a.csv")
    assert (result["height"], result["width"], result["body"]["pixels"]) == (48, 64, body.sum())
    assert result["mean"] == pytest.approx(SCENE[body].mean(), abs=0.001)


def test_zero_is_kept_in_a_freezing_scene(tmp_path):
    (tmp_path / "a.csv").write_bytes(text(*rows_of((SCENE - 27).round(1))))
    assert np.isfinite(celsius_of(tmp_path / "a.csv")).all()


def test_a_wrong_emissivity_is_flagged_and_can_be_corrected(tmp_path, medseg):
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(SCENE, stored_emissivity=0.7))
    stored = medseg("thermal", tmp_path / "a.jpg")
    assert stored["max"] > SCENE.max() + 3 and "Emissivity 0.70" in stored["notices"][0]
    np.testing.assert_allclose(celsius_of(tmp_path / "a.jpg", emissivity=0.98), SCENE, atol=0.005)


BAD = {
    "photo.jpg": (cv2.imencode(".jpg", np.zeros((32, 32, 3), np.uint8))[1].tobytes(), "no temperatures"),
    "photo.png": (cv2.imencode(".png", np.zeros((32, 32), np.uint8))[1].tobytes(), "no temperatures"),
    "photo.tif": (cv2.imencode(".tif", np.zeros((32, 32), np.uint8))[1].tobytes(), "no temperatures"),
    "cut.jpg": (FILES["plain.jpg"][:4000], "cut off"),
    "cut.irb": (FILES["camera.irb"][:-9], "cut off"),
    "cut.csv": (FILES["plain.csv"][:-100], "cut off"),
    "cut.txt": (FILES["irbis.txt"].rsplit(b"\n", 3)[0], "cut off"),
    "packed.irb": (irb(SCENE, compression=1), "compressed"),
    "nothing.csv": (text(*rows_of(SCENE * np.nan)), "no pixel has a temperature"),
    "stray.csv": (text(*PLAIN[:9], "oops" + PLAIN[9][6:], *PLAIN[10:]), "Row 10 has text in column 1"),
    "table.csv": (text("name,age", *["Ann,3"] * 20), "thermogram"),
}


@pytest.mark.parametrize("name", BAD)
def test_refusals_name_the_cause(name, tmp_path, refusal):
    (tmp_path / name).write_bytes(BAD[name][0])
    assert BAD[name][1] in refusal("thermal", tmp_path / name)


def test_ordinary_tables_and_photographs_are_left_to_other_tabs(tmp_path):
    (tmp_path / "a.csv").write_bytes(text(*rows_of(np.random.default_rng(0).normal(30, 8, (40, 40)))))
    (tmp_path / "a.jpg").write_bytes(BAD["photo.jpg"][0])
    assert max(map(MODALITY.recognise, tmp_path.iterdir())) < Fit.POSSIBLE


def camera_celsius(content):
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "a").write_bytes(content)
        return celsius_of(path)


READERS = st.sampled_from(
    [
        (irb, camera_celsius),
        (flir_jpeg, camera_celsius),
        (lambda each: flir_jpeg(each, png="swapped"), camera_celsius),
    ]
)


@given(READERS, st.integers(8, 48), st.integers(8, 64), st.floats(-30, 40))
def test_binary_files_return_what_was_written(pair, height, width, shift):
    scene = SCENE[:height, :width] + shift
    np.testing.assert_allclose(pair[1](pair[0](scene)), scene, atol=0.01)


@given(READERS, st.floats(0, 1))
def test_a_cut_binary_file_is_refused_or_whole(pair, share):
    content = pair[0](SCENE)
    with suppress(UserError):
        np.testing.assert_allclose(pair[1](content[: int(share * len(content))]), SCENE, atol=0.01)


@given(READERS, st.dictionaries(st.integers(0, 320) | st.integers(0, 2000), st.integers(0, 255), max_size=12))
def test_a_damaged_binary_file_is_refused_or_gives_a_picture(pair, changes):
    content = bytearray(pair[0](SCENE))
    for place, value in changes.items():
        content[place] = value
    with suppress(UserError):
        celsius = pair[1](bytes(content))
        assert celsius.ndim == 2 and celsius.size <= len(content) and not np.isinf(celsius).any()


@pytest.mark.real_data
def test_real_files_match_other_readers(data):
    for name, expected in json.loads((data / "thermal" / "expected.json").read_text()).items():
        if "error" in expected:
            with pytest.raises(UserError, match="no temperatures"):
                celsius_of(data / "thermal" / name)
            continue
        celsius = celsius_of(data / "thermal" / name, kelvin_per_count=0.04)
        found = [np.nanmin(celsius), np.nanmean(celsius), np.nanmax(celsius)]
        assert list(celsius.shape) == expected["shape"], name
        assert found == pytest.approx([expected[key] for key in ("min", "mean", "max")], abs=0.05), name
    vendor = celsius_of(data / "thermal" / "csv" / "e40bx_reference_flirtools.csv")
    np.testing.assert_allclose(
        celsius_of(data / "thermal" / "flir" / "e40bx_reference.jpg"), vendor, atol=0.01
    )
