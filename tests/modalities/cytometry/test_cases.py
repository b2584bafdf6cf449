import csv
import shutil

import numpy as np
import pypdf
import pytest

from medseg_gui.modalities.cytometry.example.synthetic import KINDS, Marrow
from medseg_gui.modalities.cytometry.exchange.fcs_writer import write_fcs
from medseg_gui.modalities.cytometry.mrd import cases, course
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint
from tests.modalities.cytometry import marrows

BLASTS = {"first": 3000, "second": 120, "third": 0}


@pytest.fixture(scope="module")
def patient(generated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("patient")
    for name, blasts in BLASTS.items():
        sample, kinds = Marrow(seed=5, events=12_000, blasts=blasts).generate()
        sample = sample if name == "first" else marrows.treated(sample, kinds == KINDS.index("blasts"))
        write_fcs(sample, np.ones(len(sample), bool), sample.matrix, False, folder / f"{name}.fcs")
    shutil.copy(generated / "gates.xml", folder)
    rows = "Our cases\n\nFile;Case;Time point;Gates\nthird;P7;Week 12;\n"
    rows += "first.fcs;P7;Diagnosis;gates.xml\nSecond.fcs;p7;Day 15;\n"
    (folder / "cases.csv").write_text(rows)
    return folder


@pytest.mark.parametrize("with_library", [False, True])
def test_the_diagnosis_guides_the_follow_ups(patient, generated, tmp_path, medseg, with_library):
    options = ["--library", generated / "library.json.gz"] if with_library else []
    medseg(
        "cytometry",
        patient,
        "--cases",
        patient / "cases.csv",
        "--required-cells",
        1000,
        "--out",
        tmp_path,
        *options,
    )
    rows, points = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("samples.csv", "course.csv")
    )
    assert [row["Time point"] for row in rows] == ["Diagnosis", "Day 15", "Week 12"]
    assert [int(row["Blasts"]) for row in rows] == pytest.approx(list(BLASTS.values()), rel=0.1)
    assert rows[2]["MRD"].startswith("not detected") and points[2]["MRD (%)"] == ""
    assert float(points[1]["MRD (%)"]) == pytest.approx(
        100 * int(rows[1]["Blasts"]) / int(rows[1]["Denominator"])
    )
    assert float(points[2]["Detection limit (%)"]) == pytest.approx(1000 / int(rows[2]["Denominator"]))


def test_the_report_is_one_page_and_agreement_a_second(application, patient, tmp_path, medseg):
    def pages(*options):
        medseg(
            "cytometry",
            patient / "second.fcs",
            "--cases",
            patient / "cases.csv",
            "--out",
            tmp_path,
            "--report",
            *options,
        )
        return pypdf.PdfReader(tmp_path / "report.pdf").pages

    (page,) = pages("--gates", patient / "gates.xml", "--letterhead", "Haematology")
    text = " ".join(page.extract_text().split())
    for words in (
        "Haematology",
        "Day 15",
        "From the diagnosis",
        "Phenotype",
        "Sample quality",
        "Course",
        "Signed by",
        "proposal",
    ):
        assert words in text
    assert len(page.images) >= 3 and "F1" not in text.split() and "Week 12" not in text
    assert "Recall" in pages("--gates", patient / "gates.xml", "--agreement-page")[1].extract_text()


def test_a_table_without_its_headings_is_refused(patient, tmp_path, refusal):
    (tmp_path / "t.csv").write_text("file,patient\na,b\n")
    assert "“time point”" in refusal("cytometry", patient / "first.fcs", "--cases", tmp_path / "t.csv")


def point(time_point, date="", percent=None):
    return CoursePoint(
        "P", time_point, "", date, time_point, "QUANTIFIED" if percent else "UNDETECTED", "", percent, 0.01
    )


def test_time_points_are_ordered_by_their_days_or_else_their_dates():
    named = ["Diagnosis", "d8", "Day 33", "Week 12", "100"]
    assert [each.time_point for each in cases.in_order(map(point, named[::-1]))] == named
    dated = [point("Relapse", "2026-01-05"), point("After transplant", "2026-03-01")]
    assert cases.in_order(dated[::-1]) == dated


def test_the_chart_is_logarithmic_with_a_negative_on_its_limit():
    layers = {
        each.label: each for each in course.figure([point("Day 0", percent=10), point("Day 33")]).layers
    }
    assert (layers["Detected"].y, layers["Not detected"].y) == ([1], [-2])
