"""The sheet with its tools, and the pages beside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import get_args

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QMenu, QStackedWidget, QToolButton, QWidget

from medseg_gui.core.report import Report
from medseg_gui.modalities.cytometry.exchange.gatingml_writer import write_gatingml
from medseg_gui.modalities.cytometry.gating.gates import ROOT
from medseg_gui.modalities.cytometry.gating.tree import GateTree
from medseg_gui.modalities.cytometry.layout import Style
from medseg_gui.modalities.cytometry.mrd import manual_comparison
from medseg_gui.modalities.cytometry.mrd.backdrops import backdrops
from medseg_gui.modalities.cytometry.plots.figures import Colouring
from medseg_gui.modalities.cytometry.readers import EventFile
from medseg_gui.modalities.cytometry.report import content
from medseg_gui.modalities.cytometry.result import Result
from medseg_gui.modalities.cytometry.settings import Annotations, Settings
from medseg_gui.modalities.cytometry.ui import CytometryHost
from medseg_gui.modalities.cytometry.ui.axis_bar import AxisControls
from medseg_gui.modalities.cytometry.ui.editor import Editor
from medseg_gui.modalities.cytometry.ui.gate_tree import GateTreeView
from medseg_gui.modalities.cytometry.ui.library_page import LibraryPage
from medseg_gui.modalities.cytometry.ui.matrix_editor import MatrixEditor
from medseg_gui.modalities.cytometry.ui.offers import Offers
from medseg_gui.modalities.cytometry.ui.overlay_page import OverlayPage
from medseg_gui.modalities.cytometry.ui.review_panel import ReviewPanel
from medseg_gui.modalities.cytometry.ui.samples_page import SamplesPage
from medseg_gui.modalities.cytometry.ui.sheet_view import PLOT_WIDTHS, SheetView
from medseg_gui.modalities.cytometry.ui.statistics_page import StatisticsPage
from medseg_gui.modalities.cytometry.ui.template_menu import TemplateMenu
from medseg_gui.modalities.cytometry.ui.vendor_gates import VendorGates
from medseg_gui.widgets import theme
from medseg_gui.widgets.commands import (
    Cytometry,
    Keys,
    Selection,
)
from medseg_gui.widgets.forms.setting_controls import ComboBox, Slider
from medseg_gui.widgets.parts import (
    STRETCH,
    IconButton,
    column,
    holder,
    page_bar,
    row,
    tooltip,
)
from medseg_gui.widgets.view import ModalityView

_PAGES = ("Gates", "Review", "Compare", "Compensation", "Statistics", "Samples", "Library")
_TOOLS = {
    "polygon": ("vector-polygon", "Polygon (P): click the corners; double-click or Enter closes."),
    "rectangle": ("vector-rectangle", "Rectangle (R): drag from corner to corner."),
    "ellipse": ("vector-ellipse", "Ellipse (E): drag across it, then turn it by a handle."),
    "range": ("arrow-expand-horizontal", "Range (I): drag along the x axis."),
    "quadrant": ("border-inside", "Quadrants (Q): click where they meet."),
}
_ROOMY = 560  # Pixels of width from which the toolbar has room for a title.


class View(ModalityView[EventFile, Settings, Annotations, Result]):
    side_width = 330

    def __init__(self, host: CytometryHost) -> None:
        super().__init__(host)
        self.editor = editor = Editor(host, self)
        self.sheet, self.tree, self.matrix = SheetView(editor), GateTreeView(editor), MatrixEditor(editor)
        self.axes = AxisControls(editor, 0), AxisControls(editor, 1)
        self.statistics, self.samples = StatisticsPage(editor), SamplesPage(host)
        self.compare = OverlayPage(editor, self.tree.chosen)
        self.review, self.library = ReviewPanel(editor), LibraryPage(editor)
        self._vendor_gates = VendorGates(host)
        self._offers = Offers(host)
        self.pages = page_bar(_PAGES)
        self.tools = {name: IconButton(*look, checkable=True) for name, look in _TOOLS.items()}
        for name, tool in self.tools.items():
            tool.clicked.connect(lambda checked, name=name: self._use(name if checked else ""))
        self.review.hide()  # Before the layout sees it, or the window grows to hold it too.
        self._axis_bar = holder(column(*self.axes, spacing=2))
        self._stack = QStackedWidget()
        plots = column(self._toolbar(), spacing=4)
        plots.addWidget(self.sheet, 1)
        plots.addLayout(column(self._axis_bar, self.review))
        self._plots = holder(plots)
        self._other_pages: dict[str, QWidget] = {
            "Compare": self.compare,
            "Compensation": self.matrix,
            "Statistics": self.statistics,
            "Samples": self.samples,
            "Library": self.library,
        }
        for page in (self._plots, *self._other_pages.values()):
            self._stack.addWidget(page)
        self.setLayout(column(self.pages, self._stack, spacing=2))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.data_sets, self.only_here = ComboBox(), QCheckBox("Gate this sample only")
        self.only_here.setToolTip(
            tooltip("Draw and adjust gates for this sample only, and not for every open one.")
        )
        self.side = holder(column(self.data_sets, self.tree, self.only_here))
        self.data_sets.activated.connect(
            lambda index: host.set_settings(replace(host.settings, data_set=index + 1))
        )
        self.only_here.toggled.connect(partial(setattr, editor, "this_sample_only"))
        self.pages.currentChanged.connect(self._turn)
        self.sheet.resized.connect(self._draw)
        self.tree.itemSelectionChanged.connect(lambda: self._draw() if self.page == "Compare" else None)
        self.sheet.active_changed.connect(self._show_axes)
        self.sheet.tool_used.connect(self._use)
        self.samples.sample_chosen.connect(
            lambda: self.turn_to("Review" if editor.settings.measures_mrd else "Gates")
        )
        self.review.cluster_chosen.connect(self._draw)
        editor.selection_changed.connect(self._draw)
        theme.themes().changed.connect(self._follow_theme)
        self._draw()

    @property
    def page(self) -> str:
        return _PAGES[self.pages.currentIndex()]

    def turn_to(self, page: str) -> None:
        self.pages.setCurrentIndex(_PAGES.index(page))

    def resizeEvent(self, event: object) -> None:
        self.templates.show_title(self.width() >= _ROOMY)

    def show_data(self, data: EventFile | None) -> None:
        self._offers.forget()
        self.data_sets.clear()
        self.data_sets.addItems(
            [f"Data set {n + 1} of {len(data)}" for n in range(len(data))] if data else []
        )
        self.data_sets.setVisible(self.data_sets.count() > 1)
        self._use()
        self.review.signing.show_source()
        self.show_result(None, True)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self.editor.settings, self.editor.annotations = settings, annotations
        self.data_sets.setCurrentIndex(settings.data_set - 1)
        self.only_here.setVisible(len(self.host.study.sources) > 1)

    def show_result(self, result: Result | None, final: bool) -> None:
        editor, before = self.editor, self.editor.result
        if final or not (result and before and result.tree.sample is before.tree.sample):
            first = self.editor.assessment is None
            self.editor.assessment = result.mrd if result else None
            if first and self.editor.assessment and self.page == "Gates" and not editor.annotations.gates:
                with QSignalBlocker(self.pages):
                    self.turn_to("Review")
        editor.result = result
        if (
            result
            and result.annotations == editor.annotations
            and editor.selected not in result.tree.populations
        ):
            editor.selected = ROOT
        self._draw()
        if result and final:
            self._vendor_gates.hand_out()
            self._offers.consider(result)

    def keys(self) -> Keys:
        if not self._plots.isVisible():  # Delete, beside a table, must not take a gate.
            return Selection.CANCEL.does(self._let_go)
        return {
            **Cytometry.TOOL.does(self._use),
            **Cytometry.ENLARGE.does(self.enlarge.click),
            **Cytometry.MOVE_PLOT.does(self.sheet.move_plot),
            **Selection.CANCEL.does(self._let_go),
            **Selection.REMOVE.does(
                lambda: self.editor.remove([self.editor.selected]), when=self.editor.result
            ),
        }

    def _let_go(self) -> None:
        if not (self.editor.selected or any(tool.isChecked() for tool in self.tools.values())):
            self.sheet.enlarge(False)
        self._use()
        self.editor.select(ROOT)

    def _toolbar(self) -> QBoxLayout:
        self.new_plot = IconButton("chart-scatter-plot", "A new plot of the selected population.")
        self.new_plot.clicked.connect(
            partial(self._with_result, lambda _: self.editor.add_plot(self.editor.selected))
        )
        self.export = IconButton("tray-arrow-up", "Export the gates, statistics, a population or the sheet.")
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export.setMenu(menu := QMenu(self.export))
        for title, action in (
            ("Gates as Gating-ML…", self._export_gates),
            ("Statistics as CSV…", self._export_statistics),
            ("Selected population as FCS…", lambda _: self.editor.export_population(self.editor.selected)),
            ("Sheet as PDF…", self._export_sheet),
        ):
            menu.addAction(title, partial(self._with_result, action))
        self.enlarge = IconButton(
            "arrow-expand-all", "Enlarge the plot to fill the page (F).", checkable=True
        )
        self.enlarge.clicked.connect(self.sheet.enlarge)
        self.plot_style, self.plot_size = ComboBox(), Slider()
        self.plot_style.setAccessibleName("Style of the plots")
        self.plot_style.setMinimumContentsLength(10)
        for style in get_args(Style):
            self.plot_style.addItem(style.capitalize(), style)
        self.plot_style.activated.connect(
            partial(
                self._with_result,
                lambda _: self.editor.lay_out("Change the style", style=self.plot_style.currentData()),
            )
        )
        self.plot_size.setRange(PLOT_WIDTHS[0], PLOT_WIDTHS[2])
        self.plot_size.setValue(PLOT_WIDTHS[1])
        self.plot_size.setSingleStep(30)
        self.plot_size.setMinimumWidth(44)
        self.plot_size.setMaximumWidth(110)
        self.plot_size.setToolTip(tooltip("The size of the plots."))
        self.plot_size.setAccessibleName("Size of the plots")
        self.plot_size.valueChanged.connect(self.sheet.size_plots)
        self.templates = IconButton("view-dashboard-outline", "Use or save a panel's template.", "Template")
        self.templates.setMinimumWidth(28)
        self.templates.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.templates.setMenu(TemplateMenu(self.editor, self.templates))
        shown = self.new_plot, self.enlarge, self.plot_style, self.plot_size
        return row(*self.tools.values(), *shown, STRETCH, self.templates, self.export, spacing=2)

    def _with_result(self, action: Callable[[Result], object], *_: object) -> None:
        if self.editor.result:
            action(self.editor.result)

    def _use(self, tool: str = "") -> None:
        for name, tool_button in self.tools.items():
            tool_button.setChecked(name == tool)
        self.sheet.use(tool)
        self.host.point_at(_TOOLS[tool][1] if tool else "")

    def _turn(self) -> None:
        if self.page == "Compare" and self.sheet.active:
            self.compare.refresh(self.sheet.active.placed)
        self._draw()

    def _draw(self) -> None:
        page, result, assessment = self.page, self.editor.result, self.editor.assessment
        self.editor.reviewing = page == "Review" and assessment is not None
        pages = self._other_pages
        self._stack.setCurrentWidget(pages.get(page, self._plots))
        self._axis_bar.setVisible(page == "Gates")
        self.review.setVisible(page == "Review")
        self.plot_style.setEnabled(not self.editor.reviewing)
        if result:
            self.plot_style.setCurrentIndex(self.plot_style.findData(result.tree.layout.style))
        self.tree.show_tree(result.tree if result else None)
        match page:
            case "Review":
                self.review.refresh(assessment, final=bool(result and result.mrd))
            case "Compensation":
                self.matrix.refresh()
            case "Statistics":
                self.statistics.refresh()
            case "Compare":
                self.compare.refresh()
            case "Samples" if result:
                self.samples.refresh()
            case "Library":
                self.library.refresh(assessment)
        if page == "Review" and assessment and result:
            cluster, contoured = self.review.cluster, cache(partial(backdrops, result))

            def colour(tree: GateTree) -> Colouring:
                return manual_comparison.colouring(tree, assessment, cluster, contoured())

            self.sheet.draw(colour, partial(manual_comparison.plots, assessment=assessment))
        elif result is None or page not in pages:
            self.sheet.draw(partial(Colouring.by_population, selected=self.editor.selected))

    def _follow_theme(self) -> None:
        if self.window().isVisible():
            self._draw()

    def _show_axes(self) -> None:
        self.enlarge.setChecked(self.sheet.is_enlarged)
        for controls in self.axes:
            controls.show_plot(self.sheet.active.placed if self.sheet.active else None)

    def _export_gates(self, result: Result) -> None:
        self.host.save_file("Export the gates", "gates.xml", partial(write_gatingml, result.tree))

    def _export_statistics(self, result: Result) -> None:
        self.host.save_file("Export the statistics", "populations.csv", content.statistics(result).write)

    def _export_sheet(self, result: Result) -> None:
        if self.host.study.source:
            summary = content.summarise(result)
            self.host.export_sample(lambda *_: Report("Gating sheet", summary, content.sheet_blocks(result)))
