"""One sample's result."""

from dataclasses import dataclass, field

from medseg_gui.core.arrays import Array
from medseg_gui.core.signing import Signature, Signed
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.measures import CountedVolume, ReportedNumber
from medseg_gui.modalities.cytometry.mrd.assessment import Assessment
from medseg_gui.modalities.cytometry.mrd.phenotype import Phenotype
from medseg_gui.modalities.cytometry.mrd.stored import Diagnosis, FrozenResult
from medseg_gui.modalities.cytometry.settings import Annotations, Settings


@dataclass(frozen=True, eq=False)
class Result:
    tree: GateTree
    settings: Settings
    """Those in force: with the sample's row of a table of cases, or as they were signed."""
    annotations: Annotations
    data_sets: int
    medians: dict[str, Array] = field(default_factory=dict)
    """For each population by id, one for each channel, if they were asked for."""
    numbers: tuple[ReportedNumber, ...] = ()
    volume: CountedVolume = field(default_factory=CountedVolume)
    mrd: Assessment | None = None
    phenotype: Phenotype = ()
    diagnosis: Diagnosis | None = None
    """That of the sample's case, unless it is this sample."""
    frozen: Signed[FrozenResult] | None = None
    signatures: tuple[Signature, ...] = ()
    """The frozen result's, or that of a format 1 sign-off while its hash still matches."""
    remarks: tuple[str, ...] = ()
    """Warnings about a signature or a case."""

    @property
    def comment(self) -> str:
        return self.frozen.outcome.comment if self.frozen else self.annotations.comment
