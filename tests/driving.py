"""Drives a window with real mouse, key and drop events."""

import time

from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from medseg_gui.shell.export_dialog import ExportDialog

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, CONTROL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    QApplication.processEvents()
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.001)
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)


def settle(window):
    """Until every job has ended and its result is on screen."""
    for _ in range(2):
        wait_until(lambda: not window.jobs.busy)


def drop(window, *paths, wait=True):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    at, action = window.rect().center(), Qt.DropAction.CopyAction
    QApplication.sendEvent(window, QDragEnterEvent(at, action, data, LEFT, PLAIN))
    QApplication.sendEvent(window, QDropEvent(QPointF(at), action, data, LEFT, PLAIN))
    if wait:
        settle(window)


def click(widget, at=None, button=LEFT):
    QTest.mouseClick(widget, button, PLAIN, at or widget.rect().center())


def press(window, text):
    """Click the visible push button with this text."""
    click(
        next(
            button
            for button in window.findChildren(QPushButton)
            if button.text() == text and button.isVisible()
        )
    )


def key(window, which, modifier=PLAIN):
    QTest.keyClick(window.focusWidget() or window, which, modifier)


def drag(widget, *places):
    QTest.mousePress(widget, LEFT, PLAIN, places[0])
    for place in places[1:]:
        QTest.mouseMove(widget, place)
    QTest.mouseRelease(widget, LEFT, PLAIN, places[-1])


def drag_slider(slider, *shares):
    """Take the handle, and pull it through these shares of the slider's length."""
    start = (slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum())
    drag(
        slider,
        *(QPoint(round(7 + s * (slider.width() - 14)), slider.height() // 2) for s in (start, *shares)),
    )


def on_picture(viewer, x, y):
    """The place in `viewer.canvas.viewport()` of a point in the picture."""
    return viewer.canvas.mapFromScene(viewer.view_box.mapViewToScene(QPointF(x, y)))


def draw_polygon(window, viewer, tool, points):
    click(tool)
    for point in points:
        click(viewer.canvas.viewport(), on_picture(viewer, *point))
    key(window, Qt.Key.Key_Return)
    settle(window)


def export(window, folder, label=None, every_file=False):
    click(window.export_button)
    dialog = next(dialog for dialog in window.findChildren(ExportDialog) if dialog.isVisible())
    if label is not None:
        dialog.sample.setText(label)
    dialog.every_file.setChecked(every_file)
    dialog.folder.setText(str(folder))
    press(dialog, "Export")
    window.activateWindow()
    settle(window)


def notices(window):
    return [notice.text for bar in (window.notices, window.tab.notices) for notice in bar.notices]
