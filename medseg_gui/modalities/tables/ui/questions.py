"""The pages on which the user asks: a chart, Table 1, survival, ROC and agreement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Table, spreadsheet_cell
from medseg_gui.modalities.tables.automatic.follow_up import event_level, positive_level
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.report import cards, laboratory, survival, table_one
from medseg_gui.modalities.tables.result import Result
from medseg_gui.modalities.tables.settings import Settings, as_list, listed
from medseg_gui.modalities.tables.sheet import Sheet
from medseg_gui.modalities.tables.ui import TablesHost
from medseg_gui.modalities.tables.ui.chart_view import ChartView
from medseg_gui.modalities.tables.ui.pickers import ManyPicker, Picker
from medseg_gui.widgets.forms.setting_controls import Slider
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import button, column, holder, label, row
from medseg_gui.widgets.plots.figure_view import FigureView

_NO_TABLE = Table("", (), ())


def _any(column: Column) -> bool:
    return column.ranked


def _numbers(column: Column) -> bool:
    return column.ranked and column.kind == "number"


def _groups(column: Column) -> bool:
    return column.ranked and bool(column.levels)


def _show_fitted(view: TableView, table: Table, most_rows: int = 7) -> None:
    view.show_table(table)
    view.setFixedHeight(24 * min(len(table.rows), most_rows) + 38)
    view.setVisible(bool(table.rows))


class QuestionPage(QWidget):
    """Boxes that choose columns, a line of text, and the answer."""

    invitation = ""

    def __init__(self, host: TablesHost) -> None:
        super().__init__()
        self.host, self.pickers = host, dict[str, Picker]()
        self._fits: dict[str, Callable[[Column], bool]] = {}
        self.sheet: Sheet | None = None
        self.text, self.top = label(wrap=True), row(spacing=12)
        self.body = column()
        self._answer = holder(self.body)
        layout = column(self.top, self.text)
        layout.addWidget(self._answer, 1)
        layout.addStretch()
        self.setLayout(layout)

    def show_question(self, sheet: Sheet | None, settings: Settings) -> None:
        self.sheet = sheet
        for name, fits in self._fits.items():
            names = [each.name for each in sheet.columns if fits(each)] if sheet else []
            self.pickers[name].offer(names, getattr(settings, name))

    def show_result(self, result: Result | None) -> None:
        text = self.answer(result) if result else None
        self.text.setText(self.invite(result) if text is None else text)
        self._answer.setVisible(text is not None)

    def forget(self) -> None:
        self.show_question(None, Settings())
        self.show_result(None)

    def answer(self, result: Result) -> str | None:
        """Show it, and return what to say of it. None if nothing was asked."""
        raise NotImplementedError

    def invite(self, result: Result | None) -> str:
        """What to say while nothing is asked."""
        return self.invitation

    def ask(self, **changes: Any) -> None:
        self.host.set_settings(replace(self.host.settings, **changes))

    def pick(self, name: str, title: str, fits: Callable[[Column], bool] | None, unset: str = "None") -> None:
        picker = self.pickers[name] = Picker(title, unset)
        picker.chosen.connect(partial(self.choose, name))
        self.top.addWidget(picker, 1)
        if fits:
            self._fits[name] = fits

    def choose(self, name: str, value: str | None) -> None:
        self.ask(**{name: value})

    def first_value(self, name: str | None, usual: Callable[[Column], int | None]) -> str | None:
        """For a column of outcomes that was just chosen. It shows in its box, to be checked."""
        found = self.sheet.named(name) if self.sheet else None
        return found.levels[-1] if found and found.levels and usual(found) is None else None

    def offer_values(self, name: str, of: str | None, current: str | None) -> None:
        found = self.sheet.named(of) if self.sheet else None
        self.pickers[name].offer(found.levels if found else (), current)


class _Adjusting(QuestionPage):
    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self.adjust, self.adjusted = ManyPicker("Adjust for"), TableView()
        self.adjust.chosen.connect(lambda names: self.ask(adjust=as_list(names)))
        self._adjusted_title = label(role="heading", wrap=True)
        self.adjustment = column(self._adjusted_title, self.adjusted, spacing=2)

    def show_question(self, sheet: Sheet | None, settings: Settings) -> None:
        super().show_question(sheet, settings)
        names = [c.name for c in sheet.columns if c.ranked and c.name != settings.by] if sheet else []
        self.adjust.offer(names, listed(settings.adjust))
        self.adjust.setEnabled(settings.by is not None)

    def show_adjusted(self, table: Table) -> None:
        _show_fitted(self.adjusted, table)
        self._adjusted_title.setText(table.title)
        self._adjusted_title.setVisible(bool(table.rows))


class ChartPage(QuestionPage):
    invitation = "Choose columns above, or drag them here from the list on the left."
    lassoed = Signal(object)

    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        for name, title in (("x", "Chart"), ("y", "with"), ("colour", "Colour by")):
            self.pick(name, title, _any)
        self.card: cards.Card | None = None
        self.chart, self._evidence = ChartView(zoomable=True), label(role="muted", wrap=True)
        self.chart.lassoed.connect(self.lassoed)
        self.body.addLayout(column(self._evidence, self.chart))

    def forget(self) -> None:
        super().forget()
        self.card = None
        self.chart.show_chart(None, None)

    def add(self, name: str) -> None:
        """A dropped column starts a chart, or takes the second place in it."""
        first = self.host.settings.x
        self.ask(**({"x": name} if first is None else {"y": name} if name != first else {}))

    def answer(self, result: Result) -> str | None:
        card = cards.own_card(result)
        if not (card and self.card and card.subject == self.card.subject):
            self.card = card
        self.chart.show_chart(self.card.chart if self.card else None, result.selected)
        self._evidence.setText(self.card.evidence if self.card else "")
        return self.card.sentence if self.card else None


class ComparePage(_Adjusting):
    invitation = "Choose the column of groups, such as the arm of a trial, to get a Table 1."

    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self.pick("by", "Compare by", _any)
        self.table, self._shown = TableView(), object()
        buttons = holder(row(self.adjust, button("Copy", self._copy), button("Save…", self._save)))
        self.top.addWidget(buttons, 0, Qt.AlignmentFlag.AlignBottom)
        self.body.addWidget(self.table, 1)
        self.body.addLayout(self.adjustment)

    def answer(self, result: Result) -> str | None:
        found = result.table_one
        if found is not self._shown:
            self._shown = found
            self.table.show_table(table_one.printed(found) if found else _NO_TABLE)
            self.show_adjusted(table_one.adjustment(found) if found else _NO_TABLE)
        return table_one.footnote(found) if found else None

    def forget(self) -> None:
        super().forget()
        self._shown = object()
        self.table.show_table(_NO_TABLE)

    def _copy(self) -> None:
        lines = [self.table.table.columns, *self.table.table.rows]
        text = "\n".join("\t".join(str(spreadsheet_cell(cell)) for cell in line) for line in lines)
        QGuiApplication.clipboard().setText(text)

    def _save(self) -> None:
        if self.table.table.rows:
            self.host.save_file("Save Table 1", "table1.csv", self.table.table.write)


class SurvivalPage(_Adjusting):
    invitation = "Choose the follow-up time, and the column that says whether the event happened."

    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self.pick("time", "Time", _numbers)
        self.pick("event", "Event", _groups)
        self.pick("event_value", "is", None, "Auto")
        self.pick("by", "By", _any)
        self.top.addWidget(self.adjust, 0, Qt.AlignmentFlag.AlignBottom)
        self.figure, self.table = FigureView(), TableView()
        self.body.addLayout(column(self.figure, self.table, self.adjustment))

    def invite(self, result: Result | None) -> str:
        follow_ups = result.design.follow_ups if result else ()
        if not (unclear := [each.event for each in follow_ups if each.level is None]):
            return self.invitation
        name, values = unclear[0].name, ", ".join(unclear[0].levels)
        return (
            f"Which value of {name} is the event: {values}? Choose {name} as Event, then the value beside it."
        )

    def offer(self, result: Result) -> None:
        """Draw the curves of the columns that look like survival, unless others were chosen."""
        if result.design.follow_ups and self.host.settings.time is None and self.host.settings.event is None:
            seen = result.design.follow_ups[0]
            if seen.level is None:  # The user must say which value is the event.
                self.ask(time=seen.time.name)
            else:
                self.ask(time=seen.time.name, event=seen.event.name)

    def choose(self, name: str, value: str | None) -> None:
        self.ask(
            **{name: value},
            **({"event_value": self.first_value(value, event_level)} if name == "event" else {}),
        )

    def show_question(self, sheet: Sheet | None, settings: Settings) -> None:
        super().show_question(sheet, settings)
        self.offer_values("event_value", settings.event, settings.event_value)

    def answer(self, result: Result) -> str | None:
        if (found := result.survival) is None:
            return None
        grouping = found.groups.name if found.groups else ""
        self.figure.show_figure(survival.survival_figure(found.follow_up, found.curves, grouping, True))
        _show_fitted(self.table, survival.survival_table(found), 4)
        self.show_adjusted(survival.adjusted_hazards(found))
        return survival.survival_text(found)


class RocPage(QuestionPage):
    invitation = "Choose a measurement, and the column that says who has the condition."

    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self.pick("marker", "Marker", _numbers)
        self.pick("truth", "Truth", _groups)
        self.pick("truth_value", "is", None, "Auto")
        self.figure, self.table, self.slider = FigureView(), TableView(), Slider()
        self._thresholds, self._gesture = np.empty(0), object()
        self.slider.setAccessibleName("Threshold")
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderPressed.connect(lambda: setattr(self, "_gesture", object()))
        self.table.setFixedWidth(370)
        best = button("Best", lambda: self.ask(threshold=None))
        self.body.addLayout(
            column(row(label("Threshold", "muted"), self.slider, best), row(self.figure, self.table))
        )

    def choose(self, name: str, value: str | None) -> None:
        chosen = {"truth_value": self.first_value(value, positive_level)} if name == "truth" else {}
        self.ask(**{name: value}, **chosen, threshold=None)

    def show_question(self, sheet: Sheet | None, settings: Settings) -> None:
        super().show_question(sheet, settings)
        self.offer_values("truth_value", settings.truth, settings.truth_value)

    def answer(self, result: Result) -> str | None:
        if (roc := result.roc) is None:
            return None
        self._thresholds = roc.thresholds[::-1] if roc.rising else roc.thresholds
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(self._thresholds) - 1)
            self.slider.setPageStep(len(self._thresholds) // 10 + 1)
            if not self.slider.isSliderDown():
                self.slider.setValue(int(np.searchsorted(self._thresholds, result.threshold)))
        self.figure.show_figure(laboratory.roc_figure(roc, result.threshold), keep_zoom=True)
        self.table.show_table(laboratory.roc_table(roc, result.threshold))
        return laboratory.roc_text(roc, result.threshold, result.settings.threshold is not None)

    def _slide(self, place: int) -> None:
        gesture = self._gesture if self.slider.isSliderDown() else None
        self.host.set_settings(replace(self.host.settings, threshold=float(self._thresholds[place])), gesture)


class AgreementPage(QuestionPage):
    invitation = "Choose two columns that measure the same thing, or one measurement before and after."

    def __init__(self, host: TablesHost) -> None:
        super().__init__(host)
        self.pick("measured", "New method", _numbers)
        self.pick("against", "Old method", _numbers)
        self.figures, self.table = (FigureView(), FigureView()), TableView()
        self.body.addLayout(column(row(*self.figures), self.table))

    def answer(self, result: Result) -> str | None:
        if (found := result.agreement) is None:
            return None
        for view, figure in zip(self.figures, laboratory.agreement_figures(found), strict=True):
            view.show_figure(figure)
        _show_fitted(self.table, laboratory.agreement_table(found))
        return laboratory.agreement_text(found)
