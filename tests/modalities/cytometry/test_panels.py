"""Templates, reported numbers, controls and the time gate, against simulated truth."""

import csv
from dataclasses import replace

import numpy as np
import pypdf
import pytest

from medseg_gui.modalities.cytometry.automatic.time_gate import find_unstable
from medseg_gui.modalities.cytometry.gating.adjustments import anchoring
from medseg_gui.modalities.cytometry.gating.gates import STEADY, Box, Dimension, Gate, Plot, Scale
from medseg_gui.modalities.cytometry.layout import PanelLayout, Statistic
from medseg_gui.modalities.cytometry.markers import short_name
from medseg_gui.modalities.cytometry.plots.figures import Colouring, event_layers
from medseg_gui.modalities.cytometry.plots.sheet import Placed
from medseg_gui.modalities.cytometry.report import content
from medseg_gui.modalities.cytometry.settings import Annotations
from medseg_gui.modalities.cytometry.templates import shelf
from medseg_gui.modalities.cytometry.templates.template import template_of
from tests.modalities.cytometry.blood import SPILLOVER, STAINS, write_blood, write_control
from tests.modalities.cytometry.files import write_fcs
from tests.modalities.cytometry.test_vendor_files import tube, workspace


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def box(number, name, channel, low, high=None, parent=""):
    return Gate(f"drawn:{number}", name, parent, Box(((low, high),)), (Dimension(channel),))


@pytest.mark.parametrize(("gain", "shares"), [(1, {}), (0.4, {}), (3, {}), (1, {"B": 0, "CD4": 0.004})])
def test_the_shipped_template_counts_subsets(tmp_path, analysed, gain, shares):
    path, true = write_blood(tmp_path / "a.fcs", gain=gain, shares=shares)
    (template,) = shelf.suiting(analysed(path).tree.panel)
    tree = analysed(path, template=template).tree
    found = [tree.counts[name] for name in ("CD4 T cells", "CD8 T cells", "B cells", "NK cells")]
    assert found == pytest.approx([true[name] for name in ("CD4", "CD8", "B", "NK")], rel=0.02, abs=3)
    assert gain == 1 or "Lymphocytes" in tree.adjustments


def test_a_gate_that_cannot_follow_says_so(tmp_path, medseg, analysed):
    path, _ = write_blood(tmp_path / "a.fcs", gain=0.08)
    assert "Check the gate" in " ".join(
        medseg("cytometry", path, "--template", shelf.templates()[0])["notices"]
    )
    assert not shelf.suiting(analysed(tube(tmp_path / "b.fcs")).tree.panel)


def test_numbers_reach_the_table_of_samples_and_the_pdf(tmp_path, medseg):
    (first, true), (second, _) = (
        write_blood(tmp_path / f"{n}.fcs", gain=g) for n, g in (("a", 1), ("b", 0.4))
    )
    options = "--counting", "blood", "--blood-count", 2000, "--out", tmp_path / "out", "--report"
    medseg("cytometry", first, second, "--template", shelf.templates()[0], *options)
    row, dim = read_csv(tmp_path / "out" / "samples.csv")
    lymphocytes = sum(true[name] for name in ("CD4", "CD8", "B", "NK"))
    assert float(row["CD4:CD8"]) == pytest.approx(true["CD4"] / true["CD8"], rel=0.01)
    assert float(row["CD4 T cells (per µL)"]) == pytest.approx(2000 * true["CD4"] / lymphocytes, rel=0.01)
    assert "Lymphocytes" in dim["Adjusted gates"]
    text = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "out/b/report.pdf").pages)
    assert all(
        words in " ".join(text.split()) for words in ("CD4:CD8", "90 to 110", "followed its population")
    )


def test_each_kind_of_number_by_hand(tmp_path, analysed):
    values = np.r_[np.linspace(100, 300, 201), [1000] * 99, [5000] * 200, [0] * 500]
    path = write_fcs(tmp_path / "a.fcs", values[:, None], ["A"], {"$VOL": 50_000})
    gates = box(1, "Cells", "A", 50, 2000), box(2, "Dim", "A", 50, 500, "drawn:1"), box(3, "Beads", "A", 2000)
    dim, channel = ("drawn:2",), Dimension("A")
    statistics = (
        Statistic("all", "percent", dim, low=25),
        Statistic("cells", "percent", dim, "drawn:1", low=60, high=70),
        Statistic("ratio", "ratio", dim, "drawn:3", high=1),
        Statistic("median", "median", dim, channel=channel),
        Statistic("cv", "cv", dim, channel=channel),
        Statistic("gone", "count", ("drawn:9",)),
        Statistic("absolute", "concentration", dim),
    )
    annotations = Annotations(gates=gates, layout=PanelLayout(statistics=statistics))
    numbers = analysed(path, annotations).numbers
    assert [each.value for each in numbers] == pytest.approx([20.1, 67, 1.005, 200, 34.13, None, None])
    assert [each.flag for each in numbers[:3]] == ["low", "", "high"]
    for settings, expected in (
        ({"counting": "beads", "beads": 1000.0}, 1005),
        ({"counting": "volume", "dilution": 10.0}, 40.2),
        ({"counting": "blood", "blood_count": 600, "counting_gate": "Cells"}, 402),
        ({"counting": "beads"}, None),
    ):
        assert analysed(path, annotations, **settings).numbers[-1].value == pytest.approx(expected)
        unlisted = analysed(path, Annotations(gates=gates), **settings)
        assert unlisted.volume.per_microlitre(201) == pytest.approx(expected)
        assert ("Per µL" in content.statistics(unlisted).columns) == bool(expected)
        assert any("No cells per µL" in n.text for n in content.summarise(unlisted).notices) != bool(expected)


