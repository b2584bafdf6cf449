"""The channel, scale and width of each axis of the active plot."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Notice
from medseg_gui.core.settings import Setting
from medseg_gui.modalities.cytometry.gating.gates import Plot
from medseg_gui.modalities.cytometry.gating.scales import inverse, is_valid
from medseg_gui.modalities.cytometry.plots import sheet
from medseg_gui.modalities.cytometry.plots.sheet import SCALE_KINDS, WIDEST, Placed
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.forms.setting_controls import ComboBox, NumberBox, NumberControl
from medseg_gui.widgets.parts import label, row, tooltip

_WIDTH = Setting(
    "Width",
    "How much of the axis around zero is linear. It changes the display, never a gate's events.",
    limits=(0, WIDEST),
    step=0.01,
    kind=float,
    optional=True,
    unset="Auto",
)
_ENDS = {
    "from": Setting("From", "The value at the start of the axis.", kind=float),
    "to": Setting("To", "The value at the end of the axis.", kind=float),
}


class AxisControls(QWidget):
    def __init__(self, editor: Editor, index: int) -> None:
        super().__init__()
        self._editor, self._index = editor, index
        self._placed: Placed | None = None
        self.channel, self.kind, self.linear_width = ComboBox(), ComboBox(), NumberControl(_WIDTH)
        self.channel.setToolTip(tooltip("The channel. A plot that has gates stays, and a new one opens."))
        self.channel.setAccessibleName(f"{'XY'[index]} channel")
        self.kind.setAccessibleName(f"{'XY'[index]} scale")
        for kind, title in SCALE_KINDS.items():
            self.kind.addItem(title, kind)
        self.kind.setPlaceholderText("Imported")
        self.ends = [NumberBox(setting) for setting in _ENDS.values()]
        for box, (word, setting) in zip(self.ends, _ENDS.items(), strict=True):
            box.setRange(-1e12, 1e12)
            box.setDecimals(6)
            box.setFixedWidth(74)
            box.setToolTip(tooltip(setting.help))
            box.setAccessibleName(f"{'XY'[index]} {word}")
            box.valueChanged.connect(self._set_range)
            box.refused.connect(lambda text: editor.host.notify(Notice(text, "warning")))
        self.linear_width.box.setFixedWidth(82)
        for choice in (self.channel, self.kind):
            choice.setMinimumContentsLength(4)
        self.channel.setMinimumWidth(60)
        # On one line, which leaves the height to the plots.
        self._width_parts = self.linear_width.slider, self.linear_width.box, self.linear_width.reset
        for part in self._width_parts:
            part.setToolTip(part.toolTip() or self.linear_width.toolTip())
        low, high = self.ends
        name = label("XY"[index], "heading")
        name.setFixedWidth(12)
        line = row(
            name,
            self.channel,
            low,
            high,
            self.kind,
            *self._width_parts,
            self.linear_width,
            spacing=4,
        )
        line.setStretch(1, 3)
        line.setStretch(5, 2)
        self.setLayout(line)
        self.linear_width.hide()
        self.channel.activated.connect(self._change_channel)
        self.kind.activated.connect(lambda: self._rescale(None, None, reset=False))
        self.linear_width.edited.connect(self._rescale)

    def show_plot(self, placed: Placed | None) -> None:
        self._placed = placed if self._editor.result else None
        self.setEnabled(self._placed is not None)
        if self._placed is None:
            return
        axis = dict(enumerate(self._placed.axes)).get(self._index)
        entries = ([("Histogram", "")] if self._index else []) + [
            (c.title, c.name) for c in self._editor.tree.sample.channels
        ]
        with QSignalBlocker(self.channel):
            if entries != [
                (self.channel.itemText(i), self.channel.itemData(i)) for i in range(self.channel.count())
            ]:
                self.channel.clear()
                for title, name in entries:
                    self.channel.addItem(title, name)
            self.channel.setCurrentIndex(self.channel.findData(sheet.axis_name(axis) if axis else ""))
        width = sheet.width_of(axis.scale) if axis else None
        values = inverse(axis.scale, self._placed.spans[self._index]).tolist() if axis else (0, 1)
        for box, value in zip(self.ends, values, strict=True):
            box.setEnabled(axis is not None)
            with QSignalBlocker(box):
                box.setValue(_rounded(value))
        self.kind.setEnabled(axis is not None)
        self.kind.setCurrentIndex(self.kind.findData(axis.scale.kind if axis else "linear"))
        chosen = axis is not None and sheet.axis_name(axis) in dict(self._editor.annotations.scales)
        self.linear_width.show_value(width if chosen else None, width and round(width, 2))
        for part in self._width_parts:
            part.setEnabled(width is not None)

    def _set_range(self) -> None:
        """A range that the scale does not reach lengthens the scale."""
        if (placed := self._placed) is None:
            return
        axis, (low, high) = placed.axes[self._index], (box.value() for box in self.ends)
        if not (low < high and is_valid(longer := sheet.reaching(axis.scale, low, high))):
            self._editor.host.notify(Notice("An axis must end above its start, and above zero.", "warning"))
            self.show_plot(placed)
            return
        ends = [
            tuple(inverse(scale, span).tolist())
            for scale, span in zip(placed.scales, placed.spans, strict=False)
        ]
        # The boxes are rounded, so the end that was not typed keeps its exact value.
        exact = (
            old if _rounded(old) == new else new
            for old, new in zip(ends[self._index], (low, high), strict=True)
        )
        ends[self._index], gesture = tuple(exact), object()
        if longer != axis.scale:
            self._editor.rescale(sheet.axis_name(axis), longer, gesture)
        self._editor.zoom(placed, ends, gesture)

    def _change_channel(self) -> None:
        if placed := self._placed:
            name, axes = self.channel.currentData(), list(placed.plot.axes)
            axes[self._index : self._index + 1] = [self._editor.tree.panel.dimension(name)] if name else []
            self._editor.change_plot(
                None if placed.gates else placed.plot, Plot(placed.plot.population, tuple(axes))
            )

    def _rescale(self, width: float | None, gesture: object, reset: bool = True) -> None:
        if self._placed:
            axis, kind = self._placed.axes[self._index], self.kind.currentData() or "logicle"
            scale = sheet.scale_of_kind(self._editor.tree.sample, axis, kind, width)
            self._editor.rescale(sheet.axis_name(axis), None if reset and width is None else scale, gesture)


def _rounded(value: float) -> float:
    return round(float(f"{value:.4g}"), 6)
