"""From cells to typed columns. This module is loaded before the window shows, so it imports little."""

import re
from pathlib import Path

from medseg_gui.formats import sniff

_PACKAGES = {
    "sav": rb"\$FL[23]@\(#\)",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def package_of(path: Path) -> str:
    """pyreadstat's name for the format of an SPSS, Stata or SAS file, or "" for any other."""
    start = sniff.head(path, 32)
    return next((kind for kind, mark in _PACKAGES.items() if re.match(mark, start)), "")


def catalogues_of(path: Path) -> list[Path]:
    """SAS keeps the labels of values in a file beside the data."""
    if path.suffix.lower() != ".sas7bdat":
        return []
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return [each for each in beside if each.is_file()][:1]
