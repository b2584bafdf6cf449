"""The tree of populations, with live counts."""

from dataclasses import replace
from functools import lru_cache, partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QColorDialog,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from medseg_gui.core.report import format_cell
from medseg_gui.modalities.cytometry.gating.adjustments import BY_HAND
from medseg_gui.modalities.cytometry.gating.gates import ROOT
from medseg_gui.modalities.cytometry.gating.populations import UNGATED
from medseg_gui.modalities.cytometry.gating.tree import GateTree, restoring
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets.commands import (
    Keys,
    Selection,
    TakesKeys,
)
from medseg_gui.widgets.forms.table_view import Index
from medseg_gui.widgets.parts import tooltip

_ID = Qt.ItemDataRole.UserRole
_NUMBERS = range(1, 5)
_BESIDE_NAME = 26  # Pixels, for the swatch and the margins.
_STYLE = """
QTreeView { selection-background-color: transparent; }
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
        self.setWordWrap(True)
        self.setItemDelegateForColumn(0, _WrappedNames(self))
        self.setStyleSheet(_STYLE)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(30)
        self.setIconSize(QSize(9, 9))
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
            self._fit_names()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_names()

    def room_for_name(self, index: Index) -> int:
        depth = 0
        while (index := index.parent()).isValid():
            depth += 1
        return self.columnWidth(0) - depth * self.indentation() - _BESIDE_NAME

    def _fit_names(self) -> None:
        """Names wrap, and no word is cut: the share of all events gives way first, then the tree scrolls."""
        needed = max(
            (
                self.columnWidth(0)
                - self.room_for_name(self.indexFromItem(item))
                + self.fontMetrics().horizontalAdvance(word)
                for item in self.rows.values()
                for word in item.text(0).split()
            ),
            default=0,
        )
        for hidden in (False, True):
            self.setColumnHidden(3, hidden)
            if (room := self.viewport().width() - sum(map(self.columnWidth, _NUMBERS))) >= max(needed, 120):
                break
        if self.columnWidth(0) != max(room, needed):
            self.setColumnWidth(0, max(room, needed))
            self.scheduleDelayedItemsLayout()

    def keys(self) -> Keys:
        editor = self._editor
        return {
            **Selection.RENAME.does(
                lambda: self.editItem(self.rows[editor.selected], 0), when=editor.selected
            ),
            **Selection.REMOVE.does(lambda: editor.remove(self.chosen()), when=editor.result),
        }

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._editor.result:
            self.menu().popup(event.globalPos())

    def menu(self) -> QMenu:
        editor, chosen, identity = self._editor, self.chosen(), self._editor.selected
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if identity in editor.tree.counts:
            menu.addAction("New plot", partial(editor.add_plot, identity))
            menu.addAction("Export as FCS…", partial(editor.export_population, identity))
        if (restored := restoring(editor.annotations)) != editor.annotations:
            title = "Restore the imported and automatic gates"
            menu.addAction(title, partial(editor.change, title, restored))
        if editor.layout.closed:
            menu.addAction(
                "Show the closed plots", partial(editor.lay_out, "Show the closed plots", closed=())
            )
        if identity not in editor.tree.populations or not chosen:
            return menu
        menu.addAction("Rename", partial(self.editItem, self.rows[identity], 0))
        menu.addAction("Delete", partial(editor.remove, chosen))
        menu.addAction("Colour…", partial(self._choose_colour, identity))
        if (gate := editor.tree.populations[identity].gate).dimensions and not gate.is_automatic:
            follows = any(each.gate == identity for each in editor.layout.following)
            action = menu.addAction(
                "Follow the population from sample to sample", partial(editor.follow, identity, not follows)
            )
            action.setCheckable(True)
            action.setChecked(follows)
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

    def _choose_colour(self, identity: str) -> None:
        def keep(colour: QColor) -> None:
            colours = dict(self._editor.layout.colours) | {identity: colour.name()}
            self._editor.lay_out("Change a colour", colours=tuple(colours.items()))

        dialog = QColorDialog(QColor(self._editor.tree.populations[identity].colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(keep)
        dialog.open()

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
        adjusted = dict.fromkeys((gate.id for gate in self._editor.annotations.adjusted), BY_HAND) | dict(
            tree.adjustments
        )
        self.headerItem().setText(4, tree.imported.vendor)
        self.setColumnHidden(4, not tree.imported.counts)
        for identity, each in tree.populations.items():
            item, style = self.rows[identity], self.font()
            style.setItalic(identity in adjusted)
            item.setFont(0, style)
            item.setText(4, format_cell(tree.imported.counts.get(identity)))
            note = each.problem or (f"for this sample, {adjusted[identity]}" if identity in adjusted else "")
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

    def chosen(self) -> list[str]:
        return [identity for item in self.selectedItems() if (identity := item.data(0, _ID))]

    def _choose(self) -> None:
        self._editor.select(next(reversed(self.chosen()), ROOT))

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


class _WrappedNames(QStyledItemDelegate):
    def __init__(self, tree: GateTreeView) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        room = self._tree.room_for_name(index)
        text = self._tree.fontMetrics().boundingRect(0, 0, room, 0, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(room, text.height() + 6)


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


@lru_cache(maxsize=16)
def swatch(colour: str) -> QIcon:
    square = QPixmap(9, 9)
    square.fill(QColor(colour))
    return QIcon(square)
