"""What a file's name says of the side that it shows."""

import re
from collections.abc import Iterable
from pathlib import Path

_SIDE = re.compile(
    r"(?<![^\W\d_])(?:l|r|lt|rt)(?![^\W\d_])|(?<![a-z])(?:left|right)|(?-i:Left|Right)", re.IGNORECASE
)


def side_in_name(path: Path) -> str:
    """It is "left", "right" or "". The last word counts, as an earlier one may be an initial."""
    words = _SIDE.findall(path.stem)
    return {"l": "left", "r": "right"}[words[-1][0].lower()] if words else ""


def counterpart(path: Path, others: Iterable[Path]) -> Path | None:
    """The file in the same folder whose name differs in the side alone."""
    side = side_in_name(path)
    opposite = (other for other in others if side and side_in_name(other) not in ("", side))
    return next((other for other in opposite if _sideless(other) == _sideless(path)), None)


def _sideless(path: Path) -> tuple[Path, str, str]:
    *_, word = _SIDE.finditer(path.stem)
    return path.parent, path.stem[: word.start()].casefold(), path.name[word.end() :].casefold()
