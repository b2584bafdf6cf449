"""The gallery of findings, and the pages beside it."""

import importlib
from dataclasses import replace
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.column import Column, counted
from medseg_gui.modalities.tables.readers.workbook import Workbook
from medseg_gui.modalities.tables.report import cards
from medseg_gui.modalities.tables.report.rows import Rows, exported_rows
from medseg_gui.modalities.tables.report.summary import why_nothing
from medseg_gui.modalities.tables.result import Result
from medseg_gui.modalities.tables.settings import Annotations, Lasso, Settings
from medseg_gui.modalities.tables.sheet import Sheet
from medseg_gui.modalities.tables.ui import TablesHost, questions
from medseg_gui.modalities.tables.ui.column_list import ColumnList
from medseg_gui.modalities.tables.ui.detail import Detail
from medseg_gui.modalities.tables.ui.filter_bar import FilterBar
from medseg_gui.modalities.tables.ui.gallery import Gallery
from medseg_gui.modalities.tables.ui.pickers import dragged_column
from medseg_gui.modalities.tables.ui.quality_page import QualityPage, choose_kind, open_questions
from medseg_gui.widgets.commands import Keys, Selection
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import IconButton, button, column, holder, label, page_bar, row, tooltip
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.view import ModalityView

PAGES = (
    "Findings",
    "Chart",
    "Compare",
    "Survival",
    "ROC",
    "Agreement",
    "Columns",
    "Overview",
    "Quality",
    "Rows",
)


