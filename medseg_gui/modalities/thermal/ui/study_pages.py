"""The pages that draw on several files: a subject's course, and the cohort."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from medseg_gui.core.errors import UserError
from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Block, Notice, Report, ReportOptions, Table
from medseg_gui.core.runner import Combined
from medseg_gui.modalities.thermal.cohort.evaluation import Evaluation
from medseg_gui.modalities.thermal.cohort.overview import StudyOverview
from medseg_gui.modalities.thermal.cohort.scoring import Scored, scores_table
from medseg_gui.modalities.thermal.engine import COHORT
from medseg_gui.modalities.thermal.measures.course import course_figure, course_table, courses
from medseg_gui.modalities.thermal.report.cohort import (
    cohort_blocks,
    predictions,
    report_cohort,
    summarise_cohort,
)
from medseg_gui.modalities.thermal.ui import ThermalHost
from medseg_gui.modalities.thermal.ui.labelling import same_subject, with_regions_copied
from medseg_gui.widgets.forms.blocks_view import BlocksView
from medseg_gui.widgets.parts import STRETCH, button, column, label, row, tooltip

_NO_SUBJECT = Notice(
    "These pictures have no subject, and are taken for one person's. If they are not, type each one's "
    "Subject on the left.",
    "warning",
)


def _failures(errors: Sequence[str]) -> list[Notice]:
    text = f"{len(errors)} of the files could not be analysed, and are left out."
    return [Notice(f"{text} {errors[0]}", "error")] if errors else []


def _with_files(table: Table, names: Sequence[str]) -> Table:
    """For the screen only: file names often name patients."""
    rows = [[name, *cells] for name, cells in zip(names, table.rows, strict=True)]
    return replace(table, columns=["File", *table.columns], rows=rows)


class CoursePage(QWidget):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host = host
        self.blocks = BlocksView()
        self.copy = button("Copy my regions to this subject's pictures", self._copy)
        self.copy.setToolTip(
            tooltip("Regions are followed by name. Move each copy where the body has moved.")
        )
        self.setLayout(column(row(self.copy, STRETCH), self.blocks))

    def refresh(self, recorded: Sequence[Block] | None) -> None:
        """A recording is its own course."""
        runner = self._host.runner
        self.copy.setVisible(recorded is None)

        def work(progress: Progress) -> list[Block]:
            if recorded is not None:
                return list(recorded)
            own = runner.study.only(runner.study.sources[index] for index in same_subject(runner.study))
            analysed, errors = replace(runner, study=own).condense_all(COHORT, progress)
            shown = runner.study.inputs().path
            if not (found := [course for course in courses(analysed) if shown in course.paths]):
                hint = Notice("A course needs several pictures of one subject, and of one side.")
                return [*_failures(errors), hint]
            title = f"Course of {found[0].subject or 'the open pictures'}"
            return [
                *_failures(errors),
                *([] if found[0].subject else [_NO_SUBJECT]),
                course_figure(found[0], title),
                _with_files(
                    course_table(found, identifiers=True), [runner.names[path] for path in found[0].paths]
                ),
            ]

        self._host.run("Following the regions", work, self.blocks.show_blocks)

    def _copy(self) -> None:
        try:
            self._host.edit("Copy regions", with_regions_copied(self._host.study))
        except UserError as error:
            self._host.notify(Notice(str(error), "error"))


class CohortPage(QWidget):
    def __init__(self, host: ThermalHost) -> None:
        super().__init__()
        self._host = host
        self._revision: object = None
        self._requested: object = None
        self._outcome: Combined[StudyOverview] | None = None
        self._failed: list[Notice] = []
        self.evaluation: Evaluation | None = None
        self.blocks, self._headline = BlocksView(), label(role="title", wrap=True)
        self._again = button("Train again", self._train)
        self._again.setToolTip(tooltip("After Cancel, or after subjects.csv has changed."))
        self._save = button("Save model…", self._save_model)
        self._export = button("Export cohort report…", self._export_report)
        top = row(self._again, self._save, self._export)
        top.insertWidget(0, self._headline, 1)
        self.setLayout(column(top, self.blocks))

    def refresh(self) -> None:
        if self._host.revision == self._revision:
            return
        self._revision = self._host.revision
        if self._essentials() != self._requested:
            self._train()

    def _essentials(self) -> object:
        """Training can take a while, so colours and the choice of the file on screen do not restart it."""
        runner = self._host.runner
        study = runner.study
        plain = replace(
            study.settings, palette="grey", isotherm=None, isotherm_width=1, scale_min=None, scale_max=None
        )
        return (
            replace(study, settings=plain, current=0),
            runner.stamps(study.sources),
            runner.options.names_files,
        )

    def _train(self) -> None:
        self._requested = self._essentials()
        self._show(None, [Notice("Training and validating…")])
        self._host.combine(COHORT, self._finish)

    def _finish(self, outcome: Combined[StudyOverview]) -> None:
        self._outcome, combined = outcome, outcome.whole
        self._failed = _failures(outcome.errors)
        scores = [self._scores(combined.scored)] if combined and combined.scored else []
        if combined is None or (evaluation := combined.evaluation) is None:
            obstacles = [combined.obstacle] if combined and combined.obstacle else []
            self._show(None, [*self._failed, *scores, *obstacles])
            return
        summary = summarise_cohort(evaluation)
        shown = {metric.label: metric.text for metric in summary.metrics[2:]}
        about = Notice("{Method}. Subjects: {Subjects}. Thermograms: {Thermograms}.".format(**shown))
        rows = [row for row in shown.items() if row[0] not in ("Method", "Subjects", "Thermograms")]
        numbers = Table("Over subjects", ["Measure", "Value (95 % interval)"], rows)
        blocks = [*self._failed, *scores, *summary.notices, about, numbers, *cohort_blocks(evaluation)]
        self._show(evaluation, [*blocks, predictions(evaluation, identifiers=True)])

    def _scores(self, scored: Sequence[Scored]) -> Table:
        names = self._host.runner.names
        files = [", ".join(names.get(path, path.name) for path in each.paths) for each in scored]
        return _with_files(scores_table(scored, identifiers=True), files)

    def _show(self, evaluation: Evaluation | None, blocks: Sequence[Block]) -> None:
        self.evaluation = evaluation
        self._headline.setText(f"AUC {evaluation.performance.auc}" if evaluation else "")
        for each in (self._save, self._export):
            each.setEnabled(evaluation is not None)
        self.blocks.show_blocks(blocks)

    def _save_model(self) -> None:
        if self.evaluation:
            self._host.save_file("Save the model", "model.json", self.evaluation.model.save)

    def _export_report(self) -> None:
        evaluation, failed = self.evaluation, bool(self._failed)

        def build(options: ReportOptions, _: Progress) -> Report:
            assert evaluation
            whole = report_cohort(evaluation, options)
            if not failed:
                return whole
            left_out = Notice("Some files could not be analysed, and are left out.", "warning")
            return replace(whole, summary=replace(whole.summary, notices=[left_out, *whole.summary.notices]))

        if evaluation:
            self._host.export("Cohort", build, self._outcome)
