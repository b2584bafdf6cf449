"""The one button that gets a network, for a tab that would gain by it."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from medseg_gui.networks.catalogue import Network
from medseg_gui.widgets.parts import tooltip


class NetworkButton(QPushButton):
    """Call `refresh` from the view's `show_inputs`, which follows every installation."""

    def __init__(self, network: Network, install: Callable[[Network], object]) -> None:
        super().__init__(f"Get the network ({network.megabytes} MB)")
        self._network = network
        self.setToolTip(
            tooltip(f"Downloads {network.title}, which {network.purpose}. No picture leaves this computer.")
        )
        self.clicked.connect(lambda: install(network))
        self.hide()

    def refresh(self) -> None:
        self.setVisible(not self._network.is_installed)
