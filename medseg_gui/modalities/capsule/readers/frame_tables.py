"""Tables that give something for each frame: its organ, or when it was taken."""

import re
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.formats.grid import read_grids
from medseg_gui.formats.numbers import decimal_mark, is_missing, parse_numbers
from medseg_gui.formats.sniff import PICTURE_SUFFIXES
from medseg_gui.modalities.capsule.landmarks.organs import ORGANS
from medseg_gui.modalities.capsule.readers.footage import Footage

_SPELLINGS = {name.replace("_", ""): organ for organ, name in enumerate(ORGANS)} | {
    "mouth": 0,
    "esophagus": 0,
    "mouthandoesophagus": 0,
    "smallintestine": 2,
    "largeintestine": 3,
    "largebowel": 3,
    "unknown": -1,
}
_CLOCK = re.compile(r"(?:\S+[ T])?(\d+):(\d\d):(\d\d(?:[.,]\d+)?)(?: ?([AP])M)?", re.IGNORECASE)
_DAY = 86_400


def read_organs(footage: Footage, path: Path) -> Array:
    """Each frame's organ, or −1 where the table gives none."""
    frames, cells = _by_frame(footage, path, "organ")
    known = {cell: _SPELLINGS.get(re.sub(r"[\W_]", "", cell.lower())) for cell in dict.fromkeys(cells)}
    if strange := [cell for cell, organ in known.items() if organ is None]:
        raise UserError(f"“{strange[0][:30]}” is not an organ. Use {', '.join(ORGANS)}.", path)
    organs, given = np.full(len(footage), -1, np.int8), np.array([known[cell] for cell in cells])
    organs[frames] = given
    if (organs[frames] != given).any():
        raise UserError("it gives one frame two organs. Keep one row for each frame.", path)
    if (organs < 0).all():
        raise UserError("it gives no frame's organ.", path)
    return organs


def read_times(footage: Footage, path: Path) -> Array:
    """Each frame's time in seconds: interpolated between the listed frames, and NaN outside them."""
    frames, cells = _by_frame(footage, path, "time")
    order = frames.argsort()
    clocks = [clock for cell in cells if (clock := _CLOCK.fullmatch(cell))]
    if len(clocks) == len(cells):
        times = np.array([_seconds(clock) for clock in clocks])[order]
        times += _DAY * np.cumsum(np.diff(times, prepend=times[0]) < -_DAY / 2)  # Past midnight.
    else:
        times = parse_numbers(cells, decimal_mark(cells[:1000]) or ".").values[order]
    if len(times) < 2 or not np.isfinite(times).all() or (np.diff(times) < 0).any():
        raise UserError(
            "it needs two or more times, in seconds or as h:mm:ss, that rise with the frame.", path
        )
    return np.asarray(np.interp(np.arange(len(footage)), frames[order], times, np.nan, np.nan))


def _seconds(clock: re.Match[str]) -> float:
    hours = int(clock[1]) % 12 + 12 * (clock[4].upper() == "P") if clock[4] else int(clock[1])
    return 3600 * hours + 60 * int(clock[2]) + float(clock[3].replace(",", "."))


def _by_frame(footage: Footage, path: Path, name: str) -> tuple[Array, list[str]]:
    """The frames, counted from 0, and their cells in the column with this name."""
    for grid in read_grids(path, Progress()):
        for header in np.flatnonzero(grid.filled > 1)[:50]:
            names = [cell.lower() for cell in grid.row(header)]
            places = [
                [i for i, cell in enumerate(names) if cell.startswith(each)] for each in ("frame", name)
            ]
            if all(places):
                if re.search(r"(?<![a-z])(ms|milli|min|h\b(?!:)|hour)", names[places[1][0]]):
                    raise UserError("times must be in seconds or as h:mm:ss. Convert them.", path)
                columns = (map(str.strip, grid.column(place[0])[header + 1 :]) for place in places)
                rows = [
                    (frame, cell)
                    for frame, cell in zip(*columns, strict=True)
                    if frame and not is_missing(cell) and not frame.lower().startswith("#")
                    if frame.lower() != names[places[0][0]]
                ]
                if rows:
                    return _positions(footage, [row[0] for row in rows], path), [row[1] for row in rows]
    raise UserError(
        f"it needs columns named frame and {name}, with a row for each frame that it knows.", path
    )


def _positions(footage: Footage, cells: list[str], path: Path) -> Array:
    count = len(footage)
    named = cells[0].lower().endswith(PICTURE_SUFFIXES)
    if named:
        cells = [(re.findall(r"\d+", Path(cell).stem) or [""])[-1] for cell in cells]
    values = parse_numbers([re.sub(r"[.,](?=\d{3}\b)", "", cell) for cell in cells]).values
    if not (np.isfinite(values) & (values >= 0) & (values == np.round(values))).all():
        raise UserError("its frame column must hold whole numbers, counted from 0.", path)
    frames: Array = values.astype(int)
    if frames.max() < count and not named:
        return frames
    by_number = {number: place for place, number in enumerate(footage.numbers())}
    if by_number.keys() >= set(frames.tolist()):
        return np.array([by_number[frame] for frame in frames.tolist()])
    if frames.min() > 0 and frames.max() == count and not named:
        return frames - 1
    raise UserError(
        f"it lists frame {frames.max():,}, but the study has {count:,} frames. Is it another study's?", path
    )
