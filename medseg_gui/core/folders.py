"""Where the program's own files live."""

import os
from pathlib import Path

import platformdirs


def shipped(name: str) -> Path:
    """The `resources` or `docs` folder: inside the package when installed or frozen, else beside it."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def user_folder(*parts: str) -> Path:
    """A folder for preferences, autosaves, examples and the error log. `MEDSEG_HOME` moves it."""
    home = os.environ.get("MEDSEG_HOME") or platformdirs.user_data_dir("MedSeg", appauthor=False)
    folder = Path(home, *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
