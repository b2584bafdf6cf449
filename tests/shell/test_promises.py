"""In the window, a sample's work, name and results stay its own."""

import json
import shutil
import threading
from dataclasses import replace

import cv2
import numpy as np
import pypdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QMessageBox

from medseg_gui.core import workspace
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.regions import Region
from medseg_gui.modalities import MODALITIES
from medseg_gui.shell.batch_dialog import BatchPlan
from medseg_gui.shell.export_dialog import ExportDialog
from medseg_gui.widgets.forms import dialogs
from tests import driving

REGIONS = (Region(((5, 5), (25, 5), (25, 25))),)


def result_in(folder):
    return json.loads((folder / "result.json").read_bytes())


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages).split())


def draw(window):
    window.tab.host.annotate("Draw", replace(window.tab.host.annotations, regions=REGIONS))
    driving.settle(window)


def type_in(window, name, text):
    box = window.tab.workbench.form.controls[name].box
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text + "\r")
    driving.settle(window)
    return box


@pytest.fixture
def answers(monkeypatch):
    """Answers "Save your work first?" with Cancel, and counts how often it was asked."""
    asked = []
    monkeypatch.setattr(
        QMessageBox, "question", lambda *_: asked.append(1) or QMessageBox.StandardButton.Cancel
    )
    return asked


