"""How the regions are drawn over the picture, and their merging played back."""

from PySide6.QtCore import Qt, QVariantAnimation, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from medseg_gui.core.figure import Picture
from medseg_gui.modalities.images.hierarchy.segmentation import Segmentation
from medseg_gui.modalities.images.result import Result
from medseg_gui.widgets.parts import IconButton, row, tooltip

_STYLES = {
    "lines": "Boundaries",
    "colours": "Mean colours",
    "probability": "Probability",
    "none": "Picture only",
}
_MERGING_MS = 4000


class RegionStyles(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._drawn: tuple[object, Picture | None] = None, None  # Kept, because a preview redraws often.
        self.box = QComboBox()
        self.box.setToolTip(tooltip("How the regions are shown."))
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, title in _STYLES.items():
            self.box.addItem(title, name)
        play = IconButton("animation-play-outline", "Play the merging that made the regions.")
        play.clicked.connect(self.play_merging)
        self.merging = QVariantAnimation(self)
        self.merging.setStartValue(0.0)
        self.merging.setEndValue(1.0)
        self.merging.setDuration(_MERGING_MS)
        for signal in (self.box.currentIndexChanged, self.merging.valueChanged, self.merging.stateChanged):
            signal.connect(self.changed)
        self.setLayout(row(self.box, play, spacing=2))

    @property
    def is_merging(self) -> bool:
        return self.merging.state() == QVariantAnimation.State.Running

    def play_merging(self) -> None:
        if self.is_merging:
            self.merging.stop()
        else:
            self.merging.start()

    def overlay(self, found: Segmentation | None, result: Result | None) -> tuple[Picture | None, str]:
        """The picture to lay over the slice, and while the merging plays, how far it has come."""
        if not (found and result):
            self._drawn = None, None
            return None, ""
        style, count, legend = self.box.currentData(), found.tree.count_at(result.threshold), ""
        if self.is_merging:
            share = self.merging.currentValue()
            count = round(len(found.tree) ** (1 - share) * count**share)
            legend, style = f"Merging: {count:,} regions", "lines" if style == "lines" else "colours"
        if style == "none" or (style == "lines" and result.cells and not legend):
            return None, legend
        if style == "probability":
            return found.probability, legend
        if self._drawn[0] != (key := (found, style, count)):
            self._drawn = key, found.lines(count) if style == "lines" else found.mean_colours(count)
        return self._drawn[1], legend
