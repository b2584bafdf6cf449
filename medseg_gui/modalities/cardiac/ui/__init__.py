"""The Cardiac tab on screen."""

from medseg_gui.modalities.cardiac.result import Result
from medseg_gui.modalities.cardiac.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

CardiacHost = Host[Settings, Annotations, Result]
