import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from medseg_gui import __version__
from medseg_gui.core import workspace
from medseg_gui.core.errors import UserError
from medseg_gui.core.regions import Region
from medseg_gui.core.study import Source
from medseg_gui.modalities import MODALITIES
from medseg_gui.modalities.cardiac import MODALITY
from medseg_gui.modalities.cardiac.settings import Annotations, Settings

REGIONS = (Region(((1.5, 2), (9, 2), (9, 7.25)), "label", False, "=A1 <b>é", 3),)


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path / "данные 病人"
    folder.mkdir()
    (folder / "heart.tif").write_bytes(b"movie")
    (folder / "mask.png").write_bytes(b"mask")
    study = MODALITY.empty_study().adding([Source.at(folder / "heart.tif")])
    study = study.with_settings(Settings(bias=0.25, reference=folder / "mask.png")).with_annotations(
        Annotations(REGIONS)
    )
    work = workspace.Workspace({"cardiac": study}, workspace.current_hashes(MODALITY, study), "cardiac")
    workspace.save(work, folder / "work.medseg")
    return folder / "work.medseg", work


def opened(path):
    work = workspace.load(path, MODALITIES)
    study = work.studies["cardiac"]
    inputs = study.inputs(study.source)
    assert inputs.annotations.regions == REGIONS
    return inputs, workspace.changes(work.hashes, workspace.current_hashes(MODALITY, study))


def test_a_workspace_reads_back_the_same(saved):
    assert workspace.load(saved[0], MODALITIES) == saved[1]


def test_files_that_move_with_it_are_followed(saved, tmp_path):
    shutil.move(saved[0].parent, tmp_path / "elsewhere")
    inputs, changes = opened(tmp_path / "elsewhere" / "work.medseg")
    assert inputs.path.parent == inputs.settings.reference.parent == tmp_path / "elsewhere"
    assert not changes


def test_files_are_found_when_it_moves_alone(saved, tmp_path):
    assert opened(saved[0].rename(tmp_path / "work.medseg"))[0].path == saved[0].with_name("heart.tif")


def test_a_renamed_source_is_found_by_its_hash(saved):
    renamed = saved[0].with_name("heart.tif").rename(saved[0].with_name("other.tif"))
    assert opened(saved[0])[0].path == renamed


def test_a_changed_file_is_reported_and_a_lost_one_keeps_its_annotations(saved):
    saved[0].with_name("mask.png").write_bytes(b"another")
    saved[0].with_name("heart.tif").unlink()
    (change,) = opened(saved[0])[1]
    assert change.startswith("mask.png has changed")


def test_a_newer_format_is_refused_by_name(saved):
    saved[0].write_text(json.dumps({"format": 99, "version": "7.0"}))
    with pytest.raises(UserError, match=r"newer version of MedSeg \(7\.0\).*format 99"):
        workspace.load(saved[0], MODALITIES)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "[]",
        lambda text: text.replace('"bias": 0.25', '"bias": "wide"'),
        lambda text: text.replace('"current": 0', '"current": 4'),
        lambda text: text.replace('"format": 2', '"format": 0'),
    ],
)
def test_a_damaged_workspace_is_refused(damage, saved):
    saved[0].write_text(damage(saved[0].read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(UserError, match="damaged"):
        workspace.load(saved[0], MODALITIES)


def test_a_process_killed_while_saving_leaves_the_old_file(saved):
    code = """
import os, pathlib, sys
from medseg_gui.core import workspace
def die_half_way(path, content):
    with path.open("wb") as stream:
        stream.write(content[: len(content) // 2])
    os._exit(9)
pathlib.Path.write_bytes = die_half_way
workspace.save(workspace.Workspace({}), pathlib.Path(sys.argv[1]))
"""
    assert subprocess.run([sys.executable, "-c", code, saved[0]], check=False).returncode == 9
    assert workspace.load(saved[0], MODALITIES) == saved[1]


def test_settings_are_shared_unless_they_are_one_files_own(saved, tmp_path):
    study = saved[1].studies["cardiac"].adding([Source.at(tmp_path / "second.tif")])
    study = study.with_settings(replace(study.inputs().settings, discount=0.5, fps=500))
    study = study.with_settings(replace(study.inputs().settings, bias=-1), this_file_only=True)
    first, second = (study.inputs(source) for source in study.sources)
    assert (first.settings.discount, first.settings.fps, first.settings.bias) == (0.5, None, 0.25)
    assert second.settings == replace(first.settings, fps=500, bias=-1, reference=None)
    assert not second.annotations.regions


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace('"bias": 0.25', '"bias": 0.25, "sharpness": 2'),
        lambda text: text.replace('"method": "auto"', '"method": "new"').replace(
            f'"{__version__}"', '"9.0.0"'
        ),
    ],
)
def test_what_only_a_newer_version_has_is_not_called_damage(change, saved):
    saved[0].write_text(change(saved[0].read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(UserError, match="newer version"):
        workspace.load(saved[0], MODALITIES)


def test_a_workspace_is_never_saved_over_another_kind_of_file(saved):
    with pytest.raises(UserError, match="would be overwritten"):
        workspace.save(saved[1], saved[0].with_name("mask.png"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_latin_1_name_is_stored(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.tif")
    path.write_bytes(b"movie")
    work = workspace.Workspace({"cardiac": MODALITY.empty_study().adding([Source.at(path)])})
    workspace.save(work, tmp_path / "work.medseg")
    assert workspace.load(tmp_path / "work.medseg", MODALITIES) == work
