"""A spillover matrix from single-stain controls: each tube's dye, its events, and their ratios."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, readable
from medseg_gui.core.report import Table
from medseg_gui.modalities.cytometry.gating.gates import Matrix
from medseg_gui.modalities.cytometry.sample import Channel, Sample

# Chosen on simulated beads and cells. A deviation is the standard deviation of unstained events.
_FEWEST_EVENTS = 30
_BRIGHTEST = 99.5  # The percentile that stands for a tube's positive events.
_LEAST_DEVIATIONS, _PLAIN_DEVIATIONS = 8, 50  # Above the background: the least for a stain, and proof of one.
_OVER_DIMMEST = 3  # Between those, times the dimmest tube's brightest events.
_SATURATED = 0.98  # Of a detector's range.
_UNSTAINED = re.compile(r"(?i)unst|blank|negative|no.?stain")


@dataclass(frozen=True, eq=False)
class ControlTube:
    sample: Sample
    dye: str = ""
    """Its channel. The unstained tube has none."""
    positive_from: float = 0
    negative_to: float | None = None
    """None where the tube has no negative events of its own."""

    @property
    def name(self) -> str:
        return readable(self.sample.path.name)

    def values(self, channel: str) -> Array:
        return np.asarray(self.sample.values[self.sample.rows[channel]])


def detectors_of(samples: Sequence[Sample]) -> list[Channel]:
    """The stains of one kind of pulse: areas, unless the instrument has more of another."""
    stains = [channel for channel in samples[0].channels if channel.is_fluorescence]
    pulses = Counter(channel.name[-2:] for channel in stains if channel.name[-2:] in ("-A", "-H"))
    pulse = max(pulses, key=lambda each: (pulses[each], each == "-A"), default="")
    stains = [channel for channel in stains if channel.name.endswith(pulse) and "FSC" not in channel.name]
    for sample in samples:
        if not stains or any(channel.name not in sample.rows for channel in stains):
            raise UserError(
                "this tube lacks fluorescence channels that the others have. Leave it out.", sample.path
            )
    return stains


def find_controls(samples: Sequence[Sample]) -> list[ControlTube]:
    if len(samples) < 2:
        raise UserError("A spillover matrix needs a control tube for each of at least two dyes.")
    names = [channel.name for channel in detectors_of(samples)]
    tubes = [ControlTube(sample) for sample in samples]
    lowest, low, high = np.moveaxis(
        np.array([[np.nanpercentile(tube.values(n), [5, 25, _BRIGHTEST]) for n in names] for tube in tubes]),
        2,
        0,
    )
    background, deviation = low.min(axis=0), (low - lowest).min(axis=0)
    signal = high - background
    needed = np.clip(
        _OVER_DIMMEST * signal.min(axis=0), _LEAST_DEVIATIONS * deviation, _PLAIN_DEVIATIONS * deviation
    )
    stained = signal > np.where(deviation > 0, needed, _OVER_DIMMEST * signal.min(axis=0))
    return [
        with_dye(tube, names[int(np.argmax(np.where(bright, own, -np.inf)))])
        if bright.any() and not _is_called_unstained(tube)
        else tube
        for tube, own, bright in zip(tubes, signal, stained, strict=True)
    ]


def with_dye(tube: ControlTube, dye: str) -> ControlTube:
    """Positives lie above the emptiest place between two populations, or else are the brighter half."""
    if not dye:
        return ControlTube(tube.sample)
    values = np.sort(tube.values(dye)[np.isfinite(tube.values(dye))])
    lowest, low, high = np.percentile(values, [1, 10, _BRIGHTEST])
    unit = max(2 * (low - lowest), 1e-6 * abs(high), 1e-9)
    places = np.arcsinh((values - low) / unit)
    counts, edges = np.histogram(places, 32, (0, max(np.arcsinh((high - low) / unit), 1e-6)))
    counts = np.convolve(counts, np.ones(3), "same")
    flanks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    gaps = np.flatnonzero((counts < flanks / 4) & (flanks >= _FEWEST_EVENTS / 2))
    if len(gaps):
        emptiest = gaps[counts[gaps] == counts[gaps].min()]
        border = float(low + unit * np.sinh(edges[emptiest[len(emptiest) // 2]]))
        dim, bright = values[values <= border], values[values > border]
        if min(len(dim), len(bright)) >= _FEWEST_EVENTS and np.median(dim) < np.median(bright) / 4:
            return ControlTube(tube.sample, dye, border, border)
    middle = float(np.median(values))
    return ControlTube(tube.sample, dye, middle if middle > high / 20 else float(high / 4))


def matrix_of(tubes: Sequence[ControlTube]) -> tuple[Matrix, list[str]]:
    """With what the user should know about it."""
    detectors = detectors_of([tube.sample for tube in tubes])
    by_dye, unstained = _by_dye(tubes, detectors)
    dyes = tuple(channel.name for channel in detectors if channel.name in by_dye)
    warnings = []
    if lacking := ", ".join(channel.name for channel in detectors if channel.name not in by_dye):
        guessed = unstained and not _is_called_unstained(unstained)
        taken = (
            f"{unstained.name} has no positive events, and is taken as unstained. "
            if unstained and guessed
            else ""
        )
        warnings.append(f"{taken}There is no control for {lacking}, which the matrix leaves out.")
    rows = []
    for tube in map(by_dye.__getitem__, dyes):
        lenders = [each for each in by_dye.values() if each.negative_to is not None]
        negative = tube if tube.negative_to is not None else unstained or next(iter(lenders), None)
        if negative is None:
            warnings.append(
                f"{tube.name} has no negative events, so its dimmest stand in. Add an unstained tube."
            )
            negative = replace(tube, negative_to=float(np.nanpercentile(tube.values(tube.dye), 25)))
        rows.append(_row(tube, negative, dyes))
    return Matrix(dyes, dyes, tuple(rows)), warnings


def matrix_table(matrix: Matrix) -> Table:
    rows = [[dye, *row] for dye, row in zip(matrix.dyes, matrix.rows, strict=True)]
    return Table("Spillover: rows spill into columns", ["Dye", *matrix.detectors], rows, digits=4)


def _by_dye(
    tubes: Sequence[ControlTube], detectors: Sequence[Channel]
) -> tuple[dict[str, ControlTube], ControlTube | None]:
    by_dye: dict[str, ControlTube] = {}
    for tube in (each for each in tubes if each.dye):
        if (first := by_dye.setdefault(tube.dye, tube)) is not tube:
            raise UserError(f"{first.name} and {tube.name} are both stained in {tube.dye}. Leave one out.")
    blank = [tube for tube in tubes if not tube.dye]
    failed = [tube for tube in blank if not _is_called_unstained(tube)]
    dyes = {
        re.sub(r"-[AH]$", "", text)
        for each in detectors
        if each.name not in by_dye
        for text in (each.name, each.marker)
    }
    named = [
        tube
        for tube in failed
        if {*re.split(r"[\W_]+", tube.name.upper())} & {dye.upper() for dye in dyes if dye}
    ]
    if failed and (named or len(blank) > 1):
        names = " and ".join(tube.name for tube in named or failed)
        raise UserError(f"No positive events were found in {names}. Only the unstained tube may have none.")
    if len(by_dye) < 2:
        raise UserError("A spillover matrix needs a control tube for each of at least two dyes.")
    return by_dye, next(iter(blank), None)


def _row(tube: ControlTube, negative: ControlTube, dyes: Sequence[str]) -> tuple[float, ...]:
    """The median of each positive event's ratio to its own dye, above negatives of the same scatter."""
    bright = tube.values(tube.dye) >= tube.positive_from
    for name in dyes:
        bright &= tube.values(name) < _SATURATED * tube.sample.channel(name).top
    dim = np.ones(len(negative.sample), bool)
    if negative.negative_to is not None:
        dim = negative.values(negative.dye) <= negative.negative_to
    for events, source, kind in (
        (bright, tube, "positive events on the scale"),
        (dim, negative, "negative events"),
    ):
        if np.count_nonzero(events) < _FEWEST_EVENTS:
            raise UserError(
                f"{source.name} has fewer than {_FEWEST_EVENTS} {kind}. Correct its limits, or run it again."
            )
    for channel in filter(None, map(tube.sample.measuring, ("FSC-A", "FSC-H", "SSC-A", "SSC-H"))):
        if channel.name in negative.sample.rows:
            low, high = np.nanpercentile(tube.values(channel.name)[bright], [2, 98])
            alike = dim & (negative.values(channel.name) >= low) & (negative.values(channel.name) <= high)
            dim = alike if np.count_nonzero(alike) >= _FEWEST_EVENTS else dim
    above = np.array([tube.values(name)[bright] - np.nanmedian(negative.values(name)[dim]) for name in dyes])
    if np.median(own := above[dyes.index(tube.dye)]) <= 0:
        raise UserError(f"{tube.name} has no positive events in {tube.dye}. Correct its dye or its limits.")
    return tuple(np.nanmedian(above[:, own > 0] / own[own > 0], axis=1).round(6).tolist())


def _is_called_unstained(tube: ControlTube) -> bool:
    return bool(_UNSTAINED.search(f"{tube.name} {tube.sample.keywords.get('TUBE NAME', '')}"))
