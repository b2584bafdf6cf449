"""The capsule tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.capsule.analysis import analyse
from medseg_gui.modalities.capsule.example import write_example
from medseg_gui.modalities.capsule.recording import load
from medseg_gui.modalities.capsule.report import report, summarise

ENGINE = Engine(load, analyse, summarise, report, write_example)
