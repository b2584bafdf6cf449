import csv
import ctypes
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from medseg_gui import __version__
from medseg_gui.cli import main
from medseg_gui.core.errors import UserError
from medseg_gui.shell import preflight

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only X11 can lack a display")


def run_without_display(*arguments, **variables):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    command = [sys.executable, "-m", "medseg_gui", *map(str, arguments)]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True, check=False)


def test_version():
    assert __version__ in run_without_display("--version").stdout


@on_linux
def test_without_a_display_it_says_what_to_do():
    finished = run_without_display()
    assert (
        finished.returncode == 1 and "no display" in finished.stderr and "medseg cardiac" in finished.stderr
    )


@on_linux
def test_missing_libraries_are_named_with_the_line_to_run(monkeypatch):
    def load(name):
        if "cursor" in name:
            raise OSError

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setattr(os, "environ", {"DISPLAY": ":0"})
    with pytest.raises(UserError, match="apt-get install libxcb-cursor0 "):
        preflight.check_window()


def test_a_report_needs_no_display(qapp, movie, tmp_path):
    assert run_without_display("cardiac", movie, "--out", tmp_path / "out", "--report").returncode == 0
    assert (tmp_path / "out" / "report.pdf").read_bytes().startswith(b"%PDF")


def test_many_files_get_a_folder_and_a_row_each_despite_a_bad_one(movie, tmp_path, capsys):
    (tmp_path / "other").mkdir()
    twin, bad = tmp_path / "other" / movie.name, tmp_path / "=bad.npy"
    np.save(twin, np.load(movie)[:100])
    bad.write_bytes(movie.read_bytes()[:999])
    assert main(["cardiac", str(movie), str(bad), str(twin), "--out", str(tmp_path / "out")]) == 1
    rows = list(
        csv.DictReader((tmp_path / "out" / "summary.csv").read_text(encoding="utf-8-sig").splitlines())
    )
    assert [row["sample"] for row in rows] == [f"{tmp_path.name}-heart", "'=bad", "other-heart"]
    assert [bool(row["error"]) for row in rows] == [False, True, False]
    assert (tmp_path / "out" / "other-heart" / "masks.tif").exists()
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_batch_resumes_but_redoes_what_has_changed(movie, tmp_path, medseg):
    second = tmp_path / "second.npy"
    np.save(second, np.load(movie)[:100])
    masks = [tmp_path / "out" / name / "masks.tif" for name in ("heart", "second")]

    def run(*options):
        results = medseg("cardiac", movie, second, "--out", tmp_path / "out", *options)
        return results, (tmp_path / "out" / "summary.csv").read_bytes(), [m.stat().st_mtime_ns for m in masks]

    first = run()
    masks[1].unlink()
    resumed = run()
    assert resumed[:2] == first[:2]
    assert resumed[2][0] == first[2][0] and resumed[2][1] != first[2][1]
    assert run("--bias", 0.5)[2][0] != first[2][0]


def test_an_input_is_never_overwritten(movie, tmp_path, medseg, refusal):
    medseg("cardiac", movie, "--out", tmp_path)
    before = (tmp_path / "masks.tif").read_bytes()
    line = refusal("cardiac", movie, "--bias", 1, "--reference", tmp_path / "masks.tif", "--out", tmp_path)
    assert "would be overwritten" in line and (tmp_path / "masks.tif").read_bytes() == before


@pytest.mark.parametrize("value", ["1.5", "nan"])
def test_a_setting_out_of_range_is_refused(value, movie, refusal):
    assert "--discount" in refusal("cardiac", movie, "--discount", value)


def test_an_option_that_lists_places_may_be_repeated(medseg, tmp_path):
    picture = np.full((60, 90), 30, np.uint8)
    picture[20:40, 10:30] = picture[20:40, 60:80] = 220
    cv2.imwrite(tmp_path / "two.png", picture)
    repeated = medseg("image", tmp_path / "two.png", "--point", "20,30", "--point", "70,30")
    assert repeated == medseg("image", tmp_path / "two.png", "--point", "20,30;70,30")
