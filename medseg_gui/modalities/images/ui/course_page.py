"""Area over time, for the open pictures that share a course."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import ReportOptions
from medseg_gui.core.runner import Combined
from medseg_gui.modalities.images import course
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import STRETCH, button, column, label, row

_HOW = (
    "Open a patient's pictures, outline the same thing in each under one name, and give them one “Course” "
    "under Over time. Days come from the files' dates, or from “Day”."
)


class AreaCoursePage(QWidget):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._revision: object = None
        self.combined: Combined[list[course.AreaPoint]] | None = None
        self._blocks = BlocksView()
        self.join = button("All open pictures are one patient's", self._join_all)
        self.export = button("Export…", self._export)
        layout = column(label(_HOW, "muted", True), row(self.join, STRETCH, self.export), self._blocks)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        if self.isVisible() and self._revision != self._host.revision:
            self._revision, self.combined = self._host.revision, None
            self.export.setEnabled(False)
            self._blocks.show_blocks([])
            self._host.combine(course.COURSE, self._show)

    def _show(self, combined: Combined[list[course.AreaPoint]]) -> None:
        self.combined = combined
        report = course.report(combined.whole or [], ReportOptions(""))
        self._blocks.show_blocks([*report.summary.notices, *report.blocks])
        self.export.setEnabled(bool(combined.whole))

    def _join_all(self) -> None:
        study, code = self._host.study, self._host.settings.course or "Course 1"
        for index, source in enumerate(study.sources):
            study = study.with_settings(replace(study.inputs(source).settings, course=code), index=index)
        self._host.edit("Join the pictures", study)

    def _export(self) -> None:
        if combined := self.combined:
            self._host.export(
                "Area over time", lambda options, _: course.report(combined.whole or [], options), combined
            )
