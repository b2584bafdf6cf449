"""What other programs write, and what they make of ours."""

import json
import warnings

import flowkit
import numpy as np
import pytest

from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.cytometry import MODALITY
from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating.gates import (
    ON_AXIS,
    Box,
    Dimension,
    Ellipsoid,
    Gate,
    Matrix,
    Polygon,
    Scale,
)
from medseg_gui.modalities.cytometry.settings import Annotations
from medseg_gui.shell.routing import route
from tests.modalities.cytometry.files import fcs_head, write_fcs
from tests.modalities.cytometry.test_exchange import DIVA, assert_valid

TRUE = np.repeat([(20_000.0, 100), (100, 5000)], [90, 10], axis=0)
NAMES = ["B 530/30-A", "PE-A"]
MATRIX = """<spilloverMatrix prefix="Comp-"><spillover parameter="B 530_30-A">
<coefficient parameter="B 530_30-A" value="1"/><coefficient parameter="PE-A" value="0.105"/></spillover>
<spillover parameter="PE-A"><coefficient parameter="B 530_30-A" value="0"/>
<coefficient parameter="PE-A" value="1"/></spillover></spilloverMatrix>"""
BRIGHT = '<dimension min="1500"><fcs-dimension name="Comp-PE-A"/></dimension>'


def tube(path, spill=0.1, **keywords):
    keywords = {"$SPILLOVER": f"2,{','.join(NAMES)},1,{spill},0,1", "$P2S": "CD19"} | keywords
    return write_fcs(path, TRUE @ [[1, spill], [0, 1]], NAMES, keywords)


def workspace(folder, gate=f"<RectangleGate>{BRIGHT}</RectangleGate>", scale="", head=MATRIX):
    (path := folder / "monday.wsp").write_text(
        f"""<Workspace><SampleList><Sample><DataSet uri="file:/x/monday.fcs"/>{head}
        <Transformations>{scale}</Transformations>
        <Keywords><Keyword name="$DATE" value="04-JAN-2021"/></Keywords>
        <SampleNode name="monday.fcs" count="100"><Subpopulations><Population name="B">
        <Gate>{gate}</Gate></Population></Subpopulations></SampleNode></Sample></SampleList></Workspace>"""
    )
    return path


def counts(result):
    return {each.path: result.tree.counts.get(key) for key, each in result.tree.populations.items()}


@pytest.mark.parametrize(("name", "keywords"), [("tuesday", {}), ("monday", {"$DATE": "05-JAN-2021"})])
def test_another_tube_of_the_same_size_keeps_its_own_matrix(tmp_path, analysed, name, keywords):
    other = tube(tmp_path / f"{name}.fcs", 0.25, **keywords)
    assert counts(analysed(other, gates=workspace(tmp_path))) == {"B": 10}


def test_exported_gates_leave_each_tube_its_matrix(tmp_path, analysed):
    monday = analysed(tube(tmp_path / "monday.fcs"), gates=workspace(tmp_path))
    assert counts(monday) == {"B": 10} and "workspace" in monday.tree.panel.compensation.source
    write_gatingml(monday.tree, tmp_path / "out.xml")
    assert counts(analysed(tube(tmp_path / "tuesday.fcs", 0.25), gates=tmp_path / "out.xml")) == {"B": 10}


def test_a_diva_tube_of_the_same_size_must_give_divas_counts(tmp_path, analysed):
    gates = DIVA[DIVA.index("<gates>") : DIVA.index("</worksheet_template>")]
    cross = '<gate fullname="All Events\\$1"><name>$1</name><region type="BINNER_REGION"/></gate></gates>'
    (path := tmp_path / "diva.xml").write_text(
        f"<bdfacs><tube>{gates.replace('</gates>', cross)}</tube></bdfacs>"
    )
    same = analysed(write_fcs(tmp_path / "a.fcs", [[1000]] * 3 + [[1]], ["B"]), gates=path)
    assert same.tree.imported.matched and counts(same) == {"P1": 3}
    path.write_text(path.read_text().replace(">4</num", ">40</num").replace(">3</num", ">30</num"))
    assert not analysed(write_fcs(tmp_path / "b.fcs", [[1]] * 40, ["B"]), gates=path).tree.imported.matched


