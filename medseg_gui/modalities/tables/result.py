"""What an analysis gives."""

import math
from dataclasses import dataclass
from functools import cached_property

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.automatic.design import Design
from medseg_gui.modalities.tables.automatic.families import Family
from medseg_gui.modalities.tables.automatic.screening import Screen
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.measures.association import Association
from medseg_gui.modalities.tables.measures.comparison import TableOne
from medseg_gui.modalities.tables.measures.laboratory import MethodAgreement, Roc
from medseg_gui.modalities.tables.measures.quality import Remark
from medseg_gui.modalities.tables.measures.survival import Survival
from medseg_gui.modalities.tables.published import DensityFit
from medseg_gui.modalities.tables.settings import Annotations, Settings
from medseg_gui.modalities.tables.sheet import Sheet


@dataclass(frozen=True)
class Finding:
    """A relation: its test says that it is there, and its density fit what it looks like."""

    fit: DensityFit
    association: Association
    q: float = math.nan
    family: Family | None = None
    over_time: bool = False
    published: bool = False
    related: bool = True
    """False for a pair that the user asked about, if chance could explain it."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fit.columns

    @cached_property
    def strength(self) -> float:
        return self.fit.strength if self.published else max(self.fit.strength, self.association.strength)


@dataclass(frozen=True)
class Topic:
    """What one card tells: a finding, and those that only say the same again."""

    lead: Finding
    folded: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Charted:
    """The user's own chart, of one column or of a pair."""

    column: Column
    finding: Finding | None
    colour: Column | None


@dataclass(frozen=True, eq=False)
class Result:
    whole: Sheet
    sheet: Sheet
    """The rows that are analysed: the whole, or a subgroup."""
    settings: Settings
    annotations: Annotations
    design: Design
    screen: Screen
    passed: Array
    """For each pair of the screen's columns: whether chance is unlikely to explain it."""
    focus: Column | None
    selected: Array | None
    topics: tuple[Topic, ...] = ()
    remarks: tuple[Remark, ...] = ()
    uncharted: int = 0
    """Pairs that passed and are strong enough, beyond those in `topics`."""
    weak: tuple[tuple[Column, Column], ...] = ()
    """Pairs that passed but are not strong enough, the strongest first."""
    charted: Charted | None = None
    table_one: TableOne | None = None
    survival: Survival | None = None
    roc: Roc | None = None
    agreement: MethodAgreement | None = None
    preview: bool = False
    """Whether it is of a sample of a large table, to show while the rest is read."""

    @property
    def findings(self) -> list[Finding]:
        """Those with a card, best first, and then those folded into them."""
        return [
            *(topic.lead for topic in self.topics),
            *(each for topic in self.topics for each in topic.folded),
        ]

    @property
    def threshold(self) -> float:
        assert self.roc
        return self.roc.best_threshold if self.settings.threshold is None else self.settings.threshold
