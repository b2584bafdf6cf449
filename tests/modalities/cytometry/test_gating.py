import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from medseg_gui.modalities.cytometry.gating import scales, shapes
from medseg_gui.modalities.cytometry.gating.gates import (
    Boolean,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Polygon,
    Scale,
)
from medseg_gui.modalities.cytometry.plots import outlines
from medseg_gui.modalities.cytometry.settings import Annotations
from tests.modalities.cytometry.files import write_fcs

SCALES = [
    Scale("linear", 262144, extra=100),
    Scale("log", 262144, bounds=(0.0, 1.0)),
    Scale("logicle", 262144, 0.8),
    Scale("hyperlog", 262144, 1),
    Scale("arcsinh", 262144, 0, 4, 1),
    Scale("biex", 262144, 2, 4.42),
]
VALUES = np.r_[100 * np.sinh(np.random.default_rng(0).normal(3, 3, 3998)), 0, np.nan].astype(np.float32)
PLACES = st.floats(-0.2, 1.2).map(lambda place: round(place, 2))
BRIGHT = Gate("drawn:1", "Bright", "", Box(((50, None),)), (Dimension("B", marker="CD19"),))
SPILL = {"$SPILLOVER": "2,A,B,1,0.5,0,1", "$P2S": "CD19"}
ROWS = [[200, 100], [0, 100], [0, 10]]


def counts(result):
    return {each.path: result.tree.counts.get(key) for key, each in result.tree.populations.items()}


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale.kind)
def test_scales_invert_and_the_table_is_close(scale):
    places = np.linspace(0, 1, 999)
    values = scales.inverse(scale, places)
    assert scales.forward(scale, values) == pytest.approx(places, abs=1e-7)
    assert scales.quick_forward(scale, values) == pytest.approx(places, abs=1e-5)
    assert sum(bool(text) for _, text in scales.ticks(scale)) >= 3


@given(
    points=st.lists(st.tuples(PLACES, PLACES), min_size=3, max_size=9),
    x=st.sampled_from(SCALES),
    y=st.sampled_from(SCALES),
)
def test_the_quick_tests_agree_with_the_exact_ones(points, x, y):
    columns = [VALUES, np.roll(VALUES, 7)]
    for shape in (Polygon(tuple(points)), Ellipsoid(points[0], ((0.04, 0.01), (0.01, 0.02)))):
        few_at_a_time = [
            shapes.contains(shape, (x, y), [each[at : at + 500] for each in columns])
            for at in range(0, 4000, 500)
        ]
        assert (shapes.contains(shape, (x, y), columns) == np.concatenate(few_at_a_time)).all()


def test_compensation_sources_and_switch(tmp_path, analysed):
    path, drawn = write_fcs(tmp_path / "a.fcs", ROWS, ["A", "B"], SPILL), Annotations(gates=(BRIGHT,))
    (csv := tmp_path / "spill.csv").write_text("A,B\n1,0.1\n0,1\n")
    edited = Annotations(gates=(BRIGHT,), matrix=Matrix(("A", "B"), ("A", "B"), ((1, 0.4), (0, 1))))
    assert counts(analysed(path, drawn)) == {"Bright": 1}
    assert counts(analysed(path, drawn, compensate=False)) == {"Bright": 2}
    assert counts(analysed(path, drawn, compensation=csv)) == {"Bright": 2}
    assert counts(analysed(path, edited, compensation=csv)) == {"Bright": 1}


def test_stored_compensation_is_not_repeated(tmp_path, analysed):
    result = analysed(
        write_fcs(tmp_path / "a.fcs", ROWS, ["Comp-A", "Comp-B"], SPILL), Annotations(gates=(BRIGHT,))
    )
    assert counts(result) == {"Bright": 2} and "already" in result.tree.panel.compensation.description


def test_a_singular_matrix_gives_no_count(tmp_path, analysed):
    path = write_fcs(tmp_path / "a.fcs", ROWS, ["A", "B"], SPILL | {"$SPILLOVER": "2,A,B,1,1,1,1"})
    result = analysed(path, Annotations(gates=(BRIGHT,)))
    assert counts(result) == {"Bright": None} and "singular" in result.tree.notices()[0].text


def test_gates_follow_the_marker_once_confirmed(tmp_path, analysed):
    drawn = Annotations(gates=(BRIGHT,))
    moved = write_fcs(tmp_path / "a.fcs", ROWS, ["A", "B"], {"$P1S": "cd19 PE", "$P2S": "CD3"})
    assert "confirm" in analysed(moved, drawn).tree.notices()[0].text
    assert counts(analysed(moved, drawn, other_fluorochromes=True)) == {"Bright": 1}
    lacking = write_fcs(tmp_path / "b.fcs", ROWS, ["A", "B"], {"$P2S": "CD3"})
    assert "lacks CD19" in analysed(lacking, drawn).tree.notices()[0].text


def test_layers_booleans_and_cycles(tmp_path, analysed):
    path = write_fcs(tmp_path / "a.fcs", ROWS, ["A", "B"])
    dim = Gate("drawn:2", "Dim", "", Boolean("and", (("drawn:1", True),)))
    loop = Gate("drawn:3", "Loop", "", Boolean("or", (("drawn:3", False),)))
    assert counts(analysed(path, Annotations(gates=(BRIGHT, dim, loop)))) == {
        "Bright": 2,
        "Dim": 1,
        "Loop": None,
    }
    adjusted = Annotations(
        (BRIGHT, dim), names=(("drawn:2", "Bright"),), adjusted=(replace(BRIGHT, shape=Box(((5, None),))),)
    )
    assert counts(analysed(path, adjusted)) == {"Bright": 3, "Bright (2)": 0}
    assert counts(analysed(path, Annotations((BRIGHT, dim), removed=("drawn:1",)))) == {}


def test_a_vertex_dragged_on_another_scale_lands_under_the_pointer():
    gate = Gate("g", "g", "", Polygon(((0.2, 0.2), (0.8, 0.3), (0.5, 0.9))), (Dimension("A", SCALES[2]),) * 2)
    shown = [SCALES[4], SCALES[0]]
    (moved,) = outlines.dragged([gate], shown, 1, (0, 0), (0.7, 0.4))
    assert outlines.handles(moved, shown)[1] == pytest.approx((0.7, 0.4))
    assert moved.shape.points[::2] == gate.shape.points[::2]


def test_command_writes_membership_medians_and_one_table(generated, tmp_path, medseg):
    (copy := tmp_path / "copy.fcs").write_bytes((generated / "marrow.fcs").read_bytes())
    options = "--gates", generated / "gates.xml", "--membership", "--medians", "--out", tmp_path / "out"
    result, _ = medseg("cytometry", generated / "marrow.fcs", copy, *options)
    membership = np.load(tmp_path / "out" / "marrow" / "membership.npz")
    assert {each["path"]: each["count"] for each in result["populations"]} == {
        k: v.sum() for k, v in membership.items()
    }
    blasts = result["populations"][-1]
    assert blasts["path"] == "Single cells/CD19+/Blasts" and 120 <= blasts["count"] <= 150
    assert blasts["medians"]["PE-A"] > 5000
    assert len((tmp_path / "out" / "samples.csv").read_text(encoding="utf-8-sig").splitlines()) == 3
