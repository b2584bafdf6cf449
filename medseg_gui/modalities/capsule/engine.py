"""The capsule tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.capsule.example.files import write_example
from medseg_gui.modalities.capsule.pipeline import analyse
from medseg_gui.modalities.capsule.readers.footage import load
from medseg_gui.modalities.capsule.report.content import report, summarise

ENGINE = Engine(load, analyse, summarise, report, write_example)
