"""Bytes to text."""

from pathlib import Path

import charset_normalizer

from medseg_gui.core.errors import UserError


def decode(content: bytes, path: Path) -> str:
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise UserError("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.", path)
    return str(match)
