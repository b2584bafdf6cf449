import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pypdf
import pytest
from msgspec import structs
from PySide6.QtTest import QTest

from medseg_gui.core import workspace
from medseg_gui.core.progress import Progress
from medseg_gui.core.signing import Signature
from medseg_gui.modalities.cytometry.example.synthetic import Marrow
from medseg_gui.modalities.cytometry.gating.gates import Polygon
from medseg_gui.modalities.cytometry.mrd import sign_off
from medseg_gui.modalities.cytometry.pipeline import course_of
from tests import driving

RELEASED = Path(__file__).parents[2] / "stored" / "0.1.0"
MANUAL_BASIS = "795daa52ef1dcae77d0fa09b0a59f723cfde25b6e48e7ac335b5e986915a9af3"
"""What version 0.1.0 hashes for its stored example, stated from the manual gate."""


def sign(window, name, action="Sign off"):
    window.tab.workbench.view.review.signing.form.name.setText(name)
    driving.press(window, action)
    driving.settle(window)
    return window.tab.workbench.view.editor.result


def rerun(window, medseg, folder, *options):
    workspace.save(window.document.snapshot("cytometry"), folder / "work.medseg")
    return medseg("run", folder / "work.medseg", "--out", folder / "out", *options)


@pytest.fixture
def reviewing(window, generated, tmp_path):
    window.show_tab("cytometry")
    driving.drop(
        window, *(shutil.copy(generated / name, tmp_path) for name in ("marrow.fcs", "library.json.gz"))
    )
    return window.tab.workbench.view


def test_the_reviewers_correction_is_what_is_signed(window, reviewing, tmp_path, medseg):
    driving.press(window, "Make this an editable gate")
    driving.settle(window)
    gate = reviewing.editor.tree.populations[reviewing.editor.selected].gate
    reviewing.editor.reshape(
        [structs.replace(gate, shape=Polygon(((0.97, 0.97), (0.99, 0.97), (0.99, 0.99))))]
    )
    driving.settle(window)
    QTest.keyClicks(reviewing.review.signing.comment, "<b>Regenerating")
    driving.settle(window)
    sign(window, "AB")
    mrd = rerun(window, medseg, tmp_path, "--report")["mrd"]
    assert (mrd["count"], mrd["source"], mrd["comparison"]["automatic"]["detected"]) == (
        0,
        "manual gate",
        True,
    )
    text = " ".join(pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages[0].extract_text().split())
    assert "insufficient cells" in text and "<b>Regenerating" in text and "signed off by AB" in text


def test_undo_stops_at_a_signature(window, reviewing):
    host, history = reviewing.host, window.document.history
    signed = sign(window, "AB").annotations.ledger
    host.edit("Label", host.study.with_label("Later"))
    while history.canUndo():
        history.undo()
    assert (host.study.source.label, host.annotations.ledger) == ("", signed) and signed.signed
    assert window.document.has_unsaved_work


def test_a_signed_result_is_frozen_until_it_is_amended(window, reviewing, tmp_path, medseg):
    host, proposed = reviewing.host, rerun(window, medseg, tmp_path)
    sign(window, "AB")
    assert host.study.source.label == "" and len(sign(window, "ab", "Countersign").signatures) == 1
    sign(window, "CD", "Countersign")
    host.edit("Label", host.study.with_label("Old name"))
    before, blasts = rerun(window, medseg, tmp_path), np.load(tmp_path / "out" / "blasts.npy")
    assert before["populations"] == proposed["populations"]
    assert {**before["mrd"], "signed_off": None} == proposed["mrd"]
    reviewing.editor.remove(["auto:singlets"])
    assert not host.annotations.removed
    (tmp_path / "library.json.gz").write_bytes(b"gone")
    host.annotate("As from another sample", replace(host.annotations, removed=("auto:singlets",)))
    host.set_settings(replace(host.settings, denominator="all", detection_limit=500, compensate=False))
    host.edit("Label", host.study.with_label("New name"))
    driving.settle(window)
    after = rerun(window, medseg, tmp_path)
    before["mrd"]["signed_off"]["label"] = "New name"
    assert (after["mrd"], after["populations"]) == (before["mrd"], before["populations"])
    assert np.array_equal(np.load(tmp_path / "out" / "blasts.npy"), blasts)
    assert "Old name" not in (tmp_path / "work.medseg").read_text()
    host.set_settings(replace(host.settings, library=None, mrd=True))
    driving.settle(window)
    assert sign(window, "EF", "Amend").signatures
    reviewing.review.signing.form.reason.setText("wrong limit")
    assert not sign(window, "EF", "Amend").signatures
    (amendment,) = rerun(window, medseg, tmp_path)["mrd"]["amendments"]
    assert [each["name"] for each in amendment["signatures"]] == ["AB", "CD"] and amendment[
        "reason"
    ] == "wrong limit"
    assert amendment["result"].startswith(before["mrd"]["statement"])


