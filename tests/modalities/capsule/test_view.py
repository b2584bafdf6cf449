from dataclasses import replace

import numpy as np
import pypdf
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QApplication

from medseg_gui.core import workspace
from medseg_gui.formats.video import frames_of, open_capture
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding, Pointer
from medseg_gui.modalities.capsule.settings import Label
from tests import driving


@pytest.fixture
def view(window, video):
    window.show_tab("capsule")
    driving.drop(window, video)
    return window.tab.workbench.view


def landmarks(window):
    driving.settle(window)
    return window.tab.analyser.result.landmarks


def test_the_frame_shown_is_the_frame_numbered(window, view, video):
    frames = list(frames_of(open_capture(video)))
    driving.click(view.bar, QPoint(round(view.bar.across(200.5)), 40))
    driving.key(window, Qt.Key.Key_Left)
    assert view.timeline.frame == 199 and view.legend.text() == "Frame 200 · Small bowel (unsure)"
    assert np.array_equal(view.player.viewer._picture.values, frames[199][..., ::-1])
    assert not view.player.viewer.for_export(view.player.viewer._picture.values)[:9, :40].any()
    view.timeline.speed.setCurrentIndex(0)
    driving.key(window, Qt.Key.Key_Space)
    driving.wait_until(lambda: view.timeline.frame < 195)


def test_dragging_a_landmark_confirms_it_in_one_step(window, view):
    window.tab.host.set_settings(replace(window.tab.host.settings, fps=2.0))
    driving.drag(view.bar, *(QPoint(round(view.bar.across(frame)), 6) for frame in (80, 90, 100.5)))
    moved = landmarks(window)[1]
    assert (moved.frame, moved.automatic, moved.confirmed) == (100, 80, True)
    assert window.tab.workbench.answer.summary.agreement[0].text == "20 frames (0:00:10) later"
    window.document.history.undo()
    assert landmarks(window)[1].frame == 80 and not landmarks(window)[1].confirmed


def test_candidates_are_shown_and_confirmed(window, view):
    second = landmarks(window)[1].candidates[1]
    assert not any(picture.icon().isNull() for picture in view.candidates.pictures)
    driving.click(view.candidates.accept[1])
    assert landmarks(window)[1].frame == second == view.timeline.frame
    view.candidates.tabs.setCurrentIndex(2)
    driving.click(view.candidates.never)
    driving.settle(window)
    assert window.tab.workbench.answer.summary.metrics[0].text == "Caecum not reached"


def test_a_study_that_starts_in_the_stomach_offers_its_first_frame_first(window, tmp_path):
    window.show_tab("capsule")
    driving.drop(window, SyntheticStudy([(1, 70), (2, 200)], seed=5).write(tmp_path / "late.avi"))
    panel = window.tab.workbench.view.candidates
    panel.tabs.setCurrentIndex(0)
    driving.click(panel.accept[0])
    assert (landmarks(window)[0].frame, landmarks(window)[0].confirmed) == (0, True)


def test_a_label_solves_the_rest_again(window, view):
    view.timeline.go_to(300)
    driving.key(window, Qt.Key.Key_3)
    assert landmarks(window)[2].frame > 300


def test_quick_view_skips_but_keeps_red_frames(window, view):
    driving.key(window, Qt.Key.Key_R)
    red = view.timeline.frame
    assert red in range(150, 153)
    driving.key(window, Qt.Key.Key_Home)
    driving.key(window, Qt.Key.Key_Q)
    seen = set()
    for _ in range(300):
        view.timeline.step(1)
        seen.add(view.timeline.frame)
    assert red in seen and 40 < len(seen) < 280 and max(seen) > 385


def test_marks_are_saved_and_removed(window, view, tmp_path):
    view.timeline.go_to(42)
    driving.key(window, Qt.Key.Key_D)
    driving.key(window, Qt.Key.Key_B)
    QTest.keyClicks(window.focusWidget(), "<b>bad ulcer 2")
    driving.key(window, Qt.Key.Key_Return)
    driving.settle(window)
    workspace.save(window.document.snapshot("capsule"), tmp_path / "w.medseg")
    saved = workspace.load(tmp_path / "w.medseg", MODALITIES).studies["capsule"]
    marks = saved.inputs(saved.source).annotations
    assert marks.bookmarks == (CapsuleFinding(42, "<b>bad ulcer 2"),) and marks.confirmations[0].frame == 42
    view.marks.list.setCurrentRow(0)
    driving.click(view.marks.remove)
    assert not landmarks(window)[1].confirmed


def test_a_digit_after_a_click_on_the_bar_labels_a_frame_and_leaves_the_rate(window, view):
    rate = next(
        box for box in window.tab.findChildren(QAbstractSpinBox) if box.accessibleName() == "Capture rate"
    )
    driving.click(rate)
    rate.selectAll()
    QTest.keyClicks(window.focusWidget(), "2")
    driving.click(view.bar, QPoint(round(view.bar.across(200.5)), 40))
    driving.key(window, Qt.Key.Key_3)
    driving.settle(window)
    assert window.tab.host.annotations.labels == (Label(200, "small_bowel"),)
    assert window.tab.host.settings.fps == 2
    assert window.tab.analyser.result.transit(1) == (200, 100)


