"""Bytes to text."""

from pathlib import Path

import charset_normalizer

from medseg_gui.core.errors import UserError

_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class UnknownEncoding(UserError):
    """The bytes are not text in the encodings that were tried."""


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    # An encoding that the user names is taken however odd its text looks.
    tried, most_oddity = ([encoding], 10.0) if encoding else (_USUAL_ENCODINGS, 0.2)
    match = charset_normalizer.from_bytes(content, cp_isolation=tried, threshold=most_oddity).best()
    if match is None:
        names = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise UnknownEncoding(f"this is not text in {names}. Save it as UTF-8.", path)
    return str(match)
