"""Loads pytest-qt where Qt can start. Elsewhere the tests that need it are skipped, unless CI is set."""

import os
import sys

import pytest

from medseg_gui.core.errors import UserError
from medseg_gui.core.process import configure_process

configure_process()

from medseg_gui.shell import preflight  # noqa: E402

if sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = os.environ.get("MEDSEG_TEST_PLATFORM", "offscreen")

try:
    preflight.check_drawing()
    pytest_plugins = ["pytestqt.plugin"]
except UserError as error:
    if os.environ.get("CI"):
        raise
    MISSING = str(error)

    def pytest_ignore_collect(collection_path):
        if collection_path.suffix == ".py" and collection_path.name.startswith("test_"):
            text = collection_path.read_text(encoding="utf-8")
            return any(word in text for word in ("PySide6", "driving", "medseg_gui.widgets")) or None
        return None

    def pytest_terminal_summary(terminalreporter):
        terminalreporter.write_line(f"The tests of the window and of PDF reports were left out. {MISSING}")

    @pytest.fixture(scope="session")
    def qapp():
        pytest.skip(MISSING)
