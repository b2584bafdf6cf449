"""What an export of several thermograms says about them together."""

from dataclasses import replace

from medseg_gui.core.report import Metric, Notice, Report, ReportOptions, Summary
from medseg_gui.modalities.thermal.cohort.overview import StudyOverview
from medseg_gui.modalities.thermal.cohort.scoring import scores_table
from medseg_gui.modalities.thermal.measures.course import course_figure, course_table
from medseg_gui.modalities.thermal.report.cohort import report_cohort
from medseg_gui.modalities.thermal.sides.batch import pairs_table
from medseg_gui.modalities.thermal.sides.pairing import WHOLE

_PLOTTED_COURSES = 6


def report_overview(overview: StudyOverview, options: ReportOptions) -> Report:
    if overview.evaluation:
        whole = report_cohort(overview.evaluation, options)
    else:
        summary = Summary([Metric("Thermograms", overview.count)], notices=_failure(overview, options))
        whole = Report("Thermograms", summary, values={"thermograms": overview.count})
    blocks, tables = list(whole.blocks), dict(whole.tables)
    if overview.scored:
        tables["scores"] = scores_table(overview.scored, options.identifiers)
        blocks.append(tables["scores"])
    if overview.pairs:
        tables["sides"] = pairs_table(overview.pairs)
        flagged = [row for row in tables["sides"].rows if row[-1] or row[2] == WHOLE]
        blocks.append(
            replace(
                tables["sides"], title="Left against right: each pair, and its flagged regions", rows=flagged
            )
        )
    if overview.courses:
        tables["course"] = course_table(overview.courses, options.identifiers)
    if 0 < len(overview.courses) <= _PLOTTED_COURSES:
        for number, course in enumerate(overview.courses, 1):
            name = (options.identifiers and course.subject) or f"subject {number}"
            blocks.append(course_figure(course, f"Course of {name}"))
        blocks.append(tables["course"])
    return replace(whole, blocks=blocks, tables=tables)


def _failure(overview: StudyOverview, options: ReportOptions) -> list[Notice]:
    if overview.obstacle is None or overview.obstacle.level == "info":
        return []
    if options.identifiers:
        return [overview.obstacle]
    # The obstacle may name a subject or a file.
    text = "No classifier was trained. The Cohort page says why, as does an export with identifiers."
    return [Notice(text, "warning")]
