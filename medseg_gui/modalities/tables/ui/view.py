"""The gallery of findings, and the pages beside it: columns, overview, quality and rows."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QComboBox, QStackedWidget

from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.measures.selection import Rows
from medseg_gui.modalities.tables.pipeline import Result
from medseg_gui.modalities.tables.readers.columns import Column
from medseg_gui.modalities.tables.readers.workbook import Workbook
from medseg_gui.modalities.tables.report import cards
from medseg_gui.modalities.tables.report.content import quality_table, why_nothing
from medseg_gui.modalities.tables.settings import Annotations, Kind, Lasso, Settings
from medseg_gui.modalities.tables.ui import TablesHost
from medseg_gui.modalities.tables.ui.column_list import ColumnList
from medseg_gui.modalities.tables.ui.detail import Detail
from medseg_gui.modalities.tables.ui.gallery import Gallery
from medseg_gui.widgets.commands import (
    Keys,
    Selection,
)
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import STRETCH, button, column, holder, label, page_bar, row, tooltip
from medseg_gui.widgets.plots.figure_view import FigureView
from medseg_gui.widgets.view import ModalityView

PAGES = FINDINGS, COLUMNS, OVERVIEW, QUALITY, ROWS = "Findings", "Columns", "Overview", "Quality", "Rows"


class View(ModalityView[Workbook, Settings, Annotations, Result]):
    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self._result: Result | None = None
        self._final = False
        self._annotations = Annotations()
        self._in_overview: list[Column] = []
        self.findings, self.columns, self.detail = Gallery(), Gallery(), Detail()
        self.overview, self.quality, self.rows = FigureView(), TableView(), TableView()
        self.quality.horizontalHeader().setStretchLastSection(True)
        self.pages, self._stack, self.sheets = page_bar(PAGES), QStackedWidget(), QComboBox()
        for page in (self.findings, self.columns, self.overview, self.quality, self.rows):
            self._stack.addWidget(page)
        self._stack.addWidget(self.detail)
        self.sheets.setAccessibleName("Sheet")
        self.sheets.setMaximumWidth(200)
        self.reading, self.message = label(role="muted", wrap=True), label(wrap=True)
        self.reading.setToolTip(
            tooltip("How the file was read. To change that, unfold Reading on the right.")
        )
        self.side = self.column_list = ColumnList()
        self._hint = label("Drag around points in a chart to light them up in all.", "muted", wrap=True)
        self._selection = holder(row(button("Export rows…", self._export_rows), button("Clear", self._clear)))
        self.controls = holder(column(self._hint, self._selection))
        self.setLayout(column(row(self.pages, STRETCH, self.sheets), self.reading, self.message, spacing=4))
        self.layout().addWidget(self._stack)  # type: ignore[union-attr]
        self.setFocusProxy(self.findings)
        self.pages.currentChanged.connect(self._close_detail)
        self.pages.tabBarClicked.connect(self._close_detail)
        self.sheets.textActivated.connect(
            lambda name: host.set_settings(replace(host.settings, sheet=name, column=None))
        )
        self.column_list.chosen.connect(self._relate)
        self.column_list.retyped.connect(self._retype)
        self.overview.hovered.connect(self._point_at_pair)
        self.overview.clicked.connect(self._open_pair)
        self.detail.closed.connect(self._close_detail)
        for source in (self.findings, self.columns, self.detail):
            source.lassoed.connect(self._select)
        for gallery in (self.findings, self.columns):
            gallery.opened.connect(self._open_card)

    def show_data(self, data: Workbook | None) -> None:
        self.sheets.clear()
        self.sheets.addItems([grid.sheet for grid in data.grids] if data else [])
        self.sheets.setVisible(self.sheets.count() > 1)
        self.findings.verticalScrollBar().setValue(0)
        self.show_result(None, True)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self._annotations = annotations

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result, self._final = result, final
        self.reading.setText(result.sheet.description if result else "")
        selecting = result is not None and result.selected is not None
        self._selection.setVisible(selecting)
        self._hint.setVisible(not selecting)
        if result:
            self.sheets.setCurrentText(result.sheet.grid.sheet)
            chosen = result.settings.column
            self.column_list.show_columns(
                result.sheet.columns, chosen, dict(self._annotations.kinds).get(chosen or "")
            )
        else:
            self.column_list.show_columns((), None, None)
            self.columns.show_cards((), None)
            self.findings.show_cards((), None)
            self.overview.show_figure(None)
            for table in (self.quality, self.rows):
                table.show_table(Table("", (), ()))
        self._fill_page()

    def keys(self) -> Keys:
        return {
            **Selection.REMOVE.does(self._clear, when=self._annotations.lasso),
            **Selection.CANCEL.does(self._clear, when=self._annotations.lasso),
            **Selection.CANCEL.does(self._close_detail, when=self._stack.currentWidget() is self.detail),
        }

    @property
    def _gallery(self) -> Gallery:
        return self.columns if PAGES[self.pages.currentIndex()] == COLUMNS else self.findings

    def _fill_page(self) -> None:
        """Only the page in sight is brought up to date."""
        result, page, message = self._result, PAGES[self.pages.currentIndex()], ""
        if result and page == FINDINGS:
            found = cards.finding_cards(result)
            if not result.findings:
                message = why_nothing(result)
                # Something to look at all the same.
                found += [card for card in cards.column_cards(result) if result.focus in (None, card.subject)]
            elif result.focus:
                message = f"What relates to {result.focus.name}"
            self.findings.show_cards(found, result.selected)
        elif result and page == COLUMNS:
            self.columns.show_cards(cards.column_cards(result), result.selected)
        elif result and page == OVERVIEW:
            figure, self._in_overview = cards.overview(result, 24)
            self.overview.show_figure(figure)
        elif result and page == QUALITY:
            self.quality.show_table(quality_table(result))
            message = "No flaw was found." if self._final and not result.remarks else ""
        elif result and page == ROWS:
            rows = Rows(result.sheet, result.selected, identifiers=True)
            self.rows.show_table(Table("", rows.names, rows))
            message = "" if result.selected is None else "Only the selected rows"
        self.message.setText(message)
        self.message.setVisible(bool(message))
        following = self._final and self._stack.currentWidget() is self.detail
        if following and not self.detail.follow(self._gallery.cards, result.selected if result else None):
            self._stack.setCurrentIndex(self.pages.currentIndex())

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
        inside = min(x, y) >= 0 and max(x, y) < len(columns) and int(x) != int(y)
        return (columns[int(y)], columns[int(x)]) if inside else None

    def _point_at_pair(self, x: float, y: float) -> None:
        pair = self._pair_at(x, y)
        self.host.point_at(f"{pair[0].name} and {pair[1].name}" if pair else "")

    def _open_pair(self, x: float, y: float) -> None:
        if pair := self._pair_at(x, y):
            self.pages.setCurrentIndex(PAGES.index(FINDINGS))
            for index, card in enumerate(self.findings.cards):
                if card.finding and set(card.finding.columns) == set(pair):
                    self._open_card(index)
                    return
            self._relate(pair[0].name)

    def _relate(self, name: str | None) -> None:
        self.host.set_settings(replace(self.host.settings, column=name))
        self.pages.setCurrentIndex(PAGES.index(FINDINGS))
        self._close_detail()
        self.findings.verticalScrollBar().setValue(0)

    def _retype(self, name: str, kind: Kind | None) -> None:
        others = tuple(entry for entry in self._annotations.kinds if entry[0] != name)
        self.host.annotate(
            "Change a column's kind",
            replace(self.host.annotations, kinds=(*others, (name, kind)) if kind else others),
        )

    def _select(self, lasso: Lasso) -> None:
        self.host.annotate("Select rows", replace(self.host.annotations, lasso=lasso))

    def _clear(self) -> None:
        self.host.annotate("Clear the selection", replace(self.host.annotations, lasso=None))

    def _export_rows(self) -> None:
        if self._result:
            rows = Rows(self._result.sheet, self._result.selected, identifiers=False)
            self.host.save_file(
                "Export the selected rows, without identifiers", "selected_rows.csv", rows.write
            )
