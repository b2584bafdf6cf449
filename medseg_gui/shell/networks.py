"""Installs the pretrained networks from the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Notice
from medseg_gui.networks.catalogue import NETWORKS, Network, networks_folder
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Dialog
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Job, Jobs
from medseg_gui.widgets.parts import STRETCH, button, clear, column, label, row


class NetworkInstaller(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, notices: NoticeBar, window: QWidget) -> None:
        super().__init__(window)
        self._jobs, self._notices, self._window = jobs, notices, window

    def install(self, network: Network, source: Path | None = None) -> None:
        def work(progress: Progress) -> None:
            from medseg_gui.networks.installing import install  # Not needed for the first paint.

            install(network, progress, source)

        def done(_: object) -> None:
            self._notices.post(Notice(f"{network.title} is installed."), topic=network.name)
            self.changed.emit()

        def failed(text: str) -> None:
            actions = {
                "Download": partial(self.install, network),
                "From a folder…": partial(self.copy, network),
            }
            self._notices.post(Notice(text, "error"), actions, topic=network.name)

        def stopped() -> None:
            notice = Notice(f"Installing {network.title} was stopped.")
            self._notices.post(notice, {"Resume": partial(self.install, network, source)}, topic=network.name)

        self._notices.withdraw(network.name)
        # No write that the window waits for: a download that is cut off resumes.
        self._jobs.submit(
            f"network/{network.name}", Job(f"Installing {network.title}", work, done, failed, None, stopped)
        )

    def copy(self, network: Network) -> None:
        if folder := dialogs.folder(self._window, f"The folder that holds {network.title}"):
            self.install(network, folder)

    def remove(self, network: Network) -> None:
        from medseg_gui.networks.installing import remove

        remove(network)
        self.changed.emit()


class NetworksDialog(Dialog):
    def __init__(self, installer: NetworkInstaller, parent: QWidget) -> None:
        super().__init__(parent, "Pretrained networks")
        self.setMinimumWidth(600)
        self._installer, self._rows = installer, column(spacing=12)
        about = "They run on this computer, and no picture leaves it. Every tab also works without them."
        self.setLayout(column(label(about, "muted", wrap=True), self._rows, spacing=14, margin=MARGIN))
        installer.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        clear(self._rows)
        for network in NETWORKS:
            state = "installed" if network.is_installed else f"{network.megabytes} MB, not installed"
            words = column(
                label(f"{network.title}: {state}", "heading"), label(f"It {network.purpose}."), spacing=2
            )
            line = row(words, STRETCH)
            if not network.is_installed:
                line.addWidget(button("Download", partial(self._installer.install, network), primary=True))
                line.addWidget(button("From a folder…", partial(self._installer.copy, network)))
            elif network.weights == networks_folder() / network.file_name:
                line.addWidget(button("Remove", partial(self._installer.remove, network)))
            self._rows.addLayout(line)
