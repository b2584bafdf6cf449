"""Problems and offers, shown in the tab and never in a modal box."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Notice
from medseg_gui.widgets.parts import button, column, label, panel, row

_MOST = 3


class NoticeBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, tuple[Notice, QWidget]] = {}
        self._layout = column(spacing=4)
        self.setLayout(self._layout)
        self.hide()

    @property
    def notices(self) -> list[Notice]:
        return [notice for notice, _ in self._shown.values()]

    def post(
        self, notice: Notice, actions: Mapping[str, Callable[[], object]] | None = None, topic: str = ""
    ) -> None:
        """A notice replaces the one before it on the same topic."""
        topic = topic or notice.text
        self.withdraw(topic)
        if len(self._shown) >= _MOST:
            self.withdraw(next(iter(self._shown)))
        text = label(notice.text, "" if notice.level == "info" else notice.level, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(margin=5)
        layout.addSpacing(6)
        layout.addWidget(text, 1)
        for name, action in {**(actions or {}), "Dismiss": lambda: None}.items():
            layout.addWidget(button(name, partial(self._act, topic, action)))
        self._shown[topic] = notice, panel(layout, "notice")
        self._layout.addWidget(self._shown[topic][1])
        self.show()

    def withdraw(self, topic: str) -> None:
        if shown := self._shown.pop(topic, None):
            shown[1].hide()
            shown[1].deleteLater()
            self.setVisible(bool(self._shown))

    def _act(self, topic: str, action: Callable[[], object]) -> None:
        self.withdraw(topic)
        action()
