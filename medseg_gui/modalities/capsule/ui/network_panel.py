"""Gets the network, and trains its classifier on the confirmed studies that are open."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Notice, Report
from medseg_gui.modalities.capsule.training import FEWEST_STUDIES, train
from medseg_gui.modalities.capsule.ui import CapsuleHost
from medseg_gui.networks.catalogue import DINO
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.forms.network_button import NetworkButton
from medseg_gui.widgets.parts import button, column, tooltip


class NetworkPanel(QWidget):
    def __init__(self, host: CapsuleHost) -> None:
        super().__init__()
        self._host = host
        self.install = NetworkButton(DINO, host.install_network)
        self.train = button("Train on these studies…", self._train)
        self.train.setToolTip(
            tooltip("Learns stomach and small bowel from the open studies that you have confirmed.")
        )
        self.setLayout(column(self.install, self.train))

    def refresh(self) -> None:
        self.install.refresh()
        self.train.setVisible(DINO.is_installed and len(self._host.study.sources) >= FEWEST_STUDIES)

    def _train(self) -> None:
        if path := dialogs.file_to_save(self, "Save the classifier", Path("capsule-classifier.json")):
            self._host.write(
                "Training", path, partial(train, self._host.runner, path), partial(self._offer, path)
            )

    def _offer(self, path: Path, report: Report) -> None:
        host = self._host
        actions = {
            "Use it": lambda: host.set_settings(replace(host.settings, classifier=path)),
            "Export the errors…": lambda: host.export(report.title, lambda options, progress: report),
        }
        host.notify(
            Notice(" ".join(f"{each.label}: {each.text}." for each in report.summary.metrics)), actions
        )
