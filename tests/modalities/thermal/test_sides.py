"""Left against right."""

import csv
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from medseg_gui import thermal
from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region, box_corners
from medseg_gui.core.runner import Runner
from medseg_gui.core.study import Source
from medseg_gui.modalities.thermal import MODALITY
from medseg_gui.modalities.thermal.example.limbs import Limb
from medseg_gui.modalities.thermal.settings import Annotations
from medseg_gui.modalities.thermal.sides.naming import counterpart, side_in_name
from tests.modalities.thermal.test_analysis import analysed


def sole(mirrored, warmer=0.0, seed=5, **named):
    limb = Limb(
        seed, "sole", **{"shape": (240, 150), "room": 21, "coldest": 28, "mirrored": mirrored} | named
    )
    return limb.celsius(mirrored) + warmer * limb.mask()


def with_spot(celsius, x, y):
    rows, columns = np.indices(celsius.shape)
    return celsius + 2.5 * (np.hypot(columns - x, rows - y) < 7)


@pytest.mark.parametrize("named", [{}, {"turn": 25, "shape": (330, 300)}, {"turn": 180}])
def test_the_other_side_is_laid_over_this_one_however_it_was_pictured(named, saved):
    other = saved(sole(True, **named), "other")
    sides = thermal.analyse(with_spot(sole(False, 0.5), 75, 195), other_side=other).values["sides"]
    assert sides["dice"] > 0.95 and sides["spot"]["place"] == pytest.approx([75, 195], abs=3)
    assert sides["spot"]["difference"] == pytest.approx(3, abs=0.25)
    assert {each["name"]: each["flag"] for each in sides["regions"] if each["flag"]} == {"Heel": "spot"}
    assert [each["difference"] for each in sides["regions"][2:-1]] == pytest.approx([0.5] * 5, abs=0.15)


def test_two_limbs_in_one_picture_are_flagged_at_the_limit():
    both = np.hstack([sole(False, 2.4), sole(True)])
    usual, lenient = (thermal.analyse(both, **options) for options in ({}, {"limit": 2.8}))
    assert usual.values["sides"]["whole"]["difference"] == pytest.approx(2.4, abs=0.05)
    assert all(row["At the limit"] == "mean" for row in usual.tables["sides"][3:])
    assert not any(row["At the limit"] for row in lenient.tables["sides"])
    differences = usual.arrays["asymmetry"]
    assert (np.nanmean(differences[:, :150]), np.nanmean(differences[:, 150:])) == pytest.approx(
        (2.4, -2.4), abs=0.1
    )


def test_the_answer_names_each_flagged_region():
    left = sole(False)
    left[:, :] += 3 * (left > 25) * (np.arange(240) > 172)[:, None]
    found = thermal.analyse(np.hstack([with_spot(left, 75, 85), sole(True)])).values
    flagged = [each["name"] for each in found["sides"]["regions"] if each["flag"]]
    assert len(flagged) == 2 and f"or more: {', '.join(flagged)}." in " ".join(found["notices"])


def test_each_side_keeps_the_work_on_its_own_file(saved):
    """The right foot's file has a warm cloth over the heel, which the user has removed there."""
    covered = sole(True, warmer=1)
    covered[200:] = 30
    paths = saved(sole(False), "foot_L"), saved(covered, "foot_R")
    cloth = Region(box_corners((0, 200), (150, 240)), "correction", inside=False)
    study = MODALITY.empty_study().adding(map(Source.at, paths))
    study = study.with_annotations(Annotations((cloth,)), 1)
    study = study.with_settings(
        replace(study.settings, other_side=study.sources[1].path, threshold=24), index=0
    )
    runner = Runner(MODALITY, study)
    with runner.loaded(study.source, Progress()) as data:
        whole = runner.analyse(study.source, data, Progress()).sides.contrasts[0]
    assert whole.difference == pytest.approx(-1, abs=0.3)
    assert "other_side" not in study.with_annotations(study.inputs().annotations).source.annotations


def test_two_long_things_of_unlike_size_are_no_pair():
    short, long = np.pad(sole(False), ((84, 84), (0, 0)), "edge"), cv2.resize(sole(True), (150, 408))
    assert thermal.analyse(np.hstack([short, long])).values["sides"] is None


def test_a_nudge_moves_the_other_side():
    both = np.hstack([sole(False), sole(True)])
    laid, nudged = (
        analysed(both, Annotations(nudge=nudge)).pair.other_outline for nudge in ((0, 0), (3, -2))
    )
    assert np.argwhere(nudged).mean(axis=0) - np.argwhere(laid).mean(axis=0) == pytest.approx(
        (-2, 3), abs=0.2
    )


@pytest.mark.parametrize("kind", ["sole", "hand"])
def test_a_single_limb_has_no_asymmetry(kind):
    found = thermal.analyse(Limb(kind=kind).celsius())
    assert found.values["asymmetry"] is None and np.isnan(found.arrays["asymmetry"]).all()


@pytest.mark.parametrize(
    ("other", "why"), [(sole(False, seed=6), "same side"), (Limb().celsius(), "do not match")]
)
def test_what_is_not_the_other_side_is_not_compared(other, why, saved):
    found = thermal.analyse(sole(False), other_side=saved(other)).values
    assert found["sides"] is None and why in " ".join(found["notices"])


@pytest.mark.parametrize("names", [("p_L", "p_R"), ("first", "second")])
def test_a_left_and_a_right_foot_are_no_course(names, saved, medseg, tmp_path):
    medseg("thermal", saved(sole(False, 1), names[0]), saved(sole(True), names[1]), "--out", tmp_path / "out")
    assert not (tmp_path / "out" / "course.csv").exists()
    if names[0] == "p_L":
        whole = next(csv.DictReader((tmp_path / "out" / "sides.csv").read_text("utf-8-sig").splitlines()))
        assert float(whole["Difference °C"]) == pytest.approx(1, abs=0.05) and "p_L" not in whole["Left"]


def test_names_pair_only_where_nothing_else_differs():
    files = [
        Path(name)
        for name in (
            "a/7_L.csv",
            "b/7_R.csv",
            "a/8_R.csv",
            "a/7_R.csv",
            "a/footLeft1.irb",
            "a/footRight1.irb",
        )
    ]
    assert [counterpart(files[index], files) for index in (0, 1, 4)] == [files[3], None, files[5]]
    assert [side_in_name(Path(name)) for name in ("bright.csv", "FLIR0012.jpg", "R. Hand left.jpg")] == [
        "",
        "",
        "left",
    ]


@pytest.mark.real_data
def test_real_soles_differ_as_their_published_means_do(data):
    with (data / "thermal" / "subjects.csv").open(encoding="utf-8") as stream:
        subjects = list(csv.DictReader(stream))[::9]
    for row in subjects:
        left, right = sorted((data / "thermal" / "plantar").glob(f"{row['subject']}_*"))
        whole = thermal.analyse(left, other_side=right).values["sides"]["whole"]
        assert whole["difference"] == pytest.approx(float(row["L_mean"]) - float(row["R_mean"]), abs=0.3)


@pytest.mark.real_data
def test_a_hand_with_closed_fingers_is_not_mirrored(data):
    assert np.isnan(
        thermal.analyse(data / "thermal" / "sequences" / "SampleCSQ.csq").arrays["asymmetry"]
    ).all()
