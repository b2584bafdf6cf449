"""Cardiac movies, for scripts."""

from typing import Any

from medseg_gui.modalities.cardiac import MODALITY
from medseg_gui.scripting import Analysis, PathLike, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike, **options: Any) -> Analysis:
    """Analyse one source. The options are the command line's, with underscores for hyphens."""
    return analyse_source(MODALITY, path, options)
