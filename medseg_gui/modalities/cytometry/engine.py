"""The cytometry tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.cytometry.example.files import write_example
from medseg_gui.modalities.cytometry.pipeline import analyse
from medseg_gui.modalities.cytometry.readers import load
from medseg_gui.modalities.cytometry.report.content import report, summarise
from medseg_gui.modalities.cytometry.worklist import COMBINER

ENGINE = Engine(load, analyse, summarise, report, write_example, COMBINER)
