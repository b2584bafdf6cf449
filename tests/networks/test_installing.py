"""Downloads, against a small server of the test's own on this machine."""

import hashlib
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from medseg_gui.cli import main, models
from medseg_gui.core.errors import Cancelled, UserError
from medseg_gui.core.progress import Progress
from medseg_gui.networks import installing
from medseg_gui.networks.catalogue import DINO
from tests import driving

CONTENT = random.Random(0).randbytes(2**20)
NETWORK = replace(DINO, size=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
        hub.starts.append(start)
        self.send_response(206 if start else 200)
        self.end_headers()
        self.wfile.write(hub.content[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.resumes, server.starts = CONTENT, True, []
        server.handle_error = lambda *_: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(models, "NETWORKS", (NETWORK,))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cancelled_download_goes_on_where_it_stopped(resumes, hub):
    progress = Progress(lambda *_: progress.cancelled.set())
    with pytest.raises(Cancelled):
        installing.install(NETWORK, progress)
    assert not NETWORK.is_installed
    hub.resumes = resumes
    assert installing.install(NETWORK, Progress()).read_bytes() == CONTENT
    assert (hub.starts[1] > 0) == resumes


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CONTENT[:300_000], "closed early"), (CONTENT[::-1], "checksum")],
    ids=["cut", "wrong"],
)
def test_a_bad_download_installs_nothing_and_can_be_repeated(content, cause, hub):
    hub.content = content
    with pytest.raises(UserError, match=cause):
        installing.install(NETWORK, Progress())
    assert not NETWORK.is_installed
    hub.content = CONTENT
    assert installing.install(NETWORK, Progress()).read_bytes() == CONTENT


def test_a_folder_carries_the_networks_to_a_computer_that_is_offline(hub, tmp_path, capfd, refusal):
    assert "does not hold" in refusal("models", "install", "--from", tmp_path)
    for arguments in (
        ["install", "--to", tmp_path / "stick"],
        ["list"],
        ["install", "--from", tmp_path],
        ["list"],
        ["remove"],
    ):
        assert main(["models", *map(str, arguments)]) == 0
    states = [line.split()[1] for line in capfd.readouterr().out.splitlines()]
    assert states == ["installed", "not", "installed", "installed", "removed"]
    assert len(hub.starts) == 1 and not NETWORK.is_installed


def test_the_window_installs_and_then_analyses_again(hub, window, movie):
    driving.drop(window, movie)
    before, hub.content = window.tab.analyser.result, b""
    window.tab.host.install_network(NETWORK)
    driving.settle(window)
    hub.content = CONTENT
    driving.press(window, "Download")
    driving.settle(window)
    assert NETWORK.is_installed and window.tab.analyser.result is not before
