"""The linked plots. In a drag the dependent ones follow on a part of the events, then exactly."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from medseg_gui.core.arrays import Array
from medseg_gui.core.figure import DISPUTED, Boxes, Layer
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cytometry.gating import scales
from medseg_gui.modalities.cytometry.gating.gates import STEADY, Gate, Plot, Point
from medseg_gui.modalities.cytometry.gating.populations import lineage
from medseg_gui.modalities.cytometry.gating.tree import GateTree, with_siblings
from medseg_gui.modalities.cytometry.layout import Span
from medseg_gui.modalities.cytometry.pipeline import unstable_flow
from medseg_gui.modalities.cytometry.plots import figures, outlines
from medseg_gui.modalities.cytometry.plots.figures import Colouring
from medseg_gui.modalities.cytometry.plots.sheet import WHOLE, Placed, axis_title, is_time, sheet_of
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.modalities.cytometry.ui.plot_view import PlotView
from medseg_gui.widgets import theme
from medseg_gui.widgets.parts import STRETCH, column, scrolling

_LEAST_WIDTH, PLOT_WIDTHS = 170, (170, 320, 700)
"""A plot's least, first and greatest size."""
_AXIS_ROOM = 55
_SLOW_EVENTS = 300_000
_LAYOUT_MILLISECONDS = 60  # A new plot has no place to scroll to until the sheet has grown.

Drawn = tuple[GateTree, list[tuple[Placed, list[Layer]]]]


