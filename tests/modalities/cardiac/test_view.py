import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from medseg_gui.core.agreement import dice
from medseg_gui.modalities.cardiac.ui.view import PAGES
from medseg_gui.widgets.forms.scale_dialog import ScaleDialog
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.plots.figure_view import FigureView
from tests import driving

SQUARE = [(22, 14), (42, 14), (42, 34), (22, 34)]


@pytest.fixture
def bench(window, stack):
    driving.drop(window, stack)
    assert window.tab.workbench.view.page == "wave"
    window.tab.workbench.view.player.timeline.go_to(0)
    return window.tab.workbench


def mask(window):
    return window.tab.analyser.result.masks.at(0)


def test_a_dropped_movie_plays_and_steps(window, bench, heart):
    assert dice(mask(window), heart.mask()) > 0.97
    driving.key(window, Qt.Key.Key_Right)
    assert bench.view.player.timeline.frame == 1
    driving.key(window, Qt.Key.Key_Space)
    driving.wait_until(lambda: bench.view.player.timeline.frame > 5)
    driving.key(window, Qt.Key.Key_Space)
    assert not bench.view.player.timeline.play.isChecked()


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
        pictures.append(bench.view.player.viewer.canvas.grab().toImage())
    assert pictures[0] != pictures[1]


def test_a_drawn_outline_is_compared_edited_and_exported(window, bench, tmp_path):
    viewer = bench.view.player.viewer
    driving.draw_polygon(window, viewer, bench.view.player.regions.buttons["Outline"], SQUARE)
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
    driving.draw_polygon(
        window, bench.view.player.viewer, bench.view.player.regions.buttons["Remove"], SQUARE
    )
    assert mask(window).any() and not mask(window)[14:34, 22:42].any()


def test_escape_abandons_a_drawing(window, bench):
    driving.click(bench.view.player.regions.buttons["Outline"])
    driving.click(bench.view.player.viewer.canvas.viewport())
    driving.key(window, Qt.Key.Key_Escape)
    assert (
        not bench.view.player.viewer.editor.drawing
        and not bench.view.player.regions.buttons["Outline"].isChecked()
    )


def test_a_method_that_needs_labels_asks_for_them_and_shows_no_old_result(window, bench):
    window.tab.host.set_settings(replace(window.tab.host.settings, method="drawn-svm"))
    driving.settle(window)
    assert "Draw one tissue label" in " ".join(driving.notices(window))
    assert not bench.answer.summary.metrics


def turn_to(window, page):
    view = window.tab.workbench.view
    driving.click(view.pages, view.pages.tabRect(list(PAGES).index(page)).center())
    driving.settle(window)
    return view


def figures_in(page):
    return [child.figure for child in page.findChildren(FigureView) if child.isVisible()]


def test_every_page_shows_its_content(window, bench):
    for page, expected in {
        "movie": "Blue",
        "wave": "The wave",
        "motion": "No motion",
        "maps": "Activation",
    }.items():
        player = turn_to(window, page).player
        assert player.legend.text().startswith(expected)
    for index in range(player.shown.count()):
        player.shown.choose(player.shown.itemData(index))
        assert player.legend.text().startswith(player.shown.currentText())
    assert turn_to(window, "beats").beats.findChildren(TableView)
    assert len(figures_in(turn_to(window, "methods").methods)) == 3 * 3


def test_a_region_gets_its_own_trace_and_statistics(window, bench, tmp_path):
    player = turn_to(window, "maps").player
    driving.draw_polygon(window, player.viewer, player.regions.buttons["Region"], SQUARE)
    assert "Region 1: " in player.legend.text()
    driving.export(window, tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out" / "regions.csv").read_text(encoding="utf-8-sig").splitlines())
    (row,) = (row for row in rows if (row["region"], row["map"]) == ("Region 1", "duration"))
    values = tifffile.imread(tmp_path / "out" / "duration.tif")[14:34, 22:42]
    values = values[np.isfinite(values)]
    expected = [*np.percentile(values, [50, 25, 75]), values.mean(), values.std(ddof=1), values.size]
    assert [float(row[key]) for key in ("median", "q1", "q3", "mean", "sd", "pixels")] == pytest.approx(
        expected, rel=1e-4
    )
    assert "signal: Region 1" in (tmp_path / "out" / "traces.csv").read_text(encoding="utf-8-sig")


def test_a_drawn_line_sets_the_scale_and_all_files_can_be_given_it(window, bench, movie):
    driving.drop(window, movie)
    player = bench.view.player
    driving.click(player.scale)
    driving.drag(
        player.viewer.canvas.viewport(), *(driving.on_picture(player.viewer, x, 9) for x in (4, 9, 24))
    )
    driving.press(window, "Set the scale")
    assert bench.form.controls["pixel_size"].box.text() == "Not given"
    QTest.keyClicks(window.findChild(ScaleDialog).length.box, "5\r")
    driving.settle(window)
    assert window.tab.host.settings.pixel_size == pytest.approx(250, rel=0.01)
    driving.click(bench.view.calibrate)
    study = window.tab.host.study
    assert len({study.inputs(source).settings.pixel_size for source in study.sources}) == 1
    assert not window.tab.host.annotations.regions


def test_two_conditions_share_a_scale_and_show_their_difference(window, bench, heart, tmp_path):
    np.save(tmp_path / "drug.npy", replace(heart, duration=30).movie())
    driving.drop(window, tmp_path / "drug.npy")
    before, after, change = (
        each.layers[0] for each in figures_in(turn_to(window, "conditions").conditions)[:3]
    )
    assert before.limits == after.limits and np.nanmedian(change.values) == pytest.approx(-10, abs=0.5)


def test_bad_frames_are_marked_on_the_timeline(window, frames, tmp_path):
    np.save(tmp_path / "late.npy", frames // np.where(np.arange(256) < 5, 20, 1)[:, None, None])
    driving.drop(window, tmp_path / "late.npy")
    assert window.tab.workbench.view.player.timeline.slider.marks == [range(5)]


@pytest.mark.real_data
def test_a_real_movie_dropped_with_its_mask(window, data):
    driving.drop(window, *sorted((data / "cardiac").glob("microbundle*")))
    assert window.tab.workbench.answer.summary.agreement[0].value > 0.85
