import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt

from medseg_gui.core.agreement import dice
from tests import driving

SQUARE = [(22, 14), (42, 14), (42, 34), (22, 34)]


@pytest.fixture
def bench(window, stack):
    driving.drop(window, stack)
    return window.tab.workbench


def mask(window):
    return window.tab.analyser.result.masks.at(0)


def test_a_dropped_movie_plays_and_steps(window, bench, heart):
    assert dice(mask(window), heart.mask()) > 0.97
    driving.key(window, Qt.Key.Key_Right)
    assert bench.view.timeline.frame == 1
    driving.key(window, Qt.Key.Key_Space)
    driving.wait_until(lambda: bench.view.timeline.frame > 5)
    driving.key(window, Qt.Key.Key_Space)
    assert not bench.view.timeline.play.isChecked()


def test_a_slider_drag_changes_the_mask_and_is_one_step_to_undo(window, bench):
    before = mask(window)
    driving.drag_slider(bench.form.controls["bias"].slider, 0.6, 0.7, 0.9)
    driving.settle(window)
    assert mask(window).sum() > 1.1 * before.sum()
    driving.key(window, Qt.Key.Key_Z, driving.CONTROL)
    driving.settle(window)
    assert np.array_equal(mask(window), before)


@pytest.mark.parametrize("name", ["discount", "window", "filter_threshold", "bias"])
def test_every_main_slider_visibly_changes_the_picture(name, window, bench):
    pictures = []
    for share in (0.4, 0.7):
        driving.drag_slider(bench.form.controls[name].slider, 0.95, share)
        driving.settle(window)
        pictures.append(bench.view.viewer.canvas.grab().toImage())
    assert pictures[0] != pictures[1]


def test_a_drawn_outline_is_compared_edited_and_exported(window, bench, tmp_path):
    viewer = bench.view.viewer
    driving.draw_polygon(window, viewer, bench.view.regions.buttons["Outline"], SQUARE)
    square = np.zeros((48, 64), bool)
    square[14:34, 22:42] = True
    assert bench.answer.summary.agreement[0].value == pytest.approx(dice(mask(window), square))

    driving.drag(viewer.canvas.viewport(), *(driving.on_picture(viewer, x, 14) for x in (42, 46, 50)))
    driving.export(window, tmp_path / "out")
    (region,) = window.tab.host.study.source.annotations["regions"]
    assert region.points[1] == pytest.approx((50, 14), abs=0.3)
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    assert result["agreement"]["dice"] == bench.answer.summary.agreement[0].value
    assert np.array_equal(tifffile.imread(tmp_path / "out" / "masks.tif")[7] > 0, mask(window))

    driving.key(window, Qt.Key.Key_Delete)
    driving.settle(window)
    assert not bench.answer.summary.agreement


def test_a_correction_removes_tissue(window, bench):
    driving.draw_polygon(window, bench.view.viewer, bench.view.regions.buttons["Remove"], SQUARE)
    assert mask(window).any() and not mask(window)[14:34, 22:42].any()


def test_escape_abandons_a_drawing(window, bench):
    driving.click(bench.view.regions.buttons["Outline"])
    driving.click(bench.view.viewer.canvas.viewport())
    driving.key(window, Qt.Key.Key_Escape)
    assert not bench.view.viewer.editor.drawing and not bench.view.regions.buttons["Outline"].isChecked()


def test_a_method_that_needs_labels_asks_for_them_and_shows_no_old_result(window, bench):
    window.tab.host.set_settings(replace(window.tab.host.settings, method="drawn-svm"))
    driving.settle(window)
    assert "Draw one tissue label" in driving.notices(window)[0]
    assert not bench.answer.summary.metrics


def test_every_page_shows_its_content(window, bench):
    pages = bench.view.pages
    for index, expected in enumerate(["Blue", "Activation", "Duration", "Dominant frequency"]):
        driving.click(pages, pages.tabRect(index).center())
        assert bench.view.legend.text().startswith(expected)
    driving.click(pages, pages.tabRect(4).center())
    driving.settle(window)
    shown = [
        child
        for child in bench.view.comparison.findChildren(type(bench.view.traces.mean))
        if child.isVisible()
    ]
    assert len(shown) == 3 * 3


@pytest.mark.real_data
def test_a_real_movie_dropped_with_its_mask(window, data):
    driving.drop(window, *sorted((data / "cardiac").glob("microbundle*")))
    assert window.tab.workbench.answer.summary.agreement[0].value > 0.85
