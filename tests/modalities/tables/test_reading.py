import json

import numpy as np
import pypdf
import pytest

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables import MODALITY
from medseg_gui.modalities.tables.readers import dates, workbook
from medseg_gui.modalities.tables.settings import Reading
from tests.modalities.tables.resaving import SAVINGS, cells_of


def kinds(result):
    return {column["name"]: column["kind"] for column in result["columns"]}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_resaved_file_gives_the_same_findings(saving, examples, medseg, tmp_path):
    path = examples(MODALITY)[0].path
    original, again = medseg("table", path), medseg("table", SAVINGS[saving](cells_of(path), tmp_path))
    for key in ("rows", "columns", "findings"):
        assert again[key] == original[key]


def test_kinds_of_column(inspect):
    lines = [
        f"{i},{i + 1} Mar 2024,{i}:30,{'aAb'[i % 3]},note {i},{i * 1.5} mg,NA,{45000 + i}" for i in range(20)
    ]
    result = inspect("\n".join(["id,seen,at,arm,remark,dose,empty,Lab date", *lines]))
    assert list(kinds(result).values()) == [
        "identifier",
        "date",
        "time",
        "category",
        "text",
        "number",
        "date",
    ]
    assert {"Spelling", "Unit", "Dates"} <= {note["topic"] for note in result["quality"]}
    assert "1 empty column" in result["reading"]


@pytest.mark.parametrize(
    "cell",
    ["2024-03-14", "14/03/2024", "3/14/24", "14.3.2024", "14-Mar-24", "March 14, 2024", "Thu, 14 Mar 2024"],
)
def test_spellings_of_one_date(cell):
    read = dates.parse_dates([cell, f"{cell} 1:30 PM", f"{cell}T13:30:00Z"], None, Progress())
    assert [dates.date_text(day, clock=True)[5:] for day in read.days] == [
        "03-14 00:00",
        *["03-14 13:30"] * 2,
    ]
    assert not read.ambiguous


def test_an_ambiguous_date_or_number_is_named_until_it_is_settled(inspect):
    text = 'seen,count\n01/02/2024,"1,234"\n03/02/2024,"2,500"\n04/02/2024,"1,100"\n'
    notices = " ".join(inspect(text)["notices"])
    assert "The dates in seen were read day first" in notices and "“1,100” was read as 1100" in notices
    assert "was read" not in " ".join(
        inspect(text, "--dates", "month-first", "--decimal", "comma")["notices"]
    )


def test_overrides(inspect):
    text = "a;b\n1;2\n3;4\n5;7\nTotal;13\n"
    assert (inspect(text)["rows"], inspect(text, "--keep-foot")["rows"]) == (3, 4)
    assert list(kinds(inspect(text, "--header-row", 2))) == ["1", "2"]
    assert list(kinds(inspect(text, "--separator", "comma"))) == ["a;b"]


@pytest.mark.usefixtures("application")
def test_names_stay_out_of_the_report_and_text_stays_text(inspect, random, tmp_path):
    group = random.integers(2, size=80)
    names = np.array(["Ann Example", "Bob Example"])[group]
    table = {
        "Patient name": names,
        "=arm": np.array(["<b>x</b>", "@y"])[group],
        "v": random.normal(5 * group),
    }
    inspect(
        {**table, "Patient name": [f"{n} {i}" for i, n in enumerate(names)]},
        "--out",
        tmp_path / "o",
        "--report",
    )
    pdf = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "o" / "report.pdf").pages)
    files = " ".join(path.read_text(encoding="utf-8") for path in (tmp_path / "o").glob("*.[cj]s*"))
    assert "Example" not in pdf + files
    assert "<b>x</b>" in pdf and "'=arm; v" in files


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n", "With 1 row"),
        ("a,b\n" + "1,2\n" * 30, "that vary"),
        ("a\n" + "1\n2\n3\n" * 9, "two columns"),
    ],
)
@pytest.mark.usefixtures("application")
def test_a_table_without_a_pair_says_why(text, words, inspect, tmp_path):
    assert words in inspect(text, "--out", tmp_path / "out", "--report")["notices"][0]


@pytest.mark.parametrize(
    ("text", "words"), [("a,b\n", "no rows of data"), ("a,b\n" + "NA,?\n" * 9, "is missing")]
)
def test_a_table_without_values_is_refused(text, words, refusal, tmp_path):
    (tmp_path / "bare.csv").write_text(text)
    assert words in refusal("table", tmp_path / "bare.csv")


@pytest.mark.real_data
def test_real_files_have_the_expected_shape(data):
    wrong = {}
    for name, shape in json.loads((data / "tables" / "expected.json").read_bytes()).items():
        sheet = workbook.read_sheet(workbook.load(data / "tables" / name, Progress()), Reading(), Progress())
        if (sheet.rows, len(set(sheet.places))) != (shape["rows"], shape["columns"]):
            wrong[name] = sheet.description
    # The reference counts a note and a total as data. We leave them out, and say so.
    assert len(wrong) <= 2 and all("1 foot row" in description for description in wrong.values())
