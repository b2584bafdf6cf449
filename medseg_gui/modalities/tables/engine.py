"""The Tables tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.tables.analysis import analyse
from medseg_gui.modalities.tables.example import write_example
from medseg_gui.modalities.tables.reading import load
from medseg_gui.modalities.tables.report import report, summarise

ENGINE = Engine(load, analyse, summarise, report, write_example)