@pytest.mark.parametrize(
    ("marker", "short"),
    [
        ("BV650 - CD8a", "CD8a"),
        ("CD45RA FITC", "CD45RA"),
        ("CD16+CD56", "CD16+CD56"),
        ("CD16/56 PE", "CD16/56 PE"),
    ],
)
def test_a_quadrant_is_named_by_its_antibody_alone(marker, short):
    assert short_name(marker) == short


def test_a_template_holds_no_sample_and_leaves_each_tube_its_matrix(tmp_path, medseg, analysed):
    monday, saved = tube(tmp_path / "monday.fcs", **{"$SRC": "Secret"}), tmp_path / "panel.json"
    medseg("cytometry", monday, "--gates", workspace(tmp_path), "--save-template", saved)
    assert not any(word in saved.read_text("utf-8") for word in ("monday", "Secret", "0.105"))
    tree = analysed(tube(tmp_path / "tuesday.fcs", 0.25), template=saved).tree
    assert list(tree.counts.values()) == [100, 10]


def test_a_saved_gate_follows_its_population_and_keeps_its_statistics(tmp_path, analysed):
    cloud = np.random.default_rng(0).normal(0, 10, (1000, 1))
    paths = [write_fcs(tmp_path / f"{at}.fcs", cloud + at, ["A"]) for at in (500, 560, 800)]
    gate = Gate("drawn:1", "P", "", Box(((0.45, 0.55),)), (Dimension("A", Scale("linear", 1000)),))
    annotations = Annotations(gates=(gate,))
    layout = anchoring(
        PanelLayout(statistics=(Statistic("n", "count", (gate.id,)),)),
        analysed(paths[0], annotations).tree,
        gate,
    )
    annotations = replace(annotations, layout=layout)
    template_of(analysed(paths[0], annotations).tree, annotations).write(tmp_path / "panel.json")
    same, near, far = (analysed(path, template=tmp_path / "panel.json") for path in paths)
    assert [each.numbers[0].value for each in (same, near, far)] == [1000, 1000, 0]
    assert not same.tree.adjustments and "+6.0 %" in near.tree.adjustment_notes()[0] and far.tree.doubts


@pytest.mark.parametrize(
    ("positive", "cells", "unstained"),
    [(0.5, False, False), (1, False, True), (0.05, True, False), (1, True, True)],
)
def test_controls_give_the_simulated_matrix(tmp_path, medseg, analysed, positive, cells, unstained):
    dyes = [3, 0, 5, 1, 4, 2, *([None] if unstained else [])]
    tubes = [write_control(tmp_path / f"{n}.fcs", dye, positive, cells) for n, dye in enumerate(dyes)]
    medseg("cytometry", *tubes, "--compute-spillover", "--out", tmp_path / "out")
    matrix = analysed(
        tubes[0], compensation=tmp_path / "out" / "spillover.csv"
    ).tree.panel.compensation.applied
    assert matrix.dyes == tuple(STAINS) and np.abs(matrix.rows - SPILLOVER).max() < 0.003


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({"again": 1}, ["PE.fcs", "again.fcs"]),
        ({"unstained": None, "failed": None}, ["failed.fcs"]),
        ({"APC": None}, ["APC.fcs"]),
    ],
)
def test_a_bad_control_is_named(tmp_path, refusal, extra, words):
    tubes = [
        write_control(tmp_path / f"{name}.fcs", dye) for name, dye in ({"FITC": 0, "PE": 1} | extra).items()
    ]
    message = refusal("cytometry", *tubes, "--compute-spillover")
    assert all(word in message for word in words) and "unstained.fcs" not in message


