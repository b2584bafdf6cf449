"""The thermal tab's widgets."""

from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

ThermalHost = Host[Settings, Annotations, Result]
