"""The Images tab's side of the contract."""

from medseg_gui.core.contract import Engine
from medseg_gui.modalities.images.course import COURSE
from medseg_gui.modalities.images.example import write_example
from medseg_gui.modalities.images.pipeline import analyse
from medseg_gui.modalities.images.readers import load
from medseg_gui.modalities.images.report.files import report
from medseg_gui.modalities.images.report.summary import summarise

ENGINE = Engine(load, analyse, summarise, report, write_example, COURSE)