@pytest.mark.parametrize(
    ("gate", "scale"),
    [
        (f"<CurlyQuad>{BRIGHT}</CurlyQuad>", ""),
        (
            f"<RectangleGate>{BRIGHT}</RectangleGate>",
            '<biex maxRange="262144" neg="0" width="0" pos="4.42"><parameter name="Comp-PE-A"/></biex>',
        ),
        (
            f'<RectangleGate adjustX="-8000">{BRIGHT.replace("1500", "9500")}</RectangleGate>',
            '<linear minRange="0" maxRange="262144"><parameter name="Comp-PE-A"/></linear>',
        ),
    ],
    ids=["curly", "width 0", "magnetic"],
)
def test_flowjo_gates(tmp_path, analysed, gate, scale):
    assert counts(analysed(tube(tmp_path / "monday.fcs"), gates=workspace(tmp_path, gate, scale))) == {
        "B": 10
    }


def test_flowjo_time_is_ticks_times_gain(tmp_path, analysed):
    sample = write_fcs(tmp_path / "monday.fcs", np.arange(100)[:, None], ["Time"], {"$TIMESTEP": 0.01})
    gate = '<RectangleGate><dimension max="14.9"><fcs-dimension name="Time"/></dimension></RectangleGate>'
    scale = '<linear minRange="0" maxRange="50" gain="0.5"><parameter name="Time"/></linear>'
    assert counts(analysed(sample, gates=workspace(tmp_path, gate, scale, ""))) == {"B": 30}


@pytest.mark.parametrize(
    "content", [b"FlowJo\0\1", b'<Workspace version="2.0"><SampleList><Sample/></SampleList></Workspace>']
)
def test_flowjo_9_is_named(tmp_path, refusal, content):
    (gates := tmp_path / "old.xml").write_bytes(content)
    assert "FlowJo 9" in refusal("cytometry", tube(tmp_path / "a.fcs"), "--gates", gates)


def test_cytobank_keeps_names_hierarchy_and_this_files_gate(tmp_path, analysed):
    def gate(identity, name, channel, least, file=""):
        return f"""<RectangleGate id="{identity}"><custom_info><cytobank>
        <name>{name}</name><gate_id>{name}</gate_id>
        <fcs_file_filename>{file}</fcs_file_filename></cytobank></custom_info>
        <dimension compensation-ref="FCS" min="{least}">
        <fcs-dimension name="{channel}"/></dimension></RectangleGate>"""

    def population(name, *gates):
        references = "".join(f'<gateReference ref="{each}"/>' for each in gates)
        return f"""<BooleanGate id="Set{name}">
        <custom_info><cytobank><name>{name}</name></cytobank></custom_info>
        <and>{references}</and></BooleanGate>"""

    parts = (
        gate("1", "any", NAMES[0], 0),
        gate("2", "PE", "PE-A", 9000),
        gate("3", "PE", "PE-A", 1500, "a.fcs"),
    )
    (path := tmp_path / "gates.xml").write_text(
        f"<Gating-ML>{''.join(parts)}{population('B', 1, 2)}{population('Cells', 1, 1)}</Gating-ML>"
    )
    expected = {"any": 100, "PE": 10, "Cells": 100, "Cells/B": 10}
    assert counts(analysed(tube(tmp_path / "a.fcs"), gates=path)) == expected
    assert counts(analysed(tube(tmp_path / "b.fcs"), gates=path))["Cells/B"] == 0


