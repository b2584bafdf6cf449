"""An FCS data set's events, with gain, log amplification and time step applied."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.readers.fcs_segments import DataSet
from medseg_gui.modalities.cytometry.sample import Channel, Sample, distinct, reading_notices, value_type

_BLOCK_BYTES = 2**19
_SPILLOVER_KEYS = ("$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER")


def is_beckman_pair(sets: Sequence[DataSet]) -> bool:
    """The same events twice: as displayed, in FCS 2.0 with marker names, and raw in FCS 3.0."""
    return [each.version[0] for each in sets] == ["2", "3"] and sets[0].events == sets[1].events


def read(path: Path, data_set: DataSet, described_by: DataSet | None, progress: Progress) -> Sample:
    if data_set.events == 0:
        raise UserError("it holds no events. Check the acquisition, or export it again.", path)
    values, means, unreadable = _stored(path, data_set, progress)
    names = [data_set.of_channel(row, "N") or f"Channel {row + 1}" for row in range(len(values))]
    step = _positive(data_set.keywords.get("$TIMESTEP", ""))
    channels = []
    for row, name in enumerate(distinct(names)):
        is_time = markers.canonical(name) == markers.TIME
        top, decades = _scale(values[row], data_set, row, (step or 1) if is_time else None)
        marker = _beckman_marker(described_by, name) if described_by else data_set.of_channel(row, "S")
        linear = is_time or (markers.is_scatter(name) and not decades)
        channels.append(Channel(name, "" if marker == name else marker, top, means[row], linear, decades))
    notices = reading_notices(names, unreadable)
    try:
        matrix = _spillover(data_set, names)
        if matrix is None and described_by:
            matrix = _beckman_spillover(described_by, names)
    except ValueError:
        matrix = None
        notices.append(Notice("The file's spillover matrix is damaged, and was not applied.", "warning"))
    if matrix and (recorded := _recorded_part(matrix, channels)) != matrix:
        absent = ", ".join(name for name in matrix.detectors if name not in recorded.detectors)
        notices.append(
            Notice(f"The file's matrix lists {absent}, not recorded. It is used without.", "warning")
        )
        matrix = recorded
    keywords = (described_by.keywords if described_by else {}) | data_set.keywords
    return Sample(path, tuple(channels), values, matrix, keywords, tuple(notices), step)


def _stored(path: Path, data_set: DataSet, progress: Progress) -> tuple[Array, list[float], int]:
    """The values as (channels, events), each channel's mean, and how many values are not finite."""
    count, row_bits = len(data_set.bits), sum(data_set.bits)
    values = np.empty((count, data_set.events), value_type(count * data_set.events))
    sums, missing = np.zeros(count), np.zeros(count, int)
    block = 8 * max(1, _BLOCK_BYTES // row_bits)
    with path.open("rb") as stream, np.errstate(invalid="ignore", over="ignore"):
        stream.seek(data_set.start)
        for start in progress.each(range(0, data_set.events, block), "Reading events"):
            part = values[:, start : start + block]
            try:
                _decode(stream.read(-(-part.shape[1] * row_bits // 8)), data_set, part)
            except ValueError as error:
                raise UserError(
                    "its events are not the numbers that it declares. Export it again.", path
                ) from error
            total = part.sum(axis=1)
            if not np.isfinite(total).all():
                bad = ~np.isfinite(part)
                part[bad] = np.nan
                missing += bad.sum(axis=1)
                total = np.nansum(part, axis=1, dtype=float)
            sums += total
        return values, (sums / (data_set.events - missing)).tolist(), int(missing.sum())


def _decode(content: bytes, data_set: DataSet, out: Array) -> None:
    order, events = ">" if data_set.big_endian else "<", out.shape[1]
    if set(data_set.kinds) in ({"F"}, {"D"}):
        out[:] = np.frombuffer(content, f"{order}f{data_set.bits[0] // 8}").reshape(events, -1).T
        return
    cells, cell_bits = np.frombuffer(content, np.uint8), 8
    if any(bits % 8 for bits in data_set.bits):
        count = events * sum(data_set.bits)
        cells = np.unpackbits(cells, count=count, bitorder="big" if data_set.big_endian else "little")
        cell_bits = 1
    cells, start = cells.reshape(events, -1), 0
    for row, (bits, kind) in enumerate(zip(data_set.bits, data_set.kinds, strict=True)):
        field = cells[:, start : (start := start + bits // cell_bits)]
        if kind == "A":
            column = np.ascontiguousarray(field).view(f"S{bits // 8}")[:, 0].astype(float)
        elif cell_bits == 8 and bits in (8, 16, 32, 64):
            column = field.view(f"{order}{'u' if kind == 'I' else 'f'}{bits // 8}")[:, 0]
        else:
            weights = 2 ** (cell_bits * np.arange(field.shape[1], dtype=np.uint64))
            column = field @ (weights[::-1] if data_set.big_endian else weights)
        if kind == "I" and (span := _positive(data_set.of_channel(row, "R"))):
            column = column & (2 ** min(bits, max(1, math.ceil(math.log2(span)))) - 1)
        out[row] = column


def _scale(values: Array, data_set: DataSet, row: int, time_step: float | None) -> tuple[float, float]:
    """Scale one channel in place. Returns the top of its range, and its amplifier's decades."""
    span = _positive(data_set.of_channel(row, "R")) or 262144
    decades, _, start = data_set.of_channel(row, "E").partition(",")
    if time_step:
        values *= time_step
        return span * time_step, 0
    if data_set.kinds[row] in "IA" and (amplified := _positive(decades)) and amplified <= 12:
        first = _positive(start) or 1
        values[:] = first * 10 ** (amplified * np.minimum(values / span, 2))
        return first * 10**amplified, amplified
    if (gain := _positive(data_set.of_channel(row, "G")) or 1) != 1:
        values /= gain
    return span / gain, 0


def _beckman_marker(described_by: DataSet, name: str) -> str:
    detector = re.split("[ -]", name)[0]
    for row in range(len(described_by.bits)):
        shown, marker = described_by.of_channel(row, "N"), described_by.of_channel(row, "S")
        if detector.startswith("FL") and re.split("[ -]", shown)[0] == detector and marker not in ("", shown):
            return marker
    return ""


def _beckman_spillover(described_by: DataSet, names: list[str]) -> Matrix | None:
    """$DFCiTOj is the percentage of FLi that spills into FLj."""
    numbers = {name: match[1] for name in names if (match := re.fullmatch(r"FL(\d+)(-A)?", name))}
    rows = tuple(
        tuple(
            1.0 if dye == detector else float(described_by.keywords.get(f"$DFC{dye}TO{detector}") or 0) / 100
            for detector in numbers.values()
        )
        for dye in numbers.values()
    )
    return Matrix(tuple(numbers), tuple(numbers), rows) if np.count_nonzero(rows) > len(rows) else None


def _spillover(data_set: DataSet, names: list[str]) -> Matrix | None:
    text = next(filter(None, map(data_set.keywords.get, _SPILLOVER_KEYS)), "0")
    count_text, *cells = (cell.strip() for cell in text.rstrip(",").split(","))
    if (count := int(count_text)) in (0, len(cells)):  # MACSQuant lists the channels even with no matrix.
        return None
    rows = np.array(cells[count:], float).reshape(count, count)
    numbered = {str(number): name for number, name in enumerate(names, 1) if str(number) not in names}
    detectors = tuple(distinct([numbered.get(cell, cell) for cell in cells[:count]]))
    return Matrix(detectors, detectors, tuple(map(tuple, rows.tolist())))


def _recorded_part(matrix: Matrix, channels: Sequence[Channel]) -> Matrix:
    """Without the detectors that were switched off, unless one may be a recorded channel by another name."""
    names = {channel.name for channel in channels if channel.is_fluorescence}
    kept = [index for index, name in enumerate(matrix.detectors) if name in {c.name for c in channels}]
    pulses = {name.rpartition("-")[2] for name in matrix.detectors}
    unlisted = (
        name for name in names - set(matrix.detectors) if "-" not in name or name.rpartition("-")[2] in pulses
    )
    if not kept or any(unlisted):
        return matrix
    detectors = tuple(matrix.detectors[index] for index in kept)
    return Matrix(
        detectors, detectors, tuple(tuple(matrix.rows[row][column] for column in kept) for row in kept)
    )


def _positive(text: str) -> float | None:
    try:
        return float(text) if 1e-20 < float(text) < 1e20 else None
    except ValueError:
        return None
