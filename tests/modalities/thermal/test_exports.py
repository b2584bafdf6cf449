"""Every exported number of a thermogram, against values worked out without MedSeg."""

import csv
import gc
import json
import os
import sys
import weakref

import cv2
import numpy as np
import pypdf
import pytest
import tifffile

from medseg_gui import thermal
from medseg_gui.core.errors import UserError
from medseg_gui.core.report import ReportOptions
from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.report.content import report
from medseg_gui.modalities.thermal.settings import Annotations
from tests.modalities.thermal.cameras import flir_jpeg, irbis_text
from tests.modalities.thermal.test_analysis import analysed, square

BODY = np.s_[10:70, 20:40]
SCENE = np.full((80, 60), 22, np.float32)
SCENE[BODY] = 30
SCENE[10:70, 30:40] = 36
"""An upright block on 22 °C, whose left half has 30 °C and whose right half 36 °C."""


def rows_in(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def numbers(values):
    found = {"min": values.min(), "mean": values.mean(), "max": values.max(), "sd": values.std()}
    return pytest.approx(found | {"pixels": values.size}, rel=1e-5)


def assert_figures(pdf, titles):
    """Each title is printed, on a page with something drawn."""
    pages = pypdf.PdfReader(pdf).pages
    for title in titles:
        page = next(page for page in pages if title in " ".join(page.extract_text().split()))
        strokes = sum(operator == b"l" for _, operator in page.get_contents().operations)
        assert len(page.images) or strokes > 100, title


def test_the_numbers_and_files_of_a_block(saved, medseg, tmp_path):
    out = tmp_path / "out"
    found = medseg("thermal", saved(SCENE), "--threshold", 25, "--sides", "axis", "--out", out)
    assert (found["body"].pop("hottest"), found["body"].pop("coldest")) == ([30.5, 10.5], [20.5, 10.5])
    assert found["body"] == pytest.approx({"min": 30, "mean": 33, "max": 36, "sd": 3, "pixels": 1200})
    assert {name: found[name] for name in found["body"]} == numbers(SCENE.astype(float))
    assert (found["height"], found["width"], found["threshold"]) == (80, 60, 25)
    assert found["contrast"] == 11 and not found["low_contrast"]  # Half the outline has 8, and half 14.
    assert found["asymmetry"] == pytest.approx(6, abs=0.05)
    np.testing.assert_allclose(found["axis"], [(30, 10), (30, 70)], atol=0.6)
    assert rows_in(out / "regions.csv")[1:] == [["Body", "30", "33", "36", "3", "1200"]]
    assert (cv2.imread(out / "mask.png", 0) == 255 * (SCENE > 25)).all()
    differences = tifffile.imread(out / "asymmetry.tif")
    assert (differences[15:65, 23:29] == -6).all() and (differences[15:65, 31:37] == 6).all()
    assert np.isnan(differences[SCENE < 25]).all()


def test_the_profile_runs_down_the_axis(saved, medseg, tmp_path):
    scene = np.full((80, 60), 22.0)
    scene[BODY] = 30 + np.arange(60)[:, None] / 10
    medseg("thermal", saved(scene), "--threshold", 25, "--out", tmp_path / "out")
    distance, celsius = np.array(rows_in(tmp_path / "out" / "profile.csv")[1:], float).T
    np.testing.assert_allclose(distance, np.arange(61), atol=0.5)
    np.testing.assert_allclose(celsius[1:-1], 30 + np.arange(1, 60) / 10, atol=0.11)


def test_regions_their_difference_and_agreement():
    scene = SCENE + np.random.default_rng(0).normal(0, 0.5, SCENE.shape).astype(np.float32)
    drawn = (
        square(25, 20, 10, "measure", name="A"),
        square(15, 40, 10, "measure", name="B"),
        square(20, 0, 20),
    )
    result = analysed(scene, Annotations(drawn), threshold=26)
    values = report(result.thermogram, result, ReportOptions("")).values
    first, second = scene[20:30, 25:35].astype(float), scene[40:50, 15:25].astype(float)
    assert [each.pop("name") for each in values["regions"]] == ["A", "B"]
    for each in values["regions"]:
        for point, key in ((each.pop("hottest"), "max"), (each.pop("coldest"), "min")):
            assert scene[int(point[1]), int(point[0])] == each[key]
    assert values["regions"] == [numbers(first), numbers(second)]
    difference = pytest.approx(first.mean() - second.mean(), abs=1e-4)
    assert values["differences"] == [{"first": "A", "second": "B", "difference": difference}]
    assert values["agreement"]["dice"] == pytest.approx(2 * 200 / (1200 + 400))
    on_body = analysed(scene, Annotations(drawn), threshold=26, body_only=True).regions[1]
    assert on_body.mean == pytest.approx(second[:, 5:].mean())


def test_the_camera_values_are_those_used(tmp_path):
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(SCENE))
    used = {"emissivity": 0.95, "distance": 2.5, "reflected": 24.0}
    assert thermal.analyse(tmp_path / "a.jpg", **used).values["camera"] == used


