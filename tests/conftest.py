import json
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from medseg_gui.cli import main
from medseg_gui.networks.catalogue import NETWORKS, networks_folder
from tests.drawn_hearts import Heart

DATA = Path(__file__).parents[2] / "shared" / "data"
NETWORKS_FOLDER = networks_folder()

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not DATA.is_dir():
        (pytest.fail if os.environ.get("MEDSEG_REQUIRE_DATA") else pytest.skip)(f"{DATA} is absent")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, for tests marked `real_data`."""
    return DATA


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A modality's example sources, generated once."""
    folder, made = tmp_path_factory.mktemp("examples"), {}

    def sources(modality):
        if modality.name not in made:
            made[modality.name] = modality.example_sources(folder / modality.name)
        return made[modality.name]

    return sources


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEDSEG_HOME", str(folder))
    monkeypatch.delenv("MEDSEG_NETWORKS", raising=False)
    yield folder
    log = folder / "errors.log"
    assert not log.exists(), f"an unexpected error was logged:\n{log.read_text()}"


@pytest.fixture
def networks(home, monkeypatch):
    """The real networks, installed. Without this fixture a test has none."""
    monkeypatch.setenv("MEDSEG_NETWORKS", str(NETWORKS_FOLDER))
    if not all(network.is_installed for network in NETWORKS):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `medseg models install` first")


@pytest.fixture
def medseg(capfd, request):
    """Run the command with --json and return its result."""

    def run(*arguments):
        if "--report" in arguments:
            request.getfixturevalue("qapp")  # The command would start one that can have no windows.
        status = main([*map(str, arguments), "--json"])
        printed = capfd.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return run


@pytest.fixture
def refusal(capfd):
    """Run the command, which must fail with one line, and return that line."""

    def run(*arguments):
        capfd.readouterr()
        assert main(list(map(str, arguments))) != 0
        (line,) = capfd.readouterr().err.splitlines()
        return line

    return run


@pytest.fixture(scope="session")
def application(qapp):
    from medseg_gui.shell.app import prepare

    prepare(qapp)
    return qapp


@pytest.fixture
def open_window(application, qtbot, home):
    """Opens main windows, and checks afterwards that they leave no thread behind."""
    from PySide6.QtCore import QEvent

    from medseg_gui.shell.window import MainWindow

    windows = []

    def open_one():
        window = MainWindow()
        windows.append(window)
        window.resize(1366, 744)
        window.show()
        qtbot.waitExposed(window)
        window.activateWindow()
        window.start([])
        return window

    yield open_one
    for window in windows:
        window.document.history.setClean()
        window.close()
        window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("job")]


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def movie(tmp_path):
    """A small source, for tests of what every tab shares."""
    np.save(tmp_path / "heart.npy", Heart(shape=(32, 32), frames=128, period=40, duration=20).movie())
    return tmp_path / "heart.npy"
