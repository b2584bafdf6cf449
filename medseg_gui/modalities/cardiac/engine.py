"""The cardiac tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.cardiac.conditions import COMBINER
from medseg_gui.modalities.cardiac.example.files import write_example
from medseg_gui.modalities.cardiac.pipeline import analyse
from medseg_gui.modalities.cardiac.readers import load
from medseg_gui.modalities.cardiac.report.content import report
from medseg_gui.modalities.cardiac.report.summary import summarise

ENGINE = Engine(load, analyse, summarise, report, write_example, COMBINER)
