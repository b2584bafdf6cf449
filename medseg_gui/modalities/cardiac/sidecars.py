"""The files that cameras write beside a recording."""

import re
from contextlib import suppress
from functools import lru_cache
from html import unescape
from pathlib import Path, PureWindowsPath

from medseg_gui.core.files import Stamp, stamp
from medseg_gui.formats.sniff import head

MICAM_SUFFIXES = (".rsh", ".rsm", ".rsd", ".gsh", ".gsd")


def beside(path: Path, name: str) -> Path:
    """A neighbouring file in any letter case, since cameras write on Windows. It may not exist."""
    matches = (file for file in path.parent.iterdir() if file.name.lower() == name.lower())
    return next(matches, path.with_name(name))


def micam_stem(path: Path) -> str:
    """The recording's name. ULTIMA's blocks are called NAME(0).rsd, NAME(1).rsd and so on."""
    return path.stem.rsplit("(", 1)[0] if path.suffix.lower() == ".rsd" else path.stem


def pco_comment(path: Path) -> Path | None:
    """Camware's `.rec` file, which holds the frame rate."""
    names = (f"{path.name}.rec", f"{path.stem}.pcoraw.rec", f"{path.stem}.rec")
    return next((file for name in names if (file := path.with_name(name)).is_file()), None)


def ome_parts(path: Path) -> list[Path]:
    """The files, in order of time, of an OME-TIFF recording that was split. None for any other file."""
    is_ome = ".ome" in path.name.lower() or b"<OME" in head(path)
    names = _ome_file_names(path, stamp(path)) if is_ome and path.is_file() else []
    return [path.with_name(name) for name in names] if len(names) > 1 else []


@lru_cache(maxsize=64)
def _ome_file_names(path: Path, _as_of: Stamp) -> list[str]:
    import tifffile  # Too heavy for every drop.

    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        for image in re.split(r"<(?:\w+:)?Image\b", tiff.ome_metadata or "")[1:]:
            names = [
                PureWindowsPath(unescape(name)).name for name in re.findall(r'FileName="([^"]+)"', image)
            ]
            if path.name in names:
                return list(dict.fromkeys(names))
    return []


def companions(path: Path) -> list[Path]:
    if path.suffix.lower() not in MICAM_SUFFIXES:
        others = [part for part in ome_parts(path) if part != path and part.is_file()]
        return [*others, comment] if (comment := pco_comment(path)) else others
    parts = (file for file in path.parent.iterdir() if file.suffix.lower() in MICAM_SUFFIXES)
    return sorted(file for file in parts if file != path and micam_stem(file) == micam_stem(path))
