"""The active plot across samples or populations: overlaid, or side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.figure import Figure, Line
from medseg_gui.core.labels import distinct_names
from medseg_gui.core.progress import Progress
from medseg_gui.core.runner import Runner
from medseg_gui.modalities.cytometry.gating.populations import COLOURS, UNGATED, Misfit
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.plots import comparison, figures
from medseg_gui.modalities.cytometry.plots.sheet import Placed, axis_title, sheet_of
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.widgets import theme
from medseg_gui.widgets.forms.setting_controls import ComboBox
from medseg_gui.widgets.parts import STRETCH, clear, column, label, row, scrolling
from medseg_gui.widgets.plots.figure_view import FigureView

MODES = ("Samples side by side", "Samples overlaid", "Populations overlaid")
_PLOT_WIDTH = 225
_MOST_KEYED = 12

Compared = tuple[list[Figure], list[str]]
"""The figures, and why any sample is left out."""


class OverlayPage(QWidget):
    def __init__(self, editor: Editor, chosen: Callable[[], Sequence[str]]) -> None:
        """`chosen` gives the populations that are selected in the tree."""
        super().__init__()
        self._editor, self._chosen = editor, chosen
        self._plots: list[Placed] = []
        self._asked: object = None
        self.views: list[FigureView] = []
        self.plot, self.mode, self._note = ComboBox(), ComboBox(), label(role="muted", wrap=True)
        self.mode.addItems(MODES)
        for choice, name in ((self.plot, "Plot"), (self.mode, "Comparison")):
            choice.setAccessibleName(name)
            choice.activated.connect(lambda: self.refresh())
        self._grid = QGridLayout()
        line = row(self.plot, self.mode)
        line.setStretch(0, 3)
        line.setStretch(1, 2)
        self._area = scrolling(column(self._grid, STRETCH))
        self.setLayout(column(line, self._note, self._area))

    def refresh(self, first: Placed | None = None) -> None:
        """`first` is the plot to turn to."""
        editor = self._editor
        if (result := editor.result) is None:
            return
        tree, at = result.tree, self.plot.currentIndex()
        self._plots = sheet_of(tree, result.annotations)
        self.plot.clear()
        for each in self._plots:
            axes = " against ".join(axis_title(tree.sample, axis) for axis in reversed(each.axes))
            self.plot.addItem(f"{tree.name(each.plot.population)}: {axes}")
        at = next((n for n, each in enumerate(self._plots) if first and each.plot == first.plot), at)
        self.plot.setCurrentIndex(at := min(max(at, 0), len(self._plots) - 1))
        if at < 0:
            self._show(([], ["Open a plot under Gates first."]))
            return
        placed, mode = self._plots[at], self.mode.currentText()
        if mode == MODES[2]:
            work = partial(_populations, placed, tree, tuple(self._chosen()))
        else:
            work = partial(_samples, placed, tree, editor.host.runner, mode == MODES[1])
        if (
            asked := (editor.host.revision, tree, placed, mode, tuple(self._chosen()), theme.current())
        ) != self._asked:
            self._asked = asked
            editor.host.run("Comparing", work, self._show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show(self, compared: Compared) -> None:
        clear(self._grid)
        self.views = [FigureView(figure, zoomable=False) for figure in compared[0]]
        self._note.setText(" ".join(compared[1][:3]))
        self._note.setVisible(bool(compared[1]))
        self._arrange()

    def _arrange(self) -> None:
        room = self.width() - 20
        columns = max(1, min(len(self.views), room // _PLOT_WIDTH))
        for index, view in enumerate(self.views):
            view.setFixedSize(room // columns - 4, min(room // columns, max(self.height() - 70, 200)))
            self._grid.addWidget(view, *divmod(index, columns))


def _populations(placed: Placed, tree: GateTree, chosen: Sequence[str], progress: Progress) -> Compared:
    """Those selected, or else the plot's own and its children."""
    own = placed.plot.population
    children = [key for key, each in tree.populations.items() if each.gate.parent == own]
    lines = [
        comparison.trace(
            comparison.for_sample(placed, tree, key),
            tree,
            tree.name(key),
            tree.populations[key].colour if key else UNGATED,
        )
        for key in progress.each(list(chosen) if len(chosen) > 1 else [own, *children])
        if tree.counts.get(key)
    ]
    hint = [] if len(chosen) > 1 else ["To choose others, select them in the tree with Ctrl."]
    return [replace(figures.framed(placed, tree, lines), title="")], hint


def _samples(
    placed: Placed, shown: GateTree, runner: Runner[Settings, Annotations], overlaid: bool, progress: Progress
) -> Compared:
    on_dark, sources = theme.is_dark(), runner.study.sources
    names = distinct_names([source.path for source in sources], whole=True)
    lines: list[Line] = []
    plots, problems = [], []
    for number, source in enumerate(progress.each(sources, "Comparing")):
        name = runner.label(source)
        quietly = Progress(cancelled=progress.cancelled)
        try:
            with runner.loaded(source, quietly) as data:
                tree = runner.analyse(source, data, quietly).tree
                own = comparison.for_sample(placed, tree, placed.plot.population)
                if overlaid:
                    lines.append(comparison.trace(own, tree, name, COLOURS[number % len(COLOURS)]))
                else:
                    figure = figures.figure(
                        own, figures.Colouring.by_population(tree), on_dark, _PLOT_WIDTH // 2
                    )
                    plots.append(replace(figure, title=name))
        except (Misfit, UserError, OSError) as reason:
            problems.append(f"{names[source.path]} is left out: {str(reason).rstrip('.')}.")
    # A figure can be saved, so it has labels only. The key to the files stays on screen.
    key = ", ".join(f"{runner.label(source)} is {names[source.path]}" for source in sources[:_MOST_KEYED])
    return [figures.framed(placed, shown, lines)] if overlaid else plots, [*problems[:2], f"{key}."]
