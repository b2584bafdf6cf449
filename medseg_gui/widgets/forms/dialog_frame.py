"""What every dialog shares, so that Enter, Escape and the buttons act the same in all."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton, QWidget

from medseg_gui.widgets.parts import STRETCH, button, row

MARGIN = 16


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)


class Question(Dialog):
    """Enter chooses `confirm`, unless another button has the focus."""

    def __init__(self, parent: QWidget, title: str, action: str) -> None:
        super().__init__(parent, title)
        self.cancel, self.confirm = button("Cancel", self.reject), button(action, self.accept, primary=True)
        self.confirm.setDefault(True)

    def footer(self, *others: QPushButton) -> QBoxLayout:
        return row(*others, STRETCH, self.cancel, self.confirm)
