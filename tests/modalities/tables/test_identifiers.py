import numpy as np
import openpyxl
import pypdf
import pytest

SURNAMES = [start + end for start in ("Zor", "Quil", "Grid", "Tab", "Vex") for end in ("bach", "ley", "sund")]
HEADINGS = [
    ("PATIENTNAME", "Medical record number", "D.O.B."),
    ("Patientenname", "Fallnummer", "Geb.-Datum"),
    ("Nom", "N° de dossier", "Né le"),
    ("Apellidos", "Nº historia", "Fecha de nacimiento"),
    ("Soyadı", "Protokol No", "Doğum tarihi"),
    ("ФИО", "Номер карты", "Дата рождения"),
    ("姓名", "病历号", "出生日期"),
    ("Jina", "Nambari", "Kuzaliwa"),
    ("f1", "f2", "f3"),
]


def everything_in(folder):
    pdf = [page.extract_text() for path in folder.glob("*.pdf") for page in pypdf.PdfReader(path).pages]
    return " ".join([*pdf, *(path.read_text(encoding="utf-8") for path in folder.glob("*.[cj]s*"))])


@pytest.mark.parametrize("headings", HEADINGS)
def test_a_register_leaks_nothing_under_any_headings(headings, inspect, random, tmp_path, application):
    who = random.integers(15, size=90)
    numbers = random.integers(100_000, 999_999, 15)
    births = np.datetime_as_string(np.datetime64("1935-01-01") + random.integers(20_000, size=15))
    table = dict(zip(headings, (np.array(SURNAMES)[who], numbers[who], births[who]), strict=True))
    table |= {"Hb": who / 3 + random.normal(size=90), "Arm": who % 2}
    result = inspect(table, "--by", "Arm", "--out", tmp_path / "out", "--report")
    assert [column["kind"] for column in result["columns"][:3]] == ["identifier"] * 3
    assert result["design"]["kind"] == "repeated"
    text = everything_in(tmp_path / "out")
    assert not [secret for secret in (*SURNAMES, *births, *(f"{n:,}" for n in numbers)) if secret in text]


def test_what_may_be_names_is_masked_until_the_user_says(inspect, random, refusal, tmp_path):
    who = random.integers(15, size=150)
    table = {"Seen by": np.array(SURNAMES)[who], "wait": who + random.normal(size=150)}
    masked = inspect(table, "--by", "Seen by", "--out", tmp_path / "out")
    assert "Value" in masked["findings"][0]["sentence"]
    assert not any(name in everything_in(tmp_path / "out") for name in SURNAMES)
    for options in (("--categories", "Seen by"), ("--identifiers",)):
        assert "Vex" in inspect(table, *options)["findings"][0]["sentence"]


@pytest.mark.parametrize(
    ("heading", "levels", "kind"),
    [
        ("Who", ["Dr Aaa", "Bbb, Ccc", "D. Eee"], "identifier"),
        ("Who", ["Anna Zorbach", "Paul Quiley"], "identifier"),
        ("Who", ["North Ward", "South Ward", "East Ward", "West Ward"], "category"),
        ("Problem", ["Acute Pancreatitis", "Heart Failure", "Atrial Fibrillation"], "category"),
        ("Race", ["African American", "Pacific Islander", "South Asian"], "category"),
        ("Donor", ["living", "deceased"], "category"),
        ("InvoiceNo", ["C536365", *range(536365, 536400)], "identifier"),
        *(
            (name, range(11, 24), "number")
            for name in ("patient age", "NO2", "PT", "birth weight", "log.NIF")
        ),
    ],
)
def test_kinds(heading, levels, kind, inspect):
    result = inspect({heading: list(levels) * 10})
    assert result["columns"][0]["kind"] == kind
    assert "Masked" not in {note["topic"] for note in result["quality"]}


def test_a_title_that_names_the_patient_is_withheld(inspect, random):
    lines = "".join(f"{a:.1f},{b:.1f},{a + b:.1f}\n" for a, b in random.normal(10, 2, (40, 2)))
    result = str(inspect("Patient,Anna Zorbach,MRN 4471023\n" + lines))
    assert "Zorbach" not in result and "4471023" not in result


def test_a_chosen_sheets_name_is_exported_only_with_identifiers(medseg, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Secret")
    for row in [("dose", "pain"), *((number, number % 7) for number in range(30))]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    arguments = "table", tmp_path / "a.xlsx", "--sheet", "Secret"
    assert "Secret" not in str(medseg(*arguments)) and "Secret" in str(medseg(*arguments, "--identifiers"))
