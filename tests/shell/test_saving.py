"""Nothing that the user did is lost."""

import errno
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from medseg_gui.core import workspace
from medseg_gui.core.regions import Region
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.cardiac import pipeline
from medseg_gui.widgets.forms import dialogs
from tests import driving

REGIONS = (Region(((8, 8), (24, 8), (24, 24)), name="<b>=A1"),)


@pytest.fixture
def working(window, movie, tmp_path, monkeypatch):
    """A window with unsaved work, which Save writes to work.medseg."""
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "работа.medseg")
    driving.drop(window, movie)
    window.tab.host.annotate("Draw", replace(window.tab.host.annotations, regions=REGIONS))
    driving.settle(window)
    return window


def regions(window):
    return window.tab.host.study.source.annotations["regions"]


def test_save_and_reopen(working, open_window):
    assert working.isWindowModified()
    driving.key(working, Qt.Key.Key_S, driving.CONTROL)
    assert not working.isWindowModified() and "работа" in working.windowTitle()
    second = open_window()
    driving.drop(second, second.preferences.recent[0])
    assert regions(second) == REGIONS
    assert second.tab.workbench.answer.summary == working.tab.workbench.answer.summary


def test_closing_asks_only_when_there_is_work(working, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    assert not working.close()
    working.document.history.undo()
    assert working.close()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES], ids=["full disk", "read-only folder"])
def test_a_failed_save_keeps_the_old_file_and_the_work(code, working, tmp_path, monkeypatch):
    def fail(path, content):
        with path.open("wb") as stream:
            stream.write(content[:10])
        raise OSError(code, os.strerror(code))

    working.saving.save()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    working.tab.host.set_settings(replace(working.tab.host.settings, bias=0.5))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fail)
        driving.press(working, "Save")
    assert f"Not saved. работа.medseg: {os.strerror(code)}" in driving.notices(working)[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".bak"} == before
    assert working.isWindowModified() and working.saving.save()


def test_work_is_offered_after_a_kill_in_the_middle_of_an_autosave(open_window, movie):
    code = """
import os, pathlib, sys
from PySide6.QtWidgets import QApplication
from medseg_gui.shell.window import MainWindow
from medseg_gui.modalities.cardiac import pipeline
from tests import driving
application = QApplication([])
window = MainWindow()
driving.drop(window, sys.argv[1])
window.tab.host.change_settings({"bias": 0.5})
driving.wait_until(window.saving.autosave_path.exists)
pathlib.Path.write_bytes = lambda path, content: (path.write_text("{"), os._exit(9))
window.tab.host.change_settings({"bias": 0.75})
application.exec()
"""
    root = Path(__file__).parents[2]
    assert (
        subprocess.run([sys.executable, "-c", code, movie], cwd=root, check=False, timeout=120).returncode
        == 9
    )
    window = open_window()
    assert not window.tab.host.study.sources
    driving.press(window, "Recover")
    driving.settle(window)
    assert window.tab.analyser.result.settings.bias == 0.5 and window.isWindowModified()


def test_a_second_copy_leaves_the_first_ones_autosave_alone(working, open_window):
    working.saving.autosave()
    driving.settle(working)
    second = open_window()
    assert not driving.notices(second)
    second.close()
    assert workspace.load(working.saving.autosave_path, MODALITIES).studies == {
        "cardiac": working.tab.host.study
    }


def test_a_save_never_overwrites_what_another_copy_saved(working, open_window):
    working.saving.save()
    second = open_window()
    driving.drop(second, working.document.path)
    second.tab.host.set_settings(replace(second.tab.host.settings, bias=0.125))
    assert second.saving.save()
    assert not working.saving.save() and "another program" in driving.notices(working)[0]
    assert workspace.load(working.document.path, MODALITIES).studies["cardiac"].settings.bias == 0.125


@pytest.mark.parametrize("name", ["bad.npy", "bad.medseg", "bad.xyz"])
def test_a_bad_file_loses_no_open_work(name, working, tmp_path):
    (tmp_path / name).write_bytes(b"\x93NUMPY\0\1" if name.endswith("npy") else b"\0\1\2")
    before = working.tab.host.study
    driving.drop(working, tmp_path / name)
    assert name in driving.notices(working)[0]
    assert working.tab.host.study == before and working.tab.analyser.result


def test_a_lost_source_can_be_found_again_and_a_change_is_reported(
    working, open_window, movie, tmp_path, monkeypatch
):
    working.saving.save()
    working.saving.start_new()
    driving.settle(working)
    elsewhere = tmp_path / "far" / "away" / "heart.npy"
    elsewhere.parent.mkdir(parents=True)
    np.save(elsewhere, np.load(movie)[:100])
    movie.unlink()
    monkeypatch.setattr(dialogs, "file_to_open", lambda *_: elsewhere)
    window = open_window()
    driving.drop(window, tmp_path / "работа.medseg")
    assert "no such file" in driving.notices(window)[0]
    driving.press(window, "Find it…")
    driving.settle(window)
    assert regions(window) == REGIONS and len(window.tab.analyser.data) == 100
    assert "heart.npy has changed" in driving.notices(window)[0]


def test_an_unexpected_error_is_logged_without_patient_data(working, home, monkeypatch):
    def fail(*_):
        raise KeyError("record 4711")

    monkeypatch.setattr(pipeline, "masks_of", fail)
    working.tab.host.set_settings(replace(working.tab.host.settings, bias=0.5))
    driving.settle(working)
    log = (home / "errors.log").read_text()
    (home / "errors.log").unlink()
    assert "KeyError" in log and "pipeline.py" in log and "4711" not in log and "heart" not in log
    assert "Your work is intact" in driving.notices(working)[0]
    assert working.saving.save()