def test_a_signature_does_not_pass_to_other_content(generated, tmp_path, analysed):
    path, gates = Path(shutil.copy(generated / "marrow.fcs", tmp_path)), generated / "gates.xml"
    signed = sign_off.signing(analysed(path, gates=gates, mrd=True), Signature.now("AB"), ())
    Marrow(events=3000).write(path)
    result = analysed(path, signed, gates=gates, mrd=True)
    assert not result.signatures and "needs signing again" in result.remarks[0]


def test_a_signed_diagnosis_guides_its_case_and_starts_its_course(window, generated, tmp_path):
    window.show_tab("cytometry")
    Marrow(seed=5, events=9000, blasts=60).write(tmp_path / "later.fcs")
    driving.drop(window, generated / "marrow.fcs", tmp_path / "later.fcs", generated / "gates.xml")
    view = window.tab.workbench.view
    for index, time_point in enumerate(("Diagnosis", "Day 15")):
        view.host.select(index)
        view.host.set_settings(replace(view.host.settings, case="P1", time_point=time_point))
        view.turn_to("Review")
        driving.settle(window)
        result = sign(window, "AB")
    assert result.mrd.stated.source == "diagnosis" and result.mrd.stated.statement.count == pytest.approx(
        60, abs=6
    )
    assert [point.time_point for point in course_of(result, Progress())] == ["Diagnosis", "Day 15"]
    view.turn_to("Samples")
    driving.settle(window)
    assert view.samples.chart.isVisible() and view.samples.table.table.rows[1][1:3] == ["later.fcs", "P1"]


@pytest.mark.real_data
def test_vendor_gates_and_matrices_stay_with_their_samples(window, data):
    folder = data / "cytometry" / "marrow"
    window.show_tab("cytometry")
    driving.drop(window, folder / "a.fcs", folder / "a.diva.xml")
    editor = window.tab.workbench.view.editor
    counts = editor.tree.counts
    driving.drop(window, folder / "c.fcs")
    assert editor.tree.panel.compensation.source == "the file's matrix" and not editor.tree.gates
    editor.host.select(0)
    driving.drop(window, folder / "c.diva.xml")
    driving.settle(window)
    assert editor.tree.counts == counts
    editor.host.select(1)
    driving.settle(window)
    assert editor.tree.imported.matched and editor.tree.gates


@pytest.mark.real_data
def test_a_vendors_file_finds_its_sample_and_lends_no_other_its_matrix(window, data, analysed):
    folder = data / "cytometry" / "marrow"
    window.show_tab("cytometry")
    driving.drop(window, folder / "a.fcs", folder / "c.fcs", folder / "c.diva.xml")
    study = window.tab.host.study
    assert study.inputs(study.sources[1]).settings.sample_gates == (folder / "c.diva.xml").resolve()
    assert (
        analysed(folder / "c.fcs", gates=folder / "a.diva.xml").tree.panel.compensation.source
        == "the file's matrix"
    )


def test_a_format_1_sign_off_holds_and_can_be_frozen(window, tmp_path):
    folder = shutil.copytree(RELEASED / "signed", tmp_path / "old")
    stored = json.loads((folder / "work.medseg").read_text())
    (source,) = stored["studies"]["cytometry"]["sources"]
    source["settings"]["source"], source["annotations"]["sign_off"]["basis"] = "manual", MANUAL_BASIS
    (folder / "work.medseg").write_text(json.dumps(stored))
    driving.drop(window, folder / "work.medseg")
    result = sign(window, "", "Freeze")
    assert (result.frozen.version, result.signatures[0].text) == ("0.1.0", "AB, 2027-01-02 16:24 +0000")


@pytest.mark.real_data
def test_a_format_1_sign_off_that_now_differs_says_what_was_signed(data, tmp_path, medseg):
    stored = json.loads(
        (RELEASED / "signed-real" / "work.medseg")
        .read_text()
        .replace("/recordings", (data / "cytometry" / "marrow").resolve().as_posix())
    )
    (tmp_path / "work.medseg").write_text(json.dumps(stored))
    values = medseg("run", tmp_path / "work.medseg")
    assert values["mrd"]["signed_off"] is None and values["mrd"]["earlier_sign_off"]["name"] == "AB"
    assert values["notices"][0].startswith("“41.5 % (33,513 of 80,790)” was signed by AB, 2027-01-02 16:24")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{}")], ids=["gone", "changed"])
def test_a_signed_result_needs_no_library_and_states_its_own_settings(
    window, reviewing, tmp_path, medseg, damage
):
    sign(window, "AB")
    before = rerun(window, medseg, tmp_path)
    reviewing.host.set_settings(replace(reviewing.host.settings, threshold=0.9))
    driving.settle(window)
    workspace.save(window.document.snapshot("cytometry"), tmp_path / "work.medseg")
    damage(tmp_path / "library.json.gz")
    after = medseg("run", tmp_path / "work.medseg", "--out", tmp_path / "again", "--report")
    assert after == before and after["settings"]["threshold"] == 0.5
    window.activateWindow()
    reviewing.host.set_settings(replace(reviewing.host.settings, threshold=0.8))
    driving.settle(window)
    driving.export(window, tmp_path / "shown")
    assert json.loads((tmp_path / "shown" / "result.json").read_bytes())["settings"] == before["settings"]
