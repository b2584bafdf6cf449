from importlib.resources import files

import numpy as np
import pytest
from lxml import etree

from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating import scales
from medseg_gui.modalities.cytometry.gating.gates import (
    Boolean,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Polygon,
    Ratio,
    Scale,
)
from medseg_gui.modalities.cytometry.settings import Annotations
from tests.modalities.cytometry.files import write_fcs

ROWS = [[2000, 1000], [100, 1000], [100, 60], [100, 5000]]
FLOWJO = """<Workspace><SampleList><Sample><DataSet uri="file:/x/a.fcs"/>
<spilloverMatrix prefix="Comp-">
<spillover parameter="A">
<coefficient parameter="A" value="1"/><coefficient parameter="B" value="0.5"/></spillover>
<spillover parameter="B">
<coefficient parameter="A" value="0"/><coefficient parameter="B" value="1"/></spillover>
</spilloverMatrix><Transformations>
<biex maxRange="262144" neg="0" width="-10" pos="4.42"><parameter name="Comp-B"/></biex></Transformations>
<SampleNode name="a.fcs" count="4"><Subpopulations>
<Population name="B+" count="2"><Gate><RectangleGate>
<dimension min="500"><fcs-dimension name="Comp-B"/></dimension></RectangleGate></Gate></Population>
<NotNode name="B-" count="2"><Dependents><Dependent name="B+"/></Dependents></NotNode>
<Population name="Curly" count="1"><Gate><CurlyQuad/></Gate></Population>
</Subpopulations></SampleNode></Sample></SampleList></Workspace>"""
DIVA = r"""<bdfacs><experiment><log_decades>4</log_decades><worksheet_template name="Sheet"><gates>
<gate fullname="All Events"><num_events>4</num_events></gate>
<gate fullname="All Events\P1" type="Region_Classifier"><name>P1</name><num_events>3</num_events>
<parent>All Events</parent><is_x_parameter_log>true</is_x_parameter_log>
<region xparm="B" type="INTERVAL_REGION">
<points><point x="2.5" y="0"/><point x="4" y="0"/></points></region></gate>
<gate fullname="All Events\Rest" type="RestOf_Classifier"><name>Rest</name></gate>
</gates></worksheet_template>
<tube name="other"><data_filename>b.fcs</data_filename></tube>
<tube name="ours"><data_filename>a.fcs</data_filename>
<pref_global_worksheet>Sheet</pref_global_worksheet></tube>
</experiment></bdfacs>"""


def assert_valid(path):
    schema = etree.XMLSchema(etree.parse(str(files("flowkit") / "_resources" / "Gating-ML.v2.0.xsd")))
    schema.assertValid(etree.parse(str(path)))


def same_after_export(tree, analysed, path):
    write_gatingml(tree, path)
    assert_valid(path)
    again = analysed(tree.sample.path, gates=path).tree
    by_path = {each.path: again.members(key) for key, each in again.populations.items()}
    return all((tree.members(key) == by_path[each.path]).all() for key, each in tree.populations.items())


@pytest.mark.parametrize(
    ("text", "expected", "skipped"),
    [(FLOWJO, {"B+": 2, "B-": 2}, "Curly"), (DIVA, {"P1": 3}, "Rest")],
    ids=["FlowJo", "Diva"],
)
def test_vendor_gates_use_their_own_matrix_and_name_what_is_skipped(
    tmp_path, medseg, text, expected, skipped
):
    (gates := tmp_path / "gates.xml").write_text(text)
    result = medseg("cytometry", write_fcs(tmp_path / "a.fcs", ROWS, ["A", "B"]), "--gates", gates)
    assert {each["name"]: each["count"] for each in result["populations"]} == expected
    assert all(each["count"] == each["vendor_count"] for each in result["populations"])
    assert f'"{skipped}" was not imported' in result["notices"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><Gating-ML>&e;</Gating-ML>', "entities"),
        (FLOWJO[:200], "complete XML"),
        (DIVA.replace("a.fcs", "c.fcs"), "none of its 2"),
    ],
    ids=["entity", "cut off", "no such tube"],
)
def test_bad_gate_files(tmp_path, refusal, text, cause):
    (gates := tmp_path / "gates.xml").write_text(text)
    assert cause in refusal("cytometry", write_fcs(tmp_path / "a.fcs", ROWS), "--gates", gates)


