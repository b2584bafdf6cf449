"""Cards in a scrolling grid. Only those in sight exist, and one is drawn at a time."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables.report.cards import Card
from medseg_gui.modalities.tables.ui.chart_view import ChartView
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import Direction, Keys, Tables, TakesKeys
from medseg_gui.widgets.parts import column, label, tooltip
from medseg_gui.widgets.plots.figure_painter import font
from medseg_gui.widgets.plots.layer_painter import pen

_LEAST_WIDTH, _HEIGHT, _GAP = 250, 290, 6


class CardView(QWidget):
    opened = Signal()

    def __init__(self, card: Card, parent: QWidget) -> None:
        super().__init__(parent)
        self.card, self.chart, self.marked = card, ChartView(zoomable=False), False
        self.selected: Array | None = None
        self.title, sentence = label(card.title), label(card.sentence, wrap=True)
        self.title.setFont(font(12, bold=True))
        evidence = label(card.evidence, "muted", wrap=True)
        self._texts = {sentence: (card.sentence, 4), evidence: (card.evidence, 3)}
        for words in self._texts:
            words.setFont(font())
            words.setAlignment(Qt.AlignmentFlag.AlignTop)
        for words in (self.title, *self._texts):
            words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            words.setToolTip(tooltip(f"{card.title}: {card.sentence} {card.evidence}"))
        self.chart.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.chart.clicked.connect(self.opened)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setLayout(column(self.title, self.chart, sentence, evidence, spacing=1, margin=8))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Text that is too long for its lines ends in an ellipsis, and the chart takes what is left."""
        for words, (text, lines) in self._texts.items():
            metrics, room = words.fontMetrics(), QRect(0, 0, self.width() - 16, 10_000)
            while True:
                height = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
                if height <= lines * metrics.lineSpacing() or " " not in text:
                    break
                text = text.rpartition(" ")[0] + "…"
            words.setText(text)
            words.setFixedHeight(height if text else 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.opened.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(theme.current(), "accent" if self.marked else "line"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)


class Gallery(TakesKeys, QScrollArea):
    opened = Signal(int)
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.cards: Sequence[Card] = ()
        self.shown: dict[object, CardView] = {}
        self._selected: Array | None = None
        self._current = 0
        self._page = QWidget()
        self._page.setObjectName("content")
        self.setWidget(self._page)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._arrange)
        self.verticalScrollBar().valueChanged.connect(lambda: self._timer.start())
        self.verticalScrollBar().setSingleStep(40)

    @property
    def drawing(self) -> bool:
        return self._timer.isActive()

    def show_cards(self, cards: Sequence[Card], selected: Array | None) -> None:
        self.cards, self._selected = cards, selected
        self._current = min(self._current, max(len(cards) - 1, 0))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._timer.start()

    def showEvent(self, event: object) -> None:
        self._timer.start()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._timer.start()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._timer.start()

    def keys(self) -> Keys:
        return {
            **Tables.CHOOSE_CARD.does(self._choose, when=self.cards),
            **Tables.OPEN_CARD.does(lambda: self.opened.emit(self._current), when=self.cards),
        }

    def _choose(self, direction: Direction) -> None:
        step = direction[0] + direction[1] * self._across
        self._current = min(max(self._current + step, 0), len(self.cards) - 1)
        centre = self._place(self._current).center()
        self.ensureVisible(centre.x(), centre.y(), 0, _HEIGHT // 2)
        self._arrange()

    @property
    def _across(self) -> int:
        return max(1, self.viewport().width() // _LEAST_WIDTH)

    def _place(self, index: int) -> QRect:
        width, (down, across) = self.viewport().width() // self._across, divmod(index, self._across)
        return QRect(across * width, down * _HEIGHT, width - _GAP, _HEIGHT - _GAP)

    def _arrange(self) -> None:
        self._page.resize(self.viewport().width(), -(-len(self.cards) // self._across) * _HEIGHT)
        top = self.verticalScrollBar().value()
        first, last = top // _HEIGHT, (top + self.viewport().height()) // _HEIGHT + 1
        wanted = range(first * self._across, min(last * self._across, len(self.cards)))
        places = {self.cards[index].subject: index for index in wanted}
        for subject in self.shown.keys() - places.keys():
            gone = self.shown.pop(subject)
            gone.hide()
            gone.deleteLater()
        may_draw = self.isVisible()
        for subject, index in places.items():
            view = self.shown.get(subject)
            if view is None or view.selected is not self._selected:
                if may_draw:
                    view, may_draw = self._draw(view or self._add(self.cards[index])), False
                    self._timer.start()
                elif view is None:
                    continue
            place = self._place(index)
            title = view.title.fontMetrics().elidedText(
                self.cards[index].title, Qt.TextElideMode.ElideRight, place.width() - 16
            )
            view.title.setText(title)
            view.setGeometry(place)
            view.show()
            if view.marked != (marked := self.hasFocus() and index == self._current):
                view.marked = marked
                view.update()

    def _add(self, card: Card) -> CardView:
        view = self.shown[card.subject] = CardView(card, self._page)
        view.opened.connect(lambda: self._open(card.subject))
        view.chart.lassoed.connect(self.lassoed)
        return view

    def _draw(self, view: CardView) -> CardView:
        view.selected = self._selected
        view.chart.show_chart(view.card.chart, self._selected)
        return view

    def _open(self, subject: object) -> None:
        self._current = next(index for index, card in enumerate(self.cards) if card.subject == subject)
        self.opened.emit(self._current)
