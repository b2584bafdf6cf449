"""The Cytometry tab on screen."""

from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

CytometryHost = Host[Settings, Annotations, Result]
