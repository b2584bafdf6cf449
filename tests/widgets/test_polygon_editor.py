import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from medseg_gui.core.figure import Picture
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.editing.polygon_editor import Shape
from tests import driving

SQUARE = ((20, 20), (60, 20), (60, 60), (20, 60))


@pytest.fixture
def viewer(application, qtbot):
    shown = PictureViewer()
    qtbot.addWidget(shown)
    shown.resize(500, 500)
    shown.show()
    shown.show_picture(Picture(np.zeros((100, 100))))
    shown.activateWindow()
    shown.grab()
    shown.editor.drawn.connect(lambda points: shown.editor.show_shapes([Shape(points)]))
    return shown


def points(viewer):
    return np.round(viewer.editor.shapes[0].points).tolist()


def test_vertices_are_added_and_removed_and_the_shape_moved(viewer):
    canvas = viewer.canvas.viewport()
    viewer.editor.show_shapes([Shape(SQUARE)])
    driving.click(canvas, driving.on_picture(viewer, 40, 40))
    QTest.mouseDClick(canvas, driving.LEFT, driving.PLAIN, driving.on_picture(viewer, 40, 20))
    assert points(viewer)[:3] == [[20, 20], [40, 20], [60, 20]]
    driving.click(canvas, driving.on_picture(viewer, 60, 20), driving.RIGHT)
    driving.drag(canvas, *(driving.on_picture(viewer, x, 50) for x in (30, 35, 40)))
    assert points(viewer) == [[30, 20], [50, 20], [70, 60], [30, 60]]


def test_one_freehand_stroke_makes_a_shape(viewer):
    viewer.editor.start_drawing()
    turns = np.linspace(0, 6, 40)
    ring = [driving.on_picture(viewer, 50 + 30 * np.cos(turn), 50 + 30 * np.sin(turn)) for turn in turns]
    driving.drag(viewer.canvas.viewport(), *ring)
    assert not viewer.editor.drawing and len(points(viewer)) > 20


def test_a_shape_can_be_drawn_by_keyboard(viewer):
    viewer.editor.start_drawing()
    for key in ["Space", "Right", "Right", "Space", "Down", "Down", "Space", "Return"]:
        QTest.keyClick(viewer.canvas, getattr(Qt.Key, f"Key_{key}"))
    (x0, y0), (x1, y1), (x2, y2) = points(viewer)
    assert x0 < x1 == x2 and y0 == y1 < y2