class View(ModalityView[Workbook, Settings, Annotations, Result]):
    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self._result: Result | None = None
        self._sheet: Sheet | None = None
        """The last that was read. It outlives a question that fails, so that another can be chosen."""
        self._final = self._warmed = False
        self._settings, self._annotations = Settings(), Annotations()
        self._in_overview: list[Column] = []
        self.findings, self.columns, self.detail = Gallery(), Gallery(), Detail()
        self.chart, self.compare = questions.ChartPage(host), questions.ComparePage(host)
        self.survival, self.roc = questions.SurvivalPage(host), questions.RocPage(host)
        self.agreement, self.quality = questions.AgreementPage(host), QualityPage(host)
        self.overview, self.rows = FigureView(), TableView()
        self.pages, self._stack = page_bar(PAGES), QStackedWidget()
        for page in PAGES:
            self._stack.addWidget(getattr(self, page.lower()))
        self._stack.addWidget(self.detail)
        self.side = self.column_list = ColumnList()
        self._lay_out()
        self._connect()
        self.setFocusProxy(self.findings)
        self.setAcceptDrops(True)

    def _lay_out(self) -> None:
        self.sheets, self.filter_bar = QComboBox(), FilterBar(self.host)
        self.sheets.setAccessibleName("Sheet")
        self.sheets.setMaximumWidth(200)
        self.filter_bar.hide()
        self.filter = IconButton("filter-outline", "Analyse only some of the rows", "Filter", checkable=True)
        self._all_rows = button("All rows", self._drop_subgroup)
        self.reading, self.message = label(role="muted", wrap=True), label(wrap=True)
        self.reading.setToolTip(
            tooltip("How the file was read. To change that, unfold Reading on the right.")
        )
        self._hint = label("Drag around points in a chart to light them up in all.", "muted", wrap=True)
        actions = {
            "Analyse these": self._analyse_selection,
            "Export rows…": self._export_rows,
            "Clear": self._clear,
        }
        self._selection = holder(row(*(button(text, action) for text, action in actions.items()), spacing=4))
        self._to_survival = button("Show survival curves", lambda: self.turn_to(self.survival))
        self._to_doubts = button("", lambda: self.turn_to(self.quality))
        self.controls = holder(column(self._to_survival, self._to_doubts, self._hint, self._selection))
        status = row()
        status.addWidget(self.reading, 1)
        status.addLayout(row(self._all_rows, self.filter, self.sheets))
        self.setLayout(column(self.pages, status, self.filter_bar, self.message, self._stack, spacing=3))

    def _connect(self) -> None:
        host = self.host
        self.pages.currentChanged.connect(self._turn)
        self.pages.tabBarClicked.connect(self._close_detail)
        self.filter.toggled.connect(self.filter_bar.setVisible)
        self.sheets.textActivated.connect(self._choose_sheet)
        self.column_list.chosen.connect(self._choose_column)
        self.column_list.retyped.connect(lambda name, kind: choose_kind(host, name, kind))
        self.overview.hovered.connect(self._point_at_pair)
        self.overview.left.connect(lambda: host.point_at(""))
        self.overview.clicked.connect(self._chart_pair)
        self.detail.closed.connect(self._close_detail)
        for source in (self.findings, self.columns, self.detail, self.chart):
            source.lassoed.connect(self._select)
        for gallery in (self.findings, self.columns):
            gallery.opened.connect(self._open_card)

    def show_data(self, data: Workbook | None) -> None:
        self._sheet = None
        self.sheets.clear()
        self.sheets.addItems([grid.sheet for grid in data.grids] if data else [])
        self.sheets.setVisible(self.sheets.count() > 1)
        self.findings.verticalScrollBar().setValue(0)
        self.show_result(None, True)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._settings, self._annotations = settings, annotations
        self._all_rows.setVisible(bool(settings.where or annotations.subgroup))

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result, self._final = result, final
        self._sheet = result.whole if result else self._sheet
        self.reading.setText(_reading_text(result) if result else "")
        selecting = result is not None and result.selected is not None
        self._selection.setVisible(selecting)
        self._hint.setVisible(not selecting)
        self._to_survival.setVisible(bool(result and result.design.follow_ups and not result.survival))
        doubts = len(open_questions(result)) if result else 0
        self._to_doubts.setText(f"Settle {counted(doubts, 'doubt')} about the data")
        self._to_doubts.setVisible(bool(doubts))
        self.filter_bar.show_sheet(self._sheet)
        chosen = self._settings.column
        kind = dict(self._annotations.kinds).get(chosen or "")
        self.column_list.show_columns(self._sheet.columns if self._sheet else (), chosen, kind)
        if result:
            self.sheets.setCurrentText(result.sheet.grid.sheet)
        else:
            self._forget()
        self._fill_page()

    def turn_to(self, page: QWidget) -> None:
        self.pages.setCurrentIndex(self._stack.indexOf(page))

    def keys(self) -> Keys:
        return {
            **Selection.REMOVE.does(self._clear, when=self._annotations.lasso),
            **Selection.CANCEL.does(self._clear, when=self._annotations.lasso),
            **Selection.CANCEL.does(self._close_detail, when=self._stack.currentWidget() is self.detail),
        }

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        found = self._sheet.named(dragged_column(event.mimeData())) if self._sheet else None
        event.setAccepted(bool(found and found.ranked))

    def dropEvent(self, event: QDropEvent) -> None:
        if name := dragged_column(event.mimeData()):
            if self._page is self.chart:
                self.chart.add(name)
            else:
                self.chart.ask(x=name, y=None)
                self.turn_to(self.chart)

    @property
    def _page(self) -> QWidget | None:
        return self._stack.widget(self.pages.currentIndex())

    @property
    def _gallery(self) -> Gallery:
        return self.columns if self._page is self.columns else self.findings

    def _forget(self) -> None:
        for gallery in (self.findings, self.columns):
            gallery.show_cards((), None)
        for page in (self.chart, self.compare, self.survival, self.roc, self.agreement):
            page.forget()
        self._in_overview = []
        self.overview.show_figure(None)
        self.quality.show_result(None)
        self.rows.show_table(Table("", (), ()))

    def _fill_page(self) -> None:
        """Only the page in sight is brought up to date."""
        result, page, message = self._result, self._page, ""
        if isinstance(page, questions.QuestionPage):
            page.show_question(self._sheet, self._settings)
            page.show_result(None if result and result.preview else result)
        elif result and page is self.findings:
            found = cards.finding_cards(result)
            if not result.topics and self._final:
                message = why_nothing(result)
                # Something to look at all the same.
                found += [card for card in cards.column_cards(result) if result.focus in (None, card.subject)]
            elif result.focus:
                message = f"What relates to {result.focus.name}"
            self.findings.show_cards(found, result.selected)
        elif result and page is self.columns:
            self.columns.show_cards(cards.column_cards(result), result.selected)
        elif result and page is self.overview:
            figure, self._in_overview = cards.overview(result, 24)
            self.overview.show_figure(figure)
        elif result and page is self.quality and self._final:
            self.quality.show_result(result)
            message = "" if result.remarks else "No flaw was found."
        elif result and page is self.rows:
            rows = Rows(result.sheet, result.selected, identifiers=True)
            self.rows.show_table(Table("", rows.names, rows))
            message = "" if result.selected is None else "Only the selected rows"
        self.message.setText(message)
        self.message.setVisible(bool(message))
        following = self._final and self._stack.currentWidget() is self.detail
        if following and not self.detail.follow(self._gallery.cards, result.selected if result else None):
            self._stack.setCurrentIndex(self.pages.currentIndex())

    def _turn(self) -> None:
        self._close_detail()
        if self._result and self._page is self.survival:
            self.survival.offer(self._result)
        if isinstance(self._page, questions.QuestionPage) and not self._warmed:
            self._warmed = True  # While the user chooses a column, as it takes half a second.
            self.host.run("Preparing", lambda _: importlib.import_module("scipy.stats"), lambda _: None)

    def _open_card(self, index: int) -> None:
        if self._result:
            self.detail.open(self._gallery.cards, index, self._result.selected)
            self._stack.setCurrentWidget(self.detail)
            self.detail.setFocus()

    def _close_detail(self, *_: Any) -> None:
        had_focus = self.detail.hasFocus() or self.detail.isAncestorOf(self.window().focusWidget() or self)
        self.detail.follow((), None)
        self._stack.setCurrentIndex(self.pages.currentIndex())
        if had_focus:
            self._gallery.setFocus()
        self._fill_page()

    def _pair_at(self, x: float, y: float) -> tuple[Column, Column] | None:
        columns = self._in_overview
        return (columns[int(y)], columns[int(x)]) if min(x, y) >= 0 and max(x, y) < len(columns) else None

    def _point_at_pair(self, x: float, y: float) -> None:
        pair = self._pair_at(x, y)
        self.host.point_at(" and ".join(dict.fromkeys(column.name for column in pair)) if pair else "")

    def _chart_pair(self, x: float, y: float) -> None:
        if pair := self._pair_at(x, y):
            self.chart.ask(x=pair[0].name, y=None if pair[0] is pair[1] else pair[1].name)
            self.turn_to(self.chart)

    def _choose_sheet(self, name: str) -> None:
        """Questions name the columns of the last sheet, so they go."""
        self.host.set_settings(replace(self.host.settings.without_questions(), sheet=name))

    def _choose_column(self, name: str | None) -> None:
        self.host.set_settings(replace(self.host.settings, column=name))
        self.turn_to(self.findings)
        self._close_detail()
        self.findings.verticalScrollBar().setValue(0)

    def _select(self, lasso: Lasso) -> None:
        self.host.annotate("Select rows", replace(self.host.annotations, lasso=lasso))

    def _clear(self) -> None:
        self.host.annotate("Clear the selection", replace(self.host.annotations, lasso=None))

    def _analyse_selection(self) -> None:
        now = self.host.annotations
        if now.lasso:
            self.host.annotate(
                "Analyse a subgroup", replace(now, lasso=None, subgroup=(*now.subgroup, now.lasso))
            )

    def _drop_subgroup(self) -> None:
        study = self.host.study.with_settings(replace(self.host.settings, where=None))
        self.host.edit(
            "Analyse all rows", study.with_annotations(replace(self.host.annotations, subgroup=()))
        )

    def _export_rows(self) -> None:
        if self._result and not self._result.preview:
            rows = exported_rows(self._result.sheet, self._result.selected, identifiers=False)
            self.host.save_file(
                "Export the selected rows, without identifiers", "selected_rows.csv", rows.write
            )


def _reading_text(result: Result) -> str:
    if result.preview:
        return f"A first look at {counted(result.whole.rows, 'row')}, while the rest is read…"
    if result.sheet is result.whole:
        return result.sheet.description
    rule = f"where {result.settings.where}" if result.settings.where else "inside your outline"
    return f"Only {result.sheet.rows:,} of {counted(result.whole.rows, 'row')}, {rule}."