@pytest.fixture
def frames(movie, tmp_path):
    def write(offset):
        for number, frame in enumerate(np.load(movie)[offset : offset + 60]):
            cv2.imwrite(tmp_path / "frames" / f"{number}.png", frame.astype(np.uint16))
        return tmp_path / "frames"

    (tmp_path / "frames").mkdir()
    return write


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_source_that_changes_stops_the_export_and_the_next_report_says_so(
    kind, window, movie, frames, tmp_path
):
    source = movie if kind == "file" else frames(0)
    driving.drop(window, source)
    before = window.tab.analyser.data
    if kind == "file":
        np.save(tmp_path / "other.npy", np.load(movie)[:100])
        (tmp_path / "other.npy").replace(movie)
    else:
        frames(17)
    driving.export(window, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert any("nothing was exported" in text for text in driving.notices(window))
    assert window.tab.analyser.result and window.tab.analyser.data is not before

    driving.export(window, tmp_path / "out")
    result = result_in(tmp_path / "out")
    assert result["sha256"] == fingerprint(source) and result["frames"] == len(window.tab.analyser.data)
    assert "has changed since" in result["notices"][0] and source.name not in result["notices"][0]
    assert "has changed since" in pdf_text(tmp_path / "out" / "report.pdf")


def test_a_changed_file_is_reloaded_unasked_and_can_be_accepted(window, movie, tmp_path):
    driving.drop(window, movie)
    np.save(tmp_path / "other.npy", np.load(movie)[:100])
    (tmp_path / "other.npy").replace(movie)
    driving.wait_until(lambda: len(window.tab.analyser.data or ()) == 100)
    driving.settle(window)
    driving.press(window, "They still fit")
    driving.export(window, tmp_path / "out")
    assert not any("has changed" in text for text in result_in(tmp_path / "out")["notices"])


def test_repeating_a_workspace_on_a_changed_source_says_so_in_the_result(window, movie, tmp_path, medseg):
    driving.drop(window, movie)
    workspace.save(window.document.snapshot("cardiac"), tmp_path / "work.medseg")
    np.save(tmp_path / "other.npy", np.load(movie)[:100])
    (tmp_path / "other.npy").replace(movie)
    assert "has changed since" in medseg("run", tmp_path / "work.medseg")["notices"][0]


def test_the_label_is_a_code_until_file_names_are_chosen_which_is_remembered(open_window, movie, tmp_path):
    window = open_window()
    driving.drop(window, movie)
    item, code = window.tab.workbench.files.list.item(0), "S-" + fingerprint(movie)[:8].upper()
    assert (item.text(), item.data(Qt.ItemDataRole.UserRole)) == ("heart.npy", code)
    driving.export(window, tmp_path / "coded")
    assert result_in(tmp_path / "coded")["label"] == code and not window.isWindowModified()

    driving.click(window.export_button)
    dialog = next(each for each in window.findChildren(ExportDialog) if each.isVisible())
    dialog.file_names.click()
    assert dialog.sample.text() == "heart"
    dialog.folder.setText(str(tmp_path / "named"))
    driving.press(dialog, "Export")
    driving.settle(window)
    assert result_in(tmp_path / "named")["label"] == "heart"
    later = open_window()
    driving.drop(later, movie)
    assert later.tab.host.label() == "heart"


def test_samples_are_labelled_in_the_list_or_from_a_table(window, movie, tmp_path, monkeypatch):
    (tmp_path / "B").mkdir()
    driving.drop(window, movie, shutil.copy(movie, tmp_path / "B"))
    files = window.tab.workbench.files.list
    assert [files.item(row).text() for row in range(2)] == [f"{tmp_path.name}/heart.npy", "B/heart.npy"]
    files.editItem(files.item(0))
    QTest.keyClicks(files.findChild(QLineEdit), "Day 1")
    QTest.keyClick(files.findChild(QLineEdit), Qt.Key.Key_Return)
    driving.settle(window)
    (tmp_path / "labels.csv").write_text("file,label\nB/heart.npy,Day 2\n")
    monkeypatch.setattr(dialogs, "file_to_open", lambda *_: tmp_path / "labels.csv")
    window.tab.host.choose_label_table()
    driving.settle(window)
    driving.export(window, tmp_path / "out", every_file=True)
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*/")) == ["Day 1", "Day 2"]
    assert "heart" not in (tmp_path / "out" / "summary.csv").read_text(encoding="utf-8")


def test_closing_a_file_keeps_its_work(open_window, movie, tmp_path, monkeypatch, answers):
    window, path = open_window(), tmp_path / "work.medseg"
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: path)
    driving.drop(window, movie)
    draw(window)
    driving.key(window, Qt.Key.Key_W, driving.CONTROL)
    driving.key(window, Qt.Key.Key_Q, driving.CONTROL)
    assert answers and window.isVisible()
    driving.drop(window, movie)
    assert window.tab.host.annotations.regions == REGIONS

    driving.key(window, Qt.Key.Key_S, driving.CONTROL)
    first = path.read_bytes()
    for pressed in (Qt.Key.Key_W, Qt.Key.Key_S, Qt.Key.Key_S):
        driving.key(window, pressed, driving.CONTROL)
    assert (tmp_path / "work.medseg.bak").read_bytes() == first != path.read_bytes()
    for saved in (path, tmp_path / "work.medseg.bak"):
        later = open_window()
        driving.drop(later, saved)
        assert later.tab.host.annotations.regions == REGIONS


def test_another_recording_under_a_closed_files_name_gets_none_of_its_work(window, movie, tmp_path):
    driving.drop(window, movie)
    draw(window)
    window.tab.host.rename_source(0, "First patient")
    window.tab.host.close_source(0)
    driving.settle(window)
    np.save(movie, np.load(movie)[:100])
    driving.drop(window, movie)
    assert not window.tab.host.study.source.is_worked_on and not driving.notices(window)


