"""Studies with odd names, and studies that are replaced while they are open."""

import os
import shutil
import sys

import cv2
import numpy as np
import pytest

from medseg_gui import capsule
from medseg_gui.core.errors import SourceChanged
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.capsule.example.synthetic import SyntheticStudy
from medseg_gui.modalities.capsule.readers.footage import load
from tests import driving


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return SyntheticStudy([(1, 30), (2, 60)], seed=9).write(tmp_path_factory.mktemp("other") / "other.avi")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow only Unicode names.")
def test_latin_1_names_open_and_export(video, folder, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    for frame in list(folder.iterdir()):
        frame.rename(folder / f"{name}{frame.name}")
    for source in (shutil.copy(video, tmp_path / f"{name}.avi"), folder.rename(tmp_path / name)):
        out = tmp_path / f"{source.name}-out"
        result = capsule.analyse(source, out=out)
        assert result.values["landmarks"] == {"gastric": 10, "duodenal": 80, "caecal": 280}
        assert len((out / "frames.csv").read_bytes().splitlines()) == 401


def test_a_video_that_cannot_be_written_is_an_error(tmp_path):
    with pytest.raises(OSError, match="could not be written"):
        SyntheticStudy([(1, 3)]).write(tmp_path / "missing" / "study.avi")


@pytest.mark.parametrize("change", ["overwritten", "swapped", "emptied", "removed"])
def test_a_replaced_video_gives_no_more_frames(video, other, tmp_path, change):
    if sys.platform == "win32" and change in ("swapped", "removed"):
        pytest.skip("Windows refuses that for an open video")
    path = shutil.copy(video, tmp_path / "study.avi")
    recording = load(path, Progress())
    if change == "swapped":
        shutil.copy(other, tmp_path / "new.avi").replace(path)
    elif change == "removed":
        path.unlink()
    else:
        path.write_bytes(other.read_bytes() if change == "overwritten" else b"")
    for read in (
        lambda: recording.picture(50),
        lambda: recording.picture_or_black(5),
        recording.measure_more,
    ):
        with pytest.raises(SourceChanged):
            read()
    recording.close()


def test_a_replaced_frame_is_neither_shown_nor_measured(folder):
    recording = load(folder, Progress())
    for number in (6, 391):
        cv2.imwrite(str(folder / f"{number}.jpg"), np.full((160, 160, 3), 99, np.uint8))
    assert recording.picture(4).any()
    for read in (lambda: recording.picture(5), lambda: recording.picture_or_black(5), recording.measure_more):
        with pytest.raises(SourceChanged):
            read()


def test_the_window_hides_a_replaced_study_and_reads_it_again(window, video, other, tmp_path):
    path = shutil.copy(video, tmp_path / "study.avi")
    window.show_tab("capsule")
    driving.drop(window, path)
    view, analyser = window.tab.workbench.view, window.tab.analyser
    path.write_bytes(other.read_bytes())
    view.timeline.go_to(60)
    assert "changed on disk" in view.legend.text() and view.player.viewer._picture is None
    driving.wait_until(lambda: analyser.result and len(analyser.result.organs) == 90, seconds=20)
    assert view.legend.text().startswith("Frame 1")
