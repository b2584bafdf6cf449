"""A real window, in a process of its own, so that a crash is seen as one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

PLAY_AND_OVERWRITE = """
import sys
from pathlib import Path
from medseg_gui.core.process import configure_process
configure_process()
from PySide6.QtWidgets import QApplication
from medseg_gui.formats.stored_frames import StoredFrames
from medseg_gui.modalities.cardiac import readers
from medseg_gui.shell.window import MainWindow
from tests import driving

readers._HELD_BYTES = 0
sys.excepthook = lambda *error: (sys.__excepthook__(*error), __import__("os")._exit(3))
movie, shorter = map(Path, sys.argv[1:])
application = QApplication([])
window = MainWindow()
window.show()
driving.drop(window, movie)
assert isinstance(window.tab.analyser.data.channels[0], StoredFrames)
timeline = window.tab.workbench.view.player.timeline
window.tab.workbench.view.turn_to("movie")
timeline.go_to(100)
timeline.play.setChecked(True)
driving.wait_until(lambda: timeline.frame > 103)
with movie.open("r+b") as stream:
    stream.truncate(stream.write(shorter.read_bytes()))
driving.wait_until(lambda: timeline.frame > 110)
window.tab.host.change_settings({"window": 3})
driving.wait_until(lambda: window.tab.analyser.result and len(window.tab.analyser.data) == 40)
window.document.history.setClean()
window.close()
"""


@pytest.mark.parametrize(("suffix", "write"), [(".tif", tifffile.imwrite), (".npy", np.save)])
def test_the_window_survives_a_shorter_movie_in_place_of_the_one_that_plays(suffix, write, frames, tmp_path):
    paths = [tmp_path / f"{name}{suffix}" for name in ("movie", "shorter")]
    write(paths[0], frames)
    write(paths[1], frames[:40])
    command = [sys.executable, "-c", PLAY_AND_OVERWRITE, *paths]
    finished = subprocess.run(
        command, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=120
    )
    assert finished.returncode == 0, finished.stderr
