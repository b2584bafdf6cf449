import json
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from medseg_gui.modalities.thermal.example.synthetic import Infant
from medseg_gui.modalities.thermal.ui.view import PAGES
from medseg_gui.widgets.forms import dialogs
from tests import driving
from tests.modalities.thermal.cameras import flir_jpeg, rows_of
from tests.modalities.thermal.test_sequences import hand_at, write
from tests.modalities.thermal.test_sides import sole


def turn_to(window, page):
    pages = window.tab.workbench.view.pages
    driving.click(pages, pages.tabRect(PAGES.index(page)).center())
    driving.settle(window)
    return window.tab.workbench.view


def test_a_matrix_opens_here_and_is_measured(window, tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(rows_of(Infant().celsius())))
    driving.drop(window, tmp_path / "a.csv")
    assert window.tab.modality.name == "thermal"
    view = window.tab.workbench.view
    for points in ([(145, 90), (180, 90), (180, 120)], [(10, 10), (50, 10), (50, 50)]):
        driving.draw_polygon(window, view.viewer, view.regions.buttons["Region"], points)
    difference = window.tab.workbench.answer.summary.metrics[-1]
    assert difference.label == "Region 1 − Region 2" and difference.value == pytest.approx(9, abs=1.2)
    driving.wait_until(lambda: len(view.pictures.table.table.rows) == 3)
    view.regions.list.setCurrentRow(0)
    assert 145 < view.viewer._lines[-1].x.mean() < 180  # The mark of that region's coldest point.
    before = window.tab.analyser.result.body.mask.sum()
    driving.drag_slider(window.tab.workbench.form.controls["threshold"].slider, 0.5, 0.78)
    driving.settle(window)
    assert 0 < window.tab.analyser.result.body.mask.sum() < before


def test_the_axis_is_dragged_in_one_step(window, saved):
    driving.drop(window, saved(Infant().celsius()))
    view = turn_to(window, "Asymmetry")
    (x, y), end = window.tab.analyser.result.axis
    canvas, places = (
        view.viewer.canvas.viewport(),
        [driving.on_picture(view.viewer, x + d, y) for d in (0, 15, 30)],
    )
    QTest.mouseMove(canvas, places[0])
    QTest.mousePress(canvas, driving.LEFT, driving.PLAIN, places[0])
    for place in places[1:]:
        QTest.qWait(20)  # pyqtgraph drops moves that follow each other more closely.
        QTest.mouseMove(canvas, place)
    QTest.mouseRelease(canvas, driving.LEFT, driving.PLAIN, places[-1])
    driving.settle(window)
    assert window.tab.analyser.result.axis[0] == pytest.approx((x + 30, y), abs=1.5)
    assert window.tab.analyser.result.axis[1] == pytest.approx(end, abs=0.01)
    window.document.history.undo()
    driving.settle(window)
    assert window.tab.analyser.result.annotations.axis is None
    view.setFocus()
    driving.key(window, Qt.Key.Key_Right)
    driving.settle(window)
    assert window.tab.analyser.result.axis[0][0] == pytest.approx(x + 1, abs=0.01)


def test_skin_emissivity_is_one_click(window, tmp_path):
    celsius = Infant(shape=(48, 64)).celsius()
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(celsius, stored_emissivity=0.8))
    driving.drop(window, tmp_path / "a.jpg")
    driving.click(window.tab.workbench.view.skin)
    driving.settle(window)
    assert window.tab.analyser.result.celsius.max() == pytest.approx(celsius.max(), abs=0.01)


def test_scale_and_regions_carry_over_a_subjects_pictures(window, saved):
    driving.drop(window, *(saved(Infant(core=core).celsius(), core) for core in (35, 36, 37)))
    view, host = window.tab.workbench.view, window.tab.host
    driving.click(view.pictures.lock)
    for index in (1, 0):
        host.select(index)
        driving.settle(window)
        QTest.keyClicks(view.labelling.boxes["subject"], "Baby A")
    driving.draw_polygon(
        window, view.viewer, view.regions.buttons["Region"], [(145, 90), (180, 90), (180, 120)]
    )
    turn_to(window, "Course")
    driving.click(view.course.copy)
    inputs = [host.study.inputs(source) for source in host.study.sources]
    assert [len(each.annotations.regions) for each in inputs] == [1, 1, 0]
    assert inputs[1].annotations.subject == "Baby A" and inputs[2].settings.scale_max < 36


def test_a_dropped_cohort_trains_saves_and_scores(window, cohort, medseg, tmp_path, monkeypatch):
    driving.drop(window, cohort.parent)
    assert window.tab.modality.name == "thermal" and len(window.tab.host.study.sources) == 32
    turn_to(window, "Stages")
    evaluation = turn_to(window, "Cohort").cohort.evaluation
    assert evaluation.shuffled.tolist() == medseg("thermal", "--cohort", cohort)["shuffled_aucs"]
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "model.json")
    driving.press(window, "Save model…")
    driving.settle(window)
    assert json.loads((tmp_path / "model.json").read_text())["format"] == 1
    driving.drop(window, tmp_path / "model.json")
    assert window.tab.analyser.result.verdict.label == "healthy"


def test_the_cohort_page_follows_a_changed_file_but_not_a_palette(window, cohort, tmp_path):
    pictures = shutil.copytree(cohort.parent, tmp_path / "cohort") / "pictures"
    driving.drop(window, pictures.parent)
    page, host = turn_to(window, "Cohort").cohort, window.tab.host
    first = page.evaluation
    host.set_settings(replace(host.settings, palette="turbo"))
    host.select(1)
    driving.settle(window)
    assert page.evaluation is first
    shutil.copyfile(pictures / "Secret0.tif", pictures / "Secret6.tif")
    window.tab.analyser.watcher.look()
    driving.wait_until(lambda: page.evaluation not in (None, first))
    assert "recur under another subject" in page.evaluation.cohort.notices[-1].text


