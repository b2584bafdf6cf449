import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from medseg_gui.modalities.cytometry.mrd.library import open_library
from medseg_gui.widgets.forms import dialogs
from tests import driving

TRIANGLE = (0.15, 0.02), (0.45, 0.02), (0.3, 0.3)


@pytest.fixture
def opened(window, generated):
    def open_files(*others):
        window.show_tab("cytometry")
        driving.drop(window, generated / "marrow.fcs", *(generated / each for each in others))
        return window.tab.workbench.view

    return open_files


def at(plot, *place):
    plot.repaint()
    return plot.frame.place(*place).toPoint()


def counts(view):
    return [int(item.text(1).replace(",", "")) for item in view.tree.rows.values()][1:]


def draw_triangle(window, view):
    driving.click(view.tools["polygon"])
    for corner in (*TRIANGLE, TRIANGLE[0]):
        driving.click(view.sheet.views[0], at(view.sheet.views[0], *corner))
    driving.settle(window)
    return view.sheet.views[0]


def test_polygon_is_drawn_edited_opened_renamed_and_undone(window, opened):
    view = opened()
    plot = draw_triangle(window, view)
    (first,), plots = counts(view), len(view.sheet.views)
    QTest.mousePress(plot, driving.LEFT, driving.PLAIN, at(plot, *TRIANGLE[2]))
    QTest.mouseMove(plot, at(plot, 0.5, 0.9))
    (live,) = counts(view)
    QTest.mouseRelease(plot, driving.LEFT, driving.PLAIN, at(plot, 0.5, 0.9))
    driving.settle(window)
    assert counts(view) == [live] and live > first > 0
    QTest.mouseDClick(plot, driving.LEFT, driving.PLAIN, edge := at(plot, 0.3, 0.02))
    driving.settle(window)
    assert len(plot.gates["drawn:1"].shape.points) == 4
    QApplication.sendEvent(plot, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, edge, edge))
    driving.settle(window)
    assert len(plot.gates["drawn:1"].shape.points) == 3
    QTest.mouseDClick(plot, driving.LEFT, driving.PLAIN, at(plot, 0.36, 0.2))
    view.tree.rows["drawn:1"].setText(0, "<i>Small")
    driving.settle(window)
    assert len(view.sheet.views) == plots + 1 and view.sheet.views[-1].figure.title == "<i>Small"
    for _ in range(5):
        window.document.history.undo()
    driving.settle(window)
    assert counts(view) == [first]


def test_other_shapes_booleans_and_delete(window, opened):
    view = opened()
    for tool in ("rectangle", "ellipse", "range", "quadrant"):
        driving.click(view.tools[tool])
        driving.drag(plot := view.sheet.views[0], at(plot, 0.15, 0.01), at(plot, 0.4, 0.2))
        driving.settle(window)
    driving.drag(plot, at(plot, 0.4, 0.2), at(plot, 0.3, 0.4))
    view.editor.combine("not", ["drawn:1"])
    driving.settle(window)
    rectangle, ellipse, span, *quadrants, outside = counts(view)
    assert 0 < ellipse < rectangle < span and sum(quadrants) == rectangle + outside == 15_000
    view.editor.select("drawn:5")
    plot.setFocus()
    driving.key(window, Qt.Key.Key_Delete)
    driving.settle(window)
    assert len(counts(view)) == 4


def test_display_never_changes_a_count_but_compensation_does(window, opened):
    view = opened("gates.xml")
    before = counts(view)
    driving.click(plot := view.sheet.views[2], at(plot, 0.02, 0.98))
    scale = plot.placed.scales[1]
    driving.drag_slider(view.axes[1].linear_width.slider, 0.9)
    driving.settle(window)
    assert plot.placed.scales[1] != scale and counts(view) == before
    view.turn_to("Compensation")
    view.matrix.table.setCurrentCell(3, 2)
    view.matrix.table.currentItem().setText("0")
    driving.settle(window)
    assert counts(view) != before and view.editor.tree.panel.compensation.source == "your edited matrix"


def test_one_tree_for_many_samples_with_an_adjustment(window, opened, generated, tmp_path):
    view = opened(shutil.copy(generated / "marrow.fcs", tmp_path / "twin.fcs"))
    plot = draw_triangle(window, view)
    view.only_here.setChecked(True)
    driving.drag(plot, at(plot, *TRIANGLE[2]), at(plot, 0.5, 0.9))
    view.turn_to("Samples")
    driving.settle(window)
    adjusted, shared = (row[-2] for row in view.samples.table.table.rows)
    assert adjusted > shared > 0


def test_review_gate_sign_off_and_library(window, opened, generated, tmp_path):
    library = shutil.copy(generated / "library.json.gz", tmp_path / "own.json.gz")
    view = opened(library)
    assert view.page == "Review"
    driving.press(window, "Make this an editable gate")
    driving.settle(window)
    assert window.tab.workbench.answer.summary.agreement[-1].value > 0.95
    QTest.keyClicks(view.review.signing.form.name, "AB")
    driving.press(window, "Sign off")
    driving.settle(window)
    view.sheet.views[1].setFocus()
    driving.key(window, Qt.Key.Key_Left)
    view.turn_to("Library")
    driving.settle(window)
    driving.press(window, "Add to library")
    driving.settle(window)
    assert len(view.library.table.table.rows) == 9 and view.editor.result.signatures
    view.library.table.selectRow(0)
    driving.press(window, "Remove")
    driving.settle(window)
    assert open_library(library).entries[0].case == "synthetic-2"


def test_clusters_are_marked_and_a_library_is_made_from_a_folder(
    window, opened, generated, tmp_path, monkeypatch
):
    view = opened()
    view.turn_to("Review")
    driving.press(window, "Measure residual disease")
    driving.settle(window)
    driving.press(window, "All clusters are normal")
    driving.settle(window)
    assert view.editor.result.mrd.stated.statement.count == 0
    view.review.clusters.topLevelItem(0).setCheckState(0, Qt.CheckState.Checked)
    driving.settle(window)
    assert view.editor.result.mrd.stated.statement.count > 1000
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "new.json.gz")
    monkeypatch.setattr(dialogs, "folder", lambda *_: generated)
    view.turn_to("Library")
    for text in ("New…", "Add folder…"):
        driving.press(window, text)
        driving.settle(window)
    assert view.editor.result.mrd.stated.statement.count == pytest.approx(150, abs=8)
