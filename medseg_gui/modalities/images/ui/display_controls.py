"""Windows for a grey picture, and each channel's colour and range."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from medseg_gui.core.report import Notice
from medseg_gui.core.settings import Setting
from medseg_gui.modalities.images.display import COLOURS, Look, presets, usual_channels
from medseg_gui.modalities.images.image import Image, Window
from medseg_gui.modalities.images.settings import ChannelLook
from medseg_gui.modalities.images.ui import ImagesHost
from medseg_gui.widgets.forms.setting_controls import NumberBox
from medseg_gui.widgets.parts import IconButton, column, holder, label, row, tooltip

_ENDS = [
    Setting(name, f"The value shown {how}.", kind=float)
    for name, how in (("From", "dark"), ("To", "brightest"))
]


class WindowChooser(QComboBox):
    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._windows: tuple[Window, ...] = ()
        self.setAccessibleName("Window")
        self.setToolTip(tooltip("The values shown from black to white. Regions are found in what is shown."))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setPlaceholderText("Own window")
        self.activated.connect(self._choose)

    def show_image(self, image: Image, look: Look) -> None:
        self.setVisible(not image.channels)
        if presets(image) != self._windows or not self.count():
            self._windows = presets(image)
            self.clear()
            self.addItems(["Usual window", *(each.name for each in self._windows)])
        looks, wanted = self._looks(), replace(look, channels=())
        self.setCurrentIndex(looks.index(wanted) if wanted in looks else -1)

    def _looks(self) -> list[Look]:
        return [Look(), *map(Look.through, self._windows)]

    def _choose(self, index: int) -> None:
        look = self._looks()[index]
        self._host.set_settings(replace(self._host.settings, level=look.level, window=look.window))


class ChannelControls(QWidget):
    """Set the channel that is chosen in the menu."""

    def __init__(self, host: ImagesHost) -> None:
        super().__init__()
        self._host = host
        self._image: Image | None = None
        self._looks: tuple[ChannelLook, ...] = ()
        self.channel, self.colour, self.shown = QComboBox(), QComboBox(), QCheckBox("Show")
        self.channel.setAccessibleName("Channel")
        self.channel.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.colour.setAccessibleName("Colour")
        for name, colour in COLOURS.items():
            self.colour.addItem(name, colour)
        self.low, self.high = ends = [NumberBox(each) for each in _ENDS]
        for box, each in zip(ends, _ENDS, strict=True):
            box.setRange(-1e9, 1e9)
            box.setFixedWidth(80)
            box.setAccessibleName(each.label)
            box.setToolTip(tooltip(each.help))
            box.refused.connect(lambda text: host.notify(Notice(text, "warning")))
            box.valueChanged.connect(self._store)
        reset = IconButton("restore", "Show all channels as the file does", colour="muted")
        reset.clicked.connect(
            lambda: host.annotate("Reset the channels", replace(host.annotations, channels=()))
        )
        self.fold = IconButton(
            "palette-outline", "Each channel's colour and range.", "Channels", checkable=True
        )
        body = holder(
            column(row(self.channel, self.colour, self.shown), row(self.low, label("to"), self.high, reset))
        )
        body.hide()
        self.fold.toggled.connect(body.setVisible)
        self.setLayout(column(self.fold, body))
        self.channel.activated.connect(self._show_channel)
        self.colour.activated.connect(self._store)
        self.shown.clicked.connect(self._store)
        self.fold.toggled.connect(self._show_channel)

    def show_image(self, image: Image, look: Look) -> None:
        if not self._image or image.channels != self._image.channels:
            self.channel.clear()
            self.channel.addItems(image.channels)
        self._image, self._looks = image, look.channels
        self.setVisible(bool(image.channels))
        self._show_channel()

    def forget(self) -> None:
        self._image = None

    def _show_channel(self) -> None:
        if self._image and self._image.channels and self.fold.isChecked():
            if len(self._looks) != len(self._image.channels):
                self._looks = usual_channels(self._image)
            look = self._looks[self.channel.currentIndex()]
            self.colour.setCurrentIndex(self.colour.findData(look.colour))
            self.shown.setChecked(look.shown)
            for box, value in ((self.low, look.low), (self.high, look.high)):
                with QSignalBlocker(box):
                    box.setValue(value)

    def _store(self) -> None:
        looks = list(self._looks)
        chosen = ChannelLook(
            self.colour.currentData(), self.low.value(), self.high.value(), self.shown.isChecked()
        )
        looks[self.channel.currentIndex()] = chosen
        self._host.annotate("Change a channel", replace(self._host.annotations, channels=tuple(looks)))
