import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QFileOpenEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QTextBrowser

from medseg_gui.shell.app import FileOpener
from medseg_gui.shell.batch_dialog import BatchResults
from medseg_gui.widgets.forms import dialogs
from tests import driving


@pytest.fixture
def movies(movie, tmp_path):
    folder = tmp_path / "movies"
    folder.mkdir()
    for frames in (100, 110, 120):
        np.save(folder / f"{frames}.npy", np.load(movie)[:frames])
    return folder


def test_the_example_opens_and_is_called_synthetic(window):
    assert "MedSeg" in window.windowTitle() and not window.export_button.isEnabled()
    driving.press(window, "Try the example")
    driving.settle(window)
    assert "Synthetic" in window.tab.workbench.answer.summary.notices[0].text


def test_a_folder_opens_as_several_files_that_are_chosen_closed_and_exported(window, movies, tmp_path):
    driving.drop(window, movies)
    files = window.tab.workbench.files.list
    driving.click(files.viewport(), files.visualItemRect(files.item(1)).center())
    driving.settle(window)
    assert len(window.tab.analyser.data) == 110
    driving.key(window, Qt.Key.Key_W, driving.CONTROL)
    driving.export(window, tmp_path / "out", every_file=True)
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*/")) == ["100", "120"]
    assert (tmp_path / "out" / "summary.csv").exists()


def test_a_typed_value_applies_and_resets(window, movie):
    driving.drop(window, movie)
    control = window.tab.workbench.form.controls["discount"]
    control.box.setFocus()
    control.box.selectAll()
    QTest.keyClicks(control.box, "0,45")
    driving.key(window, Qt.Key.Key_Return)
    assert window.tab.host.study.settings.discount == 0.45
    driving.key(window, Qt.Key.Key_Z, driving.CONTROL)
    assert window.tab.host.study.settings.discount == 0.9
    window.document.history.redo()
    driving.click(control.reset)
    assert window.tab.host.study.settings.discount == 0.9


def test_an_export_straight_after_an_edit_has_that_edit(window, movie, tmp_path):
    driving.drop(window, movie)
    window.tab.host.set_settings(replace(window.tab.host.settings, bias=0.9))
    driving.export(window, tmp_path / "out")
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    assert result["settings"]["bias"] == 0.9
    assert result["median_duration"] == pytest.approx(window.tab.workbench.answer.summary.metrics[0].value)


def test_dropping_and_closing_while_jobs_run(window, movies):
    for path in sorted(movies.iterdir()):
        driving.drop(window, path, wait=False)
    driving.wait_until(lambda: len(window.tab.host.study.sources) == 3)
    window.tab.host.set_settings(replace(window.tab.host.settings, method="published"))
    window.tab.host.close_source(window.tab.host.study.current)
    driving.settle(window)
    assert window.tab.analyser.result.recording.path == window.tab.host.study.source.path


def test_cancelling_leaves_no_stale_result_and_can_be_retried(window, movie):
    driving.drop(window, movie)
    window.tab.host.set_settings(replace(window.tab.host.settings, method="published"))
    driving.key(window, Qt.Key.Key_Escape)
    driving.settle(window)
    assert not window.tab.workbench.answer.summary.metrics
    driving.press(window, "Try again")
    driving.settle(window)
    assert window.tab.analyser.result.settings.method == "published" and not driving.notices(window)


def test_settings_are_applied_to_a_folder_and_a_row_opens_its_file(
    window, movie, movies, tmp_path, monkeypatch
):
    answers = [movies, tmp_path / "out"]
    monkeypatch.setattr(dialogs, "folder", lambda *_: answers.pop(0))
    driving.drop(window, movie)
    window.tab.host.set_settings(replace(window.tab.host.settings, bias=0.5))
    driving.key(window, Qt.Key.Key_B, driving.CONTROL)
    driving.settle(window)
    driving.press(window, "Apply")
    driving.settle(window)
    assert json.loads((tmp_path / "out" / "120" / "result.json").read_bytes())["settings"]["bias"] == 0.5
    table = window.findChild(BatchResults).table
    driving.click(table.viewport(), table.visualRect(table.model().index(2, 0)).center())
    driving.settle(window)
    assert len(window.tab.analyser.data) == 120


def test_help_shows_the_tabs_page_with_its_picture(window):
    driving.key(window, Qt.Key.Key_F1)
    browser = window.findChild(QTextBrowser)
    assert browser.toPlainText().startswith(window.tab.modality.title)
    assert (
        browser.loadResource(QTextDocument.ResourceType.ImageResource, QUrl("images/cardiac.png")).width()
        > 800
    )


def test_a_file_name_is_never_read_as_markup(window, movie, tmp_path):
    driving.drop(window, shutil.copy(movie, tmp_path / "R&D &amp; 心臓.npy"))
    assert window.tab.workbench.files.list.item(0).text() == "R&D &amp; 心臓.npy"
    assert window.document.history.undoText() == "Open R&&D &&amp; 心臓"


def test_files_from_the_dock_or_the_finder_open(window, movies):
    opener = FileOpener(window)
    for path in movies.iterdir():
        assert opener.eventFilter(window, QFileOpenEvent(str(path)))
    driving.wait_until(lambda: len(window.tab.host.study.sources) == 3)
    driving.settle(window)


def test_file_choosers_start_beside_the_file_on_screen(window, movie, monkeypatch):
    started = []
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: started.append(dialog.directory().path()))
    driving.drop(window, movie)
    dialogs.file_to_save(window.tab.workbench.view, "Save", Path("model.json"))
    assert [Path(each).resolve() for each in started] == [movie.parent.resolve()]


def test_a_tool_takes_its_hint_back(window, movie):
    driving.drop(window, movie)
    tool = window.tab.workbench.view.player.regions.buttons["Outline"]
    driving.click(tool)
    assert "Click the corners" in window.status.pointer.text()
    driving.click(tool)
    assert not window.status.pointer.text()


def test_undo_takes_back_entered_text_while_its_box_has_the_focus(window, movie):
    driving.drop(window, movie)
    form = window.tab.workbench.form
    form.sections["Recording"].heading.setChecked(True)
    form.controls["frames"].box.setFocus()
    QTest.keyClicks(form.controls["frames"].box, "10:100\r")
    assert window.tab.host.settings.frames == "10:100"
    driving.key(window, Qt.Key.Key_Z, driving.CONTROL)
    assert not window.tab.host.settings.frames
