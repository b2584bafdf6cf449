import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.mixture import GaussianMixture

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.automatic.event_network import EventNetwork
from medseg_gui.modalities.cytometry.example.synthetic import KINDS, Marrow
from medseg_gui.modalities.cytometry.exchange.fcs_writer import write_fcs
from medseg_gui.modalities.cytometry.mrd import curation, evaluation, manual_comparison
from medseg_gui.modalities.cytometry.mrd.library import STORE, Library, entry_of, open_library
from medseg_gui.modalities.cytometry.mrd.statement import Statement
from medseg_gui.modalities.cytometry.published.gmm import BayesMixtures
from medseg_gui.modalities.cytometry.published.training import TrainingEvents
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from tests.modalities.cytometry import marrows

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
        (9, 99_999, "insufficient cells"),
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
    assert mrd(replace(PATIENT, blasts=0))["statement"] == "insufficient cells"
    negative = mrd(replace(PATIENT, blasts=0), "--required-cells", 10_000)
    assert negative["statement"].startswith("not detected at a sensitivity of 0.07")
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
    for content, cause in ((STORED.read_bytes()[:500], "damaged"), (b'{"format": 3, "samples": 0}', "newer")):
        (path := tmp_path / f"{cause}.json.gz").write_bytes(content)
        assert cause in refusal("cytometry", generated / "marrow.fcs", "--library", path).partition(":")[2]


def test_published_mixture_agrees_with_scikit_learn():
    library = open_library(STORED)
    ours = BayesMixtures.trained(library, 3, 2)
    theirs = GaussianMixture(len(ours.mixture))
    theirs.weights_, theirs.means_ = ours.mixture.weights, ours.mixture.means
    theirs.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(ours.mixture.covariances)).transpose(
        0, 2, 1
    )
    events, _ = evaluation.simulate(library.entries[0], library.channels, 5000, None, seed=0)
    assert ours(events, Progress()) == pytest.approx(
        theirs.predict_proba(events.T.astype(float)) @ ours.is_blast, abs=1e-3
    )


def test_the_order_of_events_changes_nothing(generated):
    sample = Marrow(seed=7, events=40_000, blasts=60).generate()[0]
    order = np.random.default_rng(0).permutation(len(sample))
    first, second = (
        marrows.assessed(each, generated / "library.json.gz") for each in (sample, sample.taking(order))
    )
    assert first.stated.statement == second.stated.statement and first.stated.statement.detected
    assert np.array_equal(first.stated.blasts[order], second.stated.blasts)


def test_a_library_is_trained_once(generated, tmp_path, home, analysed, monkeypatch):
    copies = [Path(shutil.copy(STORED, tmp_path / f"{name}.json.gz")) for name in "ab"]
    first = analysed(generated / "marrow.fcs", library=copies[0]).mrd.stated.blasts
    monkeypatch.delattr(EventNetwork, "of_library")
    assert np.array_equal(analysed(generated / "marrow.fcs", library=copies[1]).mrd.stated.blasts, first)


def test_the_published_methods_train_on_a_librarys_real_events():
    corners = np.random.default_rng(0).integers(1, 3, (2, 3000)).astype(np.float32)
    library = Library(
        [entry_of("P", "", ["CD10", "CD19"], {"other": corners, "blast": corners[:, :1000] + 2})]
    )
    training = TrainingEvents.drawn(library, 500)
    assert (set(training.others.flat), set(training.blasts.flat), training.prior) == ({1, 2}, {3, 4}, 0.25)


def test_racing_processes_both_keep_their_samples(generated, tmp_path):
    library, commands = tmp_path / "own.json.gz", []
    for team in range(2):
        files = [tmp_path / f"{team}-{number}.fcs" for number in range(3)]
        for number, file in enumerate(files):
            Marrow(seed=10 * team + number, events=2000).write(file)
        options = ["--gates", generated / "gates.xml", "--library-add", library]
        commands.append([sys.executable, "-m", "medseg_gui", "cytometry", *files, *options])
    with STORE.changing(library, Progress()):
        running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        with pytest.raises(subprocess.TimeoutExpired):
            running[0].wait(3)
    assert [each.wait() for each in running] == [0, 0] and len(open_library(library).entries) == 6


def test_remove_takes_the_chosen_samples_from_a_list_that_has_changed(tmp_path):
    path = Path(shutil.copy(STORED, tmp_path / "own.json.gz"))
    seen = open_library(path).entries
    curation.remove(path, [seen[0]], Progress())
    curation.remove(path, [seen[2], seen[0]], Progress())
    assert [entry.case[-1] for entry in open_library(path).entries] == list("2456")


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "least", "slack"), [("a.fcs", 0.87, 0.05), ("b.lmd", 0.97, 0.02), ("c.fcs", 0.97, 0.02)]
)
def test_real_marrow_at_any_gain_and_with_part_of_its_clone_changed(data, name, least, slack):
    folder = data / "cytometry" / "marrow"
    (sample, true), library = marrows.gated_marrow(folder, name), folder / "library.json.gz"
    usual, *others = (
        f1_score(true, marrows.assessed(marrows.with_gain(sample, gain), library).stated.blasts)
        for gain in (1, 0.5, 2)
    )
    assert usual >= least and min(others) >= usual - slack
    part = true & (np.random.default_rng(0).random(len(true)) < 0.4)
    for marker in ("CD10", "CD19", "CD38"):
        found = marrows.assessed(marrows.with_marker_changed(sample, marker, part), library)
        shown = found.stated.blasts if found.atypical is None else found.stated.blasts | found.atypical
        assert shown[part].mean() > 0.6, marker
