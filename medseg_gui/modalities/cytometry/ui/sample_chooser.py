"""Asks which of the open samples a matrix is for."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from medseg_gui.core.labels import distinct_names
from medseg_gui.modalities.cytometry.ui import CytometryHost
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Question
from medseg_gui.widgets.parts import button, column, label


class SampleChooser(Question):
    """A signed sample keeps its matrix, and cannot be ticked."""

    def __init__(self, parent: QWidget, host: CytometryHost, chosen: Callable[[list[int]], object]) -> None:
        super().__init__(parent, "Apply the matrix", "Apply")
        self.samples, study = QListWidget(self), host.study
        self.samples.ensurePolished()  # Or its rows are laid out without their padding.
        names = distinct_names([source.path for source in study.sources], whole=True)
        for source in study.sources:
            item = QListWidgetItem(names[source.path], self.samples)
            is_signed = study.inputs(source).annotations.ledger.signed is not None
            item.setCheckState(
                Qt.CheckState.Checked if source is study.source and not is_signed else Qt.CheckState.Unchecked
            )
            if is_signed:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        about = label("The samples that get this matrix", "heading")
        footer = self.footer(button("All", self._tick_all))
        self.setLayout(column(about, self.samples, footer, margin=MARGIN))
        self.accepted.connect(
            lambda: chosen(
                [n for n in range(len(names)) if self.samples.item(n).checkState() == Qt.CheckState.Checked]
            )
        )

    def _tick_all(self) -> None:
        for item in map(self.samples.item, range(self.samples.count())):
            if item.flags() & Qt.ItemFlag.ItemIsEnabled:
                item.setCheckState(Qt.CheckState.Checked)
