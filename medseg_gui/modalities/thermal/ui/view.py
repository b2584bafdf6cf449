"""The thermal tab's pages, and the buttons beside its settings."""

from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.report import Notice
from medseg_gui.modalities.thermal.cohort.labels import SubjectLabel
from medseg_gui.modalities.thermal.report import figures, rewarming
from medseg_gui.modalities.thermal.result import Result
from medseg_gui.modalities.thermal.settings import SKIN_EMISSIVITY, Annotations, Settings
from medseg_gui.modalities.thermal.templates.fitting import template_of
from medseg_gui.modalities.thermal.thermogram import Thermogram
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.modalities.thermal.ui.labelling import Labelling
from medseg_gui.modalities.thermal.ui.picture_pages import PicturePages
from medseg_gui.modalities.thermal.ui.study_pages import CohortPage, CoursePage
from medseg_gui.widgets.commands import Keys
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import button, column, holder, page_bar, tooltip
from medseg_gui.widgets.view import ModalityView

PAGES = ("Thermogram", "Profile", "Asymmetry", "Stages", "Course", "Cohort")


class View(ModalityView[Thermogram, Settings, Annotations, Result]):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__(host)
        self._result: Result | None = None
        self._has_counts = False
        self._resting = QTimer(self, singleShot=True, interval=70)
        self._resting.timeout.connect(self._draw_page)
        self.pictures, self.stages, self.labelling = PicturePages(host), BlocksView(), Labelling(host)
        self.course, self.cohort = CoursePage(host), CohortPage(host)
        self.viewer, self.regions = self.pictures.viewer, self.pictures.regions
        self.side = holder(column(self.labelling, self.regions.side, spacing=10))
        self.skin = button(f"Use skin's emissivity, {SKIN_EMISSIVITY}", self._use_skin_emissivity)
        self.skin.setToolTip(tooltip("Recalculates the temperatures of every open FLIR file."))
        self.adopt = button("Edit the template's regions", self._adopt_template)
        self.adopt.setToolTip(tooltip("Makes them your own regions, in this picture only."))
        self.save_template = button("Save my regions as a template…", self._save_template)
        self.controls = holder(column(self.skin, self.adopt, self.save_template))
        self.pages, self._stack = page_bar(PAGES), QStackedWidget()
        for page in (self.pictures, self.stages, self.course, self.cohort):
            self._stack.addWidget(page)
        self.setLayout(column(self.pages, self._stack))
        self.setFocusProxy(self.viewer)
        self.pages.currentChanged.connect(self._turn_page)
        self._turn_page()

    @property
    def page(self) -> str:
        return PAGES[self.pages.currentIndex()]

    def show_data(self, data: Thermogram | None) -> None:
        self._has_counts = bool(data and data.radiometry)
        self.pictures.show_data(data)
        self.show_result(None, True)

    def show_inputs(self, settings: Settings, annotations: Annotations) -> None:
        self.pictures.show_inputs(settings, annotations)
        self.labelling.show_typed(annotations.subject, annotations.label)
        self.skin.setVisible(self._has_counts and settings.emissivity != SKIN_EMISSIVITY)
        self.save_template.setVisible(any(region.role == "measure" for region in annotations.regions))
        if self.page == "Cohort":
            self.cohort.refresh()

    def show_result(self, result: Result | None, final: bool) -> None:
        self._result = result
        self.labelling.show_listed(result.entry if result else SubjectLabel())
        self.adopt.setVisible(bool(result and result.fitted))
        self.pictures.show_result(result)
        if result is None:
            self.stages.show_blocks([])
            self.course.blocks.show_blocks([])
        elif final:
            self._resting.start()

    def keys(self) -> Keys:
        return self.pictures.keys() if self.pictures.isVisible() else {}

    def _turn_page(self) -> None:
        self._stack.setCurrentIndex(max(0, self.pages.currentIndex() - PAGES.index("Asymmetry")))
        if self._stack.currentWidget() is self.pictures:
            self.pictures.turn_to(self.page)
        elif self.page == "Cohort" and self.host.study.sources:
            self.cohort.refresh()
        self._draw_page()

    def _draw_page(self) -> None:
        if (result := self._result) is None:
            return
        if self.page == "Stages":
            self.host.run(
                "Drawing the stages", lambda _: list(figures.stage_figures(result)), self.stages.show_blocks
            )
        elif self.page == "Course":
            self.course.refresh(rewarming.blocks(result) if result.thermogram.frames else None)

    def _use_skin_emissivity(self) -> None:
        self.host.set_settings(replace(self.host.settings, emissivity=SKIN_EMISSIVITY))

    def _adopt_template(self) -> None:
        if (result := self._result) and result.fitted:
            own, plain = (
                self.host.annotations,
                replace(self.host.settings, template="none", template_file=None),
            )
            study = self.host.study.with_settings(plain, this_file_only=True)
            regions = (*own.regions, *result.measured[-result.fitted :])
            self.host.edit(
                "Edit the template's regions", study.with_annotations(replace(own, regions=regions))
            )

    def _save_template(self) -> None:
        if (result := self._result) is None:
            return
        try:
            template = template_of(
                result.body.mask, [each for each in result.placed(result.measured) if each]
            )
        except UserError as error:
            self.host.notify(Notice(str(error), "error"))
        else:
            self.host.save_file("Save the template", "template.json", template.save)
