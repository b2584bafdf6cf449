"""One data set's events in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Notice
from medseg_gui.modalities.cytometry import markers
from medseg_gui.modalities.cytometry.gating.gates import Matrix

MOST_CHANNELS = 2000
SYNTHETIC_KEY = "MEDSEG_SYNTHETIC"
_PREVIEW_EVENTS = 20_000
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # The golden ratio's bits, as in Fibonacci hashing.


@dataclass(frozen=True)
class Channel:
    name: str
    marker: str
    top: float
    """The end of its range, after scaling."""
    stored_mean: float
    linear: bool = False
    """Whether it is best read on a linear axis."""
    decades: float = 0
    """Of its logarithmic amplifier, if it had one."""

    @property
    def key(self) -> str:
        """What it measures, in one spelling."""
        return markers.canonical(self.marker if self.marker and self.is_fluorescence else self.name)

    @property
    def is_fluorescence(self) -> bool:
        return not (markers.is_scatter(self.name) or markers.canonical(self.name) == markers.TIME)

    @property
    def title(self) -> str:
        return f"{self.marker} · {self.name}" if self.marker not in ("", self.name) else self.name


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    channels: tuple[Channel, ...]
    values: Array
    """(channels, events): scaled, and as uncompensated as the file has them."""
    matrix: Matrix | None = None
    keywords: Mapping[str, str] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    time_step: float | None = None
    """Seconds for each stored tick, if the file says."""

    def __len__(self) -> int:
        return int(self.values.shape[1])

    @property
    def synthetic(self) -> bool:
        return SYNTHETIC_KEY in self.keywords

    @cached_property
    def rows(self) -> dict[str, int]:
        return {channel.name: row for row, channel in enumerate(self.channels)}

    @property
    def preview(self) -> "Sample":
        """Few enough events to gate between two frames."""
        return self if len(self) <= _PREVIEW_EVENTS else self._thinned

    @cached_property
    def _thinned(self) -> "Sample":
        return self.taking(evenly(len(self), _PREVIEW_EVENTS))

    @cached_property
    def steady_order(self) -> Array:
        """The events shuffled by their values: the first ones are a fair sample, in any file order."""
        keys = np.zeros(len(self), np.uint64)
        for channel, row in zip(self.channels, self.values, strict=True):
            if channel.key != markers.TIME:
                keys ^= row.astype(np.float32).view(np.uint32)
                keys *= _SCRAMBLE
                keys ^= keys >> np.uint64(29)
        return np.argsort(keys)

    @cached_property
    def steady_preview(self) -> "Sample":
        return self.taking(self.steady_order[:_PREVIEW_EVENTS])

    def taking(self, events: Array) -> "Sample":
        return replace(self, values=self.values.take(events, axis=1))

    def channel(self, name: str) -> Channel:
        return self.channels[self.rows[name]]

    def measuring(self, key: str) -> Channel | None:
        """The channel for a marker however it is spelt; its area, where there is a choice."""
        found = [channel for channel in self.channels if channel.key == markers.canonical(key)]
        return min(found, key=lambda channel: not channel.name.endswith("-A"), default=None)


def evenly(count: int, most: int) -> Array:
    """At most this many indices, spread over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def value_type(count: int) -> type[np.floating]:
    """Double precision wherever it costs nothing that a user would notice."""
    return np.float64 if count <= 2_000_000 else np.float32


def distinct(names: Sequence[str]) -> list[str]:
    """A repeated name gets a number."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name} ({number})"
        taken[candidate] = None
    return list(taken)


def reading_notices(names: Sequence[str], unreadable: int) -> list[Notice]:
    notices = []
    if renamed := [new for old, new in zip(names, distinct(names), strict=True) if old != new]:
        notices.append(Notice(f"Channels that share a name were numbered: {', '.join(renamed)}.", "warning"))
    if unreadable:
        text = (
            f"{unreadable:,} values are not numbers (NaN). No gate on such a value's channel holds its event."
        )
        notices.append(Notice(text, "warning"))
    return notices
