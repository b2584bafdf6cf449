import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdf
import pytest
from sklearn.mixture import GaussianMixture

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.example.synthetic import KINDS, Marrow
from medseg_gui.modalities.cytometry.exchange.fcs_writer import write_fcs
from medseg_gui.modalities.cytometry.mrd import evaluation, manual_comparison
from medseg_gui.modalities.cytometry.mrd.library import open_library
from medseg_gui.modalities.cytometry.mrd.statement import Statement
from medseg_gui.modalities.cytometry.published import classifiers
from medseg_gui.modalities.cytometry.settings import Annotations, Settings

STORED = Path(__file__).with_name("library-format-1.json.gz")
PATIENT = Marrow(seed=6, events=15_000, blasts=150)


@pytest.fixture
def mrd(generated, tmp_path, medseg):
    """The command's `mrd` for a generated marrow, after changes to the sample."""

    def run(marrow, *options, change=lambda sample: sample):
        sample = change(marrow.generate()[0])
        write_fcs(sample, np.ones(len(sample), bool), sample.matrix, False, tmp_path / "a.fcs")
        return medseg(
            "cytometry",
            tmp_path / "a.fcs",
            "--library",
            generated / "library.json.gz",
            "--out",
            tmp_path,
            *options,
        )["mrd"]

    return run


@pytest.mark.parametrize(
    ("count", "cells", "text"),
    [
        (0, 100_000, "not detected at a sensitivity of 0.0100 %"),
        (9, 5_000, "insufficient cells"),
        (10, 5_000, "detected, not quantifiable"),
        (40, 4_000_000, "0.00100 %"),
    ],
)
def test_statements(count, cells, text):
    statement = Statement.of(count, cells, Settings())
    assert (statement.text, statement.detected, statement.percent is None) == (text, count >= 10, count < 10)


def test_interval_is_wilsons():
    assert Statement.of(50, 100, Settings()).interval == pytest.approx((40.38, 59.62), abs=0.01)


@pytest.mark.parametrize("method", ["adaptive", "gmm", "svm", "autoencoder"])
def test_each_method_finds_the_blasts(mrd, tmp_path, method):
    result, found = mrd(PATIENT, "--method", method), np.load(tmp_path / "blasts.npy")
    assert manual_comparison.scores(found, PATIENT.generate()[1] == KINDS.index("blasts"))[2] > 0.9
    assert (
        result["count"] == found.sum() and result["percent"] == 100 * result["count"] / result["denominator"]
    )
    assert 0.88 < result["denominator"] / 15_000 < 0.96


def test_few_blasts_and_none(mrd):
    assert mrd(replace(PATIENT, blasts=0))["statement"].startswith("not detected at a sensitivity of 0.07")
    assert mrd(replace(PATIENT, blasts=25))["statement"] == "detected, not quantifiable"


@pytest.mark.parametrize("marker", ["CD19", "CD10"])
def test_blasts_that_lost_a_marker_are_never_not_detected(mrd, marker):
    result = mrd(replace(PATIENT, lost=marker))
    assert result["detected"] or result["statement"] == "atypical population: review"


def renamed(sample, old, new):
    return replace(
        sample, channels=tuple(replace(c, marker=new) if c.marker == old else c for c in sample.channels)
    )


@pytest.mark.parametrize(
    ("cause", "options", "change"),
    [
        ("not compensated", ["--no-compensate"], lambda sample: sample),
        ("not compensated", [], lambda sample: replace(sample, matrix=None)),
        ("lacks CD10", [], lambda sample: renamed(sample, "CD10", "CALLA")),
        ("unlike the library", ["--markers", "CD45=PE-Cy7-A, CD34=PerCP-A"], lambda sample: sample),
        ("never applied", [], lambda sample: replace(sample, keywords={})),
    ],
)
def test_no_confident_number(mrd, cause, options, change):
    result = mrd(PATIENT, *options, change=change)
    assert cause in result["statement"] and result["count"] is None and not result["detected"]


def test_a_match_can_be_corrected(mrd):
    assert mrd(PATIENT, "--markers", "CD10=PE-A", change=lambda sample: renamed(sample, "CD10", "CALLA"))[
        "detected"
    ]


