"""Which open source a dropped mask, table of times or file of gates belongs with."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from medseg_gui.core.labels import stem_of


def owners(files: Sequence[Path], sources: Sequence[Path], current: int) -> dict[Path, int]:
    """Each file's source, by index: the one that it is named after, or for a lone file the current one.

    A file is left out if it has no one owner, or shares it with another file.
    """
    stems = {source: stem_of(source) for source in sources}
    found = {file: _named_after(file, stems) for file in files}
    if len(files) == 1 and (current in (named := found[files[0]]) or not named):
        return {files[0]: current}
    claimed = [named for named in found.values() if len(named) == 1]
    return {file: named[0] for file, named in found.items() if claimed.count(named) == 1}


def _named_after(file: Path, stems: Mapping[Path, str]) -> list[int]:
    """Of the sources whose stem is among the file's words, the longest, and then those in its folder."""
    name = file.stem.lower()
    ranks = {
        index: (len(stem), source.parent == file.parent)
        for index, (source, stem) in enumerate(stems.items())
        if stem
        and stem.lower() in name
        and re.search(rf"(?<![^\W_]){re.escape(stem.lower())}(?![^\W_])", name)
    }
    best = max(ranks.values(), default=None)
    return [index for index, rank in ranks.items() if rank == best]
