"""Every exported number, on a sample small enough to count by hand."""

import csv
import gc
import os
import sys
import weakref

import flowio
import numpy as np
import pypdf
import pytest
from scipy.stats import binomtest
from skimage.measure import points_in_poly
from sklearn.metrics import precision_recall_fscore_support

from medseg_gui import cytometry
from medseg_gui.modalities.cytometry.gating.gates import Dimension, Plot
from medseg_gui.modalities.cytometry.mrd.evaluation import Trial, report_on
from medseg_gui.modalities.cytometry.plots.contours import Contoured
from medseg_gui.modalities.cytometry.plots.sheet import Placed
from medseg_gui.modalities.cytometry.report.content import summarise
from medseg_gui.modalities.cytometry.settings import Settings
from tests.modalities.cytometry.files import write_fcs

NAMES = ["FL1-A", "FL2-A"]
# Compensated: 50 blasts, 150 other B cells and 800 other cells. A fifth of CD19 spills into CD10.
TRUE = np.repeat([(9000.0, 20_000), (5000, 100), (50, 300)], [50, 150, 800], axis=0)
GATES = """<Gating-ML>
<RectangleGate id="B"><dimension min="1000" compensation-ref="FCS"><fcs-dimension name="FL1-A"/></dimension>
</RectangleGate><RectangleGate id="Blasts" parent_id="B">
<dimension min="1000" compensation-ref="FCS"><fcs-dimension name="FL2-A"/></dimension></RectangleGate>
</Gating-ML>"""


@pytest.fixture
def sample(tmp_path):
    keywords = {"$SPILLOVER": "2,FL1-A,FL2-A,1,0.2,0,1", "$P1S": "CD19", "$P2S": "CD10", "$FIL": "Secret.fcs"}
    (tmp_path / "Secret.xml").write_text(GATES)
    path = tmp_path / os.fsdecode(b"Secret caf\xe9.fcs" if sys.platform == "linux" else b"Secret.fcs")
    return write_fcs(path, TRUE @ [[1, 0.2], [0, 1]], NAMES, keywords), tmp_path / "Secret.xml"


def test_counts_shares_medians_and_events(sample, tmp_path, medseg):
    out, options = tmp_path / "out", ["--medians", "--membership", "--population", "Blasts"]
    values = medseg("cytometry", sample[0], "--gates", sample[1], "--out", out, *options)
    assert [each["stored_mean"] for each in values["channels"]] == pytest.approx([1240, 1255 + 248])
    keys = ("path", "count", "percent_of_parent", "percent_of_total")
    assert [[each[key] for key in keys] for each in values["populations"]] == [
        ["B", 200, 20, 20],
        ["B/Blasts", 50, 25, 5],
    ]
    assert values["populations"][0]["medians"] == pytest.approx({"FL1-A": 5000, "FL2-A": 100})
    _, *rows = csv.reader((out / "populations.csv").read_text("utf-8-sig").splitlines())
    numbers = [[float(cell or "nan") for cell in row[1:]] for row in rows]
    expected = [[1000, np.nan, 100, 50, 300], [200, 20, 20, 5000, 100], [50, 25, 5, 9000, 20_000]]
    np.testing.assert_allclose(numbers, expected)
    assert np.array_equal(np.load(out / "membership.npz")["B"], np.arange(1000) < 200)
    assert list(flowio.FlowData(str(out / "population.fcs")).events) == [9000, 21_800] * 50
    assert not [file for file in out.iterdir() if b"Secret" in file.read_bytes()]


def test_the_statement_and_its_interval(sample, tmp_path, medseg):
    mrd = medseg("cytometry", sample[0], "--gates", sample[1], "--mrd", "--out", tmp_path / "out")["mrd"]
    assert (mrd["count"], mrd["denominator"], mrd["percent"], mrd["statement"]) == (50, 1000, 5, "5.00 %")
    assert mrd["interval"] == pytest.approx(
        100 * np.array(binomtest(50, 1000).proportion_ci(method="wilson"))
    )
    assert mrd["phenotype"]["Blasts"] == {"CD19": "+", "CD10": "++"}
    assert np.array_equal(np.load(tmp_path / "out" / "blasts.npy"), np.arange(1000) < 50)


def test_the_limits_are_shares_of_the_denominator(sample, analysed):
    shown = {
        each.label: each.text for each in summarise(analysed(sample[0], gates=sample[1], mrd=True)).metrics
    }
    assert (shown["Detection limit"], shown["Quantification limit"]) == ("1.00 %", "4.00 %")


def test_the_phenotype_is_set_against_the_other_b_cells(generated):
    mrd = cytometry.analyse(generated / "marrow.fcs", gates=generated / "gates.xml", mrd=True).values["mrd"]
    compared = mrd["phenotype"]["Blasts are"]
    assert [compared[marker] for marker in ("CD10", "CD34", "CD20", "CD45")] == [
        "brighter",
        "brighter",
        "dimmer",
        "dimmer",
    ]


def test_contours_hold_half_and_nine_tenths_of_the_events():
    x, y = np.random.default_rng(0).normal([[0.3], [0.6]], 0.08, (2, 20_000))
    axes = (Dimension("X"), Dimension("Y"))
    lines = Contoured("", "", {"X": x, "Y": y}).lines(Placed(Plot("", axes), axes, ()))
    held = [points_in_poly(np.c_[x, y], np.c_[line.x, line.y]).mean() for line in lines]
    assert held == pytest.approx([0.5, 0.9], abs=0.05)


def test_agreement_is_scikit_learns(generated):
    found = cytometry.analyse(
        generated / "marrow.fcs",
        gates=generated / "gates.xml",
        library=generated / "library.json.gz",
        target="CD19+",
    )
    expected = precision_recall_fscore_support(
        found.arrays["/Single cells/CD19+"], found.arrays["blasts"], average="binary"
    )
    assert [found.values["mrd"]["comparison"][key] for key in ("precision", "recall", "f1")] == pytest.approx(
        expected[:3]
    )


def test_the_errors_of_an_evaluation():
    trials = [
        Trial("svm", 1, 1, 100, 20, 10, 0.6),
        Trial("svm", 1, 2, 100, 0, 30, None),
        Trial("svm", 1, 3, 100, 0, 0, None),
    ]
    found = report_on(trials, Settings(method="svm")).values["evaluation"]["svm"]
    squares = [0.01, 0.09, 0]
    assert list(found.values()) == pytest.approx([3, np.mean(squares), np.var(squares), 0.6, 0.5])


def test_the_sheet_in_the_pdf_holds_its_plots(application, sample, tmp_path):
    cytometry.analyse(sample[0], gates=sample[1]).export(tmp_path / "out", report=True)
    text = "".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages)
    assert "Blasts: 25 %" in " ".join(text.split()) and "share" in text and "Secret" not in text


def test_a_script_takes_an_array_and_frees_it(sample):
    found = cytometry.analyse(TRUE, channels=NAMES, gates=sample[1])
    assert np.array_equal(found.arrays["events"], TRUE) and found.tables["populations"][2]["Count"] == 50
    held = weakref.ref(found._session.result.tree.sample)
    del found
    gc.collect()
    assert held() is None


@pytest.mark.real_data
def test_script_and_command_agree_on_a_real_file(data, medseg):
    path, gates = (data / "cytometry" / "marrow" / name for name in ("a.fcs", "a.diva.xml"))
    assert cytometry.analyse(path, gates=gates, mrd=True).values == medseg(
        "cytometry", path, "--gates", gates, "--mrd"
    )
