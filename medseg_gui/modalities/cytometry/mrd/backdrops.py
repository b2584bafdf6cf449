"""The diagnosis and the library's normal B cells, to draw behind a sample."""

from collections.abc import Sequence
from contextlib import suppress

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError
from medseg_gui.modalities.cytometry.gating.scales import inverse
from medseg_gui.modalities.cytometry.mrd import pipeline
from medseg_gui.modalities.cytometry.mrd.gated_events import events_of
from medseg_gui.modalities.cytometry.mrd.library import TARGET, open_library
from medseg_gui.modalities.cytometry.mrd.units import SPAN, Matching, scale_of
from medseg_gui.modalities.cytometry.plots.contours import Contoured
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Backdrop

LOOKS: dict[Backdrop, tuple[str, str]] = {
    "diagnosis": ("Diagnosis", "#d55e00"),
    "normal": ("Normal B", "#7b68c8"),
}
"""Each one's name and colour."""


def backdrops(result: Result) -> list[Contoured]:
    wanted, matching, found = (
        result.annotations.contours,
        Matching.of(result.tree.sample, result.settings.markers),
        [],
    )

    def add(kind: Backdrop, markers: Sequence[str], events: Array) -> None:
        channels = zip(map(matching.channel, markers), events, strict=True)
        values = {
            channel.name: inverse(scale_of(channel), row / SPAN) for channel, row in channels if channel
        }
        if events.size:
            found.append(Contoured(*LOOKS[kind], values))

    if "diagnosis" in wanted and result.diagnosis:
        add("diagnosis", result.diagnosis.channels, events_of(result.diagnosis)[TARGET])
    if "normal" in wanted and result.settings.library:
        with suppress(UserError, OSError):  # A signed result does not need its library.
            library = open_library(result.settings.library)
            add("normal", library.channels, pipeline.normal_b_cells(library))
    return found
