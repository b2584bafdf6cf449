"""A list of words, of which the empty one means that none is chosen."""

from collections.abc import Iterable

from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.parts import tooltip

_NARROWEST = 90


class ChoiceBox(ComboBox):
    def __init__(self, name: str, words: Iterable[str], unset: str = "–") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumWidth(_NARROWEST)
        self.setToolTip(tooltip(name))
        self.addItem(unset, "")
        for word in filter(None, words):
            self.addItem(word[0].upper() + word[1:], word)

    def show_word(self, word: str) -> None:
        self.setCurrentIndex(self.findData(word))
