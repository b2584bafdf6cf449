"""One control for each kind of setting."""

import math
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QWidget,
)

from medseg_gui.core.errors import UserError, readable
from medseg_gui.core.settings import NOT_GIVEN, Setting
from medseg_gui.core.typed_numbers import read_typed
from medseg_gui.widgets.forms import dialogs
from medseg_gui.widgets.parts import IconButton, button, column, label, row, tooltip

_LOG_TICKS = 200


class Control(QWidget):
    edited = Signal(object, object)
    """The new value, and the drag that it belongs to or None."""
    refused = Signal(str)
    """Why what was typed is not taken."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setting = setting
        self.is_lacking = False
        """Whether its value would come from the file, which has none."""
        self.setToolTip(tooltip(setting.help))

    def show_value(self, value: Any, automatic: float | None) -> None:
        raise NotImplementedError


class Slider(QSlider):
    """The wheel scrolls the panel past it, so that scrolling never changes a result."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMinimumHeight(18)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ComboBox(QComboBox):
    """Ignores the wheel as `Slider` does, and never widens its panel."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberBox(QDoubleSpinBox):
    """Reads what is typed as it is meant, or refuses it and keeps its value."""

    refused = Signal(str)

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self._setting = setting
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedWidth(108)

    def event(self, event: QEvent) -> bool:
        # Ctrl+Z must undo the edit of the study, not the typing in this box.
        return False if _is_undo(event) else super().event(event)

    def textFromValue(self, value: float) -> str:
        return self._setting.spell(value)

    def valueFromText(self, text: str) -> float:
        if self._setting.optional and text.removesuffix(self.suffix()).strip() in (
            "",
            self.specialValueText(),
        ):
            return self.minimum()
        try:
            return read_typed(text, self._setting)
        except UserError as error:
            self.refused.emit(str(error))
            return self.value()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return QValidator.State.Acceptable, text, position  # It is judged once it is finished.

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberControl(Control):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._low, self._high = setting.limits or (-1e12, 1e12)
        self._gesture: object = None
        self._decimals = max(0, -math.floor(math.log10(setting.step)))
        self.box = NumberBox(setting)
        self.box.refused.connect(self.refused)
        self.box.setAccessibleName(setting.label)
        self.box.setDecimals(self._decimals + 3 * (setting.kind is float))
        self.box.setSingleStep(setting.step)
        self.box.setRange(
            self._low - setting.step * setting.optional, self._high
        )  # One step below is "unset".
        self.box.setSuffix(f" {setting.unit}" if setting.unit else "")
        self.box.valueChanged.connect(self._typed)
        self.reset = IconButton("restore", f"Reset to {setting.describe(setting.default)}", colour="muted")
        self.reset.clicked.connect(lambda: self.edited.emit(setting.default, None))
        self.slider = Slider()
        self.slider.setAccessibleName(setting.label)
        self.slider.setMaximum(_LOG_TICKS if setting.logarithmic else min(2**30, self._tick(self._high)))
        self.slider.setPageStep(max(1, self.slider.maximum() // 10))
        self.slider.setSingleStep(max(1, self.slider.maximum() // 100))
        self.slider.valueChanged.connect(lambda tick: self.edited.emit(self._value(tick), self._gesture))
        self.slider.sliderPressed.connect(lambda: self._hold(True))
        self.slider.sliderReleased.connect(lambda: self._hold(False))
        name = _name_of(setting)
        self.setLayout(column(row(name, self.box, self.reset, spacing=2), self.slider, spacing=0))
        if not (setting.slider and setting.limits):
            self.slider.hide()

    def show_value(self, value: Any, automatic: float | None) -> None:
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            if self.setting.optional:
                unset = NOT_GIVEN if self.is_lacking else self.setting.unset
                self.box.setSpecialValueText(unset if automatic is None else f"Auto: {automatic:.5g}")
            shown = self.box.minimum() if value is None else value
            if shown != self.box.value():  # Setting it again would wipe what is being typed.
                self.box.setValue(shown)
            position = automatic if value is None else value
            if not self.slider.isSliderDown() and position != self._value(self.slider.value()):
                self.slider.setValue(0 if position is None else min(self._tick(position), 2**30))
        self.reset.setEnabled(value != self.setting.default)

    def _hold(self, held: bool) -> None:
        self._gesture = object() if held else None

    def _typed(self, value: float) -> None:
        self.edited.emit(None if value < self._low else self.setting.kind(value), None)

    def _tick(self, value: float) -> int:
        if self.setting.logarithmic:
            return round(
                _LOG_TICKS * math.log(max(value, self._low) / self._low) / math.log(self._high / self._low)
            )
        return round((value - self._low) / self.setting.step)

    def _value(self, tick: int) -> Any:
        if self.setting.logarithmic:
            value = self._low * (self._high / self._low) ** (tick / _LOG_TICKS)
        else:
            value = self._low + tick * self.setting.step
        return self.setting.kind(min(max(round(value, self._decimals), self._low), self._high))


class ChoiceControl(Control):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.box = ComboBox()
        self.box.setAccessibleName(setting.label)
        if setting.optional:
            self.box.addItem(setting.unset, None)
        for value, text in (setting.choices or {}).items():
            self.box.addItem(text, value)
        self.box.activated.connect(lambda: self.edited.emit(self.box.currentData(), None))
        layout = row(label(setting.label))
        layout.addWidget(self.box, 1)
        self.setLayout(layout)

    def show_value(self, value: Any, automatic: float | None) -> None:
        self.box.setCurrentIndex(max(0, self.box.findData(value)))


class SwitchControl(Control):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.box = QCheckBox(setting.label)
        self.box.clicked.connect(lambda checked: self.edited.emit(checked, None))
        self.setLayout(row(self.box))

    def show_value(self, value: Any, automatic: float | None) -> None:
        self.box.setChecked(value)


class _TextBox(QLineEdit):
    def event(self, event: QEvent) -> bool:
        # Once the text is entered, Ctrl+Z undoes the edit of the study.
        return False if _is_undo(event) and not self.isModified() else super().event(event)


class TextControl(Control):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.box = _TextBox()
        self.box.setAccessibleName(setting.label)
        self.box.setPlaceholderText(setting.unset if setting.optional else "")
        self.box.editingFinished.connect(self._typed)
        self.setLayout(row(label(setting.label), self.box))

    def show_value(self, value: Any, automatic: float | None) -> None:
        if not self.box.isModified():
            self.box.setText(value or "")

    def _typed(self) -> None:
        self.box.setModified(False)
        self.edited.emit(self.box.text() or (None if self.setting.optional else ""), None)


class FileControl(Control):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.choose = button("", self._choose)
        self.choose.setFixedWidth(108)
        self.reset = IconButton("close", "Stop using this file", colour="muted")
        self.reset.clicked.connect(lambda: self.edited.emit(None, None))
        self.setLayout(row(_name_of(setting), self.choose, self.reset, spacing=2))

    def show_value(self, value: Any, automatic: float | None) -> None:
        text = self.fontMetrics().elidedText(
            readable(value.name) if value else "Choose…", Qt.TextElideMode.ElideMiddle, 82
        )
        self.choose.setText(text.replace("&", "&&"))
        self.choose.setToolTip(tooltip(str(value or self.setting.help)))
        self.reset.setEnabled(value is not None)

    def _choose(self) -> None:
        if path := dialogs.file_to_open(self, self.setting.label, self.setting.patterns):
            self.edited.emit(path, None)


def _is_undo(event: QEvent) -> bool:
    keys = QKeySequence.StandardKey
    return isinstance(event, QKeyEvent) and (event.matches(keys.Undo) or event.matches(keys.Redo))


def _name_of(setting: Setting) -> QLabel:
    """It takes the room that its row has left, and wraps in a narrow panel."""
    name = label(setting.label, wrap=True)
    name.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return name


def control_for(setting: Setting) -> Control:
    kinds: dict[type, type[Control]] = {bool: SwitchControl, str: TextControl, Path: FileControl}
    return (ChoiceControl if setting.choices else kinds.get(setting.kind, NumberControl))(setting)
