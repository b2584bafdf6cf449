"""The notes on the data, under the doubts that only the user can settle."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.column import Column, Mark, counted
from medseg_gui.modalities.tables.report.summary import quality_table
from medseg_gui.modalities.tables.result import Result
from medseg_gui.modalities.tables.settings import Kind, ValueChoice
from medseg_gui.modalities.tables.ui import TablesHost
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import button, clear, column, label, panel, row

_MOST_ASKED = 5  # The next come up as these are answered.


def choose_kind(host: TablesHost, name: str, kind: Kind | None) -> None:
    others = tuple(entry for entry in host.annotations.kinds if entry[0] != name)
    host.annotate(
        "Change a column's kind", replace(host.annotations, kinds=(*others, (name, kind)) if kind else others)
    )


def open_questions(result: Result) -> list[tuple[Column, Mark | None]]:
    """Masked columns, and values that may mean missing."""
    columns = result.whole.columns
    masked: list[tuple[Column, Mark | None]] = [(each, None) for each in columns if each.masked]
    return masked + [(each, mark) for each in columns for mark in each.marks if mark.basis == "doubtful"]


class QualityPage(QWidget):
    def __init__(self, host: TablesHost) -> None:
        super().__init__()
        self._host, self._questions, self.table = host, column(spacing=4), TableView()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.setLayout(column(self._questions, self.table))

    def show_result(self, result: Result | None) -> None:
        self.table.show_table(quality_table(result) if result else Table("", (), ()))
        clear(self._questions)
        for found, mark in open_questions(result)[:_MOST_ASKED] if result else ():
            if mark:
                fate = "left out" if mark.missing else "kept"
                text = (
                    f"{found.name}: does {mark.text} mean missing? For now it is {fate}, in "
                    f"{counted(mark.count, 'row')}."
                )
                answers = {
                    "Missing": partial(self._settle, found, mark, True),
                    "Real": partial(self._settle, found, mark, False),
                }
            else:
                text = (
                    f"{found.name}: are these people's names? {', '.join(found.masked[:4])}… For now they "
                    "are masked."
                )
                kinds: dict[str, Kind] = {"Names": "identifier", "Not names": "category"}
                answers = {
                    title: partial(choose_kind, self._host, found.name, kind) for title, kind in kinds.items()
                }
            line = row(margin=5)
            line.addWidget(label(text, wrap=True), 1)
            line.addLayout(row(*(button(title, action) for title, action in answers.items())))
            self._questions.addWidget(panel(line, "notice"))

    def _settle(self, found: Column, mark: Mark, missing: bool) -> None:
        annotations = self._host.annotations
        choice = ValueChoice(found.name, mark.text, missing)
        self._host.annotate("Settle a value", replace(annotations, values=(*annotations.values, choice)))
