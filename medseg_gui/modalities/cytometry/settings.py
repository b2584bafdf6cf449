"""What the user can set, draw and decide."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from medseg_gui.core.settings import NOT_GIVEN, TabSettings, setting
from medseg_gui.core.signing import Ledger
from medseg_gui.core.study import SHARED
from medseg_gui.modalities.cytometry.gating.gates import Gate, Matrix, Plot, Scale
from medseg_gui.modalities.cytometry.layout import PanelLayout
from medseg_gui.modalities.cytometry.mrd.stored import CoursePoint, Diagnosis, FrozenResult, HashedSignOff

Method = Literal["adaptive", "gmm", "autoencoder", "svm"]
StatedFrom = Literal["automatic", "manual"]
Denominator = Literal["nucleated", "intact", "all"]
Counting = Literal["none", "beads", "volume", "blood"]
Backdrop = Literal["diagnosis", "normal"]

METHODS = {
    "adaptive": "Adaptive",
    "gmm": "As published: mixtures",
    "autoencoder": "As published: auto-encoder",
    "svm": "As published: SVM",
}
DENOMINATORS = {"nucleated": "Nucleated singlets", "intact": "Intact cells", "all": "All events"}
_LABORATORY, _CASE, _COUNTING = "Laboratory", "Case", "Absolute counts"


def _measuring(settings: "Settings") -> bool:
    return settings.measures_mrd


def _with_library(settings: "Settings") -> bool:
    return settings.library is not None


@dataclass(frozen=True)
class Settings(TabSettings):
    gates: Path | None = setting(
        None,
        "Gates",
        "Gates for every sample: Gating-ML 2.0, a FlowJo 10 workspace or FACSDiva XML.",
        unset="None",
        patterns="*.xml *.wsp",
    )
    sample_gates: Path | None = setting(
        None,
        "This sample's gates",
        "A FlowJo workspace or FACSDiva XML made for this sample, used in place of “Gates”.",
        unset="None",
        patterns="*.xml *.wsp",
        own=True,
    )
    template: Path | None = setting(
        None,
        "Template",
        "A panel's gates, plots, statistics and report layout, saved from another sample.",
        unset="None",
        patterns="*.json",
    )
    time_gate: bool = setting(
        False, "Drop unstable flow", "Leave out the stretches of time in which the rate or the signal strays."
    )
    compensate: bool = setting(
        True, "Compensate", "Correct each channel for the spillover of the other dyes."
    )
    mrd: bool = setting(
        False,
        "Residual disease (MRD)",
        "Add clean-up gates and state the MRD without a library, from a gate or from clusters that you mark.",
        applies=lambda settings: settings.library is None,
    )
    library: Path | None = setting(
        None,
        "Library",
        "The laboratory's gated samples. With one, blasts are found automatically.",
        unset="None",
        patterns="*.json.gz *.json",
        remembered=True,
    )
    method: Method = setting(
        "adaptive", "Method", "How blasts are told from other cells.", choices=METHODS, applies=_with_library
    )
    threshold: float = setting(
        0.5,
        "Threshold",
        "How likely an event must be a blast to count as one. Higher counts fewer.",
        limits=(0.01, 0.99),
        step=0.01,
        applies=lambda settings: bool(settings.library or settings.case or settings.cases),
    )
    source: StatedFrom = setting(
        "automatic",
        "MRD from",
        "Which result is stated and signed off, where there is both an automatic one and a manual gate.",
        choices={"automatic": "The automatic result", "manual": "The manual gate"},
        applies=_measuring,
        own=True,
    )
    case: str = setting(
        "",
        "Case",
        "The patient's code, not a name. It is printed on the report.",
        group=_CASE,
        own=True,
        applies=_measuring,
    )
    time_point: str = setting(
        "", "Time point", "Such as Diagnosis, Day 15 or Week 12.", group=_CASE, own=True, applies=_measuring
    )
    tube: str = setting(
        "", "Tube", "Tells the tubes of one time point apart.", group=_CASE, own=True, applies=_measuring
    )
    cases: Path | None = setting(
        None,
        "Table of cases",
        "A table with the columns file, case and time point, and optionally tube and gates.",
        unset="None",
        patterns="*.csv *.tsv *.txt *.xlsx",
        group=_CASE,
    )
    counting: Counting = setting(
        "none",
        "Cells per µL from",
        "What absolute counts rest on.",
        choices={
            "none": "Nothing",
            "beads": "Beads",
            "volume": "The file's volume",
            "blood": "A blood count",
        },
        group=_COUNTING,
    )
    counting_gate: str = setting(
        "",
        "Counted gate",
        "The gate of the beads, or of the blood count's cells. By default, Beads or Lymphocytes.",
        group=_COUNTING,
        applies=lambda settings: settings.counting in ("beads", "blood"),
    )
    beads: float | None = setting(
        None,
        "Beads",
        "The beads in the tube, divided by the µL of specimen in it.",
        unit="per µL",
        limits=(0.001, 10_000_000),
        slider=False,
        unset=NOT_GIVEN,
        group=_COUNTING,
        applies=lambda settings: settings.counting == "beads",
    )
    blood_count: int | None = setting(
        None,
        "Blood count",
        "This patient's count of the counted gate's cells, from a haematology analyser.",
        unit="per µL",
        limits=(1, 10_000_000),
        slider=False,
        unset=NOT_GIVEN,
        group=_COUNTING,
        own=True,
        applies=lambda settings: settings.counting == "blood",
    )
    dilution: float = setting(
        1.0,
        "Dilution",
        "The volume in the tube, divided by the volume of specimen in it.",
        limits=(0.001, 1_000_000),
        slider=False,
        group=_COUNTING,
        applies=lambda settings: settings.counting == "volume",
    )
    agreement_page: bool = setting(
        False,
        "Agreement page",
        "Add a second page to the report, with F1 and recall against the manual gate, and every gate.",
        group=_LABORATORY,
        remembered=True,
        applies=_measuring,
    )
    denominator: Denominator = setting(
        "nucleated",
        "Denominator",
        "The events that MRD is a share of.",
        choices=DENOMINATORS,
        group=_LABORATORY,
        remembered=True,
        applies=_measuring,
    )
    detection_limit: int = setting(
        10,
        "Detection limit",
        "Fewer blasts than this read as not detected.",
        unit="events",
        limits=(1, 10_000),
        slider=False,
        group=_LABORATORY,
        remembered=True,
        applies=_measuring,
    )
    quantification_limit: int = setting(
        40,
        "Quantification limit",
        "Fewer blasts than this read as detected, not quantifiable.",
        unit="events",
        limits=(1, 10_000),
        slider=False,
        group=_LABORATORY,
        remembered=True,
        applies=_measuring,
    )
    required_cells: int = setting(
        100_000,
        "Required cells",
        "A negative with a smaller denominator than this reads as insufficient cells.",
        limits=(0, 100_000_000),
        slider=False,
        group=_LABORATORY,
        remembered=True,
        applies=_measuring,
    )
    target: str = setting(
        "",
        "Manual gate",
        "The name or path of your own gate for the target. By default, the gate called Blasts.",
        group="Advanced",
    )
    markers: str = setting(
        "",
        "Marker matches",
        "Corrections to the match of markers and channels, such as CD19=FL5-A, CD20=none.",
        group="Advanced",
        applies=_measuring,
    )
    compensation: Path | None = setting(
        None,
        "Spillover matrix",
        "A CSV to use in place of the file's matrix.",
        unset="The file's",
        patterns="*.csv *.tsv *.txt",
        group="Advanced",
    )
    comp_keyword: bool = setting(
        False,
        "Apply $COMP",
        "Use the matrix in an FCS 3.0 file's $COMP keyword, if the instrument has not applied it already.",
        group="Advanced",
    )
    other_fluorochromes: bool = setting(
        False,
        "Other fluorochromes",
        "Apply gates to this sample even where it has their marker on another fluorochrome.",
        group="Advanced",
        own=True,
    )
    data_set: int = setting(
        1,
        "Data set",
        "Which one to analyse, in a file that holds several.",
        limits=(1, 2000),
        slider=False,
        group="Advanced",
        own=True,
    )
    medians: bool = setting(
        False, "Medians", "Add each population's median in every channel.", group="Advanced"
    )
    membership: bool = setting(
        False, "Export membership", "Also write which events each population holds.", group="Advanced"
    )
    population: str = setting(
        "", "Export population", "The name or path of a population to write as FCS.", group="Advanced"
    )

    @property
    def measures_mrd(self) -> bool:
        return self.mrd or bool(self.library or self.target or self.case or self.cases)


@dataclass(frozen=True)
class Annotations:
    """A sample's tree is its automatic and imported gates, then `gates`, then its own `adjusted`."""

    gates: tuple[Gate, ...] = field(default=(), metadata=SHARED)
    removed: tuple[str, ...] = field(default=(), metadata=SHARED)
    names: tuple[tuple[str, str], ...] = field(default=(), metadata=SHARED)
    plots: tuple[Plot, ...] | None = field(default=None, metadata=SHARED)
    """Beside those that the gates need. None until the user changes the first plots."""
    scales: tuple[tuple[str, Scale], ...] = field(default=(), metadata=SHARED)
    """How channels are displayed."""
    layout: PanelLayout | None = field(default=None, metadata=SHARED)
    """None until the user changes the template's."""
    adjusted: tuple[Gate, ...] = ()
    kept_stretches: tuple[str, ...] = ()
    """Those of the time gate's that the user has deleted."""
    matrix: Matrix | None = None
    blast_clusters: tuple[tuple[float, ...], ...] | None = None
    """The centres of the clusters marked as blasts. None until the clusters have been reviewed."""
    sign_off: HashedSignOff | None = None
    file_order: bool = False
    """Whether clean-up gates and clusters come from events spaced through the file, as under format 1."""
    ledger: Ledger[FrozenResult] = field(default_factory=Ledger)
    comment: str = ""
    diagnoses: tuple[Diagnosis, ...] = field(default=(), metadata=SHARED)
    course: tuple[CoursePoint, ...] = field(default=(), metadata=SHARED)
    """Every signed result that belongs to a case."""
    contours: tuple[Backdrop, ...] = field(default=("diagnosis",), metadata=SHARED)
