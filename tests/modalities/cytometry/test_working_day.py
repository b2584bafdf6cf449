"""The sheet, templates, statistics, controls and the time gate, by mouse and keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from medseg_gui.modalities.cytometry.gating.gates import STEADY
from medseg_gui.modalities.cytometry.templates import shelf
from medseg_gui.modalities.cytometry.ui.controls_dialog import ControlsDialog
from medseg_gui.modalities.cytometry.ui.sample_chooser import SampleChooser
from medseg_gui.modalities.cytometry.ui.statistics_page import StatisticDialog
from medseg_gui.widgets.forms import dialogs
from tests import driving
from tests.modalities.cytometry.blood import SPILLOVER, write_blood, write_control
from tests.modalities.cytometry.files import write_fcs
from tests.modalities.cytometry.test_panels import run_with
from tests.modalities.cytometry.test_view import at, counts


@pytest.fixture
def view(window, tmp_path):
    window.show_tab("cytometry")
    driving.drop(window, *(write_blood(tmp_path / f"{seed}.fcs", seed=seed)[0] for seed in (0, 1)))
    return window.tab.workbench.view


def press(window, text):
    driving.press(window, text)
    driving.settle(window)


def draw(window, view, tool, plot, *places):
    driving.click(view.tools[tool])
    driving.drag(plot, *(at(plot, *place) for place in places))
    driving.settle(window)


def titles(view):
    return [plot.figure.x.label for plot in view.sheet.views]


def test_a_plot_is_enlarged_zoomed_and_gated_in(window, view):
    plot = view.sheet.views[0]
    QTest.mouseDClick(plot, driving.LEFT, driving.PLAIN, at(plot, 0.9, 0.1))
    driving.settle(window)
    assert plot.width() > 0.9 * view.sheet.width() and not view.sheet.views[1].isVisible()
    place = QPointF(at(plot, 0.27, 0.1))
    wheel = QWheelEvent(
        place,
        place,
        QPoint(),
        QPoint(0, 480),
        Qt.MouseButton.NoButton,
        driving.PLAIN,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(plot, wheel)
    driving.wait_until(lambda: view.editor.layout.zooms)
    driving.settle(window)
    assert np.ptp(plot.placed.spans[0]) == pytest.approx(0.49, abs=0.01)
    for box, value in zip(view.axes[0].ends, (40_000, 400_000), strict=True):
        box.setValue(value)
        driving.settle(window)
    assert plot.placed.spans[0] == pytest.approx((0.1, 1))
    draw(window, view, "rectangle", plot, (0.11, 0.06), (0.3, 0.19))
    size, side = view.editor.tree.sample.values[:2]
    inside = (size > 44_000) & (size < 120_000) & (side > 0.06 * 2**18) & (side < 0.19 * 2**18)
    assert counts(view) == pytest.approx([inside.sum()], rel=0.01)
    assert view.minimumSizeHint().width() <= 540


def test_plots_are_moved_closed_and_restyled_and_colours_stay(window, view):
    before = titles(view)
    assert before[1:4] == ["CD45 · PerCP-A", "CD3 · FITC-A", "CD4 · PE-Cy7-A"] and len(before) == 5
    first, second = view.sheet.views[:2]
    driving.drag(first, QPoint(40, 8), first.mapFromGlobal(second.mapToGlobal(QPoint(40, 40))))
    driving.settle(window)
    assert titles(view) == [before[1], before[0], *before[2:]]
    for corner in (0.2, 0.5):
        draw(window, view, "rectangle", first, (corner, 0.02), (0.9, 0.2))
    colour = view.editor.tree.populations["drawn:2"].colour
    view.editor.remove(["drawn:1"])
    driving.settle(window)
    view.editor.close_plot(first.placed.plot)
    view.editor.lay_out("Style", style="contours")
    driving.settle(window)
    assert (
        titles(view) == [before[0], *before[2:]] and view.editor.tree.populations["drawn:2"].colour == colour
    )


def test_keys_on_the_page_of_statistics_leave_the_gates_alone(window, view):
    press(window, "Use Lymphocyte subsets")
    view.editor.select("B cells")
    view.turn_to("Statistics")
    gates, numbers = view.editor.tree.gates, view.editor.layout.statistics
    view.statistics.numbers.selectRow(0)
    view.statistics.numbers.setFocus()
    for key in (Qt.Key.Key_R, Qt.Key.Key_Delete):
        driving.key(window, key)
    driving.settle(window)
    assert (view.editor.tree.gates, view.editor.layout.statistics) == (gates, numbers[1:])
    view.statistics.populations.setFocus()
    driving.key(window, Qt.Key.Key_Delete)
    driving.settle(window)
    assert view.editor.tree.gates == gates


def test_a_template_is_offered_given_a_range_saved_and_compared(window, view, monkeypatch):
    press(window, "Use Lymphocyte subsets")
    view.turn_to("Statistics")
    view.editor.select("B cells")
    press(window, "Add…")
    dialog = view.statistics.findChild(StatisticDialog)
    dialog.of.setCurrentIndex(dialog.of.findText("All events"))
    dialog.limits[0].setText("5,5")
    dialog.accept()
    view.turn_to("Samples")
    driving.settle(window)
    table = view.samples.table.table
    assert [row[table.columns.index("B cells of All events (%) flag")] for row in table.rows] == [
        "low",
        "low",
    ]
    view.turn_to("Compare")
    driving.settle(window)
    assert len(view.compare.views) == 2
    for mode, lines in ((1, 2), (2, 4)):
        view.compare.mode.setCurrentIndex(mode)
        view.compare.refresh()
        driving.settle(window)
        assert len(view.compare.views[0].figure.layers) == lines
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: shelf.folder() / "Ours.json")
    view.templates.menu().fill()
    view.templates.menu().actions()[-1].trigger()
    driving.settle(window)
    assert [path.stem for path in shelf.suiting(view.editor.tree.panel)] == ["Lymphocyte subsets", "Ours"]
    (shelf.folder() / "Ours.json").unlink()


def test_controls_are_corrected_and_their_matrix_goes_to_chosen_samples(window, view, tmp_path, monkeypatch):
    tubes = [write_control(tmp_path / f"tube{n}.fcs", dye) for n, dye in enumerate([*range(6), 0])]
    monkeypatch.setattr(dialogs, "files_to_open", lambda *_: tubes)
    view.turn_to("Compensation")
    press(window, "From controls…")
    dialog = view.matrix.findChild(ControlsDialog)
    assert "tube0.fcs and tube6.fcs" in dialog.note.text()
    dialog.dyes[6].setCurrentText("Leave out")
    driving.key(dialog, Qt.Key.Key_Return)
    chooser = view.matrix.findChild(SampleChooser)
    for row, state in enumerate((Qt.CheckState.Unchecked, Qt.CheckState.Checked)):
        chooser.samples.item(row).setCheckState(state)
    driving.key(chooser, Qt.Key.Key_Return)
    view.matrix.every_pair.setChecked(True)
    driving.settle(window)
    study = view.host.study
    first, second = (study.inputs(source).annotations.matrix for source in study.sources)
    assert first is None and np.abs(second.rows - SPILLOVER).max() < 0.003
    driving.click(view.matrix.plot, at(view.matrix.plot, 4.5, 2.5))
    driving.settle(window)
    assert (view.matrix.plot.figure.x.label, view.matrix.plot.figure.y.label) == (
        "CD45 · PerCP-A",
        "CD19 · APC-A",
    )


def test_the_time_gate_is_proposed_and_edited(window, tmp_path):
    run_with(path := tmp_path / "clogged.fcs", "clog")
    window.show_tab("cytometry")
    driving.drop(window, path, write_fcs(tmp_path / "no clock.fcs", [[1, 2]]))
    view = window.tab.workbench.view
    press(window, "Drop them")
    assert view.editor.tree.counts[STEADY] == pytest.approx(38_000, abs=300)
    view.editor.remove(["auto:unstable:1"])
    driving.settle(window)
    assert view.editor.tree.counts[STEADY] == 40_000
    draw(window, view, "range", view.sheet.views[-1], (0.8, 0.5), (1.02, 0.5))
    assert view.editor.tree.counts[STEADY] == pytest.approx(30_000, abs=400)
    view.host.select(1)
    driving.settle(window)
    assert view.editor.tree.counts[STEADY] == 1
