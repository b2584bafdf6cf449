"""The cytometry tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.cytometry.analysis import analyse
from medseg_gui.modalities.cytometry.cohort import combine, condense, report_combined
from medseg_gui.modalities.cytometry.example import write_example
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.report import report, summarise

ENGINE = Engine(load, analyse, summarise, report, write_example, combine, report_combined, condense)
