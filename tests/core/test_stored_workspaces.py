"""Workspaces saved by each released version must open whole. Never edit the files in tests/stored."""

import csv
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from medseg_gui.core import workspace
from medseg_gui.modalities import MODALITIES

STORED = Path(__file__).parents[1] / "stored"
REAL_INPUTS = {"signed-real": "cytometry/marrow", "picked-real": "images/medical/dermoscopy"}
RELEASED = [
    pytest.param(folder, id=folder.name, marks=[pytest.mark.real_data] if folder.name in REAL_INPUTS else [])
    for folder in sorted((STORED / "0.1.0").iterdir())
]
REWORDED = {"label", "version", "notices"}
"""The keys of result.json that are not results."""
_NEW_BLAST_SEARCH = tuple(
    f"/mrd/{key}"
    for key in (
        *("count", "percent", "statement", "interval", "atypical_events"),  # The default method is new,
        *("comparison/automatic", "comparison/precision", "comparison/recall", "comparison/f1"),
        "signed_off",  # so the result needs signing again. The tab's tests check what is kept of it.
    )
)
_NEW_BEAT_FINDER = (
    *("/beat_onsets", "/median_activation", "/median_duration", "/median_frequency"),  # A last beat counts,
    "/settings/camera",  # and the camera is listed only where it is not the first.
)
MOVED = {"drawn-movie": _NEW_BEAT_FINDER, "signed": _NEW_BLAST_SEARCH, "signed-real": _NEW_BLAST_SEARCH}
# Rows are fitted in the order of their values and not the file's, which changes their jitter.
MOVED["lassoed"] = tuple(
    f"/findings/0/{key}" for key in ("gain", "strength", "models", "sentence", "columns")
)
# The runners-up follow evidence that no longer depends on the camera's gamma.
MOVED["marked"] = ("/landmark_details/duodenal/candidates",)
"""For each case, the places in result.json whose automatic numbers have rightly changed."""


def differences(now, then, at=""):
    """Whatever was stored then and is no longer there. New fields may have joined it."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [each for key in then for each in differences(now.get(key, "gone"), then[key], f"{at}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [
            each
            for place, pair in enumerate(zip(now, then, strict=True))
            for each in differences(*pair, f"{at}/{place}")
        ]
    if isinstance(then, str) and then.startswith("/"):
        now, then = Path(now).name, Path(then).name
    return (
        []
        if now == (pytest.approx(then, rel=1e-5) if isinstance(then, float) else then)
        else [(at, then, now)]
    )


def assert_opens_whole(path, tmp_path):
    workspace.save(workspace.load(path, MODALITIES), tmp_path / "again.medseg")
    now, then = (json.loads(file.read_bytes())["studies"] for file in (tmp_path / "again.medseg", path))
    for study in then.values():
        for source in study["sources"]:
            if source["label"] == Path(source["path"]).stem:  # No label was given.
                source["label"] = ""
            if sign_off := source["annotations"].get("sign_off"):  # It has its sample's label now.
                del sign_off["label"]
    assert not differences(now, then)


@pytest.fixture
def moved(data, tmp_path):
    def copy(folder):
        copied = shutil.copytree(folder, tmp_path / "moved")
        for link in json.loads((folder / "work.medseg").read_bytes())["files"]:
            if folder.name in REAL_INPUTS:
                shutil.copyfile(data / REAL_INPUTS[folder.name] / link["relative"], copied / link["relative"])
        return copied / "work.medseg"

    return copy


@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_a_workspace_with_every_kind_of_annotation_opens_whole_and_runs(modality, examples, medseg, tmp_path):
    folder = shutil.copytree(examples(modality)[0].path.parent, tmp_path / "moved")
    path = Path(shutil.copy(STORED / f"{modality.name}-format-1.medseg", folder))
    assert_opens_whole(path, tmp_path)
    assert medseg("run", path)["tab"] == modality.name


@pytest.mark.parametrize("folder", RELEASED)
def test_work_saved_by_the_first_release_opens_whole(folder, moved, tmp_path):
    assert_opens_whole(moved(folder), tmp_path)


@pytest.mark.parametrize("folder", RELEASED)
def test_work_saved_by_the_first_release_gives_its_results(folder, moved, medseg, tmp_path):
    now = medseg("run", moved(folder), "--out", tmp_path / "out")
    then = json.loads((folder / "expected" / "result.json").read_bytes())
    changed = differences(now, {key: value for key, value in then.items() if key not in REWORDED})
    assert not [each for each in changed if not each[0].startswith(MOVED.get(folder.name, ()))]
    for file in (folder / "expected").glob("*.png"):
        assert np.array_equal(cv2.imread(tmp_path / "out" / file.name), cv2.imread(file))
    for file in (folder / "expected").glob("*.csv"):
        tables = (
            each.read_text(encoding="utf-8-sig").splitlines() for each in (tmp_path / "out" / file.name, file)
        )
        assert not differences(*(list(csv.DictReader(lines)) for lines in tables))


@pytest.mark.parametrize(("name", "label"), [("measured", "Cot 4"), ("picked", "S-")])
def test_a_given_label_is_kept_and_a_file_name_is_not(name, label, moved, medseg):
    assert medseg("run", moved(STORED / "0.1.0" / name))["label"].startswith(label)