class SheetView(QWidget):
    active_changed = Signal()
    tool_used = Signal()
    resized = Signal()
    """The plots need drawing again."""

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
        self._enlarged: Plot | None = None
        self._plot_width, self._unseen_gate = PLOT_WIDTHS[1], ""
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._area = scrolling(column(self._grid, STRETCH))
        self._area.setMinimumWidth(_LEAST_WIDTH)
        self.setLayout(column(self._area))
        editor.plot_wanted.connect(self._turn_to)
        editor.selection_changed.connect(self._follow_selection)

    def draw(
        self,
        colour: Callable[[GateTree], Colouring],
        leading: Callable[[GateTree], Sequence[Plot]] = lambda _: (),
    ) -> None:
        result, self._colour = self._editor.result, colour
        on_dark = theme.is_dark()
        if result is None:
            self._dragged = []
            self._resize_to(0)
            return

        enlarged, side = self._enlarged, self._cells_across()

        def drawn(tree: GateTree, progress: Progress) -> Drawn:
            colouring, plots = colour(tree), sheet_of(tree, result.annotations, leading(tree))
            alone = any(placed.plot == enlarged for placed in plots)

            def events(placed: Placed) -> list[Layer]:
                if alone and placed.plot != enlarged:
                    return []
                return [
                    *figures.event_layers(placed, colouring, on_dark, side),
                    *_proposal(placed, result.tree),
                ]

            return tree, [(placed, events(placed)) for placed in progress.each(plots)]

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

    @property
    def is_enlarged(self) -> bool:
        return self._enlarged is not None

    def enlarge(self, wanted: bool) -> None:
        """The active plot fills the page."""
        self._enlarged = self.active.placed.plot if wanted and self.active else None
        self._arrange()
        if self.active:
            self._turn_to(self.active.placed.plot)
            self.active.setFocus()
        self.resized.emit()

    def size_plots(self, width: int) -> None:
        self._plot_width = width
        self._arrange()
        self.resized.emit()

    def move_plot(self, places: int) -> None:
        if self.active and places and self._editor.result:
            plots, at = [view.placed.plot for view in self.views], self.views.index(self.active)
            plots.insert(max(0, at + places), moved := plots.pop(at))
            self._editor.lay_out("Move a plot", order=tuple(plots))
            self._wanted = moved

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show(self, tree: GateTree, plots: list[tuple[Placed, list[Layer]]]) -> None:
        self._shown = tree
        for placed, _ in plots[len(self.views) :]:
            self.views.append(self._new_view(placed))
        for view, (placed, events) in zip(self.views, plots, strict=False):
            view.show_plot(placed, figures.framed(placed, tree, ()))
            _show_layers(view, events, tree)
        if self._enlarged and all(placed.plot != self._enlarged for placed, _ in plots):
            self._enlarged = self._wanted if any(placed.plot == self._wanted for placed, _ in plots) else None
        self._resize_to(len(plots))
        self.active = next((view for view in self.views if view.enlarged), self.active)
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

    @property
    def _wanted_width(self) -> int:
        """A review is of many plots at a glance."""
        return self._plot_width * 2 // 3 if self._editor.reviewing else self._plot_width

    def _arrange(self) -> None:
        room = self.width() - 12
        columns = max(1, round(room / self._wanted_width))
        columns = max(1, min(columns, room // _LEAST_WIDTH))
        size = QSize(room // columns - 2, min(room // columns, max(self.height() - 4, _LEAST_WIDTH)))
        for index, view in enumerate(self.views):
            view.enlarged = view.placed.plot == self._enlarged
            view.setFixedSize(QSize(self.width() - 4, self.height() - 4) if view.enlarged else size)
            if columns != self._columns or self._grid.indexOf(view) < 0:
                self._grid.addWidget(view, *divmod(index, columns))
            view.setVisible(view.enlarged or self._enlarged is None)
        self._columns = columns

    def _cells_across(self) -> int:
        """So that one event is a dot of about two pixels."""
        width = min(self.width(), self.height()) if self._enlarged else self._wanted_width
        return min(max((width - _AXIS_ROOM) * 3 // 5, 100), 420)

    def _carry(self, view: PlotView, to: QPoint) -> None:
        under = (
            each for each in self.views if each.isVisible() and each.rect().contains(each.mapFromGlobal(to))
        )
        if target := next(under, None):
            self.move_plot(self.views.index(target) - self.views.index(view))

    def _zoom(self, view: PlotView, spans: tuple[Span, Span]) -> None:
        if self._editor.result:
            ends = (
                scales.inverse(scale, span).tolist()
                for scale, span in zip(view.placed.scales, spans, strict=False)
            )
            self._editor.zoom(
                view.placed, None if spans == WHOLE else [(low, high) for low, high in ends], view
            )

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
        view.left.connect(partial(self._editor.host.point_at, ""))
        view.zoomed.connect(partial(self._zoom, view))
        view.enlarging.connect(lambda: self.enlarge(not self.is_enlarged))
        view.carried.connect(partial(self._carry, view))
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
            if self._enlarged not in (None, plot):
                self.enlarge(True)
            QTimer.singleShot(_LAYOUT_MILLISECONDS, view, lambda: self._area.ensureWidgetVisible(view))

    def _follow_selection(self) -> None:
        self._unseen_gate = "" if self._editor.reviewing else self._editor.selected
        self._show_selection()

    def _show_selection(self) -> None:
        if holding := next((view for view in self.views if self._unseen_gate in view.gates), None):
            self._unseen_gate = ""
            if holding is not self.active or holding.visibleRegion().isEmpty():
                self._turn_to(holding.placed.plot)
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
                events = view.events
            elif (
                changed & set(lineage(before, placed.plot.population)) and not view.visibleRegion().isEmpty()
            ):
                events = figures.event_layers(placed, colouring, theme.is_dark(), self._cells_across())
            else:
                continue
            _show_layers(view, events, tree)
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
                f"{axis_title(self._shown.sample, axis)}: {_rounded(scales.inverse(axis.scale, place))}"
                for axis, place in zip(view.placed.axes, places, strict=False)
            )
            self._editor.host.point_at(",  ".join(parts))

    def _extend_menu(self, view: PlotView, menu: QMenu) -> None:
        plot = view.placed.plot
        menu.addSeparator()
        menu.addAction("New plot of this population", lambda: self._editor.add_plot(plot.population))
        menu.addAction("Show the sheet" if self.is_enlarged else "Enlarge", view.enlarging.emit)
        menu.addAction("Zoom out", lambda: self._zoom(view, WHOLE)).setEnabled(view.placed.spans != WHOLE)
        menu.addAction("Move earlier", lambda: self.move_plot(-1))
        menu.addAction("Move later", lambda: self.move_plot(1))
        menu.addAction("Close plot", lambda: self._editor.close_plot(plot))


def _show_layers(view: PlotView, events: Sequence[Layer], tree: GateTree) -> None:
    gates = {key: tree.populations[key].gate for key in view.placed.gates}
    view.show_layers(events, figures.gate_layers(view.placed, tree), gates)


def _proposal(placed: Placed, tree: GateTree) -> list[Layer]:
    """On a plot of time, the stretches that the time gate would drop."""
    if STEADY in tree.counts or not is_time(tree.sample, placed.axes[0]):
        return []
    ends = scales.forward(placed.scales[0], unstable_flow(tree.sample).stretches).reshape(-1, 2)
    return [Boxes(ends[:, 0], ends[:, 1], [0] * len(ends), [1] * len(ends), DISPUTED, opacity=0.35)]


def _rounded(value: Array) -> str:
    return format(float(value), ",.0f" if abs(value) >= 1000 else ".4g")
