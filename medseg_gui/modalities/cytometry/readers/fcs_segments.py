"""The HEADER and TEXT of each data set in an FCS file, and where its events really lie."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cytometry.sample import MOST_CHANNELS

_HEADER_BYTES = 58
_MOST_TEXT_BYTES = 64 * 2**20
_MOST_DATA_SETS = 2000
_MOST_VALUES = 2_000_000_000
_CUT_OFF = "the file is cut off: it ends before its {} do. Copy or export it again."


@dataclass(frozen=True)
class DataSet:
    version: str
    keywords: dict[str, str]
    """Keys are in capitals."""
    start: int
    events: int
    bits: tuple[int, ...]
    """As stored, for each channel."""
    kinds: tuple[str, ...]
    big_endian: bool

    def of_channel(self, index: int, letter: str) -> str:
        return self.keywords.get(f"$P{index + 1}{letter}", "")


def data_sets(path: Path) -> list[DataSet]:
    found: list[DataSet] = []
    origin, size = 0, path.stat().st_size
    with path.open("rb") as stream:
        while len(found) < _MOST_DATA_SETS:
            found.append(_data_set(stream, origin, size, path))
            following = _whole(found[-1].keywords.get("$NEXTDATA", ""))
            if following <= 0:
                return found
            origin += following
            if origin + _HEADER_BYTES > size:
                raise UserError(_CUT_OFF.format("data sets"), path)
    raise UserError(f"it holds more than {_MOST_DATA_SETS:,} data sets. Export them separately.", path)


def _data_set(stream: BinaryIO, origin: int, size: int, path: Path) -> DataSet:
    stream.seek(origin)
    header = stream.read(_HEADER_BYTES).decode("latin-1")
    text_start, text_end, *header_pair = (_whole(header[at : at + 8]) for at in range(10, 42, 8))
    if not (re.match(r"FCS[23]\.\d", header) and 0 < text_start < text_end < text_start + _MOST_TEXT_BYTES):
        raise UserError("this has no valid FCS 2.0, 3.0 or 3.1 header. Export it again as FCS.", path)
    if origin + text_end > size:
        raise UserError(_CUT_OFF.format("keywords"), path)
    keywords = _keywords(stream, origin + text_start, origin + text_end)
    first, last = (_whole(keywords.get(f"${edge}STEXT", "")) for edge in ("BEGIN", "END"))
    if text_end < first < last < min(size - origin, first + _MOST_TEXT_BYTES):
        keywords = _keywords(stream, origin + first, origin + last) | keywords
    declared, kinds, big_endian = _number_format(keywords, path)
    text_pair = [_whole(keywords.get(f"${edge}DATA", "")) for edge in ("BEGIN", "END")]
    pairs = [
        (start, end)
        for start, end in (header_pair, text_pair)
        if _HEADER_BYTES <= start <= end and (start > text_end or end < text_start)
    ]
    # Some instruments declare 10 bits and pad each value to two bytes.
    for bits in (declared, tuple(-(-count // 8) * 8 for count in declared)):
        for start, end in pairs:
            total = keywords.get("$TOT")
            events = _whole(total) if total else (end - start + 1) * 8 // sum(bits)
            needed = -(-events * sum(bits) // 8)
            if events > 0 and end - start + 1 - needed in (0, 1):
                if origin + start + needed > size:
                    raise UserError(_CUT_OFF.format("events"), path)
                if events * len(bits) > _MOST_VALUES:
                    raise UserError(f"it holds more than {_MOST_VALUES:,} values. Split it.", path)
                return DataSet(header[3:6], keywords, origin + start, events, bits, kinds, big_endian)
    if re.fullmatch("0+", keywords.get("$TOT", "")) and all(end - start < 2 for start, end in pairs):
        return DataSet(header[3:6], keywords, origin, 0, declared, kinds, big_endian)
    raise UserError(
        f"its event count ($TOT, {_whole(keywords.get('$TOT', '')):,}) does not fit its data offsets, "
        "so the events cannot be found safely. Export it again.",
        path,
    )


def _keywords(stream: BinaryIO, start: int, end: int) -> dict[str, str]:
    stream.seek(start)
    text = stream.read(end - start + 1)
    mark, escaped = text[:1], re.escape(text[:1])
    # A doubled delimiter stands for itself within a value, but straight after a key it ends an empty one.
    pairs = re.findall(
        b"([^%b]++)%b((?:[^%b]++|%b%b)*+)(?:%b|$)" % ((escaped,) * 6), text[1:].rstrip(b"\0 ") + b" "
    )
    return {_text(key).upper(): _text(value.replace(mark * 2, mark)) for key, value in pairs}


def _text(stored: bytes) -> str:
    """UTF-8 is the standard's since FCS 3.1. Older instruments write their Windows code page."""
    try:
        return stored.decode().strip()
    except UnicodeDecodeError:
        return stored.decode("cp1252", "replace").strip()


def _number_format(keywords: dict[str, str], path: Path) -> tuple[tuple[int, ...], tuple[str, ...], bool]:
    count = _whole(keywords.get("$PAR", ""))
    if not 0 < count <= MOST_CHANNELS:
        raise UserError(
            f"its channel count ($PAR) is not from 1 to {MOST_CHANNELS:,}. Export it again.", path
        )
    if keywords.get("$MODE", "L").upper() != "L":
        raise UserError("it holds histograms, not events. Export it in list mode.", path)
    numbers = range(1, count + 1)
    bits = tuple(_whole(keywords.get(f"$P{n}B", "")) for n in numbers)
    kinds = tuple(keywords.get(f"$P{n}DATATYPE", keywords.get("$DATATYPE", "")).upper() for n in numbers)
    if set(kinds) == {"A"} and all(0 < characters <= 64 for characters in bits):
        return tuple(8 * characters for characters in bits), kinds, False
    order = re.findall(r"\d", keywords.get("$BYTEORD", ""))
    known = all(
        (kind, width) in (("F", 32), ("D", 64)) or (kind == "I" and 0 < width <= 64)
        for kind, width in zip(kinds, bits, strict=True)
    )
    if not (known and order and order in (sorted(order), sorted(order, reverse=True))):
        raise UserError(
            "its number format ($DATATYPE, $PnB, $BYTEORD) is unknown to MedSeg. Export it as FCS 3.1.",
            path,
        )
    return bits, kinds, order[0] != "1"


def _whole(text: str) -> int:
    return int(text) if re.fullmatch(r" *[0-9]{1,30} *", text) else 0