@pytest.mark.real_data
def test_real_controls_meet_their_matrix(data, medseg):
    folder = data / "cytometry" / "controls"
    theirs = np.array((folder / "matrix.txt").read_text().split()[-16:], float).reshape(4, 4)
    ours = medseg("cytometry", *sorted(folder.glob("060909.*")), "--compute-spillover")["spillover"]
    assert (np.abs(ours - theirs).max(axis=1) < [0.01, 0.01, 0.05, 0.01]).all()


def run_with(path, fault, seed=0):
    """40,000 events, of which those from 16,000 to 18,000 have the fault."""
    random = np.random.default_rng(seed)
    values, waits = random.lognormal(8, 0.6, (40_000, 8)), random.exponential(1, 40_000)
    if fault == "clog":
        waits[16_000:18_000] *= 6
    if fault == "dim":
        values[16_000:18_000, 2] *= 0.5
    order = random.permutation(40_000)
    write_fcs(path, np.c_[values, waits.cumsum()][order], [*"ABCDEFGH", "Time"])
    return (order >= 16_000) & (order < 18_000) & bool(fault)


@pytest.mark.parametrize("fault", ["", "clog", "dim"])
def test_the_time_gate_drops_what_was_planted_and_little_else(tmp_path, analysed, fault):
    faulty = run_with(path := tmp_path / "a.fcs", fault)
    annotations = Annotations(gates=(box(1, "All", "A", 0),))
    tree = analysed(path, annotations, time_gate=True).tree
    kept = tree.members("drawn:1")
    assert tree.populations["drawn:1"].path == "Steady flow/All" and kept[~faulty].mean() > 0.99
    assert np.count_nonzero(kept[faulty]) <= 0.05 * faulty.sum()
    undone = replace(annotations, kept_stretches=tuple(key for key in tree.populations if "unstable" in key))
    assert analysed(path, undone, time_gate=True).tree.counts[STEADY] == 40_000


@pytest.mark.real_data
def test_the_time_gate_on_real_runs(data, analysed):
    unstable, steady = (
        find_unstable(analysed(data / "cytometry" / "routine" / name).tree.sample)
        for name in ("unstable_flow.fcs", "tcells_donor1.fcs")
    )
    assert unstable.stretches[0][0] < 1 and 0.05 < unstable.share < 0.2 and steady.share < 0.01


def test_what_the_time_gate_drops_leaves_the_mrd_denominator(generated, analysed):
    clock = Dimension("Time", matrix="none")
    middle = float(np.median(analysed(generated / "marrow.fcs").tree.panel.values("Time")))
    half = Gate("auto:unstable:drawn:1", "Late", "", Box(((middle, None),)), (clock,))
    options = {"gates": generated / "gates.xml", "mrd": True, "denominator": "all", "time_gate": True}
    statement = analysed(
        generated / "marrow.fcs", Annotations(adjusted=(half,)), **options
    ).mrd.stated.statement
    assert statement.denominator == pytest.approx(7500, abs=10)


def test_a_volume_shrinks_with_what_the_time_gate_drops(tmp_path, analysed):
    path = write_fcs(tmp_path / "a.fcs", np.c_[np.ones(500), np.arange(500)], ["A", "Time"], {"$VOL": 10_000})
    late = Gate("auto:unstable:drawn:2", "Late", "", Box(((400, None),)), (Dimension("Time"),))
    layout = PanelLayout(statistics=(Statistic("All", "concentration", ("drawn:1",)),))
    annotations = Annotations(gates=(box(1, "All", "A", 0),), adjusted=(late,), layout=layout)
    result = analysed(path, annotations, time_gate=True, counting="volume")
    assert (result.tree.counts["drawn:1"], result.numbers[0].value) == (400, pytest.approx(50))


def test_saturated_events_are_left_out_of_a_control(tmp_path, medseg):
    tubes = [write_control(tmp_path / f"{dye}.fcs", dye, cells=True, brightness=300_000) for dye in (0, 1)]
    ours = medseg("cytometry", *tubes, "--compute-spillover")["spillover"]
    assert np.abs(ours - SPILLOVER[:2, :2]).max() < 0.003


def test_a_zoomed_plot_draws_each_event_where_it_lies(tmp_path, analysed):
    path = write_fcs(tmp_path / "a.fcs", [[0.455, 0.255]] * 2000 + [[0.9, 0.3]], ["A", "B"])
    axes = Dimension("A", matrix="none"), Dimension("B", matrix="none")
    placed = Placed(Plot("", axes), axes, (), ((0.4, 0.6), (0.2, 0.4)))
    (picture,) = event_layers(placed, Colouring.by_population(analysed(path).tree), False, 100)
    assert picture.bounds == (0.4, 0.6, 0.2, 0.4) and np.argwhere(picture.values[..., 3]).tolist() == [
        [27, 27]
    ]
