"""The answer in large type, its agreement with the user's own, and what to bear in mind."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from medseg_gui.core.report import Metric, Notice, Summary
from medseg_gui.widgets.parts import clear, column, holder, label, row, tooltip

_LARGE_CHARACTERS = 12


class MetricList(QWidget):
    """Labels on the left, values on the right. Rows are reused, as they change many times a second."""

    def __init__(self, heading: str = "") -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 4 if heading else 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._rows: list[tuple[QLabel, QLabel]] = []
        if heading:
            self._grid.addWidget(label(heading, "heading"), 0, 0, 1, 2)

    def show_metrics(self, metrics: Sequence[Metric]) -> None:
        while len(self._rows) < len(metrics):
            name, value = label(role="muted"), label()
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._rows.append((name, value))
            self._grid.addLayout(row(name, value), len(self._rows), 0, 1, 2)
        for index, cells in enumerate(self._rows):
            metric = metrics[index] if index < len(metrics) else None
            for cell, text in zip(cells, (metric.label, metric.text) if metric else ("", ""), strict=True):
                cell.setVisible(metric is not None)
                cell.setText(text)
                cell.setWordWrap(len(text) > 22)
                cell.setToolTip(tooltip(metric.help if metric else ""))
        self.setVisible(bool(metrics))


class AnswerPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = Summary(())
        self._name, self._unit = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self._value, self._sentence = label(role="answer"), label(role="title", wrap=True)
        self._unit.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._unit.setContentsMargins(0, 0, 0, 5)
        self._metrics, self._agreement = MetricList(), MetricList("Agreement with yours")
        self._notices = column(spacing=4)
        headline = row(self._value)
        headline.addWidget(self._unit, 1)
        self._number = holder(headline)
        top = column(self._name, self._number, self._sentence, spacing=0)
        self.setLayout(column(top, self._metrics, self._agreement, self._notices, spacing=4))

    def show_summary(self, summary: Summary, final: bool = True) -> None:
        """An unfinished summary is greyed, and keeps the last one's rows so that nothing jumps."""
        if not final and self.summary.metrics:
            known = {metric.label: metric for metric in summary.metrics[1:] if metric.value is not None}
            rest = [known.get(metric.label, metric) for metric in self.summary.metrics[1:]]
            summary = replace(self.summary, metrics=[*summary.metrics[:1], *rest])
        headline, *others = summary.metrics or [Metric("", "")]
        text = replace(headline, unit="").text
        large = len(text) <= _LARGE_CHARACTERS
        self._name.setText(headline.label)
        self._value.setText(text)
        self._value.setToolTip(tooltip(headline.help))
        self._unit.setText(headline.unit)
        self._sentence.setText(headline.text)
        self._number.setVisible(large)
        self._sentence.setVisible(not large)
        self._metrics.show_metrics(others)
        self._agreement.show_metrics(summary.agreement)
        if summary.notices != self.summary.notices:
            self._show_notices(summary.notices)
        self.summary = summary
        self.setEnabled(final)

    def _show_notices(self, notices: Sequence[Notice]) -> None:
        clear(self._notices)
        for notice in (each for each in notices if each.in_panel):
            self._notices.addWidget(label(notice.text, notice.level, wrap=True))
