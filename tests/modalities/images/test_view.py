import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from medseg_gui.core.agreement import dice
from medseg_gui.modalities.images.objects.patches import Patch, united
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.scale_dialog import ScaleDialog
from tests import driving
from tests.modalities.images.writing import ball_series, write_dicom


@pytest.fixture
def view(window, picture):
    driving.drop(window, picture)
    return window.tab.workbench.view


def click(window, view, x, y, button=driving.LEFT):
    driving.click(view.viewer.canvas.viewport(), driving.on_picture(view.viewer, x, y), button)
    driving.settle(window)


def drag(window, view, tool, *points):
    driving.click(view.tools[tool])
    driving.drag(view.viewer.canvas.viewport(), *(driving.on_picture(view.viewer, *each) for each in points))
    driving.settle(window)


def mask(window):
    result = window.tab.analyser.result
    return united(result.patches, result.image.shape)


def test_click_right_click_and_undo(window, view, shapes):
    click(window, view, 45, 60)
    click(window, view, 120, 55)
    click(window, view, 45, 60, driving.RIGHT)
    assert dice(mask(window), shapes[2]) > 0.96
    driving.key(window, Qt.Key.Key_Z, driving.CONTROL)
    driving.settle(window)
    assert dice(mask(window), shapes[1] | shapes[2]) > 0.96


def test_named_objects_are_measured_to_scale_and_exported(window, view, shapes, tmp_path):
    drag(window, view, "Inside", (35, 60), (45, 62), (55, 60))
    view.objects.list.item(0).setText("=Disc")
    driving.click(view.objects.new)
    window.tab.host.change_settings({"pixel_size": 7.0})
    drag(window, view, "Scale", (20, 100), (70, 104), (120, 100))
    QTest.keyClicks(window.findChild(ScaleDialog).length.box, "10\r")
    click(window, view, 120, 55)
    driving.export(window, tmp_path / "out")
    disc, box = csv.DictReader(
        (tmp_path / "out" / "objects.csv").read_text(encoding="utf-8-sig").splitlines()
    )
    assert (disc["name"], box["name"]) == ("'=Disc", "Object 1")
    assert float(disc["longest_diameter_mm"]) == pytest.approx(5, rel=0.05)
    assert float(box["area_mm2"]) == pytest.approx(12, rel=0.05)
    pages = tifffile.imread(tmp_path / "out" / "objects.tif") > 0
    assert pages.sum(axis=(1, 2)).tolist() == [int(disc["pixels"]), int(box["pixels"])]
    assert np.array_equal(cv2.imread(tmp_path / "out" / "mask.png", 0) > 0, mask(window))


def test_an_outline_is_compared_and_clicks_inside_it_still_pick(window, view):
    corners = [(100, 40), (140, 40), (140, 100), (100, 100)]
    driving.draw_polygon(window, view.viewer, view.regions.buttons["Outline"], corners)
    click(window, view, 120, 55)
    assert window.tab.analyser.result.comparison.of_objects
    assert window.tab.workbench.answer.summary.agreement[0].value == pytest.approx(2 / 3, abs=0.03)


def test_picking_by_keyboard(window, view, shapes):
    steps = (driving.on_picture(view.viewer, 80, 60) - driving.on_picture(view.viewer, 45, 60)).x() // 10
    for _ in range(steps):
        driving.key(window, Qt.Key.Key_Left, driving.CONTROL)
    driving.key(window, Qt.Key.Key_Plus)
    driving.settle(window)
    assert dice(mask(window), shapes[1]) > 0.96
    driving.key(window, Qt.Key.Key_Delete)
    driving.settle(window)
    assert not window.tab.analyser.result.objects


def test_the_slider_sets_the_detail_in_every_style(window, view):
    before = window.tab.analyser.result.regions
    driving.drag_slider(window.tab.workbench.form.controls["threshold"].slider, 0.9, 1)
    driving.settle(window)
    assert window.tab.analyser.result.regions > before
    looks = set()
    for index in range(view.styles.box.count()):
        view.styles.box.setCurrentIndex(index)
        look = view.viewer.grab().toImage()
        looks.add(bytes(look.constBits()))
    assert len(looks) == view.styles.box.count()


def test_the_merging_plays_once(window, view):
    view.styles.merging.setDuration(600)
    driving.key(window, Qt.Key.Key_Space)
    driving.wait_until(lambda: view.legend.text().startswith("Merging"), 10)
    driving.wait_until(lambda: view.legend.text().startswith("Pick"), 10)


def test_training_in_the_window_offers_the_new_model(window, view, shapes, picture, monkeypatch):
    cv2.imwrite(picture.with_stem("shapes_mask"), (shapes[1] + 2 * shapes[2]).astype(np.uint8))
    monkeypatch.setattr(dialogs, "folder", lambda *_: picture.parent)
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: picture.with_name("model.json"))
    driving.click(view.train)
    driving.settle(window)
    driving.press(window, "Use it")
    driving.settle(window)
    assert view.host.study.settings.model.name == "model.json"
    click(window, view, 45, 60)
    assert dice(mask(window), shapes[1]) > 0.9


def objects(window):
    return window.tab.analyser.result.objects


