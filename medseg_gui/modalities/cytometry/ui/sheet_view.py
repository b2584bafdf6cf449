"""The linked plots. In a drag the dependent ones follow on a part of the events, then exactly."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from medseg_gui.core.figure import Figure, Layer, Line, Text
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.gating import scales
from medseg_gui.modalities.cytometry.gating.gates import Gate, Plot, Point
from medseg_gui.modalities.cytometry.gating.populations import lineage
from medseg_gui.modalities.cytometry.gating.tree import GateTree, with_siblings
from medseg_gui.modalities.cytometry.plots import figures, outlines
from medseg_gui.modalities.cytometry.plots.figures import Colouring
from medseg_gui.modalities.cytometry.plots.sheet import Placed, axis_title, sheet_of
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.modalities.cytometry.ui.plot_view import PlotView
from medseg_gui.widgets import theme
from medseg_gui.widgets.parts import STRETCH, column, scrolling

_LEAST_WIDTH = 215
_SLOW_EVENTS = 300_000
_LAYOUT_MILLISECONDS = 60  # A new plot has no place to scroll to until the sheet has grown.

Drawn = tuple[GateTree, list[tuple[Placed, Figure]]]


class SheetView(QWidget):
    active_changed = Signal()
    tool_used = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.views: list[PlotView] = []
        self.active: PlotView | None = None
        self._tool, self._columns = "", 0
        self._colour: Callable[[GateTree], Colouring] = Colouring.by_population
        self._shown: GateTree | None = None
        self._dragged: list[Gate] = []
        self._wanted: Plot | None = None
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._area = scrolling(column(self._grid, STRETCH))
        self._area.setMinimumWidth(_LEAST_WIDTH)
        self.setLayout(column(self._area))
        editor.plot_wanted.connect(self._turn_to)
        editor.selection_changed.connect(self._show_selection)

    def draw(
        self,
        colour: Callable[[GateTree], Colouring],
        leading: Callable[[GateTree], Sequence[Plot]] = lambda _: (),
    ) -> None:
        result, self._colour = self._editor.result, colour
        on_dark = theme.current() is theme.DARK
        if result is None:
            self._dragged = []
            self._resize_to(0)
            return

        def drawn(tree: GateTree, progress: Progress) -> Drawn:
            colouring, plots = colour(tree), sheet_of(tree, result.annotations, leading(tree))
            return tree, [
                (placed, figures.figure(placed, colouring, on_dark)) for placed in progress.each(plots)
            ]

        def work(progress: Progress) -> Drawn:
            if len(result.tree.sample) > _SLOW_EVENTS and not self.views:
                progress.partial(lambda: drawn(result.tree.previewed([]), progress))
            return drawn(result.tree, progress)

        def show(plots: Drawn) -> None:
            current = self._editor.result
            if current and current.tree.sample is result.tree.sample and not self._dragged:
                self._show(*plots)

        self._editor.host.run("", work, show, show)

    def use(self, tool: str) -> None:
        self._tool = tool
        for view in self.views:
            view.use(tool)
        if tool and self.active:
            self.active.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show(self, tree: GateTree, plots: list[tuple[Placed, Figure]]) -> None:
        self._shown = tree
        for placed, _ in plots[len(self.views) :]:
            self.views.append(self._new_view(placed))
        self._resize_to(len(plots))
        for view, (placed, figure) in zip(self.views, plots, strict=True):
            view.show_plot(placed, figure, {key: tree.populations[key].gate for key in placed.gates})
        self._show_selection()
        if self._wanted:
            self._turn_to(self._wanted)
        self._activate(self.active or next(iter(self.views), None))

    def _resize_to(self, count: int) -> None:
        for view in self.views[count:]:
            view.hide()
            view.deleteLater()
        del self.views[count:]
        if self.active not in self.views:
            self._activate(None)
        self._arrange()

    def _arrange(self) -> None:
        room = self.width() - 12
        columns = max(1, min(room // _LEAST_WIDTH, max(3, (len(self.views) + 1) // 2)))
        for index, view in enumerate(self.views):
            view.setFixedSize(room // columns - 2, room // columns)
            if columns != self._columns or self._grid.indexOf(view) < 0:
                self._grid.addWidget(view, *divmod(index, columns))
        self._columns = columns

    def _new_view(self, placed: Placed) -> PlotView:
        view = PlotView(placed)
        view.use(self._tool)
        view.activated.connect(partial(self._activate, view))
        view.picked.connect(self._editor.select)
        view.opened.connect(self._editor.open_child_plot)
        view.drawn.connect(partial(self._add_gate, view))
        view.dragged.connect(partial(self._drag, view))
        view.released.connect(partial(self._release, view))
        view.reshaped.connect(lambda gate: self._editor.reshape([gate]))
        view.hovered.connect(partial(self._point_at, view))
        view.menu_opening.connect(partial(self._extend_menu, view))
        return view

    def _activate(self, chosen: PlotView | None) -> None:
        self.active = chosen
        for view in self.views:
            view.active = view is chosen
            view.update()
        self.active_changed.emit()

    def _turn_to(self, plot: Plot) -> None:
        view = next((view for view in self.views if view.placed.plot == plot), None)
        self._wanted = None if view else plot
        if view:
            self._activate(view)
            QTimer.singleShot(_LAYOUT_MILLISECONDS, view, lambda: self._area.ensureWidgetVisible(view))

    def _show_selection(self) -> None:
        for view in self.views:
            view.selected = self._editor.selected
            view.update()

    def _add_gate(self, view: PlotView, points: Sequence[Point]) -> None:
        self._editor.draw(view.placed, self._tool, points)
        self.tool_used.emit()

    def _drag(self, view: PlotView, handle: int | None, start: Point, end: Point) -> None:
        if self._shown and view.selected in self._shown.populations:
            gates = with_siblings(self._shown, view.selected)
            self._dragged = outlines.dragged(gates, view.placed.scales, handle, start, end)
            self._follow(view, self._shown.previewed(self._dragged))

    def _follow(self, source: PlotView, tree: GateTree) -> None:
        """Repaint the plot that holds the dragged gate, and the visible plots of what depends on it."""
        assert self._shown is not None
        colouring, before = self._colour(tree), self._shown.populations
        changed = {key for key, each in tree.populations.items() if each.step != before[key].step}
        for view in self.views:
            placed = view.placed
            if view is source:
                events: list[Layer] = [layer for layer in view.layers if not isinstance(layer, Line | Text)]
            elif (
                changed & set(lineage(before, placed.plot.population)) and not view.visibleRegion().isEmpty()
            ):
                events = figures.event_layers(placed, colouring, theme.current() is theme.DARK)
            else:
                continue
            gates = {key: tree.populations[key].gate for key in placed.gates}
            view.show_layers([*events, *figures.gate_layers(placed, tree)], gates)
        self._editor.previewed.emit(tree)

    def _release(self, view: PlotView, counts: bool) -> None:
        gates, self._dragged = self._dragged, []
        if counts and gates and self._shown:
            self._shown = self._shown.previewed(gates)  # The next drag may start before the result comes.
            self._editor.reshape(gates)
        else:
            self._editor.selection_changed.emit()

    def _point_at(self, view: PlotView, *places: float) -> None:
        if self._shown:
            parts = (
                f"{axis_title(self._shown.sample, axis)}: {float(scales.inverse(axis.scale, place)):,.5g}"
                for axis, place in zip(view.placed.axes, places, strict=False)
            )
            self._editor.host.point_at(",  ".join(parts))

    def _extend_menu(self, view: PlotView, menu: QMenu) -> None:
        plot = view.placed.plot
        menu.addSeparator()
        menu.addAction("New plot of this population", lambda: self._editor.add_plot(plot.population))
        menu.addAction("Close plot", lambda: self._editor.change_plot(plot, None)).setEnabled(not view.gates)
