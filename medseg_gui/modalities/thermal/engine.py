"""The thermal tab's side of the contract."""

from medseg_gui.core.contract import Combiner, Engine
from medseg_gui.modalities.thermal.cohort.overview import combine, combine_with_sides
from medseg_gui.modalities.thermal.example.files import write_example
from medseg_gui.modalities.thermal.pipeline import analyse, condense
from medseg_gui.modalities.thermal.readers import load
from medseg_gui.modalities.thermal.report.content import report, summarise
from medseg_gui.modalities.thermal.report.overview import report_overview

COHORT = Combiner(condense, combine, report_overview)
COMBINER = Combiner(condense, combine_with_sides, report_overview)
ENGINE = Engine(load, analyse, summarise, report, write_example, COMBINER)