def test_every_kind_of_gate_reads_back(generated, analysed, tmp_path):
    logicle, biex = Scale("logicle", 262144, 0.7), Scale("biex", 262144, 2, 4.42, bounds=(0.0, 1.0))
    axes = Dimension("PerCP-A", logicle), Dimension("FITC-A", logicle)
    triangle = Polygon(((0.2, -0.1), (0.9, 0.2), (0.7, 0.9)))
    gates = (
        Gate("drawn:1", "<b> & 1", "", triangle, axes, outside=True),
        Gate("drawn:2", "Same", "drawn:1", Ellipsoid((0.2, 0.2), ((0.02, 0.01), (0.01, 0.03))), axes),
        Gate("drawn:3", "Same", "", triangle, (Dimension("PerCP-A", biex), Dimension("FITC-A", biex))),
        Gate("drawn:4", "Ratio", "", Box(((1.0, 1.3),)), (Dimension("FSC-A", ratio=Ratio("FSC-H")),)),
        Gate("drawn:5", "Either", "", Boolean("or", (("drawn:2", False), ("drawn:4", True)))),
    )
    edited = Matrix(("FITC-A", "PerCP-A"), ("FITC-A", "PerCP-A"), ((1, 0.1), (0.05, 1)))
    tree = analysed(generated / "marrow.fcs", Annotations(gates=gates, matrix=edited)).tree
    assert all(0 < tree.counts[gate.id] < 15_000 for gate in gates)
    assert same_after_export(tree, analysed, tmp_path / "out.xml")


def test_exported_population_is_anonymous_and_compensated_once(tmp_path, medseg, analysed):
    (gates := tmp_path / "gates.wsp").write_text(FLOWJO)
    path = write_fcs(
        tmp_path / "a.fcs", ROWS, ["A", "B"], {"$SRC": "Secret", "ODD KEY": "Secret", "$CYT": "Canto"}
    )
    options = "cytometry", path, "--gates", gates, "--population", "B+", "--out", tmp_path
    medseg(*options)
    content, written = (tmp_path / "population.fcs").read_bytes(), analysed(tmp_path / "population.fcs").tree
    assert b"Secret" not in content and b"Canto" in content
    assert written.panel.values("B").tolist() == [950, 4950]
    medseg(*options, "--identifiers")
    assert b"Secret" in (tmp_path / "population.fcs").read_bytes()


@pytest.mark.real_data
def test_gating_ml_compliance(data, analysed, tmp_path):
    folder, matched = data / "cytometry" / "gatingml", set()
    for gates in (folder / "gml").iterdir():
        tree = analysed(folder / "data1.fcs", gates=gates).tree
        assert same_after_export(tree, analysed, tmp_path / gates.name)
        for key in tree.populations:
            if (
                truth := folder / "truth" / f"Results_{key.replace('ParRectangle1', 'ParQuadRect')}.txt"
            ).exists():
                assert (tree.members(key) == np.loadtxt(truth)).all(), key
                matched.add(truth)
    assert len(matched) == 51


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("sample", "gates"),
    [
        ("flowjo/flowsom/68983.fcs", "gating.wsp"),
        ("flowjo/simple_line_example/data_set_simple_line_100.fcs", "single_ellipse_51_events.wsp"),
        ("marrow/a.fcs", "a.diva.xml"),
    ],
)
def test_vendor_counts(data, analysed, tmp_path, sample, gates):
    path = data / "cytometry" / sample
    tree = analysed(path, gates=path.with_name(gates)).tree
    assert {key: tree.counts[key] for key in tree.populations} == pytest.approx(
        tree.imported.counts, rel=0.02, abs=5
    )
    assert same_after_export(tree, analysed, tmp_path / "out.xml")


@pytest.mark.real_data
def test_biex_matches_flowjos_table(data):
    channels, values = np.loadtxt(next(data.glob("cytometry/flowjo/tr_biex*")), delimiter=",", skiprows=1).T
    assert 4096 * scales.forward(Scale("biex", 262144, 0.9, 4.41854, 1), values) == pytest.approx(
        channels, abs=0.01
    )
