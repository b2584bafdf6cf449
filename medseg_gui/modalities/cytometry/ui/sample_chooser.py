"""Asks which of the open samples a matrix is for."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.labels import distinct_names
from medseg_gui.modalities.cytometry.ui import CytometryHost
from medseg_gui.widgets.parts import STRETCH, button, column, row


class SampleChooser(QDialog):
    """A signed sample keeps its matrix, and cannot be ticked."""

    def __init__(self, parent: QWidget, host: CytometryHost, chosen: Callable[[list[int]], object]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Apply the matrix to")
        self.samples, study = QListWidget(), host.study
        names = distinct_names([source.path for source in study.sources], whole=True)
        for source in study.sources:
            item = QListWidgetItem(names[source.path], self.samples)
            is_signed = study.inputs(source).annotations.ledger.signed is not None
            item.setCheckState(
                Qt.CheckState.Checked if source is study.source and not is_signed else Qt.CheckState.Unchecked
            )
            if is_signed:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        actions = row(
            button("All", self._tick_all),
            STRETCH,
            button("Cancel", self.reject),
            button("Apply", self.accept, primary=True),
        )
        self.setLayout(column(self.samples, actions, margin=12))
        self.accepted.connect(
            lambda: chosen(
                [n for n in range(len(names)) if self.samples.item(n).checkState() == Qt.CheckState.Checked]
            )
        )

    def _tick_all(self) -> None:
        for item in map(self.samples.item, range(self.samples.count())):
            if item.flags() & Qt.ItemFlag.ItemIsEnabled:
                item.setCheckState(Qt.CheckState.Checked)
