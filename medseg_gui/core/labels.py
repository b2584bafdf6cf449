"""What samples are called. A label travels with the results; a file's name stays on the user's machine."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from medseg_gui.core.errors import readable

_CODE_DIGITS = 8  # Two of a thousand samples share a code once in 8,600 times.
_LONGEST_FOLDER = 80
_WINDOWS_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def code_of(sha256: str) -> str:
    """A neutral label from a source's content. The prefix keeps spreadsheets from reading it as a number."""
    return f"S-{sha256[:_CODE_DIGITS].upper()}"


def stem_of(path: Path) -> str:
    """A file's name without its type. A numbered ending, as in 060909.001, is part of the name."""
    name = Path(path.name.removesuffix(".gz"))
    return readable(path.name if name.suffix[1:].isdecimal() or path.is_dir() else name.stem)


def distinct_names(paths: Iterable[Path], whole: bool = False) -> dict[Path, str]:
    """Each file's stem, or its `whole` name, with as much of its type and its folders as tells it apart."""
    names = {path: readable(path.name) if whole else stem_of(path) for path in paths}
    siblings = Counter((path.parent, name.casefold()) for path, name in names.items())
    for path, name in names.items():
        if siblings[path.parent, name.casefold()] > 1:
            names[path] = readable(path.name)
    for level in range(max((len(path.parents) for path in names), default=0)):
        counts = Counter(name.casefold() for name in names.values())
        for path, name in names.items():
            if counts[name.casefold()] > 1 and level < len(path.parents) - 1:
                names[path] = f"{readable(path.parents[level].name)}/{name}"
    return names


def folder_names(names: Sequence[str]) -> list[str]:
    """A folder for each name, which every file system allows, numbered where two would be the same."""
    taken: dict[str, str] = {}
    for name in names:
        safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', "-", name)[:_LONGEST_FOLDER].strip(". ") or "sample"
        stem = folder = f"_{safe}" if _WINDOWS_DEVICES.match(safe) else safe
        number = 1
        while folder.casefold() in taken:
            number += 1
            folder = f"{stem}-{number}"
        taken[folder.casefold()] = folder
    return list(taken.values())


def without_file_names(text: str, stand_ins: Mapping[Path, str]) -> str:
    """A message that may travel: wherever it names one of these files, it has the stand-in instead."""
    for path, stand_in in stand_ins.items():
        if (name := readable(path.name)) in text:
            # A name without a type, as a folder's is, could also be a word of the message.
            ending = r"(?!\w)" if path.suffix else "(?=: | has changed)"
            pattern = rf"(?<!\w)({re.escape(readable(str(path)))}|{re.escape(name)}){ending}"
            text = re.sub(pattern, stand_in.replace("\\", r"\\"), text)
    return text
