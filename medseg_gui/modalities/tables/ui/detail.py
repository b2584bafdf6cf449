"""One card, large, with the scores of the models that competed for it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.report import Table
from medseg_gui.modalities.tables.published import label_of
from medseg_gui.modalities.tables.report.cards import Card, rivals_table
from medseg_gui.modalities.tables.report.sentences import sentence_of
from medseg_gui.modalities.tables.ui.chart_view import ChartView
from medseg_gui.widgets.commands import Keys, Tables, TakesKeys
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import IconButton, column, holder, label, row
from medseg_gui.widgets.plots.figure_painter import font


class Detail(TakesKeys, QWidget):
    closed = Signal()
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.card: Card | None = None
        self._cards: Sequence[Card] = ()
        self._selected: Array | None = None
        self.chart, self._beside = ChartView(True), ChartView(True)
        self.rivals = TableView(Table("", ("Model", "Gain"), ()))
        self._title, self._sentence, self._verdict = label(), label(wrap=True), label(role="muted", wrap=True)
        self._evidence = label(role="muted", wrap=True)
        self.folded = TableView()
        self.folded.horizontalHeader().setStretchLastSection(True)
        self.folded.setMaximumHeight(150)
        self._title.setFont(font(15, bold=True))
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        back = IconButton("arrow-left", "Back to the cards (Escape)", "Back")
        earlier, later = IconButton("chevron-left", "Previous card"), IconButton("chevron-right", "Next card")
        back.clicked.connect(self.closed)
        earlier.clicked.connect(lambda: self._step(-1))
        later.clicked.connect(lambda: self._step(1))
        self.rivals.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.rivals.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._scores = holder(column(label("Competing models", "heading"), self.rivals, self._verdict))
        self._scores.setFixedWidth(270)
        charts = column()
        for chart, stretch in ((self.chart, 3), (self._beside, 2)):
            chart.lassoed.connect(self.lassoed)
            charts.addWidget(chart, stretch)
        top = row(back)
        top.addWidget(self._title, 1)
        top.addLayout(row(earlier, later))
        self.setLayout(column(top, self._sentence, self._evidence, row(charts, self._scores), self.folded))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def open(self, cards: Sequence[Card], index: int, selected: Array | None) -> None:
        card = cards[index]
        if self.card is None or self.card.subject != card.subject:
            self.card = card
        self._cards, self._selected = cards, selected
        self._title.setText(card.title)
        self._sentence.setText(self.card.sentence)
        self.chart.show_chart(self.card.chart, selected)
        self._beside.show_chart(card.draw_beside() if card.draw_beside else None, selected)
        self._beside.setVisible(card.draw_beside is not None)
        self._evidence.setText(card.evidence)
        folded = [(sentence_of(each),) for each in card.topic.folded] if card.topic else []
        self.folded.show_table(Table("", ("Folded into this card",), folded))
        self.folded.setVisible(bool(folded))
        self._scores.setVisible(card.topic is not None)
        if card.topic:
            finding = card.topic.lead
            self.rivals.show_table(rivals_table(finding))
            self._verdict.setText(
                f"Shown: {label_of(finding.fit.best)}, fitted to {len(finding.fit.fitted):,} rows. "
                "Gain is how much "
                "better a model predicts each row from the others than independence does, in nats. Of models "
                "that are about as good, the plainest is shown."
            )

    def follow(self, cards: Sequence[Card], selected: Array | None) -> bool:
        """Stay on the same card in a new result. Returns whether it is still there."""
        index = self._index_in(cards)
        if index is None:
            self.card, self._cards = None, ()
            for chart in (self.chart, self._beside):
                chart.show_chart(None, None)
        else:
            self.open(cards, index, selected)
        return index is not None

    def keys(self) -> Keys:
        return Tables.TURN_CARD.does(self._step)

    def _index_in(self, cards: Sequence[Card]) -> int | None:
        return next(
            (i for i, card in enumerate(cards) if self.card and card.subject == self.card.subject), None
        )

    def _step(self, by: int) -> None:
        if (index := self._index_in(self._cards)) is not None:
            self.open(self._cards, (index + by) % len(self._cards), self._selected)
