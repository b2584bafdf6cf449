"""The Images tab in the window."""

from medseg_gui.modalities.images.result import Result
from medseg_gui.modalities.images.settings import Annotations, Settings
from medseg_gui.widgets.view import Host

ImagesHost = Host[Settings, Annotations, Result]
