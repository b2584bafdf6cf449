"""The tool that corrects the mask with a click."""

from dataclasses import replace

from medseg_gui.core.progress import Progress
from medseg_gui.core.regions import Region
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.pipeline import clicked
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.modalities.thermal.ui.player import FramePlayer
from medseg_gui.networks.catalogue import SAM
from medseg_gui.widgets.commands import Keys, Selection
from medseg_gui.widgets.editing.picture_viewer import PictureViewer
from medseg_gui.widgets.parts import IconButton

_HELP = "Click something to add it to the mask, or to remove it if it is in."


class Wand(IconButton):
    def __init__(self, host: ThermalHost, viewer: PictureViewer, player: FramePlayer) -> None:
        super().__init__("auto-fix", _HELP, checkable=True)
        self._host, self._editor, self._player = host, viewer.editor, player
        self.toggled.connect(self._take)
        viewer.clicked.connect(self._correct)

    def put_down(self) -> None:
        self.setChecked(False)

    def keys(self) -> Keys:
        return Selection.CANCEL.does(self.put_down, when=self.isChecked())

    def _take(self, taken: bool) -> None:
        self._editor.edges_only = taken
        if taken and not SAM.is_installed:
            self.put_down()
            get = {f"Get the network ({SAM.megabytes} MB)": lambda: self._host.install_network(SAM)}
            self._host.notify(
                Notice("Correcting by a click needs a network. Add and Remove work without it."), get
            )
        elif taken:
            self._editor.stop_drawing()
            self._host.point_at(_HELP)

    def _correct(self, x: float, y: float) -> None:
        host, result, moment, frame = self._host, self._player.result, self._player.moment, self._player.frame
        if not (self.isChecked() and result and moment):
            return

        def work(progress: Progress) -> Region | None:
            return clicked(result, moment, frame, (x, y), progress)

        def done(region: Region | None) -> None:
            if host.study.source is None or host.study.source.path != result.thermogram.path:
                return
            if region is None:
                host.notify(Notice("Nothing stands out there. Draw it with Add or Remove."))
                return
            region = replace(
                region, frame=frame, name="Added by a click" if region.inside else "Removed by a click"
            )
            host.annotate(
                "Correct the mask", replace(host.annotations, regions=(*host.annotations.regions, region))
            )

        host.run("Outlining", work, done)