def test_drawing_by_hand_makes_and_corrects_an_object(window, view):
    drag(window, view, "Ellipse", (10, 10), (30, 20), (70, 50))
    assert objects(window)[0].measures.area == pytest.approx(np.pi * 600, rel=0.04)
    driving.click(view.erase)
    driving.draw_polygon(window, view.viewer, view.tools["Polygon"], [(40, 2), (80, 2), (80, 60), (40, 60)])
    assert objects(window)[0].measures.area == pytest.approx(np.pi * 300, rel=0.05)
    driving.click(view.erase)
    drag(window, view, "Brush", (100, 100), (120, 100), (140, 100))
    assert mask(window)[100, 100:140].all() and objects(window)[0].made_by == ["hand"]


def test_a_ruler_and_an_angle(window, view, tmp_path):
    drag(window, view, "Ruler", (10, 10), (20, 20), (70, 90))
    driving.click(view.tools["Angle"])
    for point in ((100, 20), (100, 80), (150, 30)):
        click(window, view, *point)
    driving.export(window, tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out" / "rulers.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["unit"]: float(row["value"]) for row in rows} == pytest.approx(
        {"px": 100, "degrees": 45}, abs=1
    )


def test_quick_clicks_all_count_and_a_preview_changes_nothing(window, view, shapes):
    view.viewer.hovered.emit(60, 45)
    driving.wait_until(lambda: view.editing.preview, 10)
    assert dice(united((view.editing.preview,), (120, 160)), shapes[1]) > 0.96 and not objects(window)
    for point in ((45, 60), (120, 55)):
        view.viewer.clicked.emit(*point, driving.LEFT)
    driving.settle(window)
    assert dice(mask(window), shapes[1] | shapes[2]) > 0.96


def test_the_last_pick_grows_and_shrinks(window, view, shapes):
    click(window, view, 45, 60)
    for key, is_disc in ((Qt.Key.Key_BracketRight, False), (Qt.Key.Key_BracketLeft, True)):
        driving.key(window, key)
        driving.settle(window)
        assert (dice(mask(window), shapes[1]) > 0.96) == is_disc


def test_an_object_is_carried_through_a_series_and_a_gap_leaves_no_volume(window, view, tmp_path):
    driving.drop(window, ball_series(tmp_path / "ct"))
    view.timeline.go_to(7)
    click(window, view, 48, 48)
    driving.click(view.carry)
    driving.settle(window)
    assert objects(window)[0].volume == pytest.approx(4189, rel=0.04)
    driving.click(view.clear)
    driving.settle(window)
    assert objects(window)[0].volume is None and len(objects(window)[0].parts) == 9
    drag(window, view, "Window", (20, 20), (30, 20), (80, 20))
    assert view.host.settings.window > 500 and view.host.settings.level == pytest.approx(40, abs=3)


def test_clicks_correct_a_count(window, view, shapes, tmp_path):
    cv2.imwrite(tmp_path / "cells.png", (shapes[1] | shapes[2]) * np.uint8(200))
    driving.drop(window, tmp_path / "cells.png")
    view.host.set_settings(replace(view.host.settings, count=True, cell_size=40))
    driving.settle(window)
    counts = [len(window.tab.analyser.result.cells.patches)]
    for point, button in (((140, 105), driving.LEFT), ((45, 60), driving.RIGHT)):
        click(window, view, *point, button)
        counts.append(len(window.tab.analyser.result.cells.patches))
    assert counts == [2, 3, 2]


def test_a_wound_over_time_leaves_another_patient_out(window, view, tmp_path):
    for name, day, side, code in (
        ("a", "20240115", 20, "A"),
        ("b", "20240101", 40, "A"),
        ("c", "20240108", 30, ""),
    ):
        values = np.pad(np.full((side, side), 200, np.uint8), 50 - side // 2)
        driving.drop(
            window, write_dicom(tmp_path / f"{name}.dcm", values, StudyDate=day, PixelSpacing=[1, 1])
        )
        click(window, view, 50, 50)
        view.host.set_settings(replace(view.host.settings, course=code))
    view.pages.setCurrentIndex(1)
    driving.settle(window)
    found = [(each.day, each.area_mm2, each.change_percent) for each in view.course.combined.whole]
    assert np.ravel(found) == pytest.approx([0, 1600, 0, 14, 400, -75], rel=0.05)


def test_the_view_fits_a_small_screen(window, view, tmp_path):
    driving.drop(window, ball_series(tmp_path / "ct"))
    assert view.minimumSizeHint().width() <= 540 and view.side.minimumSizeHint().width() <= 160


def test_the_first_releases_clicks_become_the_masks_that_it_showed(window, tmp_path):
    stored = Path(__file__).parents[2] / "stored" / "0.1.0" / "picked"
    driving.drop(window, shutil.copytree(stored, tmp_path / "old") / "work.medseg")
    driving.wait_until(lambda: window.tab.analyser.result and not window.tab.analyser.result.migrated)
    objects = window.tab.host.annotations.objects
    assert objects and not any(each.strokes for each in objects) and window.document.has_unsaved_work
    then = json.loads(next((stored / "expected").rglob("result.json")).read_bytes())["objects"]
    assert [Patch.stored_as(each.outlines[0]).mask.sum() for each in objects] == [o["pixels"] for o in then]