def test_the_view_fits_a_small_screen(view):
    assert view.minimumSizeHint().width() <= 540 and view.minimumSizeHint().height() <= 400


def test_quad_view_turns_by_four_and_the_bar_keeps_what_was_seen(window, view):
    view.panes.setCurrentText("Quad")
    view.timeline.go_to(100)
    at, down = QPointF(20, 20), QPoint(0, -120)
    wheel = QWheelEvent(
        at, at, QPoint(), down, Qt.MouseButton.NoButton, driving.PLAIN, Qt.NoScrollPhase, False
    )
    QApplication.sendEvent(view.player, wheel)
    assert list(view.player.grid.frames) == [104, 105, 106, 107]
    assert np.flatnonzero(view.bar.seen).tolist() == [*range(4), *range(100, 108)]


def test_what_was_seen_is_saved_and_outlasts_an_undo(window, view, tmp_path):
    driving.key(window, Qt.Key.Key_D)
    driving.settle(window)
    for frame in range(100, 160):
        view.timeline.go_to(frame)
    window.document.history.undo()
    driving.settle(window)
    result = window.tab.analyser.result
    driving.wait_until(lambda: window.tab.host.annotations.seen)
    assert window.tab.analyser.result is result and not window.tab.host.annotations.confirmations
    workspace.save(window.document.snapshot("capsule"), tmp_path / "w.medseg")
    window.document.restore(workspace.Workspace({}), None)
    driving.settle(window)
    window.document.restore(workspace.load(tmp_path / "w.medseg", MODALITIES), None)
    driving.settle(window)
    assert np.flatnonzero(window.tab.workbench.view.bar.seen).tolist() == [0, *range(100, 160)]


def test_another_workspace_of_the_same_study_has_its_own_seen_line(window, view):
    unread = window.document.snapshot("capsule")
    for frame in range(100, 160):
        view.timeline.go_to(frame)
    driving.wait_until(lambda: window.tab.host.annotations.seen)
    window.document.restore(unread, None)
    driving.settle(window)
    assert np.flatnonzero(view.bar.seen).tolist() == [0]


def test_a_landmark_is_found_on_the_mosaic_and_confirmed_ones_give_their_room_back(window, view):
    driving.click(view.candidates.seek)
    while view.finder.isVisible():
        grid = view.finder.grid
        tile = next(place for place, frame in enumerate(grid.frames) if frame >= 93)
        driving.click(grid, grid.cells()[tile].center().toPoint())
    assert landmarks(window)[1].frame == view.timeline.frame == 93 and view.candidates.isVisible()
    for frame, key in ((10, Qt.Key.Key_G), (280, Qt.Key.Key_C)):
        view.timeline.go_to(frame)
        driving.key(window, key)
    assert not view.candidates.isVisible()


def test_a_reading_is_signed_and_survives_saving(window, view, medseg, tmp_path):
    window.tab.host.set_settings(replace(window.tab.host.settings, fps=2.0))
    for frame, key in ((10, Qt.Key.Key_G), (80, Qt.Key.Key_D), (280, Qt.Key.Key_C), (151, Qt.Key.Key_B)):
        view.timeline.go_to(frame)
        driving.key(window, key)
    QTest.keyClicks(view.form.boxes["kind"], "Bl")
    driving.click(view.form.circle)
    for x in (64, 84):
        view.player.viewer.clicked.emit(x, 80, driving.LEFT)
    view.page_bar.setCurrentIndex(2)
    driving.settle(window)
    assert not view.report.signature.sign.isEnabled()
    driving.click(view.report.accept)
    QTest.keyClicks(view.report.texts["conclusion"], "Fresh blood")
    driving.settle(window)
    view.report.signature.name.setText("Reader")
    driving.click(view.report.signature.sign)
    driving.wait_until(lambda: window.tab.host.annotations.ledger.signed)
    driving.settle(window)
    signed = window.tab.host.annotations
    view.page_bar.setCurrentIndex(0)
    view.setFocus()
    driving.key(window, Qt.Key.Key_D)
    assert window.tab.host.annotations == signed and not window.document.history.canUndo()
    assert signed.bookmarks == (
        CapsuleFinding(151, kind="blood", pointer=Pointer("circle", (64, 80), (84, 80))),
    )
    workspace.save(window.document.snapshot("capsule"), tmp_path / "w.medseg")
    values = medseg("run", tmp_path / "w.medseg", "--out", tmp_path / "out", "--report")
    assert values["signatures"][0]["name"] == "Reader" and values["findings"][0]["percent_of_transit"] == 35.5
    first = pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages[0]
    text = " ".join(first.extract_text().split())
    assert all(each in text for each in ("Fresh blood", "Caecum reached", "0:01:40", "1. Blood", "Reader"))
    last = pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages[-1]
    assert "Capture rate: 2" in " ".join(last.extract_text().split())
    assert len(first.images) == 1