def test_apply_to_a_folder_uses_the_work_on_its_files(window, movie, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    for length in (100, 110, 120):
        np.save(tmp_path / "in" / f"{length}.npy", np.load(movie)[:length])
    for length, rate in ((100, 250), (110, 400)):
        driving.drop(window, tmp_path / "in" / f"{length}.npy")
        draw(window)
        window.tab.host.change_settings({"fps": rate})
    driving.settle(window)
    window.tab.host.close_source(0)
    folders = [tmp_path / "in", tmp_path / "out"]
    monkeypatch.setattr(dialogs, "folder", lambda *_: folders.pop(0))
    window.choose_batch()
    driving.settle(window)
    plan = window.findChild(BatchPlan)
    assert ["250 frames/s" in row[2] for row in plan.table.table.rows] == [True, False, False]
    plan.calibrations["fps"].box.selectAll()
    QTest.keyClicks(plan.calibrations["fps"].box, "500\r")
    assert plan.isVisible()
    driving.press(plan, "Apply")
    driving.settle(window)
    results = [result_in(tmp_path / "out" / str(length)) for length in (100, 110, 120)]
    assert [(each["fps"], bool(each["agreement"])) for each in results] == [
        (250, True),
        (400, True),
        (500, False),
    ]


def test_writes_queue_and_neither_escape_nor_quitting_drops_one(window, movie, tmp_path):
    driving.drop(window, movie)
    gate, written = threading.Event(), []

    def write(number):
        window.tab.host.write(
            "Writing", tmp_path, lambda p: gate.wait() and (p.check() or number), written.append
        )

    for number in range(3):
        write(number)
    for name in ("table", "cardiac"):
        window.show_tab(name)
        driving.key(window, Qt.Key.Key_Escape)
    window.close()
    assert window.isVisible()
    gate.set()
    driving.wait_until(lambda: not window.isVisible())
    assert written == [0, 1, 2]


def test_a_cancelled_write_says_so(window, tmp_path):
    window.tab.host.write("Exporting", tmp_path, lambda p: p.cancelled.wait() and p.check(), print)
    driving.wait_until(window.status.cancel.isVisible)
    driving.click(window.status.cancel)
    driving.settle(window)
    assert driving.notices(window) == ["Exporting was cancelled before it had finished."]


def test_the_laboratorys_settings_are_remembered_and_typed_as_printed(open_window, examples, tmp_path):
    window, source = open_window(), examples(MODALITIES[1])[0]
    driving.drop(window, source.path, source.settings["library"])
    window.tab.workbench.form.sections["Laboratory"].heading.click()
    assert type_in(window, "required_cells", "500,000").text() == "500,000"
    type_in(window, "required_cells", "600.000")
    assert window.tab.host.settings.required_cells == 500_000 and "could mean" in driving.notices(window)[-1]
    window.tab.host.change_settings({"medians": True})
    window.preferences.letterhead = "Haematology Laboratory\nSecond floor"

    later = open_window()
    driving.drop(later, source.path)
    settings = later.tab.host.settings
    assert (settings.required_cells, settings.library, settings.medians) == (
        500_000,
        source.settings["library"],
        False,
    )
    assert not later.isWindowModified()
    driving.export(later, tmp_path / "out")
    assert "Haematology Laboratory Second floor" in pdf_text(tmp_path / "out" / "report.pdf")


@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_a_click_in_a_view_takes_the_keyboard(modality, window, examples):
    window.show_tab(modality.name)
    window.tab.analyser.open(lambda: examples(modality)[:1])
    driving.settle(window)
    workbench = window.tab.workbench
    box = next(
        each.box for each in workbench.form.controls.values() if each.isVisible() and hasattr(each, "slider")
    )
    for across, down in ((0.5, 0.5), (0.7, 0.9), (0.5, 0.99), (0.99, 0.3)):
        box.setFocus()
        at = workbench.view.rect().topLeft()
        at.setX(round(across * workbench.view.width()))
        at.setY(round(down * workbench.view.height()))
        QTest.mouseClick(window.windowHandle(), driving.LEFT, driving.PLAIN, workbench.view.mapTo(window, at))
        assert not box.hasFocus()


def test_the_report_is_printed(window, movie, tmp_path, monkeypatch):
    def choose(dialog):
        dialog.printer().setOutputFormat(QPrinter.OutputFormat.PdfFormat)
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", choose)
    driving.drop(window, movie)
    driving.key(window, Qt.Key.Key_P, driving.CONTROL)
    driving.settle(window)
    assert fingerprint(movie) in pdf_text(tmp_path / "printed.pdf")
