"""The controls for a settings dataclass, generated from its fields."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from medseg_gui.core.report import Summary
from medseg_gui.core.settings import TabSettings, settings_of
from medseg_gui.widgets.forms.setting_controls import control_for
from medseg_gui.widgets.parts import IconButton, column, holder


class Section(QWidget):
    """A heading that folds away what is under it."""

    def __init__(self, title: str, *widgets: QWidget) -> None:
        super().__init__()
        self.heading = IconButton("chevron-right", f"Show or hide {title}", title, checkable=True)
        self.heading.setProperty("role", "section")
        self.heading.toggled.connect(self._unfold)
        self._body = holder(column(*widgets))
        self._body.hide()
        self.setLayout(column(self.heading, self._body, spacing=2))

    def _unfold(self, unfolded: bool) -> None:
        self._body.setVisible(unfolded)
        self.heading.show_icon("chevron-down" if unfolded else "chevron-right")
        if unfolded:
            QTimer.singleShot(0, self, self._scroll_into_view)  # Once the layout has made room.

    def _scroll_into_view(self) -> None:
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea):
            area.ensureWidgetVisible(self._body, 0, 0)
            area.ensureWidgetVisible(self.heading, 0, 0)


class SettingsForm(QWidget):
    edited = Signal(object, object)
    """A mapping of the changes, and the drag that they belong to or None."""
    refused = Signal(str)

    def __init__(self, settings_type: type[TabSettings]) -> None:
        super().__init__()
        self.controls = {setting.name: control_for(setting) for setting in settings_of(settings_type)}
        groups: dict[str, list[QWidget]] = {"": []}
        for name, control in self.controls.items():
            control.edited.connect(partial(self._edit, name))
            control.refused.connect(self.refused)
            groups.setdefault(control.setting.group, []).append(control)
        main = groups.pop("")
        titles = sorted(groups, key=lambda title: title == "Advanced")
        self.sections = {title: Section(title, *groups[title]) for title in titles}
        self.setLayout(column(*main, *self.sections.values()))

    def show_settings(self, settings: TabSettings, summary: Summary) -> None:
        used = set()
        for name, control in self.controls.items():
            control.is_lacking = name in summary.lacking
            control.show_value(getattr(settings, name), summary.automatic.get(name))
            control.setVisible(matters := control.setting.matters(settings))
            used |= {control.setting.group} if matters else set()
        for title, section in self.sections.items():
            section.setVisible(title in used)

    def _edit(self, name: str, value: Any, gesture: object) -> None:
        self.edited.emit({name: value}, gesture)
