import csv
import json

import openpyxl
import pypdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from medseg_gui.core import workspace
from medseg_gui.core.figure import USER
from medseg_gui.modalities.tables import MODALITY
from medseg_gui.modalities.tables.ui.view import PAGES
from medseg_gui.widgets.forms import dialogs
from tests import driving


def drawn(window, gallery):
    driving.settle(window)
    driving.wait_until(lambda: not gallery.drawing)
    window.repaint()
    return {view.card.title.partition(". ")[2]: view for view in gallery.shown.values()}


@pytest.fixture
def view(window, examples):
    driving.drop(window, examples(MODALITY)[0].path)
    return window.tab.workbench.view


def turn_to(view, page):
    driving.click(view.pages, view.pages.tabRect(PAGES.index(page)).center())


def lasso(chart, *corners):
    driving.drag(chart, *(chart.frame.place(*corner).toPoint() for corner in corners))


def test_lassoed_points_light_up_everywhere_and_are_exported(
    window, view, examples, medseg, tmp_path, monkeypatch
):
    chart = drawn(window, view.findings)["Marker B and Marker A"].chart
    lasso(chart, (12, 20), (24, 20), (24, 33), (12, 33))
    cards = drawn(window, view.findings)
    with examples(MODALITY)[0].path.open(encoding="utf-8") as stream:
        upper = [row for row in csv.DictReader(stream) if float(row["Marker B"]) > 20]
    assert window.tab.analyser.result.selected.sum() == pytest.approx(len(upper), abs=2)
    assert len(cards) > 3 and all(card.chart.figure.layers[-1].colour == USER for card in cards.values())

    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "rows.csv")
    driving.press(window, "Export rows…")
    driving.export(window, tmp_path / "window")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert min(float(row["Marker B"]) for row in rows) > 19.5 and "Patient ID" not in rows[0]
    workspace.save(window.document.snapshot("table"), tmp_path / "work.medseg")
    repeated = medseg("run", tmp_path / "work.medseg", "--out", tmp_path / "command")
    assert repeated == json.loads((tmp_path / "window" / "result.json").read_bytes())
    assert (tmp_path / "command" / "selected_rows.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()

    turn_to(view, "Rows")
    assert len(view.rows.table.rows) == len(rows)
    window.document.history.undo()
    driving.settle(window)
    assert len(view.rows.table.rows) == 600


def test_a_lasso_on_curves_takes_a_range(window, view):
    lasso(
        drawn(window, view.findings)["Systolic (mmHg) by Ward"].chart,
        (140.05, 0.5),
        (150, 0.6),
        (160.05, 0.5),
    )
    driving.settle(window)
    result = window.tab.analyser.result
    values = result.sheet.named("Systolic (mmHg)").values[result.selected]
    assert len(values) > 10 and 139 < values.min() < values.max() < 161


def test_a_card_opens_large_by_mouse_and_by_keys(window, view):
    driving.click(drawn(window, view.findings)["Risk score and BMI"].chart)
    assert view.detail.isVisible()
    assert view.detail.rivals.table.rows[0][0] == "Curved" and len(view.detail.rivals.table.rows) > 4
    driving.key(window, Qt.Key.Key_Escape)
    assert not view.detail.isVisible()
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Return, Qt.Key.Key_Left):
        driving.key(window, key)
    assert view.detail.card.title.startswith("1. ")


def test_what_relates_to_a_column_and_changing_its_kind(window, view):
    columns = view.column_list.list
    (item,) = columns.findItems("BMI", Qt.MatchFlag.MatchExactly)
    driving.click(columns.viewport(), columns.visualItemRect(item).center())
    assert list(drawn(window, view.findings)) == ["Risk score and BMI"]
    view.column_list.kind.setFocus()
    driving.key(window, Qt.Key.Key_End)
    assert not drawn(window, view.findings)
    assert "BMI is not ranked" in view.message.text()


def test_the_other_pages(window, view):
    turn_to(view, "Columns")
    drawn(window, view.columns)
    assert len(view.columns.cards) == 16 > len(view.columns.shown) > 3
    turn_to(view, "Quality")
    assert ("Glucose (mg/dL)", "Sentinel") in [row[:2] for row in view.quality.table.table.rows]
    turn_to(view, "Overview")
    window.repaint()
    driving.click(view.overview, view.overview.frame.place(1.5, 2.5).toPoint())
    driving.settle(window)
    assert view.chart.isVisible() and "Waist (cm)" in view.chart.card.title


def choose(window, picker, name):
    picker.box.setCurrentText(name)
    picker.box.activated.emit(picker.box.currentIndex())
    driving.settle(window)


def test_the_users_own_questions_reach_the_export(window, medseg, request, tmp_path):
    path = request.path.parent / "reference" / "trial.csv"
    driving.drop(window, path)
    view = window.tab.workbench.view
    driving.press(window, "Show survival curves")
    driving.settle(window)
    asked = {
        "by": "arm",
        "marker": "crp",
        "truth": "cured",
        "measured": "cuff",
        "against": "sbp",
        "x": "arm",
        "y": "sbp",
    }
    for name, page in zip(asked, ["Survival", *["ROC"] * 2, *["Agreement"] * 2, *["Chart"] * 2], strict=True):
        turn_to(view, page)
        choose(window, getattr(view, page.lower()).pickers[name], asked[name])
    driving.click(view.filter)
    choose(window, view.filter_bar.column, "age")
    view.filter_bar.value.setCurrentText("50")
    driving.press(window, "Apply")
    driving.export(window, tmp_path / "out")
    asked |= {"time": "months", "event": "died", "where": "age >= 50"}
    expected = medseg(
        "table", path, *(text for name, value in asked.items() for text in (f"--{name}", value))
    )
    assert json.loads((tmp_path / "out" / "result.json").read_bytes()) == expected
    pdf = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages)
    assert all(
        title in " ".join(pdf.split()) for title in ("Table 1", "Number at risk", "ROC curve", "Bland")
    )


def test_a_lasso_becomes_a_subgroup(window, view):
    lasso(drawn(window, view.findings)["Marker B and Marker A"].chart, (12, 20), (24, 20), (24, 33), (12, 33))
    driving.settle(window)
    selected = window.tab.analyser.result.selected.sum()
    for text, rows in (("Analyse these", selected), ("All rows", 600)):
        driving.press(window, text)
        driving.settle(window)
        assert window.tab.analyser.result.sheet.rows == rows


def test_pasted_cells_open(window):
    QGuiApplication.clipboard().setText(
        "dose\teffect\n" + "".join(f"{i * 7 % 30},5\t{i * 7 % 30 * 2}\n" for i in range(30))
    )
    window.paste()
    driving.settle(window)
    assert len(window.tab.analyser.result.findings) == 1
    assert "tabs, decimal commas" in window.tab.workbench.view.reading.text()
    QGuiApplication.clipboard().clear()


def test_another_sheet_can_be_chosen(window, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 30), (book.create_sheet("Pilot"), 10)):
        for row in [["a", "b"], *([i, i % 7] for i in range(rows))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    driving.drop(window, tmp_path / "book.xlsx")
    assert window.tab.analyser.result.sheet.rows == 30
    window.tab.workbench.view.sheets.setFocus()
    driving.key(window, Qt.Key.Key_Down)
    driving.settle(window)
    assert window.tab.analyser.result.sheet.rows == 10
