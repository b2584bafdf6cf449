"""One modality's tab: its notices, over a welcome until there is a file to show."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from medseg_gui.core.contract import AnyModality
from medseg_gui.core.report import Notice
from medseg_gui.shell.analyser import Analyser
from medseg_gui.shell.document import Document
from medseg_gui.shell.host import TabHost
from medseg_gui.shell.workbench import Workbench
from medseg_gui.widgets.forms.notice_bar import NoticeBar
from medseg_gui.widgets.jobs import Jobs
from medseg_gui.widgets.parts import STRETCH, button, column, icon, label, panel, row


class Tab(QWidget):
    open_requested = Signal()

    def __init__(self, modality: AnyModality, document: Document, jobs: Jobs) -> None:
        super().__init__()
        self.modality = modality
        self.notices = NoticeBar()
        self.analyser: Analyser[Any, Any, Any, Any] = Analyser(modality, document, jobs, self)
        self.host = TabHost(self.analyser, document, jobs, self.notices, self)
        self.workbench: Workbench[Any, Any, Any, Any] | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome())
        layout = column(self.notices)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)
        self.analyser.watcher.differs.connect(self._show_change)
        self.analyser.watcher.hashed.connect(self._show_files)
        document.preferences.labelling_changed.connect(self.refresh)
        self.analyser.failed.connect(self._show_failure)
        self.analyser.warned.connect(lambda text: self.notices.post(Notice(text, "warning")))
        self.analyser.refused.connect(lambda text: self.notices.post(Notice(text, "error"), topic="open"))
        self.analyser.result_changed.connect(lambda: self.notices.withdraw("failure"))
        self.analyser.data_changed.connect(lambda: self.notices.withdraw("failure"))

    def refresh(self) -> None:
        study = self.analyser.study
        if study.sources:
            self._build_workbench()
        self._pages.setCurrentIndex(bool(study.sources))
        self._show_files()
        if not study.sources:
            self.notices.withdraw("failure")
        self.analyser.refresh()

    def open_example(self) -> None:
        self.analyser.open(self.modality.example_sources)

    def warm_up(self) -> None:
        """Get ready while the user looks for a file, in steps that each hold the window up only briefly."""

        def load_icons() -> None:
            icon("play")
            QTimer.singleShot(5, self, self._build_workbench)

        if self.workbench is None:
            self.analyser.warm_up(load_icons)

    def _build_workbench(self) -> None:
        if self.workbench is None:
            self.workbench = Workbench(self.analyser, self.host)
            QTimer.singleShot(5, self, self.workbench.ensurePolished)
            self._pages.addWidget(self.workbench)

    def _show_files(self) -> None:
        if self.workbench:
            self.workbench.files.show_study(self.analyser.study, self.host.exporter.labels())

    def _show_change(self, path: Path, sentence: str) -> None:
        """Reports say that a source has changed, until the user has checked the work on it."""
        is_source = any(source.path == path for source in self.analyser.study.sources)
        actions = {"They still fit": partial(self.analyser.watcher.accept, path)} if is_source else {}
        self.notices.post(Notice(sentence, "warning"), actions)

    def _show_failure(self, text: str) -> None:
        missing = self.host.missing_file()
        actions = {"Find it…": self.host.find_missing} if missing else {"Try again": self.analyser.refresh}
        self.notices.post(Notice(text, "error"), actions, topic="failure")

    def _welcome(self) -> QWidget:
        lines = [
            label("Drop a file here", "title"),
            label(self.modality.purpose, wrap=True),
            label(f"Opens {self.modality.opens}.", "muted", wrap=True),
        ]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.example_button = button("Try the example", self.open_example)
        buttons = row(
            STRETCH, button("Open…", self.open_requested.emit, primary=True), self.example_button, STRETCH
        )
        return panel(column(STRETCH, *lines, buttons, STRETCH, spacing=14, margin=24))
