"""A tab with files open: their list on the left, the view in the middle, answer and settings on the right."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Generic

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter

from medseg_gui.core.contract import DataT, ResultT
from medseg_gui.core.export import SYNTHETIC
from medseg_gui.core.report import Notice, Summary
from medseg_gui.core.study import AnnotationsT, Inputs, SettingsT
from medseg_gui.shell.analyser import Analyser
from medseg_gui.shell.file_list import FileList
from medseg_gui.shell.host import TabHost
from medseg_gui.widgets.commands import Keys, TakesKeys
from medseg_gui.widgets.forms.answer_panel import AnswerPanel
from medseg_gui.widgets.forms.settings_form import SettingsForm
from medseg_gui.widgets.parts import STRETCH, column, panel, scrolling
from medseg_gui.widgets.view import Host, ModalityView

LEFT, MIDDLE, RIGHT = range(3)
_RIGHT_WIDTH = 316
_LEAST_WIDTHS = {LEFT: 160, RIGHT: 280}
_FILES_SHARE = 0.4  # Of the height, at most, for the list of files.
_ROOMY = 1300  # In a narrower window the side panels start narrower, so that the picture keeps the room.


class Workbench(TakesKeys, QSplitter, Generic[DataT, SettingsT, AnnotationsT, ResultT]):
    def __init__(
        self,
        analyser: Analyser[DataT, SettingsT, AnnotationsT, ResultT],
        host: TabHost[SettingsT, AnnotationsT, ResultT],
    ) -> None:
        super().__init__()
        self._analyser, self._host = analyser, host
        modality = analyser.modality
        view: Callable[
            [Host[SettingsT, AnnotationsT, ResultT]], ModalityView[DataT, SettingsT, AnnotationsT, ResultT]
        ]
        view = importlib.import_module(f"{modality.package}.ui.view").View
        self.view = view(host)
        # A click on any part of it takes the keyboard, which would otherwise stay in a setting's box.
        for part in filter(None, (self.view, self.view.side)):
            part.setFocusPolicy(Qt.FocusPolicy(part.focusPolicy().value | Qt.FocusPolicy.ClickFocus.value))
        self.files, self.answer, self.form = FileList(), AnswerPanel(), SettingsForm(modality.settings)
        self._last_summary = Summary(())
        left = column(self.files, spacing=10, margin=10)
        if self.view.side:
            left.addWidget(self.view.side, 1)
        else:
            left.addStretch()
        rule = QFrame(frameShape=QFrame.Shape.HLine)
        rule.setProperty("role", "rule")
        right = column(
            self.answer, *filter(None, [self.view.controls]), rule, self.form, STRETCH, spacing=8, margin=10
        )
        for layout, stretch in (
            (left, 0),
            (column(self.view, margin=6), 1),
            (column(scrolling(right), margin=1), 0),
        ):
            self.addWidget(panel(layout))
            self.setStretchFactor(self.count() - 1, stretch)
        self._widths = {LEFT: self.view.side_width, RIGHT: _RIGHT_WIDTH}
        self._is_fitted = False
        for side, least in _LEAST_WIDTHS.items():
            self.widget(side).setMinimumWidth(least)  # type: ignore[union-attr]
        self.setCollapsible(MIDDLE, False)
        self.setHandleWidth(6)
        self.files.chosen.connect(host.select)
        self.files.closed.connect(host.close_source)
        self.files.renamed.connect(host.rename_source)
        self.files.own_settings.toggled.connect(host.tune_one_file)
        self.form.edited.connect(host.change_settings)
        self.form.refused.connect(lambda text: host.notify(Notice(text, "warning")))
        analyser.on_screen = self.view.on_screen
        analyser.data_changed.connect(self._show_data)
        analyser.inputs_changed.connect(self._show_inputs)
        analyser.result_changed.connect(self._show_result)
        self._show_data(None)

    def fold(self, side: int) -> None:
        """Fold a side panel away, or bring it back. Dragging its edge does the same."""
        sizes = self.sizes()
        self._widths[side] = sizes[side] or self._widths[side]
        self._resize({side: 0 if sizes[side] else self._widths[side]})

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._is_fitted:
            self._is_fitted, share = True, min(1, self.width() / _ROOMY)
            self._resize(
                {side: max(round(share * width), _LEAST_WIDTHS[side]) for side, width in self._widths.items()}
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.files.allow_height(_FILES_SHARE * self.height())

    def _resize(self, widths: Mapping[int, int]) -> None:
        sizes = self.sizes()
        left, right = (widths.get(side, sizes[side]) for side in (LEFT, RIGHT))
        self.setSizes([left, sum(sizes) - left - right, right])

    def keys(self) -> Keys:
        return {} if self._analyser.data is None else self.view.keys()

    def _show_data(self, data: DataT | None) -> None:
        self._last_summary = Summary(())
        self._host.point_at("")
        self.answer.show_summary(Summary(()))
        self.view.show_data(data)
        for widget in filter(None, (self.view, self.view.side, self.view.controls)):
            widget.setEnabled(data is not None)
        if data is not None and not self.files.list.hasFocus():
            self.view.setFocus()

    def _show_inputs(self, inputs: Inputs[SettingsT, AnnotationsT]) -> None:
        self.form.show_settings(inputs.settings, self._last_summary)
        if self._analyser.data is not None:
            self.view.show_inputs(inputs.settings, inputs.annotations)

    def _show_result(self, result: ResultT | None, final: bool) -> None:
        study = self._analyser.study
        self.view.show_result(result, final)
        summary = Summary(()) if result is None else self._analyser.engine.summarise(result)
        if study.source and study.source.synthetic:
            summary = replace(summary, notices=[SYNTHETIC, *summary.notices])
        self.answer.show_summary(summary, final)
        if final and study.source:
            self._last_summary = summary
            self.form.show_settings(study.inputs(study.source).settings, self._last_summary)
