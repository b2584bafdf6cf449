"""All that is known of one thermogram, or of a recording and its reported frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from medseg_gui.core.agreement import Agreement
from medseg_gui.core.arrays import Array
from medseg_gui.core.contract import Analysed
from medseg_gui.core.regions import Region, rasterise
from medseg_gui.modalities.thermal.cohort.labels import SubjectLabel
from medseg_gui.modalities.thermal.cohort.model_file import CohortModel, Description, Verdict
from medseg_gui.modalities.thermal.masking import Body
from medseg_gui.modalities.thermal.measures.anatomy import kind_of
from medseg_gui.modalities.thermal.measures.temperatures import Measure
from medseg_gui.modalities.thermal.sequence.playback import Playback, Rewarming
from medseg_gui.modalities.thermal.settings import Annotations, Segment, Settings
from medseg_gui.modalities.thermal.sides import axis
from medseg_gui.modalities.thermal.sides.pairing import Pair, Sides, compared
from medseg_gui.modalities.thermal.templates.fitting import zones_on
from medseg_gui.modalities.thermal.templates.zones import LIMBS, TRUNK
from medseg_gui.modalities.thermal.thermogram import Temperatures, Thermogram


@dataclass(frozen=True, eq=False)
class Result:
    thermogram: Thermogram
    settings: Settings
    annotations: Annotations
    temperatures: Temperatures
    body: Body
    measured: tuple[Region, ...]
    """Those that the user drew and then the templates', under names that differ."""
    fitted: int
    """How many of them are the templates'."""
    regions: tuple[Measure, ...]
    entry: SubjectLabel
    pair: Pair | str | None = None
    """Or why the other side that was chosen makes none."""
    frame: int = 0
    playback: Playback | None = None
    rewarming: Rewarming | None = None
    reference: Array | None = None
    agreement: Agreement | None = None
    model: CohortModel | None = None
    judged: Description | None = None
    """What the model was shown."""
    verdict: Verdict | None = None

    @property
    def celsius(self) -> Array:
        return self.temperatures.celsius

    def placed(self, regions: Sequence[Region]) -> list[Region | None]:
        """Where they lie in the reported frame."""
        return [self.playback.track.carried(each, self.frame) if self.playback else each for each in regions]

    @cached_property
    def axis(self) -> Segment:
        return self.annotations.axis or axis.find_axis(self.body.mask)

    @property
    def line(self) -> Segment:
        """The profile runs along the axis until the user moves it."""
        return self.annotations.profile or self.axis

    @cached_property
    def why_no_asymmetry(self) -> str:
        if self.pair is not None:
            return self.pair if isinstance(self.pair, str) else ""
        is_asked_for = self.annotations.axis or self.settings.sides == "axis"
        return "" if is_asked_for else axis.why_no_axis(self.body.mask)

    @cached_property
    def asymmetry(self) -> Array:
        if isinstance(self.pair, Pair):
            return self.pair.overlay.differences
        if self.why_no_asymmetry:
            return np.full_like(self.celsius, np.nan)
        return axis.asymmetry_map(self.celsius, self.body.mask, self.axis)

    @cached_property
    def compared_regions(self) -> list[Region]:
        """Those on this side, or without any the zones that suit the limb."""
        if not isinstance(self.pair, Pair):
            return []
        part, drawn = self.pair.part, len(self.measured) - self.fitted
        regions = [each for each in self.placed(self.measured[:drawn]) if each]
        for each in self.measured[drawn:]:
            if (rasterise(each.polygon, part.shape) & part).any():
                regions.append(replace(each, name=each.name.removesuffix(", picture's left")))
        kind = kind_of(part)
        return regions or zones_on("none" if kind == "other" else kind, part, self.body.mask)

    @cached_property
    def sides(self) -> Sides | None:
        if not isinstance(self.pair, Pair):
            return None
        shape = self.celsius.shape
        return compared(
            self.pair, {each.name: rasterise(each.polygon, shape) for each in self.compared_regions}
        )

    @property
    def core_to_periphery(self) -> float | None:
        """An infant's trunk above the mean of the limbs, in °C."""
        means = {each.name: each.mean for each in self.regions if len(each.values)}
        limbs = [mean for name, mean in means.items() if name.startswith(LIMBS)]
        return means[TRUNK] - float(np.mean(limbs)) if limbs and TRUNK in means else None


@dataclass(frozen=True, eq=False)
class Condensed:
    """What a cohort and a course need of a result."""

    entry: SubjectLabel
    taken: float | None
    means: dict[str, float]
    description: Description | None
    judged: Description | None
    doubtful: bool
    """Whether the body hardly stands out from its background."""
    outline: Array
    """The mask, shrunk. It tells one limb from another."""
    is_recording: bool


AnalysedThermogram = Analysed[Settings, Annotations, Condensed]
