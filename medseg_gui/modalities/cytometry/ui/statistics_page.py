"""The numbers that the laboratory reports, every population's counts, and what the report holds."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Table
from medseg_gui.core.settings import Setting
from medseg_gui.core.typed_numbers import read_typed
from medseg_gui.modalities.cytometry.gating.gates import ROOT
from medseg_gui.modalities.cytometry.gating.populations import lineage
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Statistic
from medseg_gui.modalities.cytometry.measures import KINDS
from medseg_gui.modalities.cytometry.report import content, numbers
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.commands import Keys, Selection, TakesKeys
from medseg_gui.widgets.forms.dialog_frame import MARGIN, Question
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.forms.table_view import TableView
from medseg_gui.widgets.parts import STRETCH, button, column, label, row

_INVITATION = "Add the numbers that your report begins with, each with its reference range."
_LIMITS = Setting("Low", "", kind=float), Setting("High", "", kind=float)


class StatisticsPage(TakesKeys, QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, host, self._typing = editor, editor.host, object()
        self.numbers, self.populations = TableView(), TableView()
        self.medians = button("Add medians", lambda: host.set_settings(replace(host.settings, medians=True)))
        self._changes = [button("Edit…", self._edit), button("Remove", self._remove)]
        self._invitation = label(_INVITATION, "muted", wrap=True)
        self.title = QLineEdit(placeholderText="Title of the report")
        self.parts = {"report_plots": QCheckBox("Plots"), "report_populations": QCheckBox("Every population")}
        self.setLayout(
            column(
                row(
                    label("Reported", "heading"),
                    STRETCH,
                    button("Add…", lambda: self._ask(None)),
                    *self._changes,
                ),
                self._invitation,
                self.numbers,
                row(label("Populations", "heading"), STRETCH, self.medians),
                self.populations,
                row(label("Report", "heading"), self.title, *self.parts.values()),
            )
        )
        self.numbers.activated.connect(self._edit)
        self.title.textEdited.connect(
            lambda text: editor.lay_out("Change the title", self._typing, title=text)
        )
        for name, box in self.parts.items():
            box.clicked.connect(lambda on, name=name: editor.lay_out("Change the report", **{name: on}))

    def refresh(self) -> None:
        result = self._editor.result
        self.setEnabled(result is not None)
        self.numbers.show_table(numbers.table(result.numbers if result else (), rounded=True))
        self.populations.show_table(content.statistics(result) if result else Table("", (), ()))
        self.numbers.setVisible(bool(result and result.numbers))
        self._invitation.setVisible(self.numbers.isHidden())
        self.medians.setVisible(not self._editor.settings.medians)
        for each in self._changes:
            each.setEnabled(bool(result and result.numbers))
        if result:
            layout = self._editor.layout
            if self.title.text() != layout.title:
                self.title.setText(layout.title)
            for name, box in self.parts.items():
                box.setChecked(getattr(layout, name))

    def keys(self) -> Keys:
        return Selection.REMOVE.does(self._remove, when=self.numbers.hasFocus())

    def _edit(self) -> None:
        if (at := self.numbers.currentIndex().row()) >= 0:
            self._ask(at)

    def _remove(self) -> None:
        gone = {index.row() for index in self.numbers.selectionModel().selectedRows()}
        kept = (each for at, each in enumerate(self._editor.layout.statistics) if at not in gone)
        self._editor.lay_out("Remove a statistic", statistics=tuple(kept))

    def _ask(self, at: int | None) -> None:
        editor = self._editor
        every = list(editor.layout.statistics)
        place = len(every) if at is None else at

        def keep(statistic: Statistic) -> None:
            others = every[:place] + every[place + 1 :]
            if any(
                (each.name, KINDS[each.kind][1]) == (statistic.name, KINDS[statistic.kind][1])
                for each in others
            ):
                raise UserError("Another statistic has this name. Choose a new one.")
            editor.lay_out("Change the statistics", statistics=(*others[:place], statistic, *others[place:]))

        first = Statistic("", "percent", (editor.selected,)) if at is None else every[at]
        StatisticDialog(self, editor.tree, first, keep).open()


class StatisticDialog(Question):
    def __init__(
        self, parent: QWidget, tree: GateTree, first: Statistic, keep: Callable[[Statistic], None]
    ) -> None:
        super().__init__(parent, "Statistic", "Keep")
        self.setMinimumWidth(420)
        self._tree, self._first, self._keep = tree, first, keep
        self.kind, self.population, self.of, self.channel = (ComboBox() for _ in range(4))
        self.name, self._problem = QLineEdit(first.name), label(role="warning", wrap=True)
        self.limits = [QLineEdit("" if end is None else f"{end:.10g}") for end in (first.low, first.high)]
        for kind, (title, *_) in KINDS.items():
            self.kind.addItem(title, kind)
        for identity in tree.counts:
            self.population.addItem(tree.name(identity), identity)
        if len(first.populations) > 1 and set(first.populations) <= tree.counts.keys():
            self.population.addItem(
                " + ".join(map(tree.name, first.populations)), "\n".join(first.populations)
            )
        for channel in tree.sample.channels:
            self.channel.addItem(channel.title, channel.name)
        for choice, value in (
            (self.kind, first.kind),
            (self.population, "\n".join(first.populations)),
            (self.channel, first.channel and first.channel.channel),
        ):
            choice.setCurrentIndex(max(0, choice.findData(value)))
            choice.currentIndexChanged.connect(self._follow)
        self._form = QFormLayout()
        for text, field in (
            ("Kind", self.kind),
            ("Population", self.population),
            ("Of", self.of),
            ("Channel", self.channel),
            ("Name", self.name),
        ):
            self._form.addRow(text, field)
        self._form.addRow("Reference range", row(self.limits[0], label("to"), self.limits[1]))
        self._problem.hide()
        self.setLayout(column(self._form, self._problem, self.footer(), margin=MARGIN))
        self.of.currentIndexChanged.connect(self._suggest_name)
        self._follow()

    def accept(self) -> None:
        try:
            low, high = (
                read_typed(box.text(), limit) if box.text().strip() else None
                for box, limit in zip(self.limits, _LIMITS, strict=True)
            )
            if low is not None and high is not None and low > high:
                raise UserError("The reference range must start below its end.")
            kind = self.kind.currentData()
            self._keep(
                Statistic(
                    self.name.text().strip() or self.name.placeholderText(),
                    kind,
                    tuple(self.population.currentData().split("\n")),
                    self.of.currentData() if kind in ("percent", "ratio") else ROOT,
                    self._tree.panel.dimension(self.channel.currentData())
                    if kind in ("median", "cv")
                    else None,
                    low,
                    high,
                )
            )
        except UserError as error:
            self._problem.setText(str(error))
            self._problem.show()
            return
        super().accept()

    def _follow(self) -> None:
        tree, kind, before = self._tree, self.kind.currentData(), self.of.currentData()
        ancestors = lineage(tree.populations, self.population.currentData().split("\n")[0])[1:] or [ROOT]
        self.of.clear()
        for identity in ancestors if kind == "percent" else tree.counts:
            self.of.addItem(tree.name(identity), identity)
        wanted = before if before is not None else self._first.of if self._first.name else ancestors[0]
        self.of.setCurrentIndex(max(0, self.of.findData(wanted)))
        self._form.setRowVisible(self.of, kind in ("percent", "ratio"))
        self._form.setRowVisible(self.channel, kind in ("median", "cv"))
        self._suggest_name()

    def _suggest_name(self) -> None:
        own, other, channel = (each.currentText() for each in (self.population, self.of, self.channel))
        marker = channel.partition(" · ")[0]
        names = {
            "percent": f"{own} of {other}",
            "ratio": f"{own}:{other}",
            "median": f"{own} median {marker}",
            "cv": f"{own} CV of {marker}",
        }
        self.name.setPlaceholderText(names.get(self.kind.currentData(), own))
