"""The tree of populations, with live counts."""

from dataclasses import replace
from functools import lru_cache, partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from medseg_gui.core.report import format_cell
from medseg_gui.modalities.cytometry.gating.gates import ROOT
from medseg_gui.modalities.cytometry.gating.populations import UNGATED
from medseg_gui.modalities.cytometry.gating.tree import GateTree, restoring
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.commands import (
    Keys,
    Selection,
    TakesKeys,
)
from medseg_gui.widgets.parts import tooltip

_ID = Qt.ItemDataRole.UserRole
_NUMBERS = range(1, 5)
_STYLE = """
QTreeView::branch { background: transparent; }
QTreeView::item { padding: 2px 0; }
QHeaderView::section { padding: 3px 1px; }
"""


class GateTreeView(TakesKeys, QTreeWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.rows: dict[str, QTreeWidgetItem] = {}
        self._structure: object = None
        self.setHeaderLabels(["Population", "Count", "% par.", "% tot.", ""])
        for index, text in ((2, "Percentage of the parent"), (3, "Percentage of all events")):
            self.headerItem().setToolTip(index, text)
        self.setAccessibleName("Populations")
        self.setIndentation(6)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setUniformRowHeights(True)
        self.setStyleSheet(_STYLE)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(30)
        self.setIconSize(QSize(9, 9))
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemSelectionChanged.connect(self._choose)
        self.itemActivated.connect(lambda item: editor.open_child_plot(item.data(0, _ID)))
        self.itemChanged.connect(self._rename)
        editor.previewed.connect(self._show_counts)
        editor.selection_changed.connect(self._show_selection)

    def show_tree(self, tree: GateTree | None) -> None:
        structure = tree and [(p.gate.id, p.gate.parent, p.path, p.colour) for p in tree.populations.values()]
        with QSignalBlocker(self):
            if structure != self._structure:
                self._structure, self.rows = structure, {}
                self.clear()
                for identity in (ROOT, *tree.populations) if tree else ():
                    assert tree is not None
                    self._add_row(tree, identity)
                self.expandAll()
            if tree:
                self._show_details(tree)
        if tree:
            self._show_counts(tree)
            self._show_selection()
            for index in _NUMBERS:
                self.resizeColumnToContents(index)

    def keys(self) -> Keys:
        editor = self._editor
        return {
            **Selection.RENAME.does(
                lambda: self.editItem(self.rows[editor.selected], 0), when=editor.selected
            ),
            **Selection.REMOVE.does(lambda: editor.remove(self._chosen()), when=editor.result),
        }

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._editor.result:
            self.menu().popup(event.globalPos())

    def menu(self) -> QMenu:
        editor, chosen, identity = self._editor, self._chosen(), self._editor.selected
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if identity in editor.tree.counts:
            menu.addAction("New plot", partial(editor.add_plot, identity))
            menu.addAction("Export as FCS…", partial(editor.export_population, identity))
        if (restored := restoring(editor.annotations)) != editor.annotations:
            title = "Restore the imported and automatic gates"
            menu.addAction(title, partial(editor.change, title, restored))
        if identity not in editor.tree.populations or not chosen:
            return menu
        menu.addAction("Rename", partial(self.editItem, self.rows[identity], 0))
        menu.addAction("Delete", partial(editor.remove, chosen))
        path = editor.tree.populations[identity].path
        menu.addAction(
            "Use as the manual MRD gate",
            lambda: editor.host.set_settings(replace(editor.host.settings, target=path)),
        )
        if any(gate.id == identity for gate in editor.annotations.adjusted):
            menu.addAction("Drop this sample's adjustment", partial(editor.revert, identity))
            menu.addAction("Use this shape for all samples", partial(editor.share, identity))
        menu.addSeparator()
        for operator, title in (
            ("and", "In all of these (AND)"),
            ("or", "In any of these (OR)"),
            ("not", "Outside (NOT)"),
        ):
            action = menu.addAction(title, partial(editor.combine, operator, chosen))
            action.setEnabled(operator == "not" or len(chosen) > 1)
        return menu

    def _add_row(self, tree: GateTree, identity: str) -> None:
        population = tree.populations.get(identity)
        parent = self.rows.get(population.gate.parent) if population else None
        item = self.rows[identity] = QTreeWidgetItem(
            parent or self.invisibleRootItem(), [tree.name(identity)]
        )
        item.setData(0, _ID, identity)
        item.setIcon(0, swatch(population.colour if population else UNGATED))
        if population:
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for index in _NUMBERS:
            item.setTextAlignment(index, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def _show_details(self, tree: GateTree) -> None:
        adjusted = {gate.id for gate in self._editor.annotations.adjusted}
        self.headerItem().setText(4, tree.imported.vendor)
        self.setColumnHidden(4, not tree.imported.counts)
        for identity, each in tree.populations.items():
            item, style = self.rows[identity], self.font()
            style.setItalic(identity in adjusted)
            item.setFont(0, style)
            item.setText(4, format_cell(tree.imported.counts.get(identity)))
            note = each.problem or ("adjusted for this sample" if identity in adjusted else "")
            item.setToolTip(0, tooltip(f"{each.path}: {note}" if note else each.path))

    def _show_counts(self, tree: GateTree) -> None:
        """A preview's counts are scaled up, and marked as estimates where they have changed."""
        exact = self._editor.tree
        factor = len(exact.sample) / len(tree.sample)
        with QSignalBlocker(self):
            for identity, item in self.rows.items():
                new, old = tree.populations.get(identity), exact.populations.get(identity)
                if tree is not exact and (not new or not old or new.step == old.step):
                    continue
                count = tree.counts.get(identity)
                item.setText(
                    1, "–" if count is None else f"{'≈' if factor > 1 else ''}{round(count * factor):,}"
                )
                item.setText(2, _percent(tree.percent(identity) if identity else None))
                item.setText(3, _percent(tree.percent(identity, of=ROOT)))

    def _chosen(self) -> list[str]:
        return [identity for item in self.selectedItems() if (identity := item.data(0, _ID))]

    def _choose(self) -> None:
        self._editor.select(next(reversed(self._chosen()), ROOT))

    def _show_selection(self) -> None:
        if (item := self.rows.get(self._editor.selected)) and not item.isSelected():
            with QSignalBlocker(self):
                self.setCurrentItem(item)

    def _rename(self, item: QTreeWidgetItem) -> None:
        identity, name = item.data(0, _ID), item.text(0).strip()
        if not name:
            with QSignalBlocker(self):
                item.setText(0, self._editor.tree.name(identity))
        elif name != self._editor.tree.name(identity):
            self._editor.rename(identity, name)


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


@lru_cache(maxsize=16)
def swatch(colour: str) -> QIcon:
    square = QPixmap(9, 9)
    square.fill(QColor(colour))
    return QIcon(square)
