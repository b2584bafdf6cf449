"""The Tables tab on screen."""

from medseg_gui.modalities.tables.result import Result
from medseg_gui.modalities.tables.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

TablesHost = Host[Settings, Annotations, Result]
