"""Two of the open recordings side by side, and restitution across all of them."""

from PySide6.QtWidgets import QWidget

from medseg_gui.core.labels import stem_of
from medseg_gui.core.report import Block, Notice
from medseg_gui.core.runner import Combined
from medseg_gui.modalities.cardiac import conditions
from medseg_gui.modalities.cardiac.conditions import COMBINER, Condition
from medseg_gui.modalities.cardiac.ui import CardiacHost
from medseg_gui.modalities.cardiac.ui.chooser import Chooser
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import STRETCH, button, column, label, row


class ConditionsPage(QWidget):
    def __init__(self, host: CardiacHost) -> None:
        super().__init__()
        self._host = host
        self._asked: object = None
        self._combined: Combined[list[Condition]] | None = None
        self.first, self.second = Chooser("The first condition."), Chooser("The second condition.")
        self.map = Chooser("Which map is compared.")
        self.blocks = BlocksView()
        self._export = button("Export…", self._export_pair)
        for chooser in (self.first, self.second):
            chooser.setMaximumWidth(230)
            chooser.setMinimumWidth(90)
        for chooser in (self.first, self.second, self.map):
            chooser.activated.connect(self._draw)
        self.setLayout(
            column(
                row(self.map, label("in"), self.first, label("and"), self.second, STRETCH, self._export),
                self.blocks,
            )
        )

    def refresh(self) -> None:
        if self._combined and self._host.revision == self._asked:
            return
        self._asked, self._combined = self._host.revision, None
        self._export.setEnabled(False)
        if len(self._host.study.sources) < 2:
            self._offer([])
            self.blocks.show_blocks([Notice("Open a second recording to compare the two.")])
        else:
            self.blocks.show_blocks([Notice("Analysing every recording…")])
            self._host.combine(COMBINER, self._show)

    def _show(self, combined: Combined[list[Condition]]) -> None:
        self._combined = combined
        self._offer(combined.whole or [])
        self._export.setEnabled(bool(combined.whole))
        self._draw()

    def _offer(self, found: list[Condition]) -> None:
        titles = {str(each.source.path): f"{each.label} · {stem_of(each.source.path)}" for each in found}
        self.first.offer(titles)
        self.second.offer(titles, usual=1)
        labels = {name: shown.label for each in found for name, shown in each.measured.maps.items()}
        self.map.offer({name: labels[name] for name in conditions.COMPARED if name in labels})

    def _in_order(self) -> list[Condition]:
        """The chosen two, and then the others."""
        found = self._combined.whole or [] if self._combined else []
        ranks = {self.second.chosen: 1, self.first.chosen: 0}
        return sorted(found, key=lambda each: ranks.get(str(each.source.path), 2))

    def _draw(self) -> None:
        found = self._in_order()
        blocks: list[Block] = [
            Notice(error, "warning") for error in (self._combined.errors[:3] if self._combined else ())
        ]
        if self.first.chosen == self.second.chosen:
            blocks.append(Notice("Choose two different recordings."))
        elif reason := conditions.obstacle(found[0], found[1], self.map.chosen):
            blocks.append(Notice(reason))
        else:
            blocks += conditions.side_by_side(found[0], found[1], self.map.chosen)
            if not conditions.difference(found[0], found[1], self.map.chosen):
                blocks.append(
                    Notice("The two differ in size or scale, so there is no map of their difference.")
                )
        if found:
            blocks += [conditions.overview(found), *filter(None, [conditions.restitution(found)])]
        self.blocks.show_blocks(blocks)

    def _export_pair(self) -> None:
        found = self._in_order()
        self._host.export(
            "Conditions", lambda options, _: conditions.report_conditions(found, options), self._combined
        )