def test_matrices_that_files_really_have(tmp_path, analysed, medseg):
    absent = tube(tmp_path / "a.fcs", **{"$SPILLOVER": f"3,{NAMES[0]},APC-A,PE-A,1,0,.1,0,1,0,0,0,1"})
    assert analysed(absent).tree.panel.values("PE-A") == pytest.approx(TRUE[:, 1])
    assert "uncompensated" in medseg("cytometry", tube(tmp_path / "b.fcs", 0))["compensation"]
    old = tube(tmp_path / "c.fcs", **{"$SPILLOVER": None, "$COMP": "2,1,0.1,0,1"})
    assert "$COMP" in medseg("cytometry", old)["notices"][0]
    assert analysed(old, comp_keyword=True).tree.panel.values("PE-A") == pytest.approx(TRUE[:, 1])


def test_ascii_events_and_latin_1_markers(tmp_path, analysed):
    head = fcs_head(["A", "B"], 2, 14, {"$DATATYPE": "A", "$P1B": 3, "$P2B": 4, "$P1S": "F?rster"})
    (path := tmp_path / "a.fcs").write_bytes(head.replace(b"?", b"\xf6") + b" 1200349995678")
    sample = analysed(path).tree.sample
    assert sample.values.tolist() == [[12, 999], [34, 5678]] and sample.channels[0].marker == "Förster"


@pytest.mark.parametrize("edited", [False, True])
def test_export_is_valid_and_flowkit_counts_the_same(tmp_path, analysed, edited):
    rows = np.random.default_rng(0).normal(300, 900, (4000, 2))
    keywords = {"$SPILLOVER": "2,A,B,1,0.2,0,1", "$P1S": "κ", "$P2S": "CD19"}
    sample = write_fcs(tmp_path / "a.fcs", rows, ["A", "B"], keywords)
    axes = tuple(Dimension(name, Scale("logicle", 262144, 0.5, bounds=ON_AXIS)) for name in "AB")
    gates = (
        Gate(
            "drawn:1", "Corner", "", Polygon(((-0.1, -0.05), (0.5, -0.02), (0.45, 0.45), (-0.03, 0.3))), axes
        ),
        Gate("drawn:2", "Box", "drawn:1", Box(((0.0, 0.4), (None, 0.3))), axes),
        Gate("drawn:3", "Outside", "", Ellipsoid((0.4, 0.4), ((0.01, 0), (0, 0.02))), axes, outside=True),
        Gate("drawn:4", "Edge", "", Ellipsoid((0.05, 0.4), ((0.01, 0), (0, 0.02))), axes),
    )
    matrix = Matrix(("A", "B"), ("A", "B"), ((1, 0.4), (0, 1))) if edited else None
    tree = analysed(sample, Annotations(gates=gates, matrix=matrix)).tree
    write_gatingml(tree, path := tmp_path / "out.xml")
    assert_valid(path)
    with warnings.catch_warnings(action="ignore"):
        theirs = flowkit.parse_gating_xml(str(path)).gate_sample(flowkit.Sample(str(sample)))
    assert [theirs.get_gate_count(gate.name) for gate in gates] == [tree.counts[gate.id] for gate in gates]
    assert analysed(sample, gates=path).tree.gates[0].dimensions[0].marker == "κ"


def test_a_table_of_cases_follows_its_samples_and_their_gates_count_in_a_resumed_batch(tmp_path, medseg):
    samples = tube(tmp_path / "monday.fcs"), tube(tmp_path / "tuesday.fcs", 0.25)
    gates, table = workspace(tmp_path), tmp_path / "cases.csv"
    table.write_text("file,case,time point,gates\nmonday.fcs,A,Day 1,monday.wsp\ntuesday.fcs,A,Day 2,\n")
    other = next(each for each in MODALITIES if each.name == "cardiac")
    assert route([table, *samples], MODALITIES, other, False).attached == [(MODALITY, "cases", table)]
    for limit, expected in (("1500", 10), ("9000", 0)):
        gates.write_text(gates.read_text().replace("1500", limit))
        medseg("cytometry", *samples, "--cases", table, "--out", tmp_path / "out")
        values = json.loads((tmp_path / "out" / "monday" / "result.json").read_bytes())
        assert values["populations"][-1]["count"] == expected