def test_worklist_puts_unstable_flow_first(generated, tmp_path, medseg):
    sample, _ = PATIENT.generate()
    sample.values[-1, 7000:] += 3
    write_fcs(sample, np.ones(len(sample), bool), sample.matrix, False, tmp_path / "clogged.fcs")
    medseg(
        "cytometry",
        generated / "marrow.fcs",
        tmp_path / "clogged.fcs",
        "--library",
        STORED,
        "--out",
        tmp_path,
        "--file-names",
    )
    first, second = csv.DictReader((tmp_path / "samples.csv").read_text(encoding="utf-8-sig").splitlines())
    assert first["Sample"] == "clogged" and "Unstable flow" in first["Doubts"] and not second["Doubts"]


def test_without_a_library(generated, analysed):
    path = generated / "marrow.fcs"
    clusters = analysed(path, mrd=True).mrd.clusters
    bright = clusters.centres[clusters.centres[:, clusters.markers.index("CD10")] > 2.8]
    marked = analysed(path, Annotations(blast_clusters=tuple(map(tuple, bright))), mrd=True).mrd.stated
    assert marked.source == "marked clusters" and marked.statement.count == pytest.approx(150, abs=8)
    manual = analysed(path, mrd=True, gates=generated / "gates.xml")
    assert manual.mrd.stated.statement.count == manual.tree.counts["Blasts"]


def test_a_library_is_built_listed_evaluated_and_pruned(generated, tmp_path, medseg):
    (folder := tmp_path / "gated").mkdir()
    shutil.copy(generated / "gates.xml", folder)
    for seed in range(3):
        Marrow(seed=seed, events=4000).write(folder / f"Secret-{seed}.fcs")
    library = tmp_path / "own.json.gz"
    for _ in range(2):
        added = medseg("cytometry", folder, "--library-add", library, "--target", "Mature B")["samples"]
    assert len(added) == 3 and "Secret" not in str(added)
    found = medseg(
        "cytometry",
        generated / "marrow.fcs",
        "--library",
        library,
        "--gates",
        generated / "gates.xml",
        "--target",
        "Mature B",
    )
    assert found["mrd"]["comparison"]["f1"] > 0.9
    scores = medseg("cytometry", "--evaluate", library, 1, "--method", "gmm")["evaluation"]
    assert set(scores) == {"gmm", "gmm-swapped"} and scores["gmm"]["median_f1"] > 0.9
    medseg("cytometry", "--library-remove", library, added[0]["case"], 3)
    assert [each["case"] for each in medseg("cytometry", "--library-list", library)["samples"]] == [
        added[1]["case"]
    ]


def test_a_stored_library_opens_and_a_damaged_or_newer_one_is_refused(generated, tmp_path, refusal):
    assert [entry.case for entry in open_library(STORED).entries] == [f"synthetic-{n}" for n in range(1, 7)]
    for content, cause in ((STORED.read_bytes()[:500], "damaged"), (b'{"format": 2, "samples": 0}', "newer")):
        (path := tmp_path / f"{cause}.json.gz").write_bytes(content)
        assert cause in refusal("cytometry", generated / "marrow.fcs", "--library", path).partition(":")[2]


def test_published_mixture_agrees_with_scikit_learn():
    library = open_library(STORED)
    ours = classifiers.BayesMixtures.trained(library.components(library.channels), 3, 2)
    theirs = GaussianMixture(len(ours.mixture))
    theirs.weights_, theirs.means_ = ours.mixture.weights, ours.mixture.means
    theirs.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(ours.mixture.covariances)).transpose(
        0, 2, 1
    )
    events, _ = evaluation.simulate(library.entries[0], library.channels, 5000, None, seed=0)
    assert ours(events, Progress()) == pytest.approx(
        theirs.predict_proba(events.T.astype(float)) @ ours.is_blast, abs=1e-3
    )


def test_the_report_is_one_page(application, generated, tmp_path, medseg):
    medseg(
        "cytometry",
        generated / "marrow.fcs",
        "--gates",
        generated / "gates.xml",
        "--library",
        STORED,
        "--out",
        tmp_path,
        "--report",
    )
    (page,) = pypdf.PdfReader(tmp_path / "report.pdf").pages
    assert "proposal" in page.extract_text()


@pytest.mark.real_data
@pytest.mark.parametrize(("name", "least"), [("a.fcs", 0.85), ("b.lmd", 0.9), ("c.fcs", 0.97)])
def test_real_marrow(data, analysed, name, least):
    folder = data / "cytometry" / "marrow"
    labels = np.load(folder / f"{name[0]}.labels.npz")
    true = labels["membership"][:, list(labels["gates"]).index("blast")].astype(bool)
    assert (
        manual_comparison.scores(
            analysed(folder / name, library=folder / "library.json.gz").mrd.stated.blasts, true
        )[2]
        >= least
    )
