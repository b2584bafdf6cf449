"""A laboratory's gated samples, each kept as Gaussian mixtures and a few of its events."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.core.fingerprints import fingerprint
from medseg_gui.core.report import Table
from medseg_gui.core.stages import file_stage
from medseg_gui.core.store import Store
from medseg_gui.modalities.cytometry.markers import canonical, is_antibody
from medseg_gui.modalities.cytometry.mrd import mixtures
from medseg_gui.modalities.cytometry.mrd.mixtures import Mixture
from medseg_gui.modalities.cytometry.sample import evenly

STORE = Store("library", "samples", format=2, most_megabytes=200, migrations={1: lambda stored: stored})
"""Format 2 adds each group's `kept` events."""
GROUPS = OTHER, NORMAL_B, TARGET = "other", "normal_b", "blast"
_COMPONENTS = {OTHER: 5, NORMAL_B: 2, TARGET: 2}
_EVENTS_PER_COMPONENT = 80
_FEWEST_EVENTS = 10
_MOST_FITTED = 20_000
MOST_KEPT = 1000
KEPT_TYPE = "<f2"
_COMMON = 0.8  # A marker is needed if this share of the library has it.


class Group(msgspec.Struct, frozen=True, omit_defaults=True):
    channels: list[str]
    events: float
    weights: list[float]
    means: list[list[float]]
    covariances: list[list[list[float]]]
    kept: bytes = b""
    """Some of its events, a row for each channel, without their times and out of order."""

    def kept_events(self, channels: Sequence[str]) -> Array:
        own = [canonical(name) for name in self.channels]
        events = np.frombuffer(self.kept, KEPT_TYPE).reshape(len(own), -1).astype(np.float32)
        return events[[own.index(name) for name in channels]]

    def mixture(self, channels: Sequence[str]) -> Mixture:
        """Its weights are counts of events."""
        own = [canonical(name) for name in self.channels]
        whole = Mixture(
            self.events * np.array(self.weights), np.array(self.means), np.array(self.covariances)
        )
        return whole.on([own.index(name) for name in channels])


class LibrarySample(msgspec.Struct, frozen=True, omit_defaults=True):
    case: str
    """The patient: several samples may share one."""
    cohort: str
    groups: dict[str, Group]
    sha256: str = ""

    @property
    def channels(self) -> set[str]:
        return set.intersection(
            *({canonical(name) for name in group.channels} for group in self.groups.values())
        )


class _Stored(msgspec.Struct, omit_defaults=True):
    samples: list[LibrarySample]
    synthetic: bool = False


@dataclass(frozen=True, eq=False)
class Components:
    """Every component of a library, on some of its channels."""

    channels: tuple[str, ...]
    mixture: Mixture
    is_target: Array

    @property
    def antibodies(self) -> list[int]:
        return [row for row, name in enumerate(self.channels) if is_antibody(name)]


