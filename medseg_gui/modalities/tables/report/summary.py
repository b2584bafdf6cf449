"""The answer in a few numbers, and what to bear in mind."""

from collections import Counter

from medseg_gui.core.report import Metric, Notice, Summary, Table
from medseg_gui.modalities.tables.automatic.constants import LEAST_ROWS
from medseg_gui.modalities.tables.column import counted
from medseg_gui.modalities.tables.report.evidence import p_text
from medseg_gui.modalities.tables.report.sentences import sentence_of
from medseg_gui.modalities.tables.result import Result

_MOST_DOUBTS = 3
_FATES = {
    "Sentinel": "Left out as marks for a missing value, such as 0 or −200: {}.",
    "Not readable": "Left out as not readable: {}.",
    "Infinite": "Left out as infinite: {}.",
    "Beyond a limit": "Beyond a limit such as <0.5, and ranked so: {}.",
}


def summarise(result: Result) -> Summary:
    metrics = [
        Metric("Relations shown", len(result.topics), help="Patterns that are strong enough, best first."),
        Metric("More without a chart", result.uncharted, help="Raise Most charts to see them."),
        Metric(
            "Weak ones", len(result.weak), help="Unlikely to be chance. Lower Least strength to see them."
        ),
        Metric("Rows", result.whole.rows),
        Metric("Columns", len(result.sheet.columns)),
    ]
    if result.sheet is not result.whole:
        metrics.append(Metric("Rows in the subgroup", result.sheet.rows))
    if result.selected is not None:
        metrics.append(Metric("Rows selected", int(result.selected.sum())))
    if result.survival and result.survival.groups:
        metrics.append(Metric("Log-rank p", p_text(result.survival.log_rank_p)))
    if result.roc:
        metrics.append(Metric("Area under the ROC curve", result.roc.area.effect, digits=3))
    if result.preview:
        return Summary([Metric("Relations shown", None)])
    automatic = {"threshold": result.roc.best_threshold} if result.roc else {}
    return Summary(metrics, notices=_notices(result), automatic=automatic)


def why_nothing(result: Result) -> str:
    if result.sheet.rows < LEAST_ROWS:
        return (
            f"With {counted(result.sheet.rows, 'row')}, no relation can be sought: that takes {LEAST_ROWS}."
        )
    if len(result.screen.columns) < 2:
        return "No relation can be sought: that takes two columns of numbers, dates or categories that vary."
    if result.focus and not result.focus.ranked:
        return f"{result.focus.name} is not ranked: it is an identifier or free text, or does not vary."
    if result.weak:
        first, second = result.weak[0]
        return (
            f"Only weak relations were found: {len(result.weak):,}, the strongest of {first.name} with "
            f"{second.name}. Lower “Least strength” to see them."
        )
    subject = f"to {result.focus.name} " if result.focus else ""
    return f"No relation {subject}was found that chance could not explain."


def design_text(result: Result) -> str:
    design = result.design
    if design.patient:
        patients = counted(len(design.patient.distinct), "patient")
        return f"Rows are taken for repeated measures of {patients}, by {design.patient.name}."
    if design.kind == "series":
        return (
            f"Rows are taken for a series, in the order of {design.time.name if design.time else 'the file'}."
        )
    return "Rows are taken for independent."


def quality_table(result: Result) -> Table:
    rows = [(r.column or "All", r.note.topic, r.note.count or None, r.note.detail) for r in result.remarks]
    return Table("Data quality", ("Column", "Note", "Rows", "Detail"), rows)


def _notices(result: Result) -> list[Notice]:
    sheet, settings = result.sheet, result.settings
    best = f"1. {sentence_of(result.topics[0].lead)}" if result.topics else why_nothing(result)
    notices = [Notice(best, in_panel=not result.topics)]
    if settings.method == "published":
        notices.append(Notice("As published, nothing is tested against chance.", "warning"))
    else:
        notices.append(Notice(design_text(result)))
    if sheet is not result.whole:
        how = [
            *filter(None, [settings.where]),
            *(["inside a drawn outline"] if result.annotations.subgroup else []),
        ]
        notices.append(Notice(f"Only a subgroup is analysed: {', '.join(how)}.", "warning"))
    if result.survival:
        follow_up = result.survival.follow_up
        notices.append(
            Notice(
                f"The event is {follow_up.event.name} = {follow_up.event_text}. To change that, set "
                "“Event value”."
            )
        )
    elif result.design.follow_ups:
        follow_up = result.design.follow_ups[0]
        notices.append(
            Notice(
                f"{follow_up.time.name} is taken for a follow-up time that {follow_up.event.name} "
                "censors. For survival curves, choose them as “Follow-up time” and “Event”."
            )
        )
    for given, wanted in (
        ((settings.time, settings.event), "Survival needs both “Follow-up time” and “Event”."),
        ((settings.marker, settings.truth), "A ROC curve needs both “ROC marker” and “ROC truth”."),
        ((settings.measured, settings.against), "Agreement needs both “New method” and “Old method”."),
    ):
        if given.count(None) == 1:
            notices.append(Notice(wanted, "warning"))
    return notices + _on_reading(result)


def _on_reading(result: Result) -> list[Notice]:
    sheet = result.whole
    doubts = [column.doubt for column in sheet.columns if column.doubt]
    notices = [Notice(doubt, "warning") for doubt in doubts[:_MOST_DOUBTS]]
    if len(doubts) > _MOST_DOUBTS:
        more = counted(len(doubts) - _MOST_DOUBTS, "more column")
        notices.append(Notice(f"{more} could be read in two ways.", "warning"))
    if masked := [column.name for column in sheet.columns if column.masked]:
        names = ", ".join(masked[:_MOST_DOUBTS]) + (" and more" if len(masked) > _MOST_DOUBTS else "")
        notices.append(
            Notice(
                f"Masked, as they may be names: the values of {names}. If not, set “Read as categories”.",
                "warning",
            )
        )
    if doubtful := [(c, mark) for c in sheet.columns for mark in c.marks if mark.basis == "doubtful"]:
        values = ", ".join(f"{mark.text} in {column.name}" for column, mark in doubtful[:_MOST_DOUBTS])
        more = " and more" if len(doubtful) > _MOST_DOUBTS else ""
        notices.append(Notice(f"Missing or real? See the notes on quality for {values}{more}.", "warning"))
    if sheet.layout.foot_rows:
        foot = counted(sheet.layout.foot_rows, "row")
        notices.append(
            Notice(f"Taken for totals or notes: {foot} at the foot. If data, set “Keep foot rows”.")
        )
    if sheet.grid.hidden_rows:
        notices.append(
            Notice(f"Included: {counted(sheet.grid.hidden_rows, 'hidden row')} of the spreadsheet.")
        )
    totals: Counter[str] = Counter()
    for note in (note for column in sheet.columns for note in column.notes):
        totals[note.topic] += note.count
    return notices + [
        Notice(text.format(counted(totals[topic], "cell"))) for topic, text in _FATES.items() if totals[topic]
    ]
