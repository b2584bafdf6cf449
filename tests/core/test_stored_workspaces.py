"""Workspaces saved by each released format must open whole. Never edit the files in tests/stored."""

import json
import shutil
from pathlib import Path

import pytest

from medseg_gui.core import workspace
from medseg_gui.modalities import MODALITIES

STORED = Path(__file__).parents[1] / "stored"


def holds(now, then):
    """Whether everything stored then is still there. New fields may have joined it."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then or (
        isinstance(then, str) and then.startswith("/") and Path(now).name == Path(then).name
    )


@pytest.mark.parametrize("modality", MODALITIES, ids=lambda modality: modality.name)
def test_a_stored_workspace_opens_whole_and_runs(modality, examples, medseg, tmp_path):
    folder = shutil.copytree(examples(modality)[0].path.parent, tmp_path / "moved")
    path = Path(shutil.copy(STORED / f"{modality.name}-format-1.medseg", folder))
    workspace.save(workspace.load(path, MODALITIES), tmp_path / "again.medseg")
    now, then = (json.loads(file.read_bytes())["studies"] for file in (tmp_path / "again.medseg", path))
    assert holds(now, then)
    assert medseg("run", path)["tab"] == modality.name