@dataclass(frozen=True, eq=False)
class Library:
    entries: Sequence[LibrarySample] = ()
    synthetic: bool = False
    only: tuple[str, ...] = ()
    """The channels to use, where they are not to follow from the entries."""
    sha256: str = ""
    """Of the file that it was read from."""

    @cached_property
    def channels(self) -> tuple[str, ...]:
        """Those that a sample needs."""
        if self.only:
            return self.only
        counts = Counter(name for entry in self.entries for name in entry.channels)
        named = (
            canonical(name)
            for entry in self.entries
            for group in entry.groups.values()
            for name in group.channels
        )
        return tuple(name for name in dict.fromkeys(named) if counts[name] >= _COMMON * len(self.entries))

    def components(self, channels: Sequence[str]) -> Components:
        """From the samples that have all these channels."""
        found = [
            (group.mixture(channels), name == TARGET)
            for entry in self.entries
            if entry.channels >= set(channels)
            for name, group in entry.groups.items()
        ]
        if len({is_target for _, is_target in found}) < 2:
            raise UserError(
                "The library needs samples with the target population and with other cells. Add some."
            )
        parts, targets = zip(*found, strict=True)
        sizes = [len(part) for part in parts]
        return Components(tuple(channels), Mixture.joined(parts), np.repeat(targets, sizes))

    def drawn(self, names: Collection[str], count: int, random: np.random.Generator) -> Array:
        """Real events of these groups where some are kept, else from the mixtures. Samples count alike."""
        groups, shares = self._shares(names)
        parts = [np.zeros((len(self.channels), 0), np.float32)]
        for group, number in zip(
            groups, random.multinomial(count, shares / shares.sum()) if groups else (), strict=True
        ):
            if group.kept:
                parts.append(random.choice(group.kept_events(self.channels), number, axis=1))
            elif number:
                parts.append(group.mixture(self.channels).draw(number, random))
        return np.concatenate(parts, axis=1)

    @property
    def target_share(self) -> float:
        """The target's mean share of a sample."""
        return float(self._shares([TARGET])[1].sum() / self._shares(GROUPS)[1].sum())

    def _shares(self, names: Collection[str]) -> tuple[list[Group], Array]:
        found = [
            (group, group.events / sum(each.events for each in entry.groups.values()))
            for entry in self.entries
            if entry.channels >= set(self.channels)
            for name, group in entry.groups.items()
            if name in names
        ]
        return [group for group, _ in found], np.array([share for _, share in found])

    def table(self) -> Table:
        rows = [
            [
                number,
                entry.case,
                entry.cohort,
                round(sum(group.events for group in entry.groups.values())),
                round(entry.groups[TARGET].events) if TARGET in entry.groups else 0,
                ", ".join(next(iter(entry.groups.values())).channels),
            ]
            for number, entry in enumerate(self.entries, 1)
        ]
        return Table("Library", ["No.", "Case", "Cohort", "Events", "Target events", "Markers"], rows)

    def save(self, path: Path) -> None:
        STORE.write(path, {"samples": self.entries, "synthetic": self.synthetic})


def entry_of(
    case: str, cohort: str, channels: Sequence[str], groups: Mapping[str, Array], sha256: str = ""
) -> LibrarySample:
    """`groups` holds events in the library's units. A group of a few events is left out."""
    fitted = {}
    for name, events in groups.items():
        if (count := events.shape[1]) >= _FEWEST_EVENTS:
            components = min(_COMPONENTS[name], max(1, count // _EVENTS_PER_COMPONENT))
            found = mixtures.fit(events[:, evenly(count, _MOST_FITTED)], components)
            kept = events[:, np.random.default_rng(0).permutation(count)[:MOST_KEPT]]
            weights, means, covariances = (
                part.round(7).tolist() for part in (found.weights, found.means, found.covariances)
            )
            fitted[name] = Group(
                list(channels), count, weights, means, covariances, kept.astype(KEPT_TYPE).tobytes()
            )
    if not fitted:
        raise UserError(f"{case} has too few intact events for a library. Check its clean-up gates.")
    return LibrarySample(case, cohort, fitted, sha256)


@file_stage(keep=2)
def open_library(path: Path) -> Library:
    with STORE.reading(path) as content:
        stored = msgspec.convert(content, _Stored)
        for entry in stored.samples:
            _check(entry)
    return Library(stored.samples, stored.synthetic, sha256=fingerprint(path))


def _check(entry: LibrarySample) -> None:
    for group in entry.groups.values():
        count, size = len(group.weights), len(group.channels)
        np.linalg.cholesky(np.reshape(group.covariances, (count, size, size)))
        if np.shape(group.means) != (count, size) or min(group.weights) < 0 or not group.events > 0:
            raise ValueError
        if not np.isfinite(group.kept_events([canonical(name) for name in group.channels])).all():
            raise ValueError
    if not entry.groups:
        raise ValueError
