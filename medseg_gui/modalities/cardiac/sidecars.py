"""The files that cameras write beside a recording."""

from pathlib import Path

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


def companions(path: Path) -> list[Path]:
    if path.suffix.lower() not in MICAM_SUFFIXES:
        return [comment] if (comment := pco_comment(path)) else []
    parts = (file for file in path.parent.iterdir() if file.suffix.lower() in MICAM_SUFFIXES)
    return sorted(file for file in parts if file != path and micam_stem(file) == micam_stem(path))
