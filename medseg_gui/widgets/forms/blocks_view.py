"""Report blocks as a scrolling page on screen."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from medseg_gui.core.report import Block, Heading, Metric, Notice, Table, in_rows
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import clear, column, label, row, scrolling
from medseg_gui.widgets.plots.figure_view import FigureView


class BlocksView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._page = column(margin=6)
        self.setLayout(column(scrolling(self._page)))

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        clear(self._page)
        for block in in_rows(blocks):
            match block:
                case list():
                    line = row(spacing=0)
                    for figure in block:
                        view = FigureView(figure, zoomable=False)
                        view.setFixedHeight(round(max(self.width(), 600) / figure.columns * figure.aspect))
                        line.addWidget(view, 1)
                    line.addStretch(block[0].columns - len(block))
                    self._page.addLayout(line)
                case Table():
                    table = TableView(block)
                    table.setFixedHeight(24 * min(len(block.rows), 15) + 40)
                    self._page.addLayout(column(label(block.title, "heading"), table, spacing=2))
                case Notice():
                    self._page.addWidget(label(block.text, block.level, wrap=True))
                case Heading():
                    self._page.addWidget(label(block.text, "title", wrap=True))
                case Metric():
                    self._page.addWidget(label(f"{block.label}: {block.text}", wrap=True))
        self._page.addStretch(1)
