"""The capsule tab on screen."""

from medseg_gui.modalities.capsule.result import Result
from medseg_gui.modalities.capsule.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

CapsuleHost = Host[Settings, Annotations, Result]
