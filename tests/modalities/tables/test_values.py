"""Real values are kept, and awkward files are read."""

import datetime

import numpy as np
import openpyxl
import pytest

from medseg_gui.formats.cells import Cells


def notes(result):
    return {(note["column"], note["topic"]): note["count"] for note in result["quality"]}


def kinds(result):
    return {column["name"]: column["kind"] for column in result["columns"]}


def test_zeros_go_only_where_they_cannot_be_real(inspect, random):
    values = np.r_[np.zeros(40), random.normal(100, 12, 100).round()]
    table = {"dose": values, "Glucose": values, "age": np.r_[999, 999, random.integers(20, 80, 138)]}
    expected = {("dose", "Kept sentinel"): 40, ("Glucose", "Sentinel"): 40, ("age", "Sentinel"): 2}
    assert expected.items() <= notes(inspect(table)).items()
    assert notes(inspect(table, "--missing", "dose = 0"))["dose", "Sentinel"] == 40


@pytest.mark.parametrize(("mark", "others"), [("-", ["+"]), ("NA", ["K", "CL"]), ("None", range(1, 30))])
def test_marks_that_are_values(mark, others, inspect, random):
    marked = np.arange(120) % 2 == 0
    x = np.where(marked, mark, random.choice(others, 120).astype(str))
    assert inspect({"x": x, "y": random.normal(5 * marked)})["findings"][0]["rows"] == 120


def test_codes_that_are_missing(inspect, random):
    weights = [*["UNK", "NASK", "NI", "ASKU", "None"] * 4, *random.normal(80, 9, 60).round(1)]
    result = inspect({"weight": weights})
    assert kinds(result) == {"weight": "number"}
    assert notes(result) == {("weight", "Missing"): 16, ("weight", "Sentinel"): 4}


def test_results_below_a_limit_are_ranked(inspect):
    (finding,) = inspect({"troponin": ["<5"] * 40 + list(range(20, 60)), "MI": [0] * 40 + [1] * 40})[
        "findings"
    ]
    assert "median 39.5 against <5" in finding["sentence"] and (finding["rows"], finding["effect"]) == (80, 1)


def test_blood_pressures_and_long_exports_become_columns(inspect, random):
    assert list(kinds(inspect({"BP": [f"{110 + i}/{60 + i}" for i in range(30)]}))) == [
        "BP systolic",
        "BP diastolic",
    ]
    hb = random.normal(13, 1.5, 40)
    table = {"patient_id": np.tile(np.arange(40), 2), "test": np.repeat(["Hb", "Hct"], 40)}
    table |= {"result": np.r_[hb, 3 * hb + random.normal(size=40)], "unit": np.repeat(["g/dL", "%"], 40)}
    assert [(set(each["columns"]), each["rows"]) for each in inspect(table)["findings"]] == [
        ({"Hb", "Hct"}, 40)
    ]
    assert inspect(table, "--keep-long")["rows"] == 80


def test_a_spreadsheet_as_people_make_it(medseg, tmp_path):
    book = openpyxl.Workbook()
    sheet, draft = book.active, book.create_sheet("Draft")
    sheet.append(["Arm", "Baseline", None, "Week 12", None, "Seen"])
    sheet.append([None, "SBP", "Wait", "SBP", "Wait", None])
    for i in range(20):
        seen = (datetime.datetime(2023, 1, 13), "14/01/2023", 44941)[i % 3]
        sheet.append(["AB"[i // 10], 120 + i, datetime.timedelta(hours=20 + i), 110 + i, i, seen])
    for legend in ("1 = Male", "2 = Female"):
        sheet.append([None, legend])
    for cells in ("A1:A2", "F1:F2", "B1:C1", "D1:E1", "A3:A12", "A13:A22"):
        sheet.merge_cells(cells)
    sheet.row_dimensions[5].hidden, draft.sheet_state = True, "hidden"
    for i in range(200):
        draft.append([i, i])
    sheet.cell(1_048_576, 100, " ")
    book.save(tmp_path / "book.xlsx")
    result = medseg("table", tmp_path / "book.xlsx")
    amounts = dict.fromkeys(["Baseline SBP", "Baseline Wait", "Week 12 SBP", "Week 12 Wait"], "number")
    assert (result["rows"], kinds(result)) == (20, {"Arm": "category", **amounts, "Seen": "date"})
    assert notes(result) == {("", "Hidden rows"): 1}


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "年龄"), ("cp1254", "Ağırlık")])
def test_a_named_encoding(encoding, name, medseg, tmp_path):
    (tmp_path / "t.csv").write_text(f"{name};b\n1;2\n3;4\n", encoding=encoding)
    assert name in kinds(medseg("table", tmp_path / "t.csv", "--encoding", encoding))


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_files_of_statistics_packages(suffix, medseg, request):
    result = medseg("table", request.path.parent / "reference" / f"labelled.{suffix}", "--by", "arm")
    assert list(kinds(result)) == ["Trial arm", "Systolic pressure"]
    assert result["comparisons"][0]["contrast"] == (["2", "1"] if suffix == "xpt" else ["Drug", "Placebo"])


def test_plain_numbers_are_read_as_python_reads_them(random):
    texts = [f"{value:.{random.integers(8)}f}" for value in random.normal(0, 1e4, 500)]
    assert Cells.of(texts).plain_numbers(".").tolist() == list(map(float, texts))
    assert np.isnan(Cells.of(["", "-", "1.2.3", "1-2", "1e3", "1,5", "1" * 16]).plain_numbers(".")).all()