def test_the_course_page_shows_file_names_beside_labels(window, saved, monkeypatch):
    driving.drop(window, *(saved(Infant(core=core).celsius(), f"visit{core}") for core in (35, 36)))
    shown, host = [], window.tab.host
    monkeypatch.setattr(window.tab.workbench.view.course.blocks, "show_blocks", shown.extend)
    turn_to(window, "Course")
    for row, source in zip(shown[-1].rows, host.study.sources, strict=True):
        assert source.path.stem in row[0] and row[2] == host.label(source) != row[0]


@pytest.mark.parametrize("page", PAGES)
def test_a_click_on_any_page_takes_the_keyboard(page, window, saved):
    driving.drop(window, saved(Infant().celsius()))
    view = turn_to(window, page)
    for height in (0.4, 0.9):
        view.labelling.boxes["subject"].setFocus()
        place = view.mapTo(window, QPoint(view.width() // 2, int(height * view.height())))
        QTest.mouseClick(window.windowHandle(), driving.LEFT, driving.PLAIN, place)
        assert window.focusWidget() is view or view.isAncestorOf(window.focusWidget())


def drag(window, viewer, start, end):
    canvas = viewer.canvas.viewport()
    QTest.mousePress(canvas, driving.LEFT, driving.PLAIN, driving.on_picture(viewer, *start))
    QTest.mouseMove(canvas, driving.on_picture(viewer, *end))
    QTest.mouseRelease(canvas, driving.LEFT, driving.PLAIN, driving.on_picture(viewer, *end))
    driving.settle(window)


def test_an_ellipse_is_drawn_and_resized_by_a_corner(window, saved):
    driving.drop(window, saved(Infant().celsius()))
    view = window.tab.workbench.view
    driving.click(view.regions.buttons["Ellipse"])
    drag(window, view.viewer, (100, 100), (160, 140))
    drag(window, view.viewer, (160, 140), (200, 160))
    assert len(window.tab.analyser.result.regions[0].values) == pytest.approx(3.1416 * 50 * 30, rel=0.06)


def test_two_open_feet_are_paired_and_nudged(window, saved):
    driving.drop(window, saved(sole(False, 3), "a_L"), saved(sole(True), "a_R"), saved(sole(True, 1), "b_R"))
    view = turn_to(window, "Asymmetry")
    assert view.pictures.table.table.rows[0][3] == pytest.approx(3, abs=0.05)
    view.setFocus()
    driving.key(window, Qt.Key.Key_Right)
    assert window.tab.host.annotations.nudge == (1, 0)
    window.tab.host.select(2)
    driving.settle(window)
    assert "single limb" in view.pictures.legend.text() and window.tab.host.settings.other_side is None


def test_a_templates_regions_become_ones_own_with_the_same_numbers(window, saved, tmp_path, monkeypatch):
    driving.drop(window, saved(sole(False), "a"), saved(sole(True), "b"))
    host = window.tab.host
    host.set_settings(replace(host.settings, template="sole"))
    driving.settle(window)
    before = [each.mean for each in window.tab.analyser.result.regions]
    driving.press(window, "Edit the template's regions")
    driving.settle(window)
    assert [each.mean for each in window.tab.analyser.result.regions] == before and len(before) == 8
    assert (
        len(host.annotations.regions) == 8
        and host.study.inputs(host.study.sources[1]).settings.template == "sole"
    )
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "template.json")
    driving.press(window, "Save my regions as a template…")
    driving.settle(window)
    host.select(1)
    driving.drop(window, tmp_path / "template.json")
    assert [each.mean for each in window.tab.analyser.result.regions[8:]] == pytest.approx(before, abs=0.2)


def test_a_region_drawn_on_a_later_frame_follows_the_hand(window, tmp_path):
    driving.drop(window, write("seq", [hand_at(frame).celsius(frame) for frame in range(8)], tmp_path))
    view = window.tab.workbench.view
    view.pictures.player.timeline.go_to(7)
    driving.click(view.regions.buttons["Spot"])
    drag(window, view.viewer, (138, 110), (138, 110))
    assert window.tab.host.annotations.regions[0].frame == view.pictures.player.frame == 7
    driving.wait_until(lambda: len(view.pictures.table.table.rows) == 2)
    on_last_frame = view.pictures.table.table
    view.pictures.player.timeline.go_to(0)
    assert view.viewer.editor.shapes[0].points[0][0] == pytest.approx(122, abs=3)
    driving.wait_until(lambda: view.pictures.table.table is not on_last_frame)  # It follows after a rest.
    assert view.pictures.table.table.rows[1][2] == pytest.approx(
        window.tab.analyser.result.rewarming.curves["Spot 1"][0]
    )


def test_a_click_with_the_wand_is_kept_as_an_outline(window, saved, networks):
    celsius = Infant().celsius()
    celsius[180:220, 20:60] = 35
    driving.drop(window, saved(celsius))
    view = window.tab.workbench.view
    assert window.tab.analyser.result.body.mask[200, 40]
    driving.click(view.pictures.wand)
    drag(window, view.viewer, (40, 200), (40, 200))
    driving.wait_until(lambda: window.tab.host.annotations.regions)
    driving.settle(window)
    assert window.tab.analyser.result.body.mask[180:220, 20:60].mean() < 0.05