def test_the_pdf_states_the_camera_and_holds_no_photograph_unasked(medseg, tmp_path, application):
    photo = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8))[
        1
    ].tobytes()
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(SCENE, stored_emissivity=0.96, photo=photo))

    def exported(*options):
        out = tmp_path / f"out{len(options)}"
        medseg("thermal", tmp_path / "a.jpg", "--report", "--out", out, *options)
        assert not any(photo[-200:] in file.read_bytes() for file in out.glob("*.*"))
        pages = pypdf.PdfReader(out / "report.pdf").pages
        return " ".join(" ".join(page.extract_text().split()) for page in pages), sum(
            len(page.images) for page in pages
        )

    (text, pictures), (_, with_photo) = exported(), exported("--photo")
    assert "FLIR E00 0.96 0.00 22.00 22.00" in text and "0.96 (from the file)" in text
    assert with_photo > pictures and "Photograph" not in text


def test_the_pdf_holds_its_figures(saved, medseg, tmp_path, application):
    cv2.imwrite(tmp_path / "mask.png", np.uint8(255) * (SCENE > 32))
    options = "--method", "published", "--reference", tmp_path / "mask.png", "--sides", "axis", "--report"
    medseg("thermal", saved(SCENE), *options, "--out", tmp_path / "out")
    titles = ["Temperatures", "Asymmetry", "Histogram", "Profile", "Agreement with your outline"]
    assert_figures(tmp_path / "out" / "report.pdf", [*titles, "1. Min-max", "6. The 756 features"])


def test_a_course_has_each_pictures_mean_and_label_and_no_name(medseg, tmp_path):
    for name, warmer, time in (("Secret-a", 1, "12:30:00"), ("Secret-b", 0, "12:00:00")):
        (tmp_path / f"{name}.txt").write_bytes(irbis_text(SCENE + warmer, time))
    (tmp_path / "Secret.csv").write_text(
        "file,subject,label\nSecret-a.txt,Secret,ill\nSecret-b.txt,Secret,ill"
    )
    out, inputs = tmp_path / "out", sorted(tmp_path.glob("*.txt"))
    medseg(
        "thermal", *inputs, "--labels", tmp_path / "Secret.csv", "--threshold", 25, "--out", out, "--report"
    )
    later, earlier = (json.loads((out / each.stem / "result.json").read_bytes())["label"] for each in inputs)
    assert rows_in(out / "course.csv")[1:] == [["1", earlier, "0", "33"], ["1", later, "30", "34"]]
    for file in out.rglob("[!.]*.*"):
        if file.suffix == ".pdf":
            assert "Secret" not in "".join(page.extract_text() for page in pypdf.PdfReader(file).pages)
        assert file.name == "summary.csv" or b"Secret" not in file.read_bytes(), file


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems' file names are Unicode.")
def test_a_latin_1_name_opens_and_exports(saved, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    found = thermal.analyse(saved(SCENE, name), threshold=25, out=tmp_path / name)
    assert found.values["body"]["mean"] == 33 and (tmp_path / name / "mask.png").exists()


def test_every_writer_says_why_it_failed(tmp_path):
    resource = pytest.importorskip("resource")
    result, before = analysed(SCENE), resource.getrlimit(resource.RLIMIT_FSIZE)
    for name, write in report(result.thermogram, result, ReportOptions("")).files.items():
        with pytest.raises(OSError, match="too large"):
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (1000 if name.endswith("tif") else 20, before[1]))
                write(tmp_path / name)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_script_takes_an_array():
    found = thermal.analyse(SCENE, threshold=25, sides="axis")
    assert (found.arrays["temperatures"] == SCENE).all() and (found.arrays["mask"] == (SCENE > 25)).all()
    assert found.arrays["asymmetry"][40, 35] == 6 and found.tables["regions"][0]["SD °C"] == 3
    counts = np.round((SCENE + 273.15) * 100).astype(np.uint16)
    assert thermal.analyse(counts, kelvin_per_count=0.01).values["max"] == pytest.approx(36, abs=0.001)
    with pytest.raises(UserError, match="height, width"):
        thermal.analyse(np.zeros((3, 2, 20, 20)))


def test_a_dropped_result_frees_its_data():
    found = thermal.analyse(Infant().celsius())
    held = [weakref.ref(each) for each in (found._session.data, found._session.result.celsius)]
    del found
    gc.collect()
    assert [each() for each in held] == [None, None]


@pytest.mark.real_data
def test_script_and_command_agree(data, medseg):
    path = min((data / "thermal" / "flir").glob("*.jpg"))
    assert thermal.analyse(path, emissivity=0.98).values == medseg("thermal", path, "--emissivity", 0.98)
