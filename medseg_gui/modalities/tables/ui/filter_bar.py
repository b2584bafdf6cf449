"""Builds the rule for a subgroup, one condition at a time."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice
from medseg_gui.modalities.tables.measures.subgroup import OPERATORS, condition_text, joined_rule, rows_where
from medseg_gui.modalities.tables.sheet import Sheet
from medseg_gui.modalities.tables.ui import TablesHost
from medseg_gui.modalities.tables.ui.pickers import Picker
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.parts import button, row


class FilterBar(QWidget):
    def __init__(self, host: TablesHost) -> None:
        super().__init__()
        self._host = host
        self._sheet: Sheet | None = None
        self.column, self.sign, self.value = (
            Picker("Only rows where", "Choose a column"),
            QComboBox(),
            ComboBox(),
        )
        self.sign.setAccessibleName("Comparison")
        self.value.setAccessibleName("Value")
        self.value.setEditable(True)
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.value.lineEdit().returnPressed.connect(self._apply)  # type: ignore[union-attr]
        self.column.chosen.connect(self._show_column)
        layout = row()
        for widget, stretch in (
            (self.column, 3),
            (self.sign, 0),
            (self.value, 2),
            (button("Apply", self._apply), 0),
        ):
            layout.addWidget(widget, stretch, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(layout)

    def show_sheet(self, sheet: Sheet | None) -> None:
        if sheet is not self._sheet:
            self._sheet = sheet
            self._show_column(None)

    def _show_column(self, name: str | None) -> None:
        sheet = self._sheet
        self.column.offer([column.name for column in sheet.columns if column.ranked] if sheet else [], name)
        found = sheet.named(name) if sheet else None
        self.sign.clear()
        self.sign.addItems(list(OPERATORS)[: 2 if found and found.kind == "category" else None])
        self.sign.setCurrentText("=" if found and found.levels else ">=")
        self.value.clear()
        self.value.addItems(found.levels if found else ())

    def _apply(self) -> None:
        name, settings = self.column.box.currentData(), self._host.settings
        if self._sheet is None or name is None:
            return
        rule = joined_rule(
            settings.where, condition_text(name, self.sign.currentText(), self.value.currentText())
        )
        try:
            if not rows_where(self._sheet, rule).any():
                raise UserError(f"No row meets this rule: {rule}.")
        except UserError as error:
            self._host.notify(Notice(str(error), "warning"))
        else:
            self._host.set_settings(replace(settings, where=rule))
