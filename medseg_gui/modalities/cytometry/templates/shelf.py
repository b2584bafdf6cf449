"""The folder of the laboratory's templates."""

from contextlib import suppress
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.folders import user_folder
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.templates import lymphocytes
from medseg_gui.modalities.cytometry.templates.template import Template


def folder() -> Path:
    return user_folder("cytometry-templates")


def templates() -> list[Path]:
    """The one that ships is written on first use, so that it is a file like the others."""
    if not (shipped := folder() / f"{lymphocytes.NAME}.json").exists():
        lymphocytes.template().write(shipped)
    return sorted(path.resolve() for path in folder().glob("*.json"))


def suiting(panel: Panel) -> list[Path]:
    found = []
    for path in templates():
        with suppress(UserError, OSError):
            if Template.read(path).suits(panel):
                found.append(path)
    return found
