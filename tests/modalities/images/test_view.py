import csv

import cv2
import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from medseg_gui.core.agreement import dice
from medseg_gui.modalities.images.objects.patches import united
from medseg_gui.widgets.forms import dialogs
from tests import driving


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
    return united(tuple(each.patch for each in result.objects), result.image.shape)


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
    drag(window, view, "Scale", (20, 100), (70, 104), (120, 100))
    QTest.keyClicks(view.scale.box, "10\r")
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
    for index in range(view.style_box.count()):
        view.style_box.setCurrentIndex(index)
        look = view.viewer.grab().toImage()
        looks.add(bytes(look.constBits()))
    assert len(looks) == view.style_box.count()


def test_the_merging_plays_once(window, view):
    view.timeline.speed.setCurrentIndex(view.timeline.speed.count() - 1)
    driving.key(window, Qt.Key.Key_Space)
    driving.wait_until(lambda: view.legend.text().startswith("Merging"), 10)
    driving.wait_until(lambda: not view.timeline.play.isChecked(), 10)
    assert view.timeline.frame == view.timeline.slider.maximum()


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
