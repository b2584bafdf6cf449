"""A sample's channels matched to markers, and its events in the library's units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cytometry.gating.gates import Scale
from medseg_gui.modalities.cytometry.gating.populations import Panel
from medseg_gui.modalities.cytometry.gating.scales import quick_forward
from medseg_gui.modalities.cytometry.markers import canonical
from medseg_gui.modalities.cytometry.sample import Channel, Sample

SPAN = 4.5
UNMATCHED = "none"
LOGICLE_WIDTH = 0.75


@dataclass(frozen=True, eq=False)
class Matching:
    sample: Sample
    corrections: dict[str, str]
    """A channel's name, or `UNMATCHED`, for a marker."""

    @classmethod
    def of(cls, sample: Sample, text: str) -> "Matching":
        """From text such as "CD19=FL5-A, CD20=none"."""
        pairs = [part.partition("=") for part in re.split("[,;]", text) if part.strip()]
        if not all(marker.strip() and channel.strip() for marker, _, channel in pairs):
            raise UserError("Write “Marker matches” as pairs, such as CD19=FL5-A, CD20=none.")
        return cls(sample, {canonical(marker): channel.strip() for marker, _, channel in pairs})

    def channel(self, marker: str) -> Channel | None:
        name = self.corrections.get(marker, marker)
        if marker in self.corrections and name in self.sample.rows:
            return self.sample.channel(name)
        return None if name.lower() == UNMATCHED else self.sample.measuring(name)

    def markers(self) -> list[str]:
        """What a library would keep of this sample: its sizes, and its stains that have a name."""
        stains = [channel for channel in self.sample.channels if channel.is_fluorescence]
        stains = [channel for channel in stains if channel.marker] or stains
        stains = [channel for channel in stains if channel.name not in self.corrections.values()]
        sizes = [next((f"{s}-{p}" for p in "AH" if self.channel(f"{s}-{p}")), "") for s in ("FSC", "SSC")]
        keys = dict.fromkeys([*sizes, *(channel.key for channel in stains), *self.corrections])
        return [key for key in keys if key and self.channel(key)]


def scale_of(channel: Channel) -> Scale:
    return Scale("linear", channel.top) if channel.linear else Scale("logicle", channel.top, LOGICLE_WIDTH)


def in_units(panel: Panel, channels: Sequence[Channel], events: Array) -> Array:
    """(channels, events) for these event numbers. A value that is not a number becomes 0."""
    found = np.empty((len(channels), len(events)), np.float32)
    for row, channel in zip(found, channels, strict=True):
        row[:] = quick_forward(scale_of(channel), panel.values(channel.name).take(events))
        row *= SPAN
        np.nan_to_num(row, copy=False).clip(-SPAN, 2 * SPAN, out=row)
    return found
