"""The Tables tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.tables.example.files import write_example
from medseg_gui.modalities.tables.pipeline import analyse
from medseg_gui.modalities.tables.readers.workbook import load
from medseg_gui.modalities.tables.report.content import report
from medseg_gui.modalities.tables.report.summary import summarise

ENGINE = Engine(load, analyse, summarise, report, write_example)
