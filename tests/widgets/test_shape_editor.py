import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from medseg_gui.core.regions import Region
from medseg_gui.modalities.cardiac.settings import Annotations
from tests import driving

SQUARE = ((20, 20), (60, 20), (60, 60), (20, 60))


@pytest.fixture
def view(window, tmp_path):
    np.save(tmp_path / "field.npy", np.random.default_rng(0).integers(900, 999, (16, 100, 100), np.uint16))
    driving.drop(window, tmp_path / "field.npy")
    return window.tab.workbench.view


def points(view):
    return np.round(view.host.annotations.regions[0].points).tolist()


def start_drawing(view):
    driving.click(view.regions.buttons["Outline"])


def test_vertices_are_added_and_removed_and_the_shape_moved(view):
    viewer = view.viewer
    canvas = viewer.canvas.viewport()
    view.host.annotate("Draw", Annotations((Region(SQUARE),)))
    driving.click(canvas, driving.on_picture(viewer, 40, 40))
    QTest.mouseDClick(canvas, driving.LEFT, driving.PLAIN, driving.on_picture(viewer, 40, 20))
    assert points(view)[:3] == [[20, 20], [40, 20], [60, 20]]
    driving.click(canvas, driving.on_picture(viewer, 60, 20), driving.RIGHT)
    driving.drag(canvas, *(driving.on_picture(viewer, x, 50) for x in (30, 35, 40)))
    assert points(view) == [[30, 20], [50, 20], [70, 60], [30, 60]]


def test_one_freehand_stroke_makes_a_shape(view):
    viewer = view.viewer
    start_drawing(view)
    turns = np.linspace(0, 6, 40)
    ring = [driving.on_picture(viewer, 50 + 30 * np.cos(turn), 50 + 30 * np.sin(turn)) for turn in turns]
    driving.drag(viewer.canvas.viewport(), *ring)
    assert not viewer.editor.drawing and len(points(view)) > 20


def test_a_shape_can_be_drawn_by_keyboard(view):
    viewer = view.viewer
    start_drawing(view)
    for key in ["Space", "Right", "Right", "Space", "Down", "Down", "Space", "Return"]:
        QTest.keyClick(viewer.canvas, getattr(Qt.Key, f"Key_{key}"))
    (x0, y0), (x1, y1), (x2, y2) = points(view)
    assert x0 < x1 == x2 and y0 == y1 < y2
