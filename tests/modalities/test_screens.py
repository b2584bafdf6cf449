"""Every page of every tab on the smallest screen: nothing is squeezed away or cut off."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea, QTabBar, QTreeView

from medseg_gui.modalities import MODALITIES
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.forms.setting_controls import NumberBox
from medseg_gui.widgets.plots.figure_view import FigureView
from tests import driving


def shown(parent, kind):
    return [each for each in parent.findChildren(kind) if each.isVisible()]


def faults(bench):
    for each in (*shown(bench, PictureViewer), *(view for view in shown(bench, FigureView) if view.figure)):
        if min(each.width(), each.height()) < 80:
            yield f"a {type(each).__name__} of {each.width()} × {each.height()}"
    for each in shown(bench, NumberBox):
        if each.fontMetrics().horizontalAdvance(each.text()) > each.lineEdit().width() - 3:
            yield each.text()
    for each in shown(bench, QAbstractButton):
        if each.text() and each.width() < each.minimumSizeHint().width() - 2:
            yield each.text()
    for each in shown(bench, QLabel):
        if not each.wordWrap() and each.fontMetrics().horizontalAdvance(each.text()) > each.width() + 2:
            yield each.text()
    for each in shown(bench, QScrollArea):
        if each.widget().width() > each.viewport().width():
            yield f"{each.widget().width()} px in a panel of {each.viewport().width()}"
    for each in shown(bench, QTreeView):
        if each.horizontalScrollBar().isVisible():
            yield f"a tree of {each.header().length()} px in {each.width()}"


@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_each_page_shows_all_that_it_holds(modality, examples, window):
    window.resize(1024, 600)
    window.show_tab(modality.name)
    window.tab.analyser.open(lambda: examples(modality)[:2])
    driving.settle(window)
    bench = window.tab.workbench
    for section in bench.form.sections.values():
        section.heading.setChecked(True)
    pages, found = shown(bench.view, QTabBar)[0], {}
    for page in range(pages.count()):
        pages.setCurrentIndex(page)
        driving.settle(window)
        found |= {fault: pages.tabText(page) for fault in faults(bench)}
    assert not found
    assert (window.width(), window.height()) == (1024, 600)
